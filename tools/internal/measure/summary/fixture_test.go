package summary

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

const baseURL = "http://127.0.0.1:4000"

var epoch = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)

func at(seconds float64) time.Time { return epoch.Add(time.Duration(math.Round(seconds * 1e9))) }

// samples builds a stream as k6 writes it. Tags are written "key=value".
type samples struct{ bytes.Buffer }

func (s *samples) declare(metric, metricType string) {
	fmt.Fprintf(s, `{"type":"Metric","data":{"type":%q},"metric":%q}`+"\n", metricType, metric)
}

func (s *samples) point(metric string, seconds, value float64, tags ...string) {
	all := map[string]string{"scenario": "load", "name": baseURL + "/a"}
	for _, tag := range tags {
		key, value, _ := strings.Cut(tag, "=")
		all[key] = value
	}
	text, _ := json.Marshal(all) // strings always encode
	fmt.Fprintf(s, `{"metric":%q,"type":"Point","data":{"time":%q,"value":%v,"tags":%s}}`+"\n", metric, at(seconds).Format(time.RFC3339Nano), value, text)
}

const failing = "expected_response=false"

func (s *samples) request(start, ms float64, tags ...string) {
	end, failed := start+ms/1000, 0.0
	if slices.Contains(tags, failing) {
		failed = 1
	}
	s.point(httpReqs, end, 1, tags...)
	s.point(httpDuration, end, ms, tags...)
	s.point(httpWaiting, end, ms, tags...)
	s.point(httpFailed, end, failed, tags...)
}

// steady adds n iterations of one request and a sleep, one every so many seconds.
func (s *samples) steady(start float64, n int, every, ms, sleepMs float64, tags ...string) *samples {
	for i := range n {
		began := start + float64(i)*every
		s.request(began, ms, tags...)
		s.point(iterationDuration, began+(ms+sleepMs)/1000, ms+sleepMs, tags...)
		s.point(iterations, began+(ms+sleepMs)/1000, 1, tags...)
	}
	return s
}

func hundred() *samples { return new(samples).steady(0, 100, 0.01, 5, 0) }

func arrivals(rate float64, d time.Duration) artifact.Scenario {
	return artifact.Scenario{Name: "load", Executor: artifact.ConstantArrivalRate, Rate: rate, Duration: d}
}

// fixture is a run folder with one test.
type fixture struct {
	t        testing.TB
	dir      string
	test     artifact.PlanTest
	launches []artifact.Launch
}

func newFixture(t testing.TB, scenarios ...artifact.Scenario) *fixture {
	return &fixture{t: t, dir: t.TempDir(), test: artifact.PlanTest{Name: "search", Scenarios: scenarios}}
}

func (f *fixture) write(name string, data []byte) string {
	if err := os.WriteFile(filepath.Join(f.dir, name), data, 0o600); err != nil {
		f.t.Fatal(err)
	}
	return name
}

func (f *fixture) launch(streams ...*samples) *artifact.Launch {
	launch := artifact.Launch{Variant: artifact.Head, Round: len(f.launches) + 1, BaseURL: baseURL, Began: epoch}
	for i, s := range streams {
		var zipped bytes.Buffer
		w, _ := gzip.NewWriterLevel(&zipped, gzip.BestSpeed) // a valid level
		_, _ = w.Write(s.Bytes())                            // a buffer takes all
		w.Close()
		launch.Samples = append(launch.Samples, f.write(fmt.Sprintf("%d-%d.json.gz", launch.Round, i), zipped.Bytes()))
	}
	f.launches = append(f.launches, launch)
	return &f.launches[len(f.launches)-1]
}

// shorten marks a launch as one in which the fixture's only scenario ran for a shorter time.
func (f *fixture) shorten(launch *artifact.Launch, length time.Duration) {
	launch.Scenarios = f.test.Measured()
	launch.Scenarios[0].Duration = length
}

// paced adds a launch with a window for each of so many seconds.
func (f *fixture) paced(s *samples, seconds int) *artifact.Launch {
	launch := f.launch(s)
	launch.Paced = true
	for i := range seconds {
		launch.Windows = append(launch.Windows, artifact.Window{Round: i + 1, From: at(float64(i)), To: at(float64(i + 1))})
	}
	return launch
}

// resources gives the last launch CPU readings in ms, a second apart from time 0.
// A negative one is left out.
func (f *fixture) resources(readings map[string][]float64) {
	var lines bytes.Buffer
	for service, values := range readings {
		for i, ms := range values {
			sample := artifact.ResourceSample{Time: at(float64(i)), Service: service, MemoryBytes: new(uint64(100 + i%2)), NetRxBytes: new(uint64(7 + 10*i))}
			if ms >= 0 {
				sample.CPUNs = new(uint64(ms * 1e6))
			}
			if err := json.NewEncoder(&lines).Encode(sample); err != nil {
				f.t.Fatal(err)
			}
		}
	}
	f.launches[len(f.launches)-1].Resources = f.write(fmt.Sprint("resources", len(f.launches)), lines.Bytes())
}

func (f *fixture) plan() *artifact.Plan {
	return &artifact.Plan{Target: artifact.Target{Service: "app"}, Tests: []artifact.PlanTest{f.test}}
}

func (f *fixture) results(run artifact.Run) *artifact.Results {
	f.t.Helper()
	if err := artifact.Write(filepath.Join(f.dir, artifact.RunFile), &run); err != nil {
		f.t.Fatal(err)
	}
	results, err := Run(f.dir)
	if err == nil {
		_, err = json.Marshal(results)
	}
	if err != nil {
		f.t.Fatal(err)
	}
	return results
}

func (f *fixture) head() *artifact.Test {
	f.t.Helper()
	run := artifact.Run{Plan: *f.plan(), Tests: []artifact.TestRun{{Name: f.test.Name, Launches: f.launches}}}
	return f.results(run).Find(f.test.Name, artifact.Head)
}

func near(t *testing.T, what string, got *float64, want, tolerance float64) {
	t.Helper()
	if got == nil {
		t.Errorf("%s is absent, want %v", what, want)
	} else if math.Abs(*got-want) > tolerance*math.Abs(want)+1e-9 {
		t.Errorf("%s is %v, want %v", what, *got, want)
	}
}

// outcomes lists a test's thresholds as "metric expression source: outcome".
func outcomes(test *artifact.Test) []string {
	var list []string
	for _, t := range test.Thresholds {
		outcome := map[bool]string{true: "held", false: "broken"}[t.Passed]
		if t.NoData && !t.Passed {
			outcome = "no data"
		}
		list = append(list, strings.TrimSpace(t.Metric+" "+t.Expression+" "+t.Source)+": "+outcome)
	}
	return list
}

func wantWarning(t *testing.T, test *artifact.Test, part string) {
	t.Helper()
	if !strings.Contains(strings.Join(test.Warnings, "\n"), part) {
		t.Errorf("no %q among the warnings %q", part, test.Warnings)
	}
}
