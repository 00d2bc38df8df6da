package trial

import (
	"bytes"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/format/config"
	"gitlab.com/cperf/cperf/tools/internal/measure/compare"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

var simulatedLogs = flag.Int("seeds", 300, "how many logs of each shape are simulated")

// simulation is a trial whose windows start with the flags off.
type simulation struct {
	window    time.Duration
	windows   int
	byWindows bool
	// pause lies between two windows, and busier is how much more traffic the on side has.
	pause  time.Duration
	busier float64
}

// logs has jobs that are more and slower by day, and that share busy spells.
// The flags halve the time of Halved. They leave alone Same, of which a few fail, and Scheduled, which ignores the traffic.
func (s simulation) logs(random *rand.Rand, start time.Time) (logs [2]bytes.Buffer) {
	const jobs, scheduled = 600, 0.25
	length := s.window.Seconds() * float64(s.windows)
	spell := 0.03 * random.NormFloat64()
	for at := 0.0; at < length; {
		side := int(at/s.window.Seconds()) % 2
		now, traffic := start.Unix()+int64(at)+int64(side)*int64(s.pause.Seconds()), 1+float64(side)*s.busier
		load := 0.4 * math.Sin(2*math.Pi*float64(now)/86400)
		class, status, cost := "Same", "done", math.Sqrt(traffic)*math.Exp(load+spell+0.3*random.NormFloat64())
		switch rate := traffic * (1 + load); {
		case random.Float64()*(rate+scheduled) < scheduled:
			class = "Scheduled"
		case random.IntN(2) == 0:
			class, cost = "Halved", cost/float64(1+side)
		case random.Float64() < 0.02*rate:
			status = "fail"
		}
		fmt.Fprintf(&logs[side], `{"time":%d,"class":"%s","job_status":"%s","duration":%de-4}`+"\n", now, class, status, int(cost*1e4))
		pause := random.ExpFloat64() * length / jobs / (traffic*(1+load) + scheduled)
		kept := math.Exp(-pause / 3600)
		at, spell = at+pause, kept*spell+0.03*math.Sqrt(1-kept*kept)*random.NormFloat64()
	}
	return logs
}

// judge takes one seed's logs as far as the command does, short of its output.
func (s simulation) judge(t *testing.T, dir string, seed uint64) map[string]compare.Result {
	random := rand.New(rand.NewPCG(seed, 2))
	start := monday.Add(time.Duration(random.IntN(86400)) * time.Second)
	logs, paths := s.logs(random, start), []string{filepath.Join(dir, "off.log"), filepath.Join(dir, "on.log")}
	for side, path := range paths {
		writeFile(t, path, logs[side].String())
	}
	r := &reading{logsFlags: logsFlags{Off: paths[:on], On: paths[on:]}, tally: newTally()}
	read := r.readSides
	if s.byWindows {
		r.logsFlags, read = logsFlags{Trial: filepath.Join(dir, stateFile), Logs: paths}, r.readWindows
		saved := &state{ProjectID: 1, Plan: config.Trial{Project: "team/shop"}}
		for i := range s.windows {
			opens := start.Add(time.Duration(i) * s.window)
			saved.Windows = append(saved.Windows, window{Kind: []string{offWindow, onWindow}[i%2], Start: opens, Settled: opens.Add(2 * time.Minute), End: opens.Add(s.window)})
		}
		if err := (place{address: r.Trial}).save(t.Context(), saved); err != nil {
			t.Fatal(err)
		}
	}
	spans, err := read(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	workers, err := r.workers(spans)
	if err != nil {
		t.Fatal(err)
	}
	results := map[string]compare.Result{}
	for _, worker := range workers {
		// The two classes without a change share the whole false-alarm rate.
		results[worker[on].Name] = compare.Judge(&worker[off], &worker[on], artifact.Gate{Tests: 2})
	}
	return results
}

func TestIntervalsHoldOverGeneratedLogs(t *testing.T) {
	testenv.Slow(t, "simulates thousands of logs")
	t.Parallel()
	seeds := float64(*simulatedLogs)
	for name, s := range map[string]simulation{
		"a trial of 25 hourly windows": {window: time.Hour, windows: 25, byWindows: true},
		"two files of an hour":         {window: time.Hour, windows: 2},
		"two files of a day":           {window: 24 * time.Hour, windows: 2},
		"hours that are four apart":    {window: time.Hour, windows: 2, pause: 3 * time.Hour},
		"a day with twice the traffic": {window: 24 * time.Hour, windows: 2, busier: 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			proven := func(f artifact.Finding) bool {
				return f.Verdict == artifact.Regressed || f.Verdict == artifact.Improved
			}
			var covered, found, alarms, open float64
			for seed := range uint64(seeds) {
				results := s.judge(t, dir, seed)
				for _, f := range results["Halved"].Findings {
					if f.Metric == artifact.MetricTime && f.LowPct != nil && *f.LowPct <= -50 && *f.HighPct >= -50 {
						covered++
					}
				}
				if results["Halved"].Verdict == artifact.Improved {
					found++
				}
				if slices.ContainsFunc(slices.Concat(results["Same"].Findings, results["Scheduled"].Findings), proven) {
					alarms++
				}
				if results["Same"].Verdict == artifact.Inconclusive {
					open++
				}
			}
			t.Logf("covered %.1f%%, found %.1f%%, false alarms %.1f%%, Same is inconclusive %.1f%%", 100*covered/seeds, 100*found/seeds, 100*alarms/seeds, 100*open/seeds)
			if comparable := s.pause == 0 && s.busier == 0; comparable && found < 0.9*seeds || !comparable && open < 0.99*seeds {
				t.Error("want 90% found where the traffic is alike, and else 99% inconclusive")
			}
			if covered < 0.98*seeds || alarms > 0.01*seeds {
				t.Error("want 98% covered, and at most 1% of alarms")
			}
		})
	}
}
