// Package stream_test times k6-summarizer beside DuckDB, jq and wc on a stream that real k6 wrote.
package stream_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

var (
	requests = flag.Int("requests", 150_000, "how many requests the stream holds")
	turns    = flag.Int("turns", 9, "how often each of the quick programs runs")
)

const (
	leastSpeedUp = 1.5
	mostMB       = 50
	mostErrorPct = 1
)

// DuckDB and jq are asked only for a part of what k6-summarizer gives, and DuckDB
// is told the three fields to read.
const (
	duckQuery = `SELECT quantile_cont(data.value, [0.5, 0.9, 0.95, 0.99]) AS q
		FROM read_json('%s', format = 'newline_delimited', columns = {metric: 'VARCHAR', type: 'VARCHAR', data: 'STRUCT(value DOUBLE)'})
		WHERE type = 'Point' AND metric = 'http_req_waiting'`
	jqFilter = `[inputs | select(.type == "Point" and .metric == "http_req_waiting") | .data.value] | sort | .[length * 0.9 | floor]`
)

func BenchmarkSummarizer(b *testing.B) {
	dir := b.TempDir()
	file, ours := record(b, dir, *requests), filepath.Join(dir, "k6-summarizer")
	run(b, nil, "go", "build", "-C", testenv.Root(b), "-o", ours, "./cmd/k6-summarizer")

	for b.Loop() {
		var summarizer, duckdb, wc []cost
		for range *turns {
			summarizer = append(summarizer, run(b, nil, ours, "--out", dir, file))
			duckdb = append(duckdb, run(b, nil, testenv.Tool(b, "duckdb"), "-json", "-c", fmt.Sprintf(duckQuery, file)))
			wc = append(wc, run(b, nil, "wc", "-l", file))
		}
		we, duck, worst := median(summarizer), median(duckdb), worstErrorPct(b, summarized(b, dir), duckdb[0].output)
		b.Logf("k6-summarizer  %v; percentiles within %.2f%% of DuckDB's", we, worst)
		b.Logf("DuckDB         %v", duck)
		b.Logf("jq             %v", run(b, nil, testenv.Tool(b, "jq"), "-n", jqFilter, file))
		b.Logf("wc -l          %v", median(wc))

		large := run(b, repeated(b, file, 10), ours, "--out", dir, "-")
		wantRequests(b, dir, 10**requests)
		b.Logf("10 times the size, piped   %v", large)
		varied := run(b, distinctURLs(1_000_000), ours, "--out", dir, "-")
		wantRequests(b, dir, 1_000_000)
		b.Logf("a million URLs, piped      %v", varied)

		speedUp, peak := duck.wall.Seconds()/we.wall.Seconds(), max(we.peakMB, large.peakMB, varied.peakMB)
		b.ReportMetric(speedUp, "x-DuckDB")
		b.ReportMetric(peak, "peak-MB")
		if speedUp < leastSpeedUp || peak > mostMB || worst > mostErrorPct {
			b.Errorf("%.1f times as fast as DuckDB in %.0f MB and within %.2f%%; want %v, %v and %v", speedUp, peak, worst, leastSpeedUp, mostMB, mostErrorPct)
		}
	}
}

type cost struct {
	wall, cpu time.Duration
	// peakMB is on Linux never below this process's own, which a child starts from.
	peakMB float64
	output []byte
}

func (c cost) String() string {
	return fmt.Sprintf("%6.3f s, %6.3f s of CPU, %4.0f MB", c.wall.Seconds(), c.cpu.Seconds(), c.peakMB)
}

func run(b *testing.B, stdin io.Reader, program string, args ...string) cost {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(b.Context(), program, args...)
	cmd.Stdin, cmd.Stderr = stdin, &stderr
	start := time.Now()
	output, err := cmd.Output()
	if err != nil {
		b.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	c := cost{wall: time.Since(start), cpu: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), output: output}
	if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok {
		if c.peakMB = float64(usage.Maxrss) / 1e6; runtime.GOOS == "linux" {
			c.peakMB *= 1024
		}
	}
	return c
}

func median(costs []cost) cost {
	return slices.SortedFunc(slices.Values(costs), func(x, y cost) int { return int(x.wall - y.wall) })[len(costs)/2]
}

func summarized(b *testing.B, dir string) *artifact.Test {
	var results artifact.Results
	if err := artifact.Read(filepath.Join(dir, artifact.ResultsFile), &results); err != nil {
		b.Fatal(err)
	}
	return &results.Tests[0]
}

func wantRequests(b *testing.B, dir string, want int) {
	if got := *summarized(b, dir).Requests; got != int64(want) {
		b.Errorf("counted %d requests of %d", got, want)
	}
}

func worstErrorPct(b *testing.B, ours *artifact.Test, duckOutput []byte) (worst float64) {
	var rows []struct{ Q [4]float64 }
	if err := json.Unmarshal(duckOutput, &rows); err != nil {
		b.Fatalf("%v: %s", err, duckOutput)
	}
	for i, got := range []*float64{ours.TTFB.Med, ours.TTFB.P90, ours.TTFB.P95, ours.TTFB.P99} {
		worst = max(worst, 100*math.Abs(*got/rows[0].Q[i]-1))
	}
	return worst
}
