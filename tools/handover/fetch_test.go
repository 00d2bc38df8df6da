package handover

import (
	"archive/zip"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// The history: main is root, forkPoint and tip; topic leaves it at forkPoint; merged joins the two.
var root, forkPoint, tip, topic, merged = sha("1"), sha("2"), sha("3"), sha("4"), sha("5")

func sha(digit string) string { return strings.Repeat(digit, 40) }

type central struct {
	*testing.T
	gitlab *gitlabtest.Server
	dir    string
	env    map[string]string
	// policy is added to the least that a policy must hold.
	policy string
}

func newCentral(t *testing.T) *central {
	c := &central{T: t, gitlab: gitlabtest.New(t), dir: t.TempDir()}
	for _, commit := range [][]string{{"main", root}, {"main", forkPoint, root}, {"main", tip, forkPoint}, {"topic", topic, forkPoint}, {"merge", merged, tip, topic}} {
		c.gitlab.Project.Push(commit[0], gitlabtest.Commit{SHA: commit[1], Parents: commit[2:], Time: time.Unix(1_700_000_000, 0)})
	}
	c.gitlab.MergeRequest.Propose(gitlabtest.Source{Branch: "topic", SHA: topic, Labels: []string{"$HOME 100%x%"}})
	c.env = map[string]string{"PROJECT_ID": "42", "JOB_WITH_ARTIFACTS_ID": "900", "CPERF_GITLAB_TOKEN": c.gitlab.Bot.Token, "CI_JOB_TOKEN": c.gitlab.Bot.JobToken}
	return c
}

// upstreamJob is a detached merge request's, with a test folder as CPT keeps it.
func (c *central) upstreamJob() gitlabtest.Job {
	return gitlabtest.Job{ID: 900, Pipeline: 80, Name: "dotenv-vars", Ref: "refs/merge-requests/7/head", SHA: topic, Archive: c.zip("performance_tests/k6_test/a.js", "")}
}

func (c *central) zip(name, content string) []byte {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	w, err := archive.Create(name)
	if err == nil {
		_, err = w.Write([]byte(content))
	}
	if err != nil || archive.Close() != nil {
		c.Fatal(err)
	}
	return data.Bytes()
}

func (c *central) call(subcommand string) testenv.Result {
	c.Helper()
	file := filepath.Join(c.dir, "cperf-central.yml")
	text := "api_url: " + c.gitlab.APIURL + "\ngcp: {project: p, zones: [a, b]}\nprojects: [{path: Team/*}]\n" + c.policy
	if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
		c.Fatal(err)
	}
	return testenv.Call(c, Main, c.env, subcommand, "--policy", file, "--out", c.dir)
}

func (c *central) record() (r record, found bool) {
	data, err := os.ReadFile(filepath.Join(c.dir, fetchJob, recordFile))
	return r, err == nil && json.Unmarshal(data, &r) == nil
}

func TestEachKindOfPipelineIsKnownByItsJob(t *testing.T) {
	type facts struct {
		Commit, Branch, Tag, MergeBase, ComparedWith string
		MergeRequests                                []int
	}
	for ref, want := range map[string]facts{
		"refs/merge-requests/7/head":  {topic, "topic", "", forkPoint, forkPoint, []int{7}},
		"refs/merge-requests/7/merge": {merged, "topic", "", tip, tip, []int{7}},
		"refs/merge-requests/7/train": {merged, "topic", "", tip, tip, []int{7}},
		"topic":                       {topic, "topic", "", forkPoint, forkPoint, []int{7}},
		"alone":                       {topic, "alone", "", "", topic, nil},
		"main":                        {tip, "main", "", "", tip, nil},
		"v1":                          {tip, "", "v1", "", tip, nil},
	} {
		c := newCentral(t)
		job := c.upstreamJob()
		job.Ref, job.SHA, job.Tag = ref, want.Commit, want.Tag != ""
		c.gitlab.Project.AddJob(job)
		if result := c.call("fetch"); result.Code != 0 {
			t.Fatalf("%s: %+v", ref, result)
		}
		r, _ := c.record()
		if diff := cmp.Diff(want, facts{r.Commit, r.Branch, r.Tag, r.MergeBase, r.Line[0].SHA, r.MergeRequests}); diff != "" {
			t.Errorf("%s: %s", ref, diff)
		}
		if r.Line[len(r.Line)-1].SHA != root || r.PipelineID != 80 || slices.Contains(r.Labels, "$HOME 100%x%") != (want.MergeRequests != nil) {
			t.Errorf("%s: %+v", ref, r)
		}
	}
}

