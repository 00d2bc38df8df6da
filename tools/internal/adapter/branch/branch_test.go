package branch

import (
	"maps"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
)

func TestABranchIsComparedWithWhereItIsHeaded(t *testing.T) {
	server := gitlabtest.New(t)
	server.MergeRequest.Propose(gitlabtest.Source{Branch: "topic", Labels: []string{"slow is fine"}})
	server.Project.AddMergeRequest(8).Propose(gitlabtest.Source{Branch: "lone", Project: server.AddProject(43, "stranger/shop")})
	for name, c := range map[string]struct {
		variables map[string]string
		want      Review
		warns     bool
	}{
		"opened after the push":  {want: Review{Target: "main", Open: []int{7}, Labels: []string{"slow is fine"}}},
		"only a fork's namesake": {variables: map[string]string{"CI_COMMIT_BRANCH": "lone"}, want: Review{Target: "trunk"}},
		"a protected branch":     {variables: map[string]string{"CI_COMMIT_BRANCH": "stable", "CI_COMMIT_REF_PROTECTED": "true"}},
		"the default branch":     {variables: map[string]string{"CI_COMMIT_BRANCH": "trunk"}},
		"a tag":                  {variables: map[string]string{"CI_COMMIT_BRANCH": ""}},
		"a job of the team's own": {
			variables: map[string]string{"CPERF_COMPARE_BRANCH": "", "CI_OPEN_MERGE_REQUESTS": "team/shop!7,up/shop!9"}, want: Review{Open: []int{7}},
		},
		"no token": {map[string]string{"CPERF_GITLAB_TOKEN": "", "CI_OPEN_MERGE_REQUESTS": "team/shop!7"}, Review{Target: "trunk", Open: []int{7}}, true},
	} {
		job := server.Env()
		maps.Copy(job, map[string]string{
			"CI_MERGE_REQUEST_IID": "", "CI_JOB_TOKEN": server.Bot.JobToken, "CPERF_COMPARE_BRANCH": "true", "CI_COMMIT_BRANCH": "topic", "CI_DEFAULT_BRANCH": "trunk",
		})
		maps.Copy(job, c.variables)
		got := Find(t.Context(), func(name string) string { return job[name] })
		if (got.Warning != "") != c.warns {
			t.Errorf("%s: the warning is %q", name, got.Warning)
		}
		if got.Warning = ""; !cmp.Equal(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
