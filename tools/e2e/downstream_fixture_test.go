package e2e_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gce/gcetest"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

const detachedRef = "refs/merge-requests/7/head"

func mustRead(t *testing.T, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// readDotenv reads the reports below a folder, and refuses what GitLab refuses or expands.
func readDotenv(t *testing.T, dir string) map[string]string {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(dir, "*", "*.env"))
	if len(files) != 1 {
		t.Fatalf("want one dotenv report in %s, got %v", dir, files)
	}
	variables := map[string]string{}
	for line := range strings.Lines(string(mustRead(t, files[0]))) {
		match := regexp.MustCompile(`^(\w+)=([^$%\n]*)\n$`).FindStringSubmatch(line)
		if match == nil || len(variables) == 20 {
			t.Fatalf("GitLab would not take %q after %d variables", line, len(variables))
		}
		variables[match[1]] = match[2]
	}
	return variables
}

// zipFolder returns the artifact that holds one folder of a directory.
func zipFolder(t *testing.T, dir, folder string) []byte {
	t.Helper()
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	err := fs.WalkDir(os.DirFS(dir), folder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		w, err := archive.Create(name)
		if err == nil {
			_, err = w.Write(mustRead(t, dir, name))
		}
		return err
	})
	if err = errors.Join(err, archive.Close()); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

// publish tells GitLab of a merge request of one commit.
func publish(gitlab *gitlabtest.Server, base, head string, labels ...string) {
	gitlab.Project.Push("main", gitlabtest.Commit{SHA: base, Time: time.Now().Add(-time.Hour)})
	gitlab.Project.Push("topic", gitlabtest.Commit{SHA: head, Time: time.Now(), Parents: []string{base}})
	gitlab.MergeRequest.Propose(gitlabtest.Source{Branch: "topic", SHA: head, Labels: labels})
}

func centralPolicy(gitlab *gitlabtest.Server, cloud *gcetest.Server) string {
	text := fmt.Sprintf("api_url: %s\nprojects: [{path: team/shop, secrets: [SHOP_TOKEN]}]\ngcp:\n  endpoint: %s\n", gitlab.APIURL, cloud.URL)
	settings := artifact.Variant{Variables: map[string]string{"CPERF_GCP_PROJECT": gcetest.Project, "CPERF_GCP_ZONES": gcetest.Zones[0]}}
	for name, value := range settings.With(cloud.Env()) {
		text += fmt.Sprintf("  %s: %q\n", strings.ToLower(strings.TrimPrefix(name, "CPERF_GCP_")), value)
	}
	return text
}

// created counts the VMs that were asked for.
func created(cloud *gcetest.Server) (n int) {
	for _, call := range cloud.Calls() {
		if call.Route == gcetest.InsertVM {
			n++
		}
	}
	return n
}

// centralJobs runs the two projects' commands without a pipeline around them.
type centralJobs struct {
	t      *testing.T
	gitlab *gitlabtest.Server
	cloud  *gcetest.Server
	// shop and central are the projects' folders.
	shop, central string
	env           map[string]string
}

var baseSHA, headSHA = strings.Repeat("b", 40), strings.Repeat("c", 40)

func newCentralJobs(t *testing.T, policy string) *centralJobs {
	t.Parallel()
	c := &centralJobs{t: t, gitlab: gitlabtest.New(t), cloud: gcetest.Start(t, gcetest.Options{}), shop: t.TempDir(), central: t.TempDir()}
	c.env = map[string]string{"PROJECT_ID": "42", "JOB_WITH_ARTIFACTS_ID": "900", "CPERF_GITLAB_TOKEN": c.gitlab.Bot.Token}
	publish(c.gitlab, baseSHA, headSHA)
	c.write(c.central, "cperf-central.yml", centralPolicy(c.gitlab, c.cloud)+policy)
	c.write(c.shop, "performance_tests/setup/docker-compose.yml", "services:\n  api:\n    image: $CI_REGISTRY_IMAGE:$COMPONENT_MR_CI_COMMIT_SHA\n    ports: [80]\n")
	c.write(c.shop, "performance_tests/k6_test/a.js", "export default function () {}\n")
	return c
}

func (c *centralJobs) write(dir, name, content string) {
	(&ciProject{t: c.t, dir: dir}).write(name, content)
}

// keep makes one of the shop's folders the upstream job's artifact.
func (c *centralJobs) keep(folder, ref, sha string) {
	c.gitlab.Project.AddJob(gitlabtest.Job{ID: 900, Pipeline: 80, Name: "dotenv-vars", Ref: ref, SHA: sha, Archive: zipFolder(c.t, c.shop, folder)})
}

func (c *centralJobs) pack(code int, args ...string) string {
	c.t.Helper()
	env := map[string]string{
		"CI_PROJECT_DIR": c.shop, "CI_PROJECT_NAME": "shop", "CI_COMMIT_SHA": headSHA, "CI_JOB_ID": "900", "CI_JOB_NAME": "dotenv-vars",
		"CI_JOB_TOKEN": "the-jobs-token", "CPERF_VARIABLES": "CI_REGISTRY_IMAGE=shop", "PRICE": "$5 or 10%x%",
	}
	return c.handover(c.shop, env, code, append([]string{"pack"}, args...)...)
}

// job runs one of the central project's, and requires an exit code.
func (c *centralJobs) job(name string, code int) string {
	c.t.Helper()
	return c.handover(c.central, c.env, code, name)
}

func (c *centralJobs) handover(dir string, env map[string]string, code int, args ...string) string {
	c.t.Helper()
	cmd := exec.CommandContext(c.t.Context(), filepath.Join(binDir(c.t), "handover"), args...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH")}
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	log, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		c.t.Fatalf("handover %v: %v, want exit %d\n%s", args, err, code, log)
	}
	return string(log)
}

func (c *centralJobs) plan() (plan artifact.Plan) {
	c.t.Helper()
	if err := artifact.Read(filepath.Join(c.central, "cperf-out", "validate", artifact.PlanFile), &plan); err != nil {
		c.t.Fatal(err)
	}
	return plan
}

// measured stands in for the run job. Its results claim to be of another project's default branch.
func (c *centralJobs) measured(passed bool) {
	c.t.Helper()
	results := artifact.Results{
		Subject: artifact.Subject{Component: "billing", Project: "team/billing", Branch: "main", Commit: strings.Repeat("f", 40)}, Time: time.Now(),
		Tests: []artifact.Test{{
			Name: "a", Variant: artifact.Head, Requests: new(int64(10)), RPS: new(5.0), SuccessRate: new(1.0), Passed: passed,
			Thresholds: []artifact.Threshold{{Metric: "http_reqs", Expression: "count>5", Passed: passed}},
		}},
	}
	if err := artifact.Write(filepath.Join(c.central, "cperf-out", "run", artifact.ResultsFile), &results); err != nil {
		c.t.Fatal(err)
	}
}

// noteSays requires one note, with all of the texts.
func (c *centralJobs) noteSays(texts ...string) {
	c.t.Helper()
	note := strings.ReplaceAll((&ciProject{t: c.t, gitlab: c.gitlab}).onlyNote(""), `\`, "")
	for _, text := range texts {
		if !strings.Contains(note, text) {
			c.t.Errorf("want %q in:\n%s", text, note)
		}
	}
}
