package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

func TestTheTimerJobsProbeAndLeaveNothing(t *testing.T) {
	t.Parallel()
	const quick = "project: team/shop, count: 3, per_minute: 6000, target: 50s"
	p := newCIProject(t, t.TempDir())
	p.gitlab.Project.SetRole(p.gitlab.Bot, gitlabtest.Owner)
	p.gitlab.Project.PutFiles("main", map[string]string{".gitlab-ci.yml": "deploy: {script: ship}"})
	p.write(".gitlab-ci.yml", "include:\n"+p.include("pipeline-timer", quick)+
		p.include("pipeline-timer", quick+`, component: dry, lint: true, generate: "", ref: main`))
	p.commit()
	p.variables["CI_PIPELINE_SOURCE"] = "schedule"
	p.variables["PATH"] = binDir(t) + string(os.PathListSeparator) + os.Getenv("PATH")
	_, log, code := p.ciLocal()
	if code != 0 {
		t.Fatalf("exit %d:\n%s", code, log)
	}
	for component, name := range map[string]string{"pipeline-timer": "pipeline_creation", "dry": "pipeline_creation_dry_run"} {
		var results artifact.Results
		p.artifact(filepath.Join(component, artifact.ResultsFile), &results)
		if test := results.Find(name, artifact.Head); test == nil || *test.Requests != 3 || test.Thresholds[0].Expression != "p(99)<=50000" || results.Component != component {
			t.Errorf("%s: %+v\n%s", component, results, log)
		}
	}
	if pipelines, branches := p.gitlab.Project.Pipelines(), p.gitlab.Project.Branches(); len(pipelines)+len(p.gitlab.Offers()) > 0 || len(branches) != 1 {
		t.Errorf("pipelines %v, branches %v, offers %v", pipelines, branches, p.gitlab.Offers())
	}

	p.variables["CPERF_TIMER_MARK"] = "a-probe"
	if jobs := p.jobs(); len(jobs) > 0 {
		t.Errorf("a probe's own pipeline would run %v", jobs)
	}
}

func TestCreationTimesAreJudgedAgainstTheirHistory(t *testing.T) {
	t.Parallel()
	dir, bin := t.TempDir(), binDir(t)
	call := func(code int, stdin, line string) {
		t.Helper()
		words := strings.Fields(line)
		command := exec.CommandContext(t.Context(), filepath.Join(bin, words[0]), words[1:]...)
		command.Dir, command.Env, command.Stdin = dir, []string{}, strings.NewReader(stdin)
		if out, err := command.CombinedOutput(); command.ProcessState.ExitCode() != code {
			t.Fatalf("%s: %v, want exit %d\n%s", line, err, code, out)
		}
	}
	measure := func(seconds float64) {
		call(entry.ExitOK, strings.Repeat(fmt.Sprintf("{\"project_id\":1,\"pipeline_creation_duration_s\":%v}\n", seconds), 200), "pipeline-timer logs -")
	}
	for day := 1; day <= 10; day++ {
		measure(5 + 0.02*float64(day%3))
		call(entry.ExitOK, "", fmt.Sprintf("baseline-keeper update --store history --commit %040d --commit-time 2026-03-%02[1]dT00:00:00Z cperf-out/results.json", day))
	}
	call(entry.ExitOK, "", "baseline-keeper get --store history --component pipeline-timer --out baseline.json")
	for seconds, code := range map[float64]int{5.02: entry.ExitOK, 8: entry.ExitGate} {
		measure(seconds)
		call(code, "", "perf-judge --out cperf-out --baseline baseline.json cperf-out/results.json")
		var verdict artifact.Verdict
		if err := artifact.Read(filepath.Join(dir, "cperf-out", artifact.VerdictFile), &verdict); err != nil || verdict.Evidence != artifact.EvidenceHistory || len(verdict.Findings) == 0 {
			t.Errorf("%v s: %+v, %v", seconds, verdict, err)
		}
	}
}
