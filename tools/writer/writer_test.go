package writer_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/influx"
	"gitlab.com/cperf/cperf/tools/internal/adapter/influx/influxtest"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
	"gitlab.com/cperf/cperf/tools/writer"
)

var began = time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC)

// A fixture is one run's output folder, and a fake InfluxDB 2.
type fixture struct {
	t       testing.TB
	dir     string
	server  *influxtest.Server
	results artifact.Results
}

func newFixture(t testing.TB, options influxtest.Options) *fixture {
	options.Version, options.Buckets = 2, []string{"cperf"}
	f := &fixture{t: t, dir: t.TempDir(), server: influxtest.Start(t, options), results: artifact.Results{
		Subject: artifact.Subject{Component: "shop", Branch: "main", Commit: "abc", JobID: 7}, Time: began,
		Tests: []artifact.Test{{Name: "browse", Variant: artifact.Head, RPS: new(50.0), Passed: true}},
	}}
	launch := artifact.Launch{Variant: artifact.Head, Start: 1, Began: began, Samples: []string{"samples.json"}, Resources: "resources.jsonl"}
	f.record("run/run.json", &artifact.Run{
		Time: began, Plan: artifact.Plan{Target: artifact.Target{Service: "app"}},
		Tests: []artifact.TestRun{{Name: "browse", Launches: []artifact.Launch{launch}}},
	})
	f.file("run/samples.json", "")
	f.file("run/resources.jsonl", "")
	return f
}

func (f *fixture) path(name string) string { return filepath.Join(f.dir, name) }

func (f *fixture) record(name string, record artifact.Record) {
	if err := artifact.Write(f.path(name), record); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) file(name, text string) {
	if err := os.MkdirAll(filepath.Dir(f.path(name)), 0o755); err != nil {
		f.t.Fatal(err)
	}
	if err := os.WriteFile(f.path(name), []byte(text), 0o644); err != nil {
		f.t.Fatal(err)
	}
}

// send requires an exit code, and that standard error holds the phrases.
func (f *fixture) send(flags []string, code int, phrases ...string) {
	f.t.Helper()
	f.record("results.json", &f.results)
	env := map[string]string{"CPERF_INFLUX_URL": f.server.URL, influx.TokenVariable: influxtest.Token, influx.OrgVariable: influxtest.Org}
	result := testenv.Call(f.t, writer.Main, env, append(flags, f.path("results.json"))...)
	if result.Code != code || slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(result.Stderr, phrase) }) {
		f.t.Fatalf("exit %d, want %d and %q in:\n%s", result.Code, code, phrases, result.Stderr)
	}
}

func (f *fixture) withRun() []string { return []string{"--run", f.path("run")} }

func (f *fixture) lines(measurement string) []string {
	return slices.DeleteFunc(f.server.Lines(), func(line string) bool { return !strings.HasPrefix(line, measurement+",") })
}

// want requires exactly these lines, each given by some of its parts.
func (f *fixture) want(measurement string, lines ...[]string) {
	f.t.Helper()
	got := f.lines(measurement)
	if !slices.EqualFunc(got, lines, func(line string, parts []string) bool {
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) })
	}) {
		f.t.Errorf("want %q, got:\n%s", lines, strings.Join(got, "\n"))
	}
}

// distinct counts the series among the lines, and the points that InfluxDB would keep.
func (f *fixture) distinct(measurement string) (series, points int) {
	seenSeries, seenPoints := map[string]bool{}, map[string]bool{}
	for _, line := range f.lines(measurement) {
		key, _, _ := strings.Cut(line, " ")
		seenSeries[key], seenPoints[key+line[strings.LastIndex(line, " "):]] = true, true
	}
	return len(seenSeries), len(seenPoints)
}

func sample(metric string, after time.Duration, value float64, status int) string {
	return fmt.Sprintf(`{"metric":%q,"type":"Point","data":{"time":%q,"value":%v,"tags":{"status":"%d"}}}`+"\n",
		metric, began.Add(after).Format(time.RFC3339Nano), value, status)
}

func at(after time.Duration) string { return fmt.Sprint(" ", began.Add(after).UnixNano()) }

func TestWhatWasNotMeasuredIsNotSent(t *testing.T) {
	f := newFixture(t, influxtest.Options{})
	f.results.Tests = append(f.results.Tests, artifact.Test{Name: "cut", Variant: artifact.Head, RPS: new(1.0), NotMeasured: "k6 crashed"})
	f.send([]string{"--environment", "staging", "--test-type", "soak"}, entry.ExitOK)
	f.want("cperf_test",
		[]string{`,branch=main,component=shop,environment=staging,project=none,test=browse,test_type=soak,trigger=branch,variant=head commit="abc",job_id="7",passed=true,rps=50,run=`},
		[]string{`job_id="7",not_measured="k6 crashed",passed=false,run=`})
	f.want("cperf_run", []string{` commit="abc",completed=true,job_id="7",run="20260304-050607-`})
}

