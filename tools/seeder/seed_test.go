package seeder_test

import (
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
)

func TestBadInputAndADryRunContactNobody(t *testing.T) {
	g := newInstance(t)
	g.expect(0, "20 pipelines, 1000 jobs, 62.5 MiB of traces and 62.5 MiB of artifacts", "seed", "--dry-run", "--out", g.out)
	g.expect(0, "12 jobs", g.seedArgs("--max-jobs=12", "--dry-run")...)
	for flag, text := range map[string]string{
		"--max-jobs=11":                   "pass the cap of 11 jobs",
		"--pipelines=4611686018427387904": "pass the cap of 2000 jobs",
		"--pipelines=0":                   "at least one",
		"--jobs=0":                        "--jobs is 0",
		"--workers=0":                     "--workers is 0",
		"--trace-size=64":                 "whole unit",
		"--artifact-size=1GiB":            "to 100MiB",
		"--project=42":                    "full path",
	} {
		g.expect(2, text, g.seedArgs(flag)...)
	}
	delete(g.env, "CI_API_V4_URL")
	g.expect(2, "no GitLab API URL", g.seedArgs()...)
	if _, err := os.Stat(g.out); err == nil || len(g.Requests()) > 0 {
		t.Errorf("seed.json: %v; requests: %v", err, g.Requests())
	}
}

func TestSeedingAgainAddsOnlyWhatIsMissing(t *testing.T) {
	g := newInstance(t)
	g.expect(0, "holds 3 pipelines, 12 jobs", g.seedArgs()...)
	first := g.record().Pipelines[0].ID
	if err := os.Remove(g.out); err != nil {
		t.Fatal(err)
	}
	g.expect(0, "has 3 of 3", g.seedArgs()...)
	g.checkSeeded(3, 12)
	g.expect(2, "was seeded with --jobs 4 --trace-size 2048B", g.seedArgs("--jobs=5")...)
	g.expect(0, "has 3 of 5", g.seedArgs("--pipelines=5")...)
	g.checkSeeded(5, 20)
	if got := g.record().Pipelines[0].ID; got != first {
		t.Errorf("the first pipeline was %d, and is now %d", first, got)
	}
}

func TestASignalledRunIsResumed(t *testing.T) {
	for signal, runnersLeft := range map[syscall.Signal]int{syscall.SIGTERM: 0, syscall.SIGKILL: 1} {
		t.Run(signal.String(), func(t *testing.T) {
			g := newInstance(t)
			reached, ended := make(chan struct{}), make(chan struct{})
			defer close(ended)
			g.atRequest(6, gitlabtest.Fault{PathSuffix: "/trace", Before: func() { close(reached); <-ended }})
			command := exec.CommandContext(t.Context(), os.Args[0], g.seedArgs()...)
			command.Env, command.Stderr = []string{asCommand + "=1"}, t.Output()
			for name, value := range g.env {
				command.Env = append(command.Env, name+"="+value)
			}
			if err := command.Start(); err != nil {
				t.Fatal(err)
			}
			select {
			case <-reached:
			case <-time.After(2 * time.Minute):
				t.Fatal("the seeder never reached its second pipeline")
			}
			if r := g.Registered(); len(r) != 1 || !r[0].Locked || r[0].RunUntagged || r[0].Project != g.seeded().ID || !slices.Equal(r[0].Tags, []string{g.record().RunnerTag}) {
				t.Errorf("want one locked project runner with the tag, got %+v", r)
			}
			if err := command.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			if err := command.Wait(); err == nil || len(g.Registered()) != runnersLeft || len(g.seeded().Pipelines()) != 1+runnersLeft {
				t.Fatalf("error %v, runners %v, pipelines %v", err, g.Registered(), g.seeded().Pipelines())
			}
			g.expect(2, "has not finished", "pack", "--seed", g.out, t.TempDir())
			g.expect(0, "has 1 of 3", g.seedArgs()...)
			g.checkSeeded(3, 12)
		})
	}
}

func TestALostReplyDoublesNothing(t *testing.T) {
	for name, fault := range map[string]gitlabtest.Fault{
		"project":   {Method: http.MethodPost, PathSuffix: "/projects"},
		"commit":    {Method: http.MethodPost, PathSuffix: "/commits"},
		"runner":    {Method: http.MethodPost, PathSuffix: "/user/runners"},
		"pipeline":  {Method: http.MethodPost, PathSuffix: "/pipeline"},
		"job":       {PathSuffix: "/jobs/request"},
		"trace":     {PathSuffix: "/trace"},
		"artifacts": {PathSuffix: "/artifacts"},
		"state":     {Method: http.MethodPut},
	} {
		t.Run(name, func(t *testing.T) {
			g := newInstance(t)
			fault.Status, fault.RetryAfter, fault.AfterWrite = http.StatusBadGateway, "0", true
			g.Inject(fault)
			g.expect(0, "holds 1 pipelines", g.seedArgs("--pipelines=1", "--jobs=2", "--trace-size=1.5MiB")...)
			g.checkSeeded(1, 2)
		})
	}
}

func TestTheCreationLimitIsWaitedOut(t *testing.T) {
	g := newInstance(t)
	g.Inject(gitlabtest.Fault{PathSuffix: "/pipeline", Before: func() {
		g.seeded().ConfigureCreation(gitlabtest.Creation{Limit: 1, Window: 300 * time.Millisecond})
	}})
	g.expect(0, "holds 3 pipelines", g.seedArgs()...)
	g.checkSeeded(3, 12)
}

