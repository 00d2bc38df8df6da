package keeper_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

func TestAnOlderCommitThatFinishesLastStaysBelowAndARetryAddsNothing(t *testing.T) {
	inEveryStore(t, func(t *testing.T, s site) {
		s.wantLevels("[]")
		s.record(2)
		s.record(1)
		s.want(0, "already in", "update", commit(t, 1)...)
		s.want(0, "already in", "update", commit(t, 1, "--sequence=9")...)
		s.wantLevels("[1 2]")
		s.wantLevels("[1]", "--at", sha(1)[:8])
		s.wantLevels("[2]", "--window=1")

		for _, run := range []struct {
			pipeline int64
			ms       float64
		}{{50, 3}, {50, 4}, {51, 5}} {
			file := results(t, run.ms, func(r *artifact.Results) { r.PipelineID = run.pipeline })
			s.want(0, "", "update", "--commit", sha(3), "--commit-time", commitTime(3), file)
		}
		s.wantLevels("[1 2 3 5]")
	})
}

func TestRetentionNeverDropsAPinnedRun(t *testing.T) {
	inEveryStore(t, func(t *testing.T, s site) {
		s.record(1)
		s.record(2)
		s.record(3, "--tag=v1", "--pin")
		s.record(4, "--tag=release/2")
		s.record(5, "--tag=v3")
		s.wantLevels("[1 2 4]", "--tag=release/2")
		s.wantLevels("[1 2 3]", "--pinned")
		s.want(0, "Pinned", "pin", sha(1))
		s.record(6)
		s.record(7, "--keep=2", "--keep-tags=1")
		if pinned := s.wantLevels("[1 6 7]").Pinned; pinned == nil || pinned.Commit != sha(1) {
			t.Errorf("pinned: %+v", pinned)
		}
		s.want(2, "releases: v1, v3", "pin", "release/2")

		s.want(0, "Unpinned", "unpin", sha(1))
		s.want(2, "the pins are: v1", "unpin", sha(1))
		s.record(8, "--keep=2")
		if pinned := s.wantLevels("[7 8]").Pinned; pinned == nil || pinned.Tag != "v1" {
			t.Errorf("pinned: %+v", pinned)
		}
		s.want(0, "pin      "+sha(3), "list")
	})
}

func TestRetentionThatIsRefusedStillRecordsTheRun(t *testing.T) {
	s, _ := registrySite(t, gitlabtest.Developer)
	s.record(1)
	s.want(0, "Maintainer", "update", commit(t, 2, "--keep=1")...)
	s.wantLevels("[1 2]")
}

func TestRunsOfMergeRequestsAndRunsThatMeasuredNothingNeverEnter(t *testing.T) {
	s := folderSite(t)
	s.record(100)
	for says, edit := range map[string]func(*artifact.Results){
		"merge request !7":     func(r *artifact.Results) { r.MergeRequest = 7 },
		"no request succeeded": func(r *artifact.Results) { r.Tests[0].SuccessRate = new(0.0) },
		"k6 aborted":           func(r *artifact.Results) { r.Tests[0].NotMeasured = "k6 aborted" },
		"did not start":        func(r *artifact.Results) { r.Tests, r.Failure = []artifact.Test{}, "shop did not start" },
	} {
		s.want(2, says, "update", "--commit", sha(200), "--commit-time", commitTime(200), results(t, 200, edit))
	}
	s.with("CI_MERGE_REQUEST_IID", "7").want(2, "merge request", "update", commit(t, 200, "--tag=v1")...)
	s.with("CI_COMMIT_BRANCH", "topic").with("CI_DEFAULT_BRANCH", "main").want(2, `branch "topic"`, "update", commit(t, 200)...)
	s.wantLevels("[100]")
}