func TestUniqueURLsAndCommitsAddNoSeriesAndOverwriteNothing(t *testing.T) {
	f := newFixture(t, influxtest.Options{})
	for run := range 3 {
		f.results.Commit, f.results.Tests[0].Names = fmt.Sprint("commit", run), nil
		for i := range 150 {
			f.results.Tests[0].Names = append(f.results.Tests[0].Names, artifact.RequestName{Name: fmt.Sprintf("/items?id=%d-%d", run, i), Requests: 1})
		}
		f.send(nil, entry.ExitOK, "more than 100 request names", "cardinality")
	}
	if series, points := f.distinct("cperf_request"); series != 1 || points != 3*101 {
		t.Errorf("%d series and %d points, want 1 and 303", series, points)
	}
}

func TestMetricNamesAreCapped(t *testing.T) {
	f := newFixture(t, influxtest.Options{})
	f.results.Tests[0].Metrics = map[string]artifact.Metric{}
	for i := range 150 {
		f.results.Tests[0].Metrics[fmt.Sprint("m", i)] = artifact.Metric{Type: "gauge", Values: map[string]float64{"value": 1}}
	}
	f.send(nil, entry.ExitOK, "more than 100 metrics")
	if series, _ := f.distinct("cperf_metric"); series != 100 {
		t.Errorf("%d series", series)
	}
}

func TestSecondsTakeSamplesThatAreOutOfOrder(t *testing.T) {
	f := newFixture(t, influxtest.Options{})
	const ms = time.Millisecond
	f.file("run/samples.json", sample("http_reqs", 300*ms, 1, 200)+sample("http_req_waiting", 300*ms, 4, 200)+
		sample("http_reqs", 1400*ms, 1, 200)+sample("vus", 1400*ms, 3, 0)+
		sample("http_reqs", 1200*ms, 1, 500)+sample("http_req_waiting", 1200*ms, 900, 500)+
		sample("queue", 60300*ms, 2, 0)+sample("queue", 60400*ms, 4, 0)+sample("http_reqs", 400*ms, 1, 200))
	f.send(f.withRun(), entry.ExitOK)
	f.want("cperf_second",
		[]string{"failed=1,", "requests=2,", "ttfb_max_ms=4,", at(300 * ms)},
		[]string{"failed=0,", "requests=1,", "vus=3 ", at(1300 * ms)},
		[]string{"requests=1,", at(50300 * ms)},
		[]string{"requests=0,", at(60300 * ms)})
	f.want("cperf_metric_second", []string{"metric=queue,", " avg=3,", "samples=2,sum=6 "})
}

func TestContainerMetricsHaveTelegrafsNamesAndTypes(t *testing.T) {
	f := newFixture(t, influxtest.Options{})
	f.file("run/resources.jsonl", `{"time":"2026-03-04T05:06:07Z","service":"web","cpu_ns":1000000000,"memory_bytes":9,"net_rx_bytes":1,"net_tx_bytes":2}
{"time":"2026-03-04T05:06:09Z","service":"web","cpu_ns":4000000000}
{"time":"2026-03-04T05:06:10Z","service":"web","cpu_ns":5}`)
	f.send(f.withRun(), entry.ExitOK)
	f.want("docker_container_cpu",
		[]string{"container_name=web,cpu=cpu-total,", `",usage_total=1000000000i `}, []string{"usage_percent=150,"}, []string{`",usage_total=5i `})
	f.want("docker_container_mem", []string{"usage=9i "})
	f.want("docker_container_net", []string{"network=total,", "rx_bytes=1i,tx_bytes=2i "})
	f.want("docker_container_blkio")
}

func TestEveryLogLineIsKeptOnce(t *testing.T) {
	f := newFixture(t, influxtest.Options{})
	const stamp = "2026-03-04T05:06:07.00000000"
	f.file("run/logs/head-1-my-db.log", stamp+"1Z a\r\n"+stamp+"0Z b\n"+stamp+"0Z \"c\" \\\n"+stamp+"2Z "+strings.Repeat("x", 1<<20)+"\n"+stamp+"0Z last")
	f.file("run/logs/head-1-compose.log", "Container started\n")
	f.file("run/logs/head-1.log", "one\ntwo\n")
	f.file("run/logs/head-images.log", "built\n")
	f.send(append(f.withRun(), "--no-logs"), entry.ExitOK)
	f.want("docker_log")
	f.send(f.withRun(), entry.ExitOK)
	f.want("docker_log",
		[]string{"container_name=my-db,", `message="a",`, at(1)}, []string{`message="b"`, at(0)}, []string{`message="\"c\" \\"`, at(2)},
		[]string{`xx…"`, at(3)}, []string{`message="last"`, at(4)},
		[]string{"container_name=app,", `message="one"`, at(1)}, []string{`message="two"`, at(2)})
}

