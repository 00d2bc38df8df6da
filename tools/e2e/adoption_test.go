package e2e_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gopkg.in/yaml.v3"

	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// pipelinesOfAPush returns the jobs of each pipeline that a push to a branch with an open
// merge request creates. It adds two rules of GitLab's that gitlab-ci-local lacks: workflow:rules
// decide whether there is a pipeline, and without them a job that has no rules is for branches and tags.
func (p *ciProject) pipelinesOfAPush(workflow, pipeline string) map[string][]string {
	p.t.Helper()
	if workflow != "" {
		pipeline += "workflow: {rules: " + workflow + "}\nadmitted: {script: [echo], rules: " + workflow + "}\n"
	}
	p.write(".gitlab-ci.yml", pipeline)
	p.commit()
	pipelines := map[string][]string{}
	for kind, variables := range map[string]map[string]string{
		"branch":        {"CI_PIPELINE_SOURCE": "push", "CI_COMMIT_BRANCH": "topic"},
		"merge request": {"CI_PIPELINE_SOURCE": "merge_request_event", "CI_COMMIT_BRANCH": "", "CI_MERGE_REQUEST_IID": "7"},
	} {
		p.variables = variables
		p.variables["CI_DEFAULT_BRANCH"], p.variables["CI_OPEN_MERGE_REQUESTS"] = "main", "team/shop!7"
		jobs := p.jobs()
		_, admitted := jobs["admitted"]
		maps.DeleteFunc(jobs, func(name string, job expandedJob) bool {
			if workflow != "" {
				return !admitted || name == "admitted"
			}
			return kind == "merge request" && job.Rules == nil
		})
		if len(jobs) > 0 {
			pipelines[kind] = slices.Sorted(maps.Keys(jobs))
		}
	}
	return pipelines
}

// Where there is a merge request pipeline, it alone decides the merge. So the include
// must add its job to a pipeline that was there before, and create none.
func TestTheIncludeLineCreatesNoPipelineAndRemovesNoJob(t *testing.T) {
	t.Parallel()
	const unit, inMergeRequests = "unit: {script: [make]}\n", `{if: '$CI_PIPELINE_SOURCE == "merge_request_event"'}`
	for name, c := range map[string]struct {
		workflow, jobs string
		want           map[string][]string
	}{
		"no rules": {"", unit, map[string][]string{"branch": {"tests:performance", "unit"}}},
		"workflow rules": {
			"[" + inMergeRequests + ", {if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH}]", unit,
			map[string][]string{"merge request": {"tests:performance", "unit"}},
		},
		"some jobs with rules": {
			"", unit + "review: {script: [make], rules: [" + inMergeRequests + "]}\n",
			map[string][]string{"branch": {"tests:performance", "unit"}, "merge request": {"review"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newCIProject(t, t.TempDir())
			got := p.pipelinesOfAPush(c.workflow, "include:\n"+p.include(localTemplate, "")+c.jobs)
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("the pipelines differ:\n%s", diff)
			}
		})
	}
}

// Runners before 18.11.4, and 19.0.0 and 19.0.1, pipe into eval. Bash then ends with 1,
// whatever a failing command returned.
var shellWrappers = map[string]string{
	"piped":    `set -eo pipefail; : | eval "$SCRIPT"; exit 0`,
	"subshell": `set -eo pipefail; (eval "$SCRIPT") </dev/null; exit 0`,
}

func TestToleratedExitCodesSurviveBothShellWrappers(t *testing.T) {
	t.Parallel()
	programs := t.TempDir()
	for name, code := range map[string]string{"cperf": "$CODE", "handover": "$CODE", "mr-commenter": "0"} {
		if err := os.WriteFile(filepath.Join(programs, name), []byte("#!/bin/sh\nexit "+code+"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	scripts := scriptsWithToleratedCodes(t)
	if len(scripts) < 3 {
		t.Fatalf("found only %v", scripts)
	}
	for job, script := range scripts {
		for name, wrapper := range shellWrappers {
			for want := range 6 {
				bash := exec.CommandContext(t.Context(), testenv.Tool(t, "bash"), "-c", wrapper)
				bash.Env = []string{"PATH=" + programs, "SCRIPT=" + script, fmt.Sprint("CODE=", want)}
				out, _ := bash.CombinedOutput() // the exit code is the result
				if got := bash.ProcessState.ExitCode(); got != want {
					t.Errorf("%s, %s: exit %d became %d\n%s", job, name, want, got, out)
				}
			}
		}
	}
}

func scriptsWithToleratedCodes(t *testing.T) map[string]string {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(testenv.Root(t), "templates", "*.yml"))
	scripts := map[string]string{}
	for _, file := range files {
		var header any
		var jobs map[string]yaml.Node
		decoder := yaml.NewDecoder(strings.NewReader(string(mustRead(t, file))))
		if err := errors.Join(decoder.Decode(&header), decoder.Decode(&jobs)); err != nil {
			t.Fatal(err)
		}
		for name, node := range jobs {
			var job struct{ Script []string }
			text, _ := yaml.Marshal(&node)
			tolerant := strings.Contains(string(text), "exit_codes") || strings.Contains(string(text), ".cperf-blocking:")
			if tolerant && node.Decode(&job) == nil && job.Script != nil {
				scripts[filepath.Base(file)+": "+name] = strings.Join(job.Script, "\n")
			}
		}
	}
	return scripts
}
