package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// shortCPT shortens the cpt example, and lifts its latency limit clear of a busy machine's.
var shortCPT = []string{"--set", "WARMUP_TIME=1s", "--set", "LOAD_TIME=4s", "--set", "TTFB_LIMIT_MS=500"}

// An exampleRun is what `cperf run` left of one example.
type exampleRun struct {
	output  string
	results artifact.Results
	verdict artifact.Verdict
}

// runExample runs the real binary on a copy of an example, and requires an exit code.
func runExample(t *testing.T, name, folder string, wantCode int, flags ...string) exampleRun {
	t.Helper()
	testenv.Tool(t, "k6")
	// Without the job's own variables, a pipeline of this repository looks like a laptop.
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "CI_") || strings.HasPrefix(variable, "GITLAB_") || strings.HasPrefix(variable, "DOCKER_")
	})
	if !strings.HasSuffix(folder, "-local") {
		testenv.Tool(t, "docker-compose")
		env = append(env, "DOCKER_HOST="+testenv.Docker(t))
	}
	out := t.TempDir()
	cperf := exec.Command(filepath.Join(binDir(t), "cperf"), slices.Concat([]string{"run", "--out", out}, flags, []string{folder})...)
	cperf.Dir, cperf.Env = copyExample(t, name), env
	output, err := cperf.CombinedOutput()
	if cperf.ProcessState.ExitCode() != wantCode {
		t.Fatalf("cperf run: %v, want exit %d\n%s", err, wantCode, output)
	}
	t.Logf("cperf run:\n%s", output)
	run := exampleRun{output: string(output)}
	for file, record := range map[string]artifact.Record{artifact.ResultsFile: &run.results, artifact.VerdictFile: &run.verdict} {
		if err := artifact.Read(filepath.Join(out, file), record); err != nil {
			t.Fatal(err)
		}
	}
	return run
}

// passed returns a test's figures, which must be complete and within its limits.
func (r exampleRun) passed(t *testing.T, name, variant string) *artifact.Test {
	t.Helper()
	test := r.results.Find(name, variant)
	if test == nil || !test.Passed || test.Requests == nil || test.SuccessRate == nil || test.CPUMsPerRequest == nil {
		t.Fatalf("%s was not measured on %s, or did not pass", name, variant)
	}
	if *test.SuccessRate != 1 {
		t.Errorf("%s on %s: success rate %v, want 1", name, variant, *test.SuccessRate)
	}
	if !strings.Contains(r.output, "| "+name+" ") {
		t.Errorf("the table has no row for %s", name)
	}
	return test
}

func TestSearchExampleRunsUnderCompose(t *testing.T) {
	run := runExample(t, "search", "performance-test", entry.ExitOK)
	for _, name := range []string{"product", "search"} {
		if checks := run.passed(t, name, artifact.Head).Checks; checks == nil || checks.Passes == 0 || checks.Fails > 0 {
			t.Errorf("%s: checks %+v, want all passed", name, checks)
		}
	}
	if run.verdict.Verdict != artifact.NoBaseline {
		t.Errorf("verdict %s, want no_baseline", run.verdict.Verdict)
	}
}

// The history script's threshold holds only if the seed's outputs reach it and
// the orders of checkout are gone.
func TestOrdersExampleStartsEachTestFromTheSeed(t *testing.T) {
	run := runExample(t, "orders", "performance-test", entry.ExitOK)
	run.passed(t, "checkout", artifact.Head)
	var services []string
	for _, service := range run.passed(t, "history", artifact.Head).Services {
		services = append(services, fmt.Sprint(service.Name, " main=", service.Main))
	}
	slices.Sort(services)
	if want := []string{"api main=true", "store main=false"}; !slices.Equal(services, want) {
		t.Errorf("services %q, want %q", services, want)
	}
}

func TestCPTExampleRunsUnedited(t *testing.T) {
	run := runExample(t, "cpt", "performance_tests", entry.ExitOK, shortCPT...)
	// Two users send one request a second each; the warm-up's would be the ninth.
	if requests := *run.passed(t, "v2_code_completions", artifact.Head).Requests; requests > 8 {
		t.Errorf("%d requests were measured in 4 s, want 8 at the most", requests)
	}
	for _, limit := range []string{"(> 1.60/s)", "(< 500ms)"} {
		if !strings.Contains(run.output, limit) {
			t.Errorf("the table does not show the limit %s", limit)
		}
	}
}

func TestExamplesComparedWithThemselvesDoNotRegress(t *testing.T) {
	for _, example := range []struct {
		name, folder string
		flags, tests []string
	}{
		{"cpt", "performance_tests", shortCPT, []string{"v2_code_completions"}},
		{"orders", "performance-test", nil, []string{"checkout", "history"}},
	} {
		t.Run(example.name, func(t *testing.T) {
			flags := append([]string{"--budget", "12s", "--base-set", "SIDE=base"}, example.flags...)
			run := runExample(t, example.name, example.folder, entry.ExitOK, flags...)
			for _, name := range example.tests {
				run.passed(t, name, artifact.Base)
				run.passed(t, name, artifact.Head)
			}
			compared := []artifact.Outcome{artifact.Unchanged, artifact.Inconclusive, artifact.Improved}
			if !slices.Contains(compared, run.verdict.Verdict) {
				t.Errorf("verdict %s, want one of %v", run.verdict.Verdict, compared)
			}
		})
	}
}