func TestLostPointsAreReported(t *testing.T) {
	f := newFixture(t, influxtest.Options{MaxBodyBytes: 1000, Drop: func(line string) bool { return strings.Contains(line, "unwanted") }})
	f.file("run/logs/head-1.log", strings.Repeat("fine\n", 20)+"unwanted\n"+strings.Repeat("x", 2000)+"\nfine\n")
	f.send(f.withRun(), entry.ExitNotMeasured, "did not store 2 of 25 points", "field type conflict", "more than the server accepts")
	if got := len(f.lines("docker_log")); got != 21 {
		t.Errorf("%d lines were stored", got)
	}
}

func TestAServerThatIsDownSaysHowToSendLater(t *testing.T) {
	testenv.Slow(t, "waits for every retry")
	t.Parallel()
	f := newFixture(t, influxtest.Options{})
	down := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer down.Close()
	f.send([]string{"--url", down.URL}, entry.ExitNotMeasured, "cannot be reached", "run the same command again")
}

func TestABucketIsCreatedOnlyWhenAsked(t *testing.T) {
	f := newFixture(t, influxtest.Options{})
	f.send([]string{"--bucket", "new"}, entry.ExitNotMeasured, `bucket "new" not found`, "--create-bucket")
	f.send([]string{"--bucket", "new", "--retention", "soon"}, entry.ExitBadInput, "is not a period")
	f.send([]string{"--bucket", "new", "--retention", "5m"}, entry.ExitBadInput, "at least 1h")
	f.send([]string{"--bucket", "new", "--retention", "2w"}, entry.ExitOK, "Created")
	if period, _ := f.server.Retention("new"); period != 14*24*time.Hour {
		t.Errorf("the bucket keeps points for %s", period)
	}
}

func TestBadInputSendsNothing(t *testing.T) {
	f := newFixture(t, influxtest.Options{})
	f.results.Time = began.Add(time.Hour)
	f.record("verdict.json", &artifact.Verdict{Subject: f.results.Subject, Time: began})
	f.send([]string{"--verdict", f.path("verdict.json")}, entry.ExitBadInput, "verdict.json: this belongs to another run")
	f.send(f.withRun(), entry.ExitBadInput, "run: this belongs to another run")
	f.send([]string{"--run", f.path("absent")}, entry.ExitBadInput, "no such file")
	f.send([]string{"--url="}, entry.ExitBadInput, "CPERF_INFLUX_URL")
	if f.server.Requests() > 0 {
		t.Error("the server was contacted")
	}
}

func TestADamagedFileIsNamedAndTheRestIsSent(t *testing.T) {
	f := newFixture(t, influxtest.Options{})
	f.file("run/samples.json", sample("http_reqs", 0, 1, 200)+"garbage\n")
	f.file("run/logs/head-1.log", "kept\n")
	f.file("outside", "private\n")
	if err := os.Symlink(f.path("outside"), f.path("run/logs/head-2.log")); err != nil {
		t.Fatal(err)
	}
	f.send(f.withRun(), entry.ExitBadInput, "samples.json: line 2", "head-2.log")
	f.want("cperf_second", []string{"requests=1,"})
	f.want("docker_log", []string{"kept"})
}

func TestARunThatNeverStartedIsSentWithoutItsFolder(t *testing.T) {
	f := newFixture(t, influxtest.Options{})
	f.results.Tests, f.results.Failure = []artifact.Test{}, "no script"
	f.send([]string{"--run", f.path("absent")}, entry.ExitOK)
	f.want("cperf_run", []string{`completed=false,failure="no script"`})
}

func TestResultsOfABareK6FileGiveTheSamePointsEachTime(t *testing.T) {
	f := newFixture(t, influxtest.Options{})
	f.results.Subject, f.results.Time = artifact.Subject{}, time.Time{}
	flags := []string{"--component", "cart", "--commit", "def", "--time", began.Format(time.RFC3339)}
	f.send(flags, entry.ExitOK)
	first := f.server.Lines()
	f.send(flags, entry.ExitOK)
	if diff := cmp.Diff(slices.Concat(first, first), f.server.Lines()); diff != "" || !strings.Contains(first[1], `,component=cart,`) {
		t.Errorf("got %q, and then:\n%s", first, diff)
	}
	f.send(nil, entry.ExitOK, "the file's time is used")
}

// An hour at 100 requests a second, with a log line for each tenth.
func BenchmarkSendAnHour(b *testing.B) {
	f := newFixture(b, influxtest.Options{})
	var samples, log strings.Builder
	for i := range 360_000 {
		after := time.Duration(i) * 10 * time.Millisecond
		samples.WriteString(sample("http_reqs", after, 1, 200) + sample("http_req_waiting", after, float64(i%977), 200) + sample("http_req_duration", after, float64(i%991), 200))
		if i%10 == 0 {
			fmt.Fprintf(&log, "%s request %d\n", began.Add(after).Format(time.RFC3339Nano), i)
		}
	}
	f.file("run/samples.json", samples.String())
	f.file("run/logs/head-1-web.log", log.String())
	b.SetBytes(int64(samples.Len()))
	for b.Loop() {
		f.send(f.withRun(), entry.ExitOK)
	}
}
