package summary

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gitlab.com/cperf/cperf/tools/internal/adapter/k6/stream"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
)

func TestAPacedLaunchIsCutIntoItsWindows(t *testing.T) {
	f := newFixture(t, arrivals(100, time.Minute))
	f.test.Thresholds = map[string][]string{httpDuration: {"max<10"}}
	s := new(samples).steady(-1, 10, 0.1, 50, 0) // the warm-up
	s.steady(0, 10, 0.1, 2, 0, "method=GET", "name="+baseURL+"/books/7").steady(1, 20, 0.05, 4, 0, "method=GET", "name="+baseURL+"/books/8")
	s.steady(1.5, 5, 0, 90, 0, "method=GET", "name="+baseURL+"/books/9", stream.BurstTag+"=true")
	f.paced(s, 2)
	f.resources(map[string][]float64{"app": {100, 130, 230}})

	head := f.head()
	wantOutcomes(t, head, true, "http_req_duration max<10: held", successHeld)
	if len(head.Rounds) != 2 || *head.Requests != 35 || !head.FixedRate {
		t.Fatalf("head is %+v", head)
	}
	for i, want := range []artifact.Figures{{metric.CPU: 3, metric.TTFBMed: 2}, {metric.CPU: 4, metric.TTFBMed: 4}} {
		for name, value := range want {
			near(t, fmt.Sprint(name, " in round ", i+1), new(head.Rounds[i].Figures[name]), value, 0)
		}
	}
	want := artifact.RoundName{Requests: 25, Figures: artifact.Figures{
		metric.Errors: 0, metric.TTFBMed: 4, metric.TTFBP90: 4, metric.DurationMed: 4, metric.DurationP90: 4, metric.Burst: 90,
	}}
	if diff := cmp.Diff(map[string]artifact.RoundName{"GET /books/{id}": want}, head.Rounds[1].Names); diff != "" {
		t.Error(diff)
	}
}

func TestAnUnansweredRequestIsAFailure(t *testing.T) {
	f := newFixture(t, arrivals(100, time.Minute))
	launch := f.paced(new(samples).steady(0, 8, 0.1, 2, 0), 1)
	launch.Unanswered = []time.Time{at(-0.5), at(0.5)}
	head := f.head()
	near(t, "the success rate", head.SuccessRate, 0.8, 0)
	near(t, "the round's errors", new(head.Rounds[0].Figures[metric.Errors]), 20, 0)
	if head.Passed || head.Unanswered != 2 {
		t.Errorf("head is %+v", head)
	}
}

func TestTheHistoryAndTheRoundsAgreeBesideQuickFailures(t *testing.T) {
	f := newFixture(t, arrivals(100, time.Second))
	f.launch(new(samples).steady(0, 60, 0.01, 1, 0, failing).steady(0.6, 40, 0.01, 50, 0))
	head := f.head()
	if stored, round := head.Figures()[metric.TTFBMed], head.Rounds[0].Figures[metric.TTFBMed]; stored != 50 || round != 50 || *head.TTFB.Med != 1 {
		t.Errorf("the median is %v in the history, %v in the round and %v over all requests", stored, round, *head.TTFB.Med)
	}
}

func TestAFeedGivesTheRoundsThatTheFilesWill(t *testing.T) {
	f := newFixture(t, arrivals(100, time.Minute))
	launch := artifact.Launch{Paced: true, BaseURL: baseURL}
	feed, s := NewFeed(f.plan(), &f.test, launch), new(samples)
	for round := range 3 {
		feed.Mark(round)
		s.steady(time.Since(epoch).Seconds()+0.001, 5, 0.0001, 0.1*float64(round+1), 0)
		time.Sleep(5 * time.Millisecond)
	}
	feed.Mark(None)
	follower := feed.Samples(0)
	for piece := range slices.Chunk(s.Bytes(), 100) {
		_, _ = follower.Write(piece) // it cannot fail
	}
	_, live := Rounds(nil, []*Feed{feed})
	saved := f.paced(s, 0)
	saved.Windows = feed.Keep(2)
	if diff := cmp.Diff(f.head().Rounds, live); diff != "" || len(live) != 2 || live[1].Requests != 5 {
		t.Errorf("%d rounds: %s", len(live), diff)
	}
}

func TestRequestsAreNamedWithoutTheirIDs(t *testing.T) {
	for url, want := range map[string]string{
		"":                   "GET /",
		"/api/v2/books/1234": "GET /api/v2/books/{id}",
		"/orders/9eb2bc9b-40e1-4c55-b1a2-7d6f0e3a9c11/items": "GET /orders/{id}/items",
		"/blobs/deadbeefcafebabe":                            "GET /blobs/{id}",
		"/users/ann%40example.com":                           "GET /users/{id}",
		"/users/user7/avatar-12.png":                         "GET /users/{id}/{id}.png",
		"/oauth2/token":                                      "GET /oauth2/token",
		"/search?q=red&page=2&q=blue":                        "GET /search?page={}&q={}",
		"/reports/2026-03-01?1764#top":                       "GET /reports/{id}?{id}",
		"/posts/${}":                                         "GET /posts/{id}",
	} {
		if got := nameOfURL("GET", baseURL+url, baseURL); got != want {
			t.Errorf("%s is named %q, want %q", url, got, want)
		}
	}
	for name, want := range map[string]string{
		"Checkout 2":                     "Checkout 2",
		"https://u:p@auth.example.com/1": "GET auth.example.com/{id}",
		"http://localhost:41234/metrics": "GET localhost/metrics",
		"ws://127.0.0.1:4000/chat/5":     "WS /chat/{id}",
	} {
		if got := nameOfURL("GET", name, baseURL); got != want {
			t.Errorf("%s is named %q, want %q", name, got, want)
		}
	}
}

func TestManyWordsAtOnePlaceAreIDs(t *testing.T) {
	names := []string{"GET /api/books", "GET /api/authors", "Log in"}
	for i := range 2 * manyValues {
		word := strings.Repeat("x", i+1)
		names = append(names, "GET /repos/"+word+"/"+word+"/issues?state={}")
	}
	got := slices.Compact(slices.Sorted(maps.Values(foldWords(names))))
	if diff := cmp.Diff([]string{"GET /api/authors", "GET /api/books", "GET /repos/{id}/{id}/issues?state={}", "Log in"}, got); diff != "" {
		t.Error(diff)
	}
}

func FuzzNaming(f *testing.F) {
	f.Add("GET", baseURL+"/a/1?b=2")
	f.Add("", "WS /?/")
	f.Fuzz(func(t *testing.T, method, url string) {
		name := nameOfURL(method, url, baseURL)
		if folded := foldWords([]string{name}); folded[name] != name {
			t.Errorf("%q alone was folded to %q", name, folded[name])
		}
	})
}
