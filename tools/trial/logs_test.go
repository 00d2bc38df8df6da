package trial

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/format/config"
	"gitlab.com/cperf/cperf/tools/internal/format/jsonlog"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

var monday = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)

// sidekiqLogs spreads jobs over a span with a daily cycle. The flags take 51.2% off FastWorker.
func sidekiqLogs(seed uint64, length time.Duration, side func(time.Duration) int) (logs [2]string) {
	const jobs = 6000
	random := rand.New(rand.NewPCG(seed, 1))
	var text [2]strings.Builder
	for i := range jobs {
		offset := length / jobs * time.Duration(i)
		s, class := side(offset), []string{"FastWorker", "SameWorker"}[i%2]
		if s < 0 {
			s = random.IntN(2)
		}
		cost := math.Exp(0.4*math.Sin(2*math.Pi*offset.Hours()/24) + 0.2*random.NormFloat64())
		if s == on && class == "FastWorker" {
			cost *= 0.488
		}
		shared := fmt.Sprintf(`{"time":%q,"class":%q,"meta.project":"team/shop",`, monday.Add(offset).Format(time.RFC3339Nano), class)
		fmt.Fprintf(&text[s], "%s\"job_status\":\"start\"}\n%[1]s\"job_status\":\"done\",\"duration_s\":%.4f,\"db_duration_s\":%.4f,\"cpu_s\":%.4f}\n",
			shared, cost, cost/4, cost/2)
	}
	return [2]string{text[off].String(), text[on].String()}
}

func every(window time.Duration) func(time.Duration) int {
	return func(offset time.Duration) int { return int(offset / window % 2) }
}

type outcome struct {
	testenv.Result
	artifact.Verdict
	dir string
}

func judgeLogs(t *testing.T, dir string, args ...string) outcome {
	t.Helper()
	got := outcome{Result: testenv.Call(t, Main, nil, append([]string{"logs", "--out", dir}, args...)...), dir: dir}
	if err := artifact.Read(filepath.Join(dir, artifact.VerdictFile), &got.Verdict); err != nil {
		t.Fatalf("%v: %+v", err, got.Result)
	}
	return got
}

func compareLogs(t *testing.T, logs [2]string) outcome {
	t.Helper()
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "off.log"), logs[off])
	writeFile(t, filepath.Join(dir, "on.log"), logs[on])
	return judgeLogs(t, dir, "--off", filepath.Join(dir, "off.log"), "--on", filepath.Join(dir, "on.log"))
}

func (o outcome) wantTheKnownEffects(t *testing.T) {
	t.Helper()
	var checked int
	for _, f := range o.Findings {
		truth, known := map[string]float64{"FastWorker": -51.2, "SameWorker": 0}[f.Test]
		if !known || !slices.Contains(fields[:], f.Metric) {
			continue
		}
		if checked++; f.LowPct == nil || *f.LowPct > truth || *f.HighPct < truth || (f.Verdict == artifact.Improved) != (truth < 0) {
			t.Errorf("%s %s misses %g%%:\n%s", f.Test, f.Metric, truth, o.Stdout)
		}
	}
	if checked != 6 {
		t.Errorf("%d findings: %+v", checked, o.Result)
	}
}

func TestLogsOfAnySpanGetBlocksThatFindAKnownEffect(t *testing.T) {
	testenv.Slow(t, "generates logs of many lengths")
	for name, c := range map[string]struct {
		length time.Duration
		side   func(time.Duration) int
		blocks int
	}{
		"ten minutes, then ten": {20 * time.Minute, every(10 * time.Minute), 20},
		"a day, then a day":     {48 * time.Hour, every(24 * time.Hour), 24},
		"3 days, then 3":        {144 * time.Hour, every(72 * time.Hour), 72},
		"alternating hours":     {24 * time.Hour, every(time.Hour), 12},
		"alternating 7 minutes": {140 * time.Minute, every(7 * time.Minute), 10},
		"the same hours":        {6 * time.Hour, func(time.Duration) int { return -1 }, 12},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(3) {
				got := compareLogs(t, sidekiqLogs(seed, c.length, c.side))
				if got.wantTheKnownEffects(t); got.Code != 0 || got.Tests[0].Blocks != c.blocks {
					t.Errorf("%d blocks: %+v", got.Tests[0].Blocks, got.Result)
				}
			}
		})
	}
}

