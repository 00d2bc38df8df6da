package commenter_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

func TestNoFaultLeadsToADuplicate(t *testing.T) {
	for name, fault := range map[string]gitlabtest.Fault{
		"5xx before the write": {Status: 502, Times: 2},
		"5xx after the write":  {Status: 500, AfterWrite: true, Times: 9},
		"lost request":         {Drop: true},
		"lost reply":           {Drop: true, AfterWrite: true, Times: 9},
		"rate limit":           {Status: 429, RetryAfter: "0", Times: 3},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := gitlabtest.New(t)
			for _, fault.Method = range []string{http.MethodPost, http.MethodPut} {
				server.Inject(fault)
			}
			post(t, server, verdict(1, "first"))
			onlyNote(t, server, "first")
			post(t, server, verdict(2, "second"))
			onlyNote(t, server, "second")
			// A duplicate that is tidied away has still sent its e-mails.
			if requests := fmt.Sprint(server.Requests()); strings.Contains(requests, http.MethodDelete) {
				t.Errorf("there was a duplicate: %s", requests)
			}
		})
	}
}

func TestALastingFaultIsExitThree(t *testing.T) {
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		server := gitlabtest.New(t)
		server.Inject(gitlabtest.Fault{Method: method, PathSuffix: "/notes", Status: 503, RetryAfter: "0", Times: 100})
		result := call(t, server, nil, save(t, verdict(1, "search")))
		if result.Code != 3 || !strings.Contains(result.Stderr, "503") || len(server.MergeRequest.NotesBy(server.Bot)) != 0 {
			t.Errorf("%s: %+v", method, result)
		}
	}
}

func TestAnOlderResultNeverReplacesANewer(t *testing.T) {
	noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	result := func(pipeline, job int64, minutes int, row string) *artifact.Verdict {
		v := verdict(pipeline, row)
		v.JobID, v.Time = job, noon.Add(time.Duration(minutes)*time.Minute)
		return v
	}
	for name, c := range map[string]struct {
		next     *artifact.Verdict
		replaces bool
	}{
		"an older pipeline that ends later":    {result(99, 900, 5, "next"), false},
		"the job that was retried":             {result(100, 499, -5, "next"), false},
		"a retry":                              {result(100, 501, 0, "next"), true},
		"a later run with a random job id":     {result(100, 12, 5, "next"), true},
		"a newer pipeline on a slower clock":   {result(101, 1, -5, "next"), true},
		"a run by hand, outside of a pipeline": {result(0, 0, 5, "next"), true},
	} {
		t.Run(name, func(t *testing.T) {
			server := gitlabtest.New(t)
			post(t, server, result(100, 500, 0, "standing"))
			post(t, server, c.next)
			// This one's pipeline is known only from its job's variables.
			call(t, server, map[string]string{"CI_PIPELINE_ID": "98"}, save(t, verdict(0, "oldest")))
			onlyNote(t, server, map[bool]string{true: "next", false: "standing"}[c.replaces])
		})
	}
}

func TestARepeatedEditYieldsToAResultThatCameMeanwhile(t *testing.T) {
	server := gitlabtest.New(t)
	post(t, server, verdict(1, "first"))
	server.Inject(gitlabtest.Fault{Method: http.MethodPut, Status: 429, RetryAfter: "0", Before: func() { post(t, server, verdict(3, "third")) }})
	post(t, server, verdict(2, "second"))
	onlyNote(t, server, "third")
}

func TestJobsThatRaceToCreateEndWithOneNote(t *testing.T) {
	for _, order := range [][2]int64{{1, 2}, {2, 1}} {
		server := gitlabtest.New(t)
		run := func(pipeline int64) { post(t, server, verdict(pipeline, fmt.Sprint("run", pipeline))) }
		server.Inject(gitlabtest.Fault{Method: http.MethodPost, Before: func() { run(order[0]) }})
		run(order[1])
		onlyNote(t, server, "run2")
	}
}

func TestManyJobsAtOnceEndWithOneNote(t *testing.T) {
	const jobs = 5
	server := gitlabtest.New(t)
	// No note is created until every job has seen that there is none.
	arrived, gate := make(chan struct{}, jobs), make(chan struct{})
	server.Inject(gitlabtest.Fault{Method: http.MethodPost, Times: jobs, Before: func() {
		arrived <- struct{}{}
		<-gate
	}})
	var running sync.WaitGroup
	for job := range jobs {
		running.Go(func() { post(t, server, verdict(1, fmt.Sprint("run", job))) })
	}
	for range jobs {
		<-arrived
	}
	close(gate)
	running.Wait()
	onlyNote(t, server, "run")
}

func TestANoteDeletedMeanwhileIsCreatedAgain(t *testing.T) {
	server := gitlabtest.New(t)
	post(t, server, verdict(1, "first"))
	address := fmt.Sprintf("%s/projects/42/merge_requests/7/notes/%d", server.APIURL, onlyNote(t, server, "first").ID)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodDelete, address, nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Private-Token", server.Bot.Token)
	server.Inject(gitlabtest.Fault{Method: http.MethodPut, Before: func() {
		if response, err := http.DefaultClient.Do(request); err == nil {
			response.Body.Close()
		}
	}})
	post(t, server, verdict(2, "second"))
	if note := onlyNote(t, server, "second"); note.Edits != 0 {
		t.Errorf("want a new note, got %+v", note)
	}
}
