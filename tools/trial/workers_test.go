package trial

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
)

// work is what a worker does in an hour on one side.
type work struct {
	jobs            int
	seconds, failed float64
}

// workLogs covers two days. A job that fails takes a fiftieth of the time.
func workLogs(turn time.Duration, classes map[string][2]work) (logs [2]string) {
	random := rand.New(rand.NewPCG(5, 6))
	var text [2]strings.Builder
	for hour := range 48 {
		start := time.Duration(hour) * time.Hour
		side := every(turn)(start)
		for _, class := range slices.Sorted(maps.Keys(classes)) {
			w := classes[class][side]
			for range w.jobs + random.IntN(w.jobs/10+1) {
				status, took := "done", w.seconds*math.Exp(0.1*random.NormFloat64())
				if random.Float64() < w.failed {
					status, took = "fail", took/50
				}
				fmt.Fprintf(&text[side], `{"time":%d,"class":%q,"job_status":%q,"duration_s":%.4f}`+"\n", monday.Add(start).Unix()+random.Int64N(3600), class, status, took)
			}
		}
	}
	return [2]string{text[off].String(), text[on].String()}
}

func TestAWorkerIsJudgedByItsFailuresAndItsTotals(t *testing.T) {
	t.Parallel()
	const hours, days, create = time.Hour, 24 * time.Hour, "CreatePipelineWorker"
	usual, twice := work{40, 1, 0}, work{80, 1, 0}
	level := [2]work{usual, usual}
	type classes = map[string][2]work
	for name, c := range map[string]struct {
		turn    time.Duration
		classes classes
		want    artifact.Outcome
		// proven holds every proven change, rounded to tens of percent or points.
		proven map[string]float64
	}{
		"nothing changes":    {hours, classes{create: level, "W": level}, artifact.Unchanged, nil},
		"every job fails":    {days, classes{"W": {usual, {40, 1, 1}}}, artifact.Regressed, map[string]float64{"W " + metric.Errors: 100}},
		"the slow jobs fail": {hours, classes{create: level, "W": {usual, {40, 0.5, 0.2}}}, artifact.Regressed, map[string]float64{"W " + metric.Errors: 20}},
		"failures end":       {hours, classes{create: level, "W": {{40, 1, 0.5}, usual}}, artifact.Improved, map[string]float64{"W " + metric.Errors: -50}},
		"twice the jobs":     {hours, classes{create: level, "W": {usual, twice}}, artifact.Regressed, map[string]float64{"W " + metric.TotalTime: 100}},
		"in most workers": {hours, classes{create: level, "V": {usual, twice}, "W": {usual, twice}}, artifact.Regressed,
			map[string]float64{"V " + metric.TotalTime: 100, "W " + metric.TotalTime: 100}},
		"in the only worker":     {hours, classes{"W": {usual, twice}}, artifact.Regressed, map[string]float64{"W " + metric.TotalTime: 100}},
		"a day later, no known":  {days, classes{"U": level, "V": level, "W": {usual, twice}}, artifact.Regressed, map[string]float64{"W " + metric.TotalTime: 100}},
		"more jobs, each less":   {hours, classes{create: level, "W": {usual, {80, 0.75, 0}}}, artifact.Regressed, map[string]float64{"W " + metric.TotalTime: 50}},
		"fewer jobs, each more":  {hours, classes{create: level, "W": {twice, {40, 1.2, 0}}}, artifact.Improved, map[string]float64{"W " + metric.TotalTime: -40}},
		"twice the traffic":      {hours, classes{create: {usual, twice}, "W": {usual, twice}, "Scheduled": level}, artifact.Inconclusive, nil},
		"a busier, slower day":   {days, classes{create: {usual, {80, 1.4, 0}}, "W": {usual, {80, 1.4, 0}}}, artifact.Inconclusive, nil},
		"another mix of the day": {days, classes{create: level, "W": {usual, {50, 1, 0}}}, artifact.Inconclusive, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := compareLogs(t, workLogs(c.turn, c.classes))
			proven := map[string]float64{}
			for _, f := range got.Findings {
				if f.Verdict == artifact.Regressed || f.Verdict == artifact.Improved {
					change := f.ChangeAbs
					if f.Metric != metric.Errors {
						change = *f.ChangePct
					}
					proven[f.Test+" "+f.Metric] = 10 * math.Round(change/10)
				}
			}
			if got.Verdict.Verdict != c.want || !maps.Equal(proven, c.proven) || got.Criteria[0].Met && c.want != artifact.Improved {
				t.Errorf("want %s:\n%s%s", c.want, cmp.Diff(c.proven, proven), got.Stdout)
			}
		})
	}
}

func TestTheTrafficsWorkerIsCountedThoughItIsNotCompared(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	logs := workLogs(time.Hour, map[string][2]work{"Push": {{9, 1, 0}, {9, 1, 0}}, "W": {{9, 1, 0}, {27, 1, 0}}})
	args := []string{"--worker=W"}
	for side, name := range []string{"off", "on"} {
		writeFile(t, filepath.Join(dir, name), logs[side])
		args = append(args, "--"+name, filepath.Join(dir, name))
	}
	if got := judgeLogs(t, dir, append(args, "--traffic=Push")...); got.Code != 1 || len(got.Tests) != 1 || !strings.Contains(got.Stdout, "jobs for each job of Push: 1 with the flags off") {
		t.Errorf("%+v", got.Result)
	}
	if got := judgeLogs(t, dir, append(args, "--traffic=Pull")...); got.Code != 2 || !strings.Contains(got.Stderr, "Pull has no jobs on both sides") {
		t.Errorf("%+v", got.Result)
	}
}
