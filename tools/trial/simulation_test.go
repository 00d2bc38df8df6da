package trial

import (
	"bytes"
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

// simulation is a trial whose windows start with the flags off.
type simulation struct {
	window    time.Duration
	windows   int
	byWindows bool
}

// logs has jobs that are more and slower by day, and that share busy spells.
// The flags halve the time of Halved, and leave Same alone.
func (s simulation) logs(random *rand.Rand, start time.Time) (logs [2]bytes.Buffer) {
	const jobs = 600
	length := s.window.Seconds() * float64(s.windows)
	spell := 0.03 * random.NormFloat64()
	for at := 0.0; at < length; {
		load := 0.4 * math.Sin(2*math.Pi*(float64(start.Unix())+at)/86400)
		side, class, cost := int(at/s.window.Seconds())%2, "Same", math.Exp(load+spell+0.3*random.NormFloat64())
		if random.IntN(2) == 0 {
			class, cost = "Halved", cost/float64(1+side)
		}
		fmt.Fprintf(&logs[side], `{"time":%d,"class":"%s","job_status":"done","duration":%de-4}`+"\n", start.Unix()+int64(at), class, int(cost*1e4))
		pause := random.ExpFloat64() * length / jobs / (1 + load)
		kept := math.Exp(-pause / 3600)
		at, spell = at+pause, kept*spell+0.03*math.Sqrt(1-kept*kept)*random.NormFloat64()
	}
	return logs
}

// judge takes one seed's logs as far as the command does, short of its output, and judges each class alone.
func (s simulation) judge(t *testing.T, dir string, seed uint64) map[string]artifact.Finding {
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
	findings := map[string]artifact.Finding{}
	for _, worker := range r.workers(spans) {
		findings[worker[on].Name] = compare.Judge(&worker[off], &worker[on], artifact.Gate{}).Findings[0]
	}
	return findings
}

func TestIntervalsHoldOverAThousandGeneratedLogs(t *testing.T) {
	testenv.Slow(t, "simulates thousands of logs")
	const seeds = 1000
	for name, s := range map[string]simulation{
		"a trial of 25 hourly windows": {time.Hour, 25, true},
		"two files of an hour":         {time.Hour, 2, false},
		"two files of a day":           {24 * time.Hour, 2, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			var covered, found, alarms float64
			for seed := range uint64(seeds) {
				findings := s.judge(t, dir, seed)
				halved := findings["Halved"]
				if *halved.LowPct <= -50 && *halved.HighPct >= -50 {
					covered++
				}
				if halved.Verdict == artifact.Improved {
					found++
				}
				if slices.Contains([]artifact.Outcome{artifact.Regressed, artifact.Improved}, findings["Same"].Verdict) {
					alarms++
				}
			}
			t.Logf("covered %.1f%%, found %.1f%%, false alarms %.1f%%", covered/10, found/10, alarms/10)
			// The claim is 99%, and three standard errors of 1,000 seeds are one point.
			if covered < 0.98*seeds || found < 0.95*seeds || alarms > 0.02*seeds {
				t.Error("want 98% covered, 95% found, and at most 2% of alarms")
			}
		})
	}
}
