package ciconfig

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	oneLine  = "include:\n  - component: $CI_SERVER_FQDN/cperf/cperf/tests-performance-local@1\n"
	central  = "include:\n  - component: $CI_SERVER_FQDN/cperf/cperf/tests-performance@1\n"
	unitTest = "unit: {script: [make test]}\n"
	review   = ".review: {rules: [{if: '$CI_PIPELINE_SOURCE == \"merge_request_event\"'}]}\nlint: {extends: [.review], script: [!reference [.a, b]]}\n"
)

func problemOf(t testing.TB, text, included string) string {
	root := t.TempDir()
	for name, content := range map[string]string{".gitlab-ci.yml": text, "more.yml": included} {
		if err := os.WriteFile(filepath.Join(root, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	pipeline, err := Read(root, func(string) string { return "" })
	if err != nil {
		return err.Error()
	}
	problem, _ := pipeline.Problem()
	return problem.Cause
}

func TestJobsThatDoNotDecideTheMergeAreNamed(t *testing.T) {
	const weakened, toothless = "the job unit has no rules", "the job lint makes a merge request pipeline"
	for name, c := range map[string]struct{ text, included, want string }{
		"the one line":                    {text: oneLine + unitTest},
		"with needs":                      {text: oneLine + "    inputs: {needs: [unit]}\n" + unitTest, want: weakened},
		"with a rule set on its job":      {text: oneLine + unitTest + "tests:performance: {rules: [when: always]}\n", want: weakened},
		"with rules for a schedule":       {text: oneLine + "    inputs: {needs: [unit], rules: [if: $NIGHTLY]}\n" + unitTest},
		"the central template":            {text: central + "  - template: Jobs/SAST.gitlab-ci.yml\n" + unitTest, want: weakened},
		"saved on Windows, with a header": {text: "\ufeff" + strings.ReplaceAll("spec: {}\n---\n"+central+unitTest, "\n", "\r\n"), want: weakened},
		"a job in another file":           {central + "  - /m*.yml\n", "include: more.yml\n" + unitTest, weakened},
		"a workflow in another file":      {central + "  - local: more.yml\n" + unitTest, Workflow, ""},
		"a workflow that cannot be seen":  {text: central + "  - {project: ops/ci, file: all.yml}\n" + unitTest},
		"merge request jobs of its own":   {text: oneLine + unitTest + review, want: toothless},
		"the same with a workflow":        {text: oneLine + unitTest + review + Workflow},
		"a job that shuns them":           {text: oneLine + "a: {script: [x], rules: [{if: $CI_MERGE_REQUEST_ID, when: never}, when: always]}\n"},
		"no YAML":                         {text: "a: [", want: "not valid YAML"},
	} {
		if got := problemOf(t, c.text, c.included); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func FuzzAWorkflowLeavesNoProblem(f *testing.F) {
	f.Add(central + unitTest + review + "a: {extends: a}\n")
	f.Fuzz(func(t *testing.T, text string) {
		if got := problemOf(t, "include: more.yml\n"+Workflow, text); strings.HasSuffix(got, "cannot block a merge") {
			t.Error(got)
		}
	})
}
