//go:build unix

package differ

import (
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// BenchmarkRows compares two of GPT's CSV files, shuffled against each other, at
// two sizes. The small pair runs ten times around the large one, so that a busy
// machine weighs on both sides of the ratio.
func BenchmarkRows(b *testing.B) {
	small, large := writePair(b, 100_000), writePair(b, 1_000_000)
	var smallCost, largeCost cost
	for b.Loop() {
		for i := range 10 {
			if i == 5 {
				largeCost.add(b, large)
			}
			smallCost.add(b, small)
		}
	}
	smallRuns, largeRuns := float64(10*b.N), float64(b.N)
	for clock, seconds := range map[string][2]float64{
		"wall": {smallCost.wall.Seconds() / smallRuns, largeCost.wall.Seconds() / largeRuns},
		"cpu":  {smallCost.cpu.Seconds() / smallRuns, largeCost.cpu.Seconds() / largeRuns},
	} {
		b.ReportMetric(seconds[0], clock+"-s/100k")
		b.ReportMetric(seconds[1], clock+"-s/1M")
		b.ReportMetric(seconds[1]/seconds[0], clock+"-ratio")
	}
}

type cost struct{ wall, cpu time.Duration }

func (c *cost) add(b *testing.B, args []string) {
	debug.FreeOSMemory() // as a new process begins
	start, cpu := time.Now(), cpuTime(b)
	err := Main(b.Context(), entry.Process{Args: args, LookupEnv: func(string) (string, bool) { return "", false }, Stdout: io.Discard, Stderr: b.Output()})
	if err != nil {
		b.Fatal(err)
	}
	c.wall, c.cpu = c.wall+time.Since(start), c.cpu+cpuTime(b)-cpu
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func writePair(b *testing.B, rows int) []string {
	random := rand.New(rand.NewPCG(1, 2))
	paths := []string{filepath.Join(b.TempDir(), "old.csv"), filepath.Join(b.TempDir(), "new.csv")}
	for _, path := range paths {
		err := artifact.WriteFile(path, func(w io.Writer) error {
			text := []byte("Name,RPS,RPS Result,RPS Threshold,TTFB Avg (ms),TTFB P90 (ms),TTFB P90 Threshold (ms),TTFB P95 (ms),Req Status,Req Status Threshold,Result\n")
			for _, i := range random.Perm(rows) {
				ttfb := 20 + 500*random.Float64()
				text = fmt.Appendf(text, "api_v4_test_%07d,200,%.2f,160.00,%.2f,%.2f,500,%.2f,%.2f,99,Passed\n",
					i, 150+50*random.Float64(), ttfb, ttfb*1.3, ttfb*1.5, 99+random.Float64())
			}
			_, err := w.Write(text)
			return err
		})
		if err != nil {
			b.Fatal(err)
		}
	}
	return paths
}