func TestAForksPipelineReportsToTheParentsMergeRequest(t *testing.T) {
	c := newCentral(t)
	fork := c.gitlab.Project.Fork(43, "team/fork")
	fork.AddMember(c.gitlab.Bot)
	fork.AddMergeRequest(7).Propose(gitlabtest.Source{Branch: "other", SHA: root})
	fork.AddJob(c.upstreamJob())
	c.gitlab.MergeRequest.Propose(gitlabtest.Source{Project: fork, Branch: "topic", SHA: topic})
	c.env["PROJECT_ID"] = "43"
	result := c.call("fetch")
	if r, _ := c.record(); result.Code != 0 || r.Project != "team/fork" || r.TargetID != gitlabtest.ProjectID || r.Branch != "topic" {
		t.Errorf("%+v\n%+v", result, r)
	}
}

func TestForwardedVariablesChangeNoFact(t *testing.T) {
	c := newCentral(t)
	c.gitlab.Project.AddJob(c.upstreamJob())
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("another server got %s", r.URL) }))
	defer other.Close()
	for name, value := range map[string]string{
		"CI_API_V4_URL": other.URL, "PARENT_PIPELINE_CONTEXT": "main", "PARENT_PIPELINE_COMMIT_BRANCH": "main", "CI_COMMIT_BRANCH": "main",
		"COMPONENT_MR_CI_COMMIT_SHA": tip, "CI_MERGE_REQUEST_IID": "8", "CI_MERGE_REQUEST_LABELS": "accepted",
	} {
		c.env[name] = value
	}
	result := c.call("fetch")
	if r, _ := c.record(); result.Code != 0 || r.Commit != topic || r.Branch != "topic" || r.MergeRequest != 7 || slices.Contains(r.Labels, "accepted") {
		t.Errorf("%+v\n%+v", result, r)
	}
}

func TestEachRefusalNamesTheSettingToChange(t *testing.T) {
	for name, test := range map[string]struct {
		arrange func(*central, *gitlabtest.Job)
		want    string
		// noted is whether there is a merge request to tell.
		noted bool
	}{
		"no job id":   {func(c *central, _ *gitlabtest.Job) { c.env["JOB_WITH_ARTIFACTS_ID"] = "" }, "list dotenv-vars under needs", false},
		"no token":    {func(c *central, _ *gitlabtest.Job) { c.env["CPERF_GITLAB_TOKEN"] = "" }, "scope cperf/bot", false},
		"another job": {func(_ *central, job *gitlabtest.Job) { job.ID++ }, "could not read job 900 of project 42", false},
		"not listed": {func(c *central, _ *gitlabtest.Job) {
			c.gitlab.AddProject(44, "teammates/shop").AddMember(c.gitlab.Bot)
			c.env["PROJECT_ID"] = "44"
		}, "teammates/shop may not use this central project", false},
		"allowlist": {func(c *central, _ *gitlabtest.Job) { c.policy = "fetch_with: job-token" }, "allowlist refused", true},
		"tier": {func(c *central, _ *gitlabtest.Job) {
			c.policy = "fetch_with: job-token"
			c.gitlab.Project.ConfigureJobTokens(gitlabtest.JobTokenAccess{Allowlisted: true})
		}, "below the Premium tier; set fetch_with: bot-token", true},
		"expired":     {func(_ *central, job *gitlabtest.Job) { job.Expires = time.Unix(1_700_000_000, 0) }, "expired on 2023-11-14", true},
		"no artifact": {func(_ *central, job *gitlabtest.Job) { job.Archive = nil }, "artifacts:paths", true},
		"large": {func(c *central, job *gitlabtest.Job) {
			c.policy, job.Archive = "max_artifact_mb: 1", make([]byte, 1<<20+1)
			_, _ = rand.Read(job.Archive)
		}, "raise max_artifact_mb", true},
		"large unpacked": {func(c *central, job *gitlabtest.Job) {
			c.policy, job.Archive = "max_unpacked_mb: 1", c.zip("a", strings.Repeat("0", 1<<20+1))
		}, "raise max_unpacked_mb", true},
		"escaping": {func(c *central, job *gitlabtest.Job) { job.Archive = c.zip("../a", "") }, "outside its folder", true},
		"escaping within the bundle": {func(c *central, job *gitlabtest.Job) {
			job.Archive = c.zip("cperf-handover/bundle.zip", string(c.zip("manifest.json", `{"schema_version": 1, "folder": "../.."}`)))
		}, "outside the repository", true},
		"newer bundle": {func(c *central, job *gitlabtest.Job) {
			job.Archive = c.zip("cperf-handover/bundle.zip", string(c.zip("manifest.json", `{"schema_version": 99}`)))
		}, "the same release", true},
	} {
		c := newCentral(t)
		job := c.upstreamJob()
		test.arrange(c, &job)
		c.gitlab.Project.AddJob(job)
		result := c.call("fetch")
		reason, _ := os.ReadFile(filepath.Join(c.dir, fetchJob, failureFile))
		_, kept := os.Stat(filepath.Join(c.dir, fetchJob, archiveFile))
		if _, noted := c.record(); result.Code < 2 || !strings.Contains(string(reason), test.want) || noted != test.noted || kept == nil {
			t.Errorf("%s: want %q, a record (%t) and no archive; got %+v", name, test.want, test.noted, result)
		}
	}
}

