package validator

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"validator": func() { entry.Run(Main) }})
}

func TestTranscripts(t *testing.T) {
	k6 := testenv.Tool(t, "k6")
	testenv.Tool(t, "git")
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("CPERF_K6", k6)
			env.Setenv("GIT_CEILING_DIRECTORIES", env.WorkDir+"/..")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "plan": planHas, "commit": commit, "fileshash": filesHash},
	})
}

// exits CODE ARG... runs the validator and checks its exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	if err := ts.Exec("validator", args[1:]...); err == nil || err.Error() != "exit status "+args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}

// plan TEXT... checks that plan.json, without its white space and quotes, holds each text.
func planHas(ts *testscript.TestScript, negated bool, texts []string) {
	var compact bytes.Buffer
	ts.Check(json.Compact(&compact, []byte(ts.ReadFile("plan.json"))))
	plan := strings.ReplaceAll(compact.String(), `"`, "")
	for _, text := range texts {
		if strings.Contains(plan, text) == negated {
			ts.Fatalf("unexpected result for %s in %s", text, plan)
		}
	}
}

// commit NAME makes a commit, and sets $NAME to its SHA and $NAME_SHORT to the short form.
func commit(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--allow-empty", "-m", args[0]))
	ts.Check(ts.Exec("git", "rev-parse", "HEAD"))
	sha := strings.TrimSpace(ts.ReadFile("stdout"))
	ts.Setenv(args[0], sha)
	ts.Setenv(args[0]+"_SHORT", sha[:8])
}

// fileshash FILE writes the files_hash of plan.json's first test into a file.
func filesHash(ts *testscript.TestScript, _ bool, args []string) {
	var plan artifact.Plan
	ts.Check(artifact.Read(ts.MkAbs("plan.json"), &plan))
	if plan.Tests[0].FilesHash == "" {
		ts.Fatalf("the test has no files_hash")
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(plan.Tests[0].FilesHash), 0o600))
}