func TestAStoreThatIsDownOrRefusesIsAnErrorAndLeavesNoBaseline(t *testing.T) {
	s, server := registrySite(t, gitlabtest.Developer)
	server.AddProject(43, "team/secret")
	out := filepath.Join(t.TempDir(), "baseline.json")
	fails := func(broken site, says string) {
		t.Helper()
		s.want(0, "No baseline", "get", "--out", out)
		if says == "500" {
			server.Inject(gitlabtest.Fault{Status: http.StatusInternalServerError, RetryAfter: "0", Times: 6})
		}
		broken.want(3, says, "get", "--out", out)
		if _, err := os.Stat(out); err == nil {
			t.Errorf("after %s the earlier baseline is still there", says)
		}
	}
	fails(s.with("CI_JOB_TOKEN", "expired"), "401")
	fails(s.with("CI_PROJECT_ID", "43"), "404")
	fails(s, "500")
	fails(site{t, results(t, 1), nil}, "not a directory")

	for content, says := range map[string]string{`{"schema_ver`: "is damaged", `{"schema_version": 99}`: "upgrade cperf"} {
		folder := folderSite(t)
		folder.record(1)
		files, _ := filepath.Glob(folder.store + "/shop/*.json")
		if err := os.WriteFile(files[0], []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		fails(folder, says)
	}
	server.Project.ConfigureRegistry(gitlabtest.RegistrySettings{Disabled: true})
	s.want(3, "403", "get", "--out", out)
}

func TestOneFailingStoreDoesNotStopTheOthers(t *testing.T) {
	s, _ := registrySite(t, gitlabtest.Reporter)
	folder := folderSite(t)
	s.want(3, "Developer", "update", commit(t, 1, "--store", folder.store)...)
	folder.wantLevels("[1]")
}

func TestTokensGoOnlyToTheirOwnHost(t *testing.T) {
	s, _ := registrySite(t, gitlabtest.Developer)
	other := gitlabtest.New(t)
	s = s.with("CPERF_GITLAB_TOKEN", "bot-token").with("CPERF_INFLUX_TOKEN", "influx-token").with("CPERF_INFLUX_URL", s.env["CI_API_V4_URL"])
	for address, says := range map[string]string{
		other.APIURL + "/projects/42":                                      "go to no other",
		other.URL + "?bucket=x":                                            "goes to no other",
		other.URL + "?bucket=x&token=hunter2":                              "holds credentials",
		strings.Replace(other.URL, "//", "//me:hunter2@", 1) + "?bucket=x": "holds credentials",
		other.URL: "neither a project nor a bucket",
	} {
		s.store = address
		if got := s.want(2, says, "update", commit(t, 1)...); strings.Contains(got.Stderr, "hunter2") {
			t.Errorf("the password is in %q", got.Stderr)
		}
	}
	if requests := other.Requests(); len(requests) > 0 {
		t.Errorf("the other host got %q", requests)
	}

	other.Project.SetRole(other.Bot, gitlabtest.Developer)
	laptop := site{t, other.APIURL + "/projects/team%2Fshop", map[string]string{"CPERF_GITLAB_TOKEN": other.Bot.Token}}
	laptop.record(1)
	laptop.wantLevels("[1]")
}

func TestGetFindsTheOnlyHistoryOrListsThem(t *testing.T) {
	t.Chdir(t.TempDir())
	inEveryStore(t, func(t *testing.T, s site) {
		bare := results(t, 1, func(r *artifact.Results) { r.Component = "" })
		s.want(0, "for default", "update", "--commit", sha(1), "--commit-time", commitTime(1), bare)
		s.wantLevels("[1]")
		s.record(2, "--component=../my api", "--project=team/a")
		s.record(3, "--component=../my api", "--project=team/b")
		s.want(2, "default, ../my api of team/a, ../my api of team/b", "get")
		s.with("CI_PROJECT_PATH", "team/b").wantLevels("[3]", "--component=../my api")
		s.with("CI_PROJECT_PATH", "team/c").wantLevels("[]", "--component=../my api")
		s.want(0, "only other histories", "get", "--component=typo")
	})
}

func TestGitPlacesCommitsWhateverTheirClocksSay(t *testing.T) {
	repository := t.TempDir()
	t.Chdir(repository)
	git(t, "", "init", "--initial-branch=main")
	s := folderSite(t)
	var shas []string
	for n, minute := range []int{10, 50, 20, 40, 30} {
		git(t, commitTime(minute), "commit", "--allow-empty", "-m", "Change")
		shas = append(shas, git(t, "", "rev-parse", "HEAD"))
		if n%3 != 0 {
			s.want(0, "Recorded", "update", "--commit=HEAD", results(t, float64(n)))
		}
	}
	git(t, "", "switch", "--create", "topic", shas[1])
	git(t, commitTime(60), "commit", "--allow-empty", "-m", "Topic")
	s.wantLevels("[1 2 4]")
	s.wantLevels("[1 2]", "--at", shas[3])
	s.wantLevels("[1]", "--at=topic")
	s.wantLevels("[]", "--at", shas[0])
	s.want(0, "assumed to be newer", "get", "--at", sha(9))

	clone := t.TempDir()
	git(t, "", "clone", "--depth=1", "file://"+repository, clone)
	t.Chdir(clone)
	shallow := folderSite(t)
	shallow.want(0, "Recorded", "update", "--commit=HEAD", results(t, 1))
	if sequence := shallow.get().Runs[0].Sequence; sequence != nil {
		t.Errorf("a shallow clone gave the sequence %d", *sequence)
	}
	s.with("GITLAB_CI", "true").wantLevels("[1 2]", "--at", shas[3])
}

func TestBadFlagsNameTheirRemedy(t *testing.T) {
	t.Chdir(t.TempDir())
	s, file := folderSite(t), results(t, 1)
	s.want(2, "give --commit SHA", "update", file)
	s.want(2, "not a SHA", "update", "--commit=../x", file)
	s.want(2, "give --commit-time", "update", "--commit", sha(1), file)
	s.want(2, "give --commit-time", "update", "--commit", sha(1), "--commit-time=yesterday", file)
	s.want(2, "negative", "update", commit(t, 1, "--keep=-1")...)
	s.want(2, "shorter", "update", commit(t, 1, "--tag="+strings.Repeat("v", 250))...)
	s.want(2, "no release is pinned", "get", "--pinned")
	s.want(2, "not a regular file", "get", "--out=.")
}

func TestALastingShiftIsPrintedAndOnThePage(t *testing.T) {
	s := folderSite(t)
	for n := 1; n <= 20; n++ {
		ms := 100 + float64(n%3) + 30*float64(n/11)
		s.want(0, "Recorded", "update", "--commit", sha(n), "--commit-time", commitTime(n), results(t, ms))
	}
	out := filepath.Join(t.TempDir(), "history.html")
	s.want(0, "in 0000000a..0000000b", "page", "--out", out)
	if page, err := os.ReadFile(out); err != nil || !strings.Contains(string(page), "0000000b") {
		t.Errorf("error %v, page:\n%s", err, page)
	}
}

// BenchmarkGetFromAFolderOf10000Runs is the whole command: listing, reading, analysis and baseline.json.
func BenchmarkGetFromAFolderOf10000Runs(b *testing.B) {
	s := folderSite(b)
	for n := range 10_000 {
		run := artifact.HistoryRun{Subject: artifact.Subject{Component: "shop", Commit: sha(n)}}
		for test := range 5 {
			figures := map[string]float64{}
			for i, metric := range []string{artifact.MetricTTFBMed, artifact.MetricTTFBP90, artifact.MetricDurationMed, artifact.MetricRPS, artifact.MetricCPU, artifact.MetricMemory} {
				figures[metric] = 100 + float64((n*n+test*31+i*7)*7919%101)/20
			}
			run.Tests = append(run.Tests, artifact.HistoryTest{Name: fmt.Sprint("test-", test), Figures: figures})
		}
		name := fmt.Sprintf("20250101T000000Z_%06d_%s_p%012d.json", n, sha(n), n)
		if err := artifact.Write(filepath.Join(s.store, "shop", name), &run); err != nil {
			b.Fatal(err)
		}
	}
	out := filepath.Join(b.TempDir(), "baseline.json")
	for b.Loop() {
		s.want(0, "200 runs", "get", "--out", out)
	}
}
