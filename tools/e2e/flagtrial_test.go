package e2e_test

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
)

func TestAScheduledTrialResumesAndItsSecondJobRestores(t *testing.T) {
	t.Parallel()
	p := newCIProject(t, t.TempDir())
	p.gitlab.MakeAdministrator(p.gitlab.Bot)
	p.gitlab.Project.SetRole(p.gitlab.Bot, gitlabtest.Developer)
	p.gitlab.SetFeature("fast_status", gitlabtest.Feature{})
	p.write("the plan.yml", "project: team/shop\nflags: [fast_status]\npilot: 10ms\nwindow: 10ms\nsettle: 0s\ncycles: 2\n")
	p.write(".gitlab-ci.yml", "include:\n"+p.include("flag-trial", "name: fast, plan: the plan.yml"))
	p.commit()
	p.variables["CI_PIPELINE_SOURCE"] = "schedule"
	p.variables["PATH"] = binDir(t) + string(os.PathListSeparator) + os.Getenv("PATH")

	_, log, code := p.ciLocal()
	if code != 0 || !strings.Contains(log, "Step 1 of 4 is done") || strings.Contains(log, "flag-trial restore") {
		t.Fatalf("want the pilot alone, got exit %d:\n%s", code, log)
	}

	// The next step cannot delete the flag that it has stored.
	p.gitlab.Inject(gitlabtest.Fault{Method: http.MethodDelete, PathSuffix: "/features/fast_status", Status: http.StatusForbidden})
	_, log, code = p.ciLocal()
	for _, want := range []string{"step 2 of 4: on", "the flags may still be on", "as they were before the trial"} {
		if code == 0 || !strings.Contains(log, want) {
			t.Fatalf("want a failure and %q, got exit %d:\n%s", want, code, log)
		}
	}
	if flag := p.gitlab.Feature("fast_status"); flag.Stored || len(flag.Actors) > 0 {
		t.Errorf("the flag is left as %+v", flag)
	}
}