func TestAJobTokenFetchesOnPremium(t *testing.T) {
	c := newCentral(t)
	c.policy = "fetch_with: job-token"
	c.gitlab.Project.ConfigureJobTokens(gitlabtest.JobTokenAccess{Premium: true, Allowlisted: true})
	c.gitlab.Project.AddJob(c.upstreamJob())
	if result := c.call("fetch"); result.Code != 0 {
		t.Errorf("%+v", result)
	}
}

func TestTheReportRefusesARecordOrAPolicyThatWasReplaced(t *testing.T) {
	for name, replace := range map[string]func(*central){
		"policy":   func(c *central) { c.policy = "store: elsewhere" },
		"pipeline": func(c *central) { c.env["JOB_WITH_ARTIFACTS_ID"] = "901" },
		"record": func(c *central) {
			r, _ := c.record()
			r.MergeRequests = []int{8}
			data, _ := json.Marshal(r)
			if err := os.WriteFile(filepath.Join(c.dir, fetchJob, recordFile), data, 0o644); err != nil {
				t.Fatal(err)
			}
		},
	} {
		c := newCentral(t)
		c.gitlab.Project.AddJob(c.upstreamJob())
		c.call("fetch")
		replace(c)
		if result := c.call("report"); result.Code != 3 || !strings.Contains(result.Stderr, "not as the fetch job left it") {
			t.Errorf("%s: %+v", name, result)
		}
	}
}

func TestAFaultyPolicyNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"max_budgt: 1m":         "cperf-central.yml:4: ",
		"fetch_with: job_token": `cperf-central.yml:4: fetch_with cannot be "job_token"`,
		"\nstore: gitlab":       "cperf-central.yml:5: store must name its project",
	} {
		c := newCentral(t)
		c.policy = text
		if result := c.call("fetch"); result.Code != 2 || !strings.Contains(result.Stderr, want) {
			t.Errorf("%q: want %q, got %+v", text, want, result)
		}
	}
}

func TestTheExamplePolicyReadsHoweverItWasSaved(t *testing.T) {
	want, err := readPolicy(filepath.Join(testenv.Root(t), "examples", "central", "cperf-central.yml"))
	if err != nil || want.GCP["zones"] != "us-east1-b,us-east1-c" {
		t.Fatalf("%+v, %v", want, err)
	}
	windows := "\ufeff" + strings.ReplaceAll(string(want.text), "\n", "\r\n")
	var wide []byte
	for _, unit := range utf16.Encode([]rune(windows)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, data := range [][]byte{[]byte(windows), wide} {
		file := filepath.Join(t.TempDir(), "policy.yml")
		if err := os.WriteFile(file, data, 0o644); err != nil {
			t.Fatal(err)
		}
		if got, err := readPolicy(file); err != nil || !cmp.Equal(got.Projects, want.Projects) || !cmp.Equal(got.GCP, want.GCP) {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}