func TestARefusedUploadLeavesNoRunnerAndNoJob(t *testing.T) {
	g := newInstance(t)
	g.Inject(gitlabtest.Fault{PathSuffix: "/artifacts", Status: http.StatusRequestEntityTooLarge})
	g.expect(3, "within the instance's limit", g.seedArgs()...)
	if g.checkIdle(); len(g.seeded().Jobs()) > 0 {
		t.Errorf("jobs are left: %v", g.seeded().Jobs())
	}
}

func TestCleanRemovesARunnerThatWasLeft(t *testing.T) {
	g := newInstance(t)
	g.Inject(gitlabtest.Fault{Method: http.MethodDelete, Status: http.StatusForbidden})
	g.expect(3, "the runner is still registered", g.seedArgs()...)
	g.checkCleaned()
	g.expect(0, "Nothing was deleted", "clean")
}

// intrude has a colleague start the seeded configuration, tag and all.
func (g *instance) intrude() {
	colleague := g.AddUser("colleague", gitlabtest.ScopeAPI)
	g.seeded().AddMember(colleague)
	g.seeded().SetRole(colleague, gitlabtest.Developer)
	if _, err := g.client(colleague).CreatePipeline(g.t.Context(), g.seeded().ID, "main", nil); err != nil {
		g.t.Error(err)
	}
}

func (g *instance) checkStatuses(want ...string) {
	g.t.Helper()
	var got []string
	for _, job := range g.seeded().Jobs() {
		if got = append(got, job.Status); job.Status != "success" && len(job.Trace)+len(job.Archive) > 0 {
			g.t.Errorf("job %d was written to", job.ID)
		}
	}
	if g.checkIdle(); !slices.Equal(got, want) {
		g.t.Errorf("the jobs are %v, want %v", got, want)
	}
}

func TestAForeignPipelineStopsTheSeederUntouched(t *testing.T) {
	g := newInstance(t)
	g.Inject(gitlabtest.Fault{PathSuffix: "/jobs/request", Before: g.intrude})
	for range 2 {
		g.expect(3, "is not the seeder's; cancel it", g.seedArgs("--jobs=2")...)
		g.checkStatuses("success", "success", "pending", "pending")
	}
}

func TestAForeignJobThatSlipsInIsNeverPassed(t *testing.T) {
	g := newInstance(t)
	g.Inject(gitlabtest.Fault{PathSuffix: "/pipeline", Before: g.intrude})
	g.expect(3, "which is not the seeder's", g.seedArgs("--jobs=2")...)
	g.checkStatuses("failed", "pending")
}

func TestAChangedConfigurationIsRefused(t *testing.T) {
	g := newInstance(t)
	g.Inject(gitlabtest.Fault{PathSuffix: "/pipeline", Before: func() {
		g.seeded().PutFiles("main", map[string]string{".gitlab-ci.yml": "deploy: {script: [make]}"})
	}})
	for range 2 {
		g.expect(2, "somebody has committed", g.seedArgs()...)
		g.checkStatuses()
	}
}

func TestAProjectThatItDidNotMakeIsLeftAlone(t *testing.T) {
	g := newInstance(t)
	g.expect(0, "holds", g.seedArgs()...)
	fork := g.seeded().Fork(7, "team/fork")
	fork.AddMember(g.Bot)
	before := len(g.Requests())
	for _, project := range []*gitlabtest.Project{g.Project, fork} {
		project.SetRole(g.Bot, gitlabtest.Owner)
		g.expect(2, "did not make the project", "clean", "--project", project.Path)
		g.expect(2, "did not make the project", g.seedArgs("--project", project.Path)...)
	}
	for _, request := range g.Requests()[before:] {
		if !strings.HasPrefix(request, "GET ") {
			t.Errorf("it sent %s", request)
		}
	}
}

func TestCleanSaysWhenGitLabKeepsTheProject(t *testing.T) {
	g := newInstance(t)
	g.RetainProjects()
	g.expect(0, "holds", g.seedArgs()...)
	g.expect(0, "until its retention period ends", "clean")
}

// Without this, the checks for offered jobs could hold of any tool.
func TestTheFakeNoticesRealWork(t *testing.T) {
	for name, c := range map[string]struct {
		message, file, content string
		offers                 int
	}{
		"Auto DevOps":     {"Begin", "README.md", "", 2},
		"an untagged job": {"Begin", ".gitlab-ci.yml", "a: {script: [make]}", 2},
		"a common tag":    {"Begin", ".gitlab-ci.yml", "a: {script: [make], tags: [docker]}", 1},
		"skip ci":         {"Begin [skip ci]", ".gitlab-ci.yml", "a: {script: [make]}", 0},
	} {
		t.Run(name, func(t *testing.T) {
			g := newInstance(t)
			g.Project.SetRole(g.Bot, gitlabtest.Developer)
			_, err := g.client(g.Bot).CommitFiles(t.Context(), g.Project.ID, "main", c.message, map[string]string{c.file: c.content})
			if err != nil || len(g.Offers()) != c.offers {
				t.Errorf("error %v; want %d offers, got %v", err, c.offers, g.Offers())
			}
		})
	}
}

func TestTheTagAloneKeepsRealRunnersAway(t *testing.T) {
	g := newInstance(t)
	g.Inject(gitlabtest.Fault{Method: http.MethodPost, PathSuffix: "/commits", Before: func() {
		g.AddRunner(gitlabtest.Runner{Kind: gitlabtest.ProjectRunner, Project: g.seeded().ID, RunUntagged: true})
	}})
	g.expect(0, "holds", g.seedArgs()...)
	g.checkSeeded(3, 12)
}
