package commenter_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/commenter"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// verdict returns a passing verdict whose table has one row, of the given name.
func verdict(pipeline int64, row string) *artifact.Verdict {
	return &artifact.Verdict{
		Subject: artifact.Subject{Component: "shop", PipelineID: pipeline},
		Verdict: artifact.NoBaseline,
		Passed:  true,
		Tests:   []artifact.TestVerdict{{Name: row, Verdict: artifact.NoBaseline, Passed: true}},
		Rows:    []artifact.Row{{Name: row, RPS: "2", RPSResult: "1.97", TTFBAvg: "11.77", TTFBP90: "15.47", ReqStatus: "100%", Result: "Passed"}},
	}
}

func save(t *testing.T, v *artifact.Verdict) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), artifact.VerdictFile)
	if err := artifact.Write(path, v); err != nil {
		t.Error(err)
	}
	return path
}

// call runs the commenter in a merge request's job, with other variables on top.
func call(t *testing.T, server *gitlabtest.Server, variables map[string]string, args ...string) testenv.Result {
	t.Helper()
	env := server.Env()
	maps.Copy(env, variables)
	return testenv.Call(t, commenter.Main, env, args...)
}

// post may be called from any goroutine.
func post(t *testing.T, server *gitlabtest.Server, v *artifact.Verdict) {
	t.Helper()
	if result := call(t, server, nil, save(t, v)); result.Code != 0 {
		t.Errorf("exit %d: %s", result.Code, result.Stderr)
	}
}

func onlyNote(t *testing.T, server *gitlabtest.Server, text string) gitlabtest.Note {
	t.Helper()
	notes := server.MergeRequest.NotesBy(server.Bot)
	if len(notes) != 1 || !strings.Contains(notes[0].Body, text) {
		t.Fatalf("want one note with %q, got %+v", text, notes)
	}
	return notes[0]
}

func TestEveryPushEditsTheSameNote(t *testing.T) {
	server := gitlabtest.New(t)
	post(t, server, verdict(1, "first"))
	created := onlyNote(t, server, "first")
	post(t, server, verdict(2, "second"))
	post(t, server, verdict(3, "third"))
	post(t, server, verdict(3, "third"))
	if note := onlyNote(t, server, "third"); note.ID != created.ID || note.Edits != 2 || strings.Contains(note.Body, "second") {
		t.Errorf("want note %d after two edits, got %+v", created.ID, note)
	}
}

func TestTheNoteIsFoundInALongThread(t *testing.T) {
	server := gitlabtest.New(t)
	reviewer := server.AddUser("reviewer", gitlabtest.ScopeAPI)
	chat := func() {
		for i := range 150 {
			server.MergeRequest.AddNote(gitlabtest.Note{Author: reviewer, Body: "hm", Hidden: i%3 == 0, System: i%5 == 0})
		}
	}
	chat()
	post(t, server, verdict(1, "first"))
	chat()
	post(t, server, verdict(2, "second"))
	onlyNote(t, server, "second")
}

func TestACopiedMarkerIsIgnored(t *testing.T) {
	source := gitlabtest.New(t)
	post(t, source, verdict(999, "copied"))
	copied := onlyNote(t, source, "copied").Body

	server := gitlabtest.New(t)
	server.MergeRequest.AddNote(gitlabtest.Note{Author: server.AddUser("author", gitlabtest.ScopeAPI), Body: copied})
	server.MergeRequest.AddNote(gitlabtest.Note{Author: server.Bot, Body: copied, System: true})
	// With a personal token, the bot is also a person who quotes.
	server.MergeRequest.AddNote(gitlabtest.Note{Author: server.Bot, Body: "> " + copied})
	server.MergeRequest.AddNote(gitlabtest.Note{Author: server.Bot, Body: "Odd:\n" + copied})
	post(t, server, verdict(1, "real"))
	notes := server.MergeRequest.NotesBy(server.Bot)
	if len(notes) != 3 || notes[0].Edits+notes[1].Edits != 0 || !strings.Contains(notes[2].Body, "real") {
		t.Errorf("want the quotes untouched and a new note, got %+v", notes)
	}
}

func TestEachComponentHasItsOwnNoteWhateverItsName(t *testing.T) {
	server := gitlabtest.New(t)
	names := []string{"api", "api-2", "API", "api -->", "api pipeline=9", "a\n/merge\n@all #1", "/merge @all |x|", "店"}
	for pipeline := range int64(2) {
		for _, name := range names {
			v := verdict(pipeline+1, name)
			v.Component = name
			post(t, server, v)
		}
	}
	notes := server.MergeRequest.NotesBy(server.Bot)
	if len(notes) != len(names) || len(server.Effects()) != 0 {
		t.Errorf("%d notes for %d components, which set off %q", len(notes), len(names), server.Effects())
	}
	for _, note := range notes {
		if note.Edits != 1 {
			t.Errorf("want one edit, got %+v", note)
		}
	}
}