func TestAChangeIsWordedAsTimeAndASlowdownFailsTheGate(t *testing.T) {
	var logs [2]string
	for minute := range 20 {
		logs[minute/10] += fmt.Sprintf(`{"time":%d,"class":"W","job_status":"done","duration_s":%g}`+"\n", monday.Unix()+int64(60*minute), []float64{2.05, 1}[minute/10])
	}
	got := compareLogs(t, [2]string{logs[off] + "{\"cut\n", logs[on]})
	report, err := os.ReadFile(filepath.Join(got.dir, artifact.ReportFile))
	for _, text := range []string{got.Stdout, string(report)} {
		if !strings.Contains(text, "51% less time (2.05× as fast)") || !strings.Contains(text, "A worker is cheaper") {
			t.Errorf("%v: %s", err, text)
		}
	}
	if len(got.Findings) != 2 || !strings.Contains(got.Stderr, "line 11") || !got.Criteria[0].Met || !got.Criteria[1].Met {
		t.Errorf("%+v", got)
	}
	got = compareLogs(t, [2]string{logs[on], logs[off]})
	if got.Code != 1 || !strings.Contains(got.Stdout, "105% more time (2.05× as long)") || got.Criteria[0].Met || got.Criteria[1].Met {
		t.Errorf("%+v", got)
	}
}

func TestShortLogsAreInconclusiveAndEmptyOnesBadInput(t *testing.T) {
	logs := sidekiqLogs(1, time.Minute, every(30*time.Second))
	if got := compareLogs(t, logs); got.Code != 0 || got.Verdict.Verdict != artifact.Inconclusive {
		t.Errorf("%+v", got.Result)
	}
	if got := compareLogs(t, [2]string{logs[off], `{"message":"booted"}`}); got.Code != 2 || got.Verdict.Verdict != artifact.NotMeasured || !strings.Contains(got.Stderr, "on.log") {
		t.Errorf("%+v", got.Result)
	}
}

func TestATrialsWindowsSplitOneLog(t *testing.T) {
	dir, logs := t.TempDir(), sidekiqLogs(1, 24*time.Hour, every(time.Hour))
	s := &state{ProjectID: 1, Plan: config.Trial{
		Project: "team/shop", Guardrail: config.Guardrail{MaxDropPoints: 10},
		Goals: []config.Goal{{Worker: "FastWorker", Metric: "cpu_s", LessPct: 30}, {Worker: "FastWorker", Metric: "cpu_s", LessPct: 60}},
	}}
	for hour := range 24 {
		start := monday.Add(time.Duration(hour) * time.Hour)
		s.Windows = append(s.Windows, window{
			Kind: []string{offWindow, onWindow}[hour%2], Start: start, Settled: start.Add(time.Minute), End: start.Add(59 * time.Minute),
			Pipelines: map[string]pipelineFigures{defaultBranch: {20, 19, new(300.0 + 100*float64(hour%2))}},
		})
	}
	if err := (place{address: filepath.Join(dir, stateFile)}).save(t.Context(), s); err != nil {
		t.Fatal(err)
	}
	elsewhere := strings.NewReplacer("team/shop", "team/other", `"duration_s":`, `"duration_s":9`).Replace(logs[on])
	writeFile(t, filepath.Join(dir, "all.log"), logs[on]+elsewhere+logs[off])
	got := judgeLogs(t, dir, "--trial", filepath.Join(dir, stateFile), filepath.Join(dir, "all.log"))
	got.wantTheKnownEffects(t)
	for i, want := range map[int]bool{0: true, 1: false, 3: true, 4: false, 5: true} {
		if got.Criteria[i].Met != want || got.Code != 1 {
			t.Errorf("exit %d, %+v", got.Code, got.Criteria[i])
		}
	}
}