func TestAHugeVerdictIsShortenedOnCreateAndOnEdit(t *testing.T) {
	testenv.Slow(t, "sends a note of the largest size")
	server := gitlabtest.New(t)
	for pipeline := range int64(2) {
		v := verdict(pipeline+1, "search")
		v.Verdict, v.Passed, v.ReportURL = artifact.NotMeasured, false, fmt.Sprintf("%s/report%d.html", server.URL, pipeline)
		v.Reason = "the component crashed"
		v.Tests[0].Checks = &artifact.Checks{Fails: 20_000}
		for i := range 20_000 {
			name := fmt.Sprint(strings.Repeat("long name ", 10), i)
			v.Rows = append(v.Rows, artifact.Row{Name: name})
			v.Tests[0].Checks.Failing = append(v.Tests[0].Checks.Failing, artifact.Check{Name: name, Fails: 1})
		}
		post(t, server, v)
		if note := onlyNote(t, server, v.ReportURL); len(note.Body) > 65_000 || !strings.Contains(note.Body, v.Reason) {
			t.Errorf("a note of %d bytes: %.500s", len(note.Body), note.Body)
		}
	}
}

func TestWhatIsNotPostedIsPrinted(t *testing.T) {
	for name, c := range map[string]struct {
		env  map[string]string
		code int
		says []string
	}{
		"no token":         {map[string]string{"CPERF_GITLAB_TOKEN": "", "CI_JOB_TOKEN": "job"}, 0, []string{"CPERF_GITLAB_TOKEN", "api scope", "masked", "not protected"}},
		"no merge request": {map[string]string{"CI_MERGE_REQUEST_IID": ""}, 0, []string{"no merge request"}},
		"no API":           {map[string]string{"CI_API_V4_URL": ""}, 2, []string{"CI_API_V4_URL"}},
		"no project":       {map[string]string{"CI_PROJECT_ID": "", "CI_MERGE_REQUEST_PROJECT_ID": ""}, 2, []string{"--project"}},
		"expired token":    {map[string]string{"CPERF_GITLAB_TOKEN": "old"}, 3, []string{"401", "CPERF_GITLAB_TOKEN"}},
		"wrong number":     {map[string]string{"CI_MERGE_REQUEST_IID": "8"}, 3, []string{"404", "!8"}},
	} {
		t.Run(name, func(t *testing.T) {
			server := gitlabtest.New(t)
			result := call(t, server, c.env, save(t, verdict(1, "search")))
			if result.Code != c.code || !strings.Contains(result.Stdout, "15.47") {
				t.Errorf("want exit %d and the table, got %+v", c.code, result)
			}
			for _, text := range c.says {
				if !strings.Contains(result.Stderr, text) {
					t.Errorf("no %q in %q", text, result.Stderr)
				}
			}
			if c.code != 3 && len(server.Requests()) != 0 {
				t.Errorf("GitLab was called: %v", server.Requests())
			}
		})
	}
}

func TestAFailedGateIsPostedWithExitZero(t *testing.T) {
	server := gitlabtest.New(t)
	v := verdict(1, "search")
	v.Passed, v.Rows[0].Result = false, "FAILED"
	post(t, server, v)
	onlyNote(t, server, "FAILED")
}

func TestAForksPipelinePostsInTheMergeRequestsProject(t *testing.T) {
	server := gitlabtest.New(t)
	call(t, server, map[string]string{"CI_PROJECT_ID": "43"}, save(t, verdict(1, "search")))
	onlyNote(t, server, "search")
}

func TestABranchPipelinePostsOnItsOpenMergeRequests(t *testing.T) {
	server := gitlabtest.New(t)
	backport := server.Project.AddMergeRequest(9)
	env := map[string]string{
		"CI_MERGE_REQUEST_IID":        "",
		"CI_MERGE_REQUEST_PROJECT_ID": "",
		"CI_OPEN_MERGE_REQUESTS":      "upstream/shop!3,team/shop!7,team/shop!9",
	}
	result := call(t, server, env, save(t, verdict(1, "search")))
	onlyNote(t, server, "search")
	if result.Code != 0 || len(backport.NotesBy(server.Bot)) != 1 {
		t.Errorf("want a note on !9 too: %+v", result)
	}
}

func TestAKilledJobDoesNotLeaveGoodNewsUp(t *testing.T) {
	for content, code := range map[string]int{"": 0, `{"schema_version": 1, "verd`: 2} {
		server := gitlabtest.New(t)
		// The flag keys the note, whatever name cperf.yml gave the verdict.
		call(t, server, nil, "--component", "api", save(t, verdict(1, "search")))
		path := filepath.Join(t.TempDir(), artifact.VerdictFile)
		if content != "" {
			if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		env := map[string]string{"CI_PIPELINE_ID": "2"}
		if result := call(t, server, env, "--component", "api", path); result.Code != 2 || !strings.Contains(result.Stderr, path) {
			t.Errorf("without the flag: %+v", result)
		}
		onlyNote(t, server, "Passed")

		result := call(t, server, env, "--report-missing", "--component", "api", path)
		if note := onlyNote(t, server, "no readable verdict"); result.Code != code || strings.Contains(note.Body, "Passed") {
			t.Errorf("want exit %d and no old table, got %+v and %s", code, result, note.Body)
		}
	}
}