func TestKibanasCSVNeedsItsZoneToBeSplitByWindows(t *testing.T) {
	t.Parallel()
	dir, s := t.TempDir(), &state{ProjectID: 1, Plan: config.Trial{Project: "team/shop"}}
	export := "json.time,json.class,json.job_status,json.duration_s\n"
	for hour := range 12 {
		start := monday.Add(time.Duration(hour) * time.Hour)
		s.Windows = append(s.Windows, window{Kind: []string{offWindow, onWindow}[hour%2], Start: start, Settled: start, End: start.Add(time.Hour)})
		export += fmt.Sprintf("\"Mar 2, 2026 @ %02d:30:00.000\",W,done,%d\n", hour+1, 1+hour%2)
	}
	if err := (place{address: filepath.Join(dir, stateFile)}).save(t.Context(), s); err != nil {
		t.Fatal(err)
	}
	writeFile(t, filepath.Join(dir, "export.csv"), export)
	args := []string{"--trial", filepath.Join(dir, stateFile), filepath.Join(dir, "export.csv")}
	if got := judgeLogs(t, dir, args...); got.Code != 2 || !strings.Contains(got.Stderr, "--time-zone") {
		t.Errorf("%+v", got.Result)
	}
	if got := judgeLogs(t, dir, append(args, "--time-zone=Europe/Berlin")...); got.Code != 1 || !strings.Contains(got.Stdout, "100% more time") {
		t.Errorf("%+v", got.Result)
	}
}

func TestOlderSpellingsKeepTheirUnitsAndMissingIsNotZero(t *testing.T) {
	for text, want := range map[string][3]float64{
		`"job_status":"done","duration":2,"db_duration":500`:                        {2, 0.5, missing},
		`"job_status":"fail","duration":2,"db_duration":500,"db_duration_s":0.25`:   {2, 0.25, missing},
		`"job_status":"done","duration_s":"1.5","duration":9,"cpu_s":0`:             {1.5, missing, 0},
		`"job_status":"done","duration_s":1,"db_duration_s":null,"cpu_s":"unknown"`: {1, missing, missing},
		`"job_status":"start","duration_s":1`:                                       {},
		`"job_status":"deferred","duration_s":0.001`:                                {},
	} {
		var got [3]float64
		counts, err := jsonlog.Read(strings.NewReader(`{"class":"W","completed_at":1772409600.5,`+text+`}`), func(line jsonlog.Object) bool {
			j, kind := parseJob(line, &jsonlog.Clock{})
			if kind == endLine {
				got = j.seconds
			}
			return kind != brokenLine
		})
		if err != nil || counts.Broken > 0 || got != want {
			t.Errorf("%s: %v, %v", text, got, err)
		}
	}
}

func TestBucketsWidenSoThatMemoryStaysBounded(t *testing.T) {
	counted := newTally()
	for second := range maxCells + 10 {
		counted.addByTime(job{class: []byte("W"), ended: monday.Add(time.Duration(second) * time.Second)}, off)
	}
	var jobs int64
	for _, total := range counted.cells {
		jobs += total.jobs
	}
	if len(counted.cells) > maxCells/4 || jobs != maxCells+10 {
		t.Errorf("%d jobs in %d cells", jobs, len(counted.cells))
	}
}

func FuzzAJobHasATimeAndNoAbsurdFigure(f *testing.F) {
	f.Add(`{"class":"W","time":"2026-03-02T00:00:00.000Z","job_status":"done","duration":2,"db_duration":500}`)
	f.Add(`{"class":"W","completed_at":1772409600.5,"job_status":"fail","duration_s":"1e3","db_duration_s":null,"cpu_s":-1}`)
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = jsonlog.Read(strings.NewReader(text), func(line jsonlog.Object) bool {
			j, kind := parseJob(line, &jsonlog.Clock{})
			absurd := slices.ContainsFunc(j.seconds[:], func(s float64) bool { return s != missing && !(s >= 0 && s < longestJobS) })
			if kind == endLine && (absurd || j.seconds[0] == missing || len(j.class) == 0 || j.ended.Unix() < 0) {
				t.Errorf("%+v", j)
			}
			return true
		})
	})
}
