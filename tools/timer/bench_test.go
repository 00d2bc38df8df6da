//go:build linux

package timer_test

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

var logMegabytes = flag.Int("log-mb", 1000, "the size of the benchmark's logs")

// jq only picks out the totals, which is less than pipeline-timer does.
const jqTotals = `select(.pipeline_persisted) | .pipeline_creation_duration_s | if type == "object" then .sum // .avg * .count else . end`

// BenchmarkLogs has the real binary and jq read one log in turn, and checks that
// they agree. Short lines of many projects cost the most memory for their size.
func BenchmarkLogs(b *testing.B) {
	jq, binary := testenv.Tool(b, "jq"), filepath.Join(b.TempDir(), "pipeline-timer")
	if out, err := exec.Command("go", "build", "-o", binary, "../../cmd/pipeline-timer").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	for _, shape := range []logShape{{"full-lines", 37, 500}, {"short-lines", 0, 2000}} {
		b.Run(shape.name, func(b *testing.B) {
			log, out := shape.write(b), b.TempDir()
			var ours, theirs cost
			for b.Loop() {
				ours.add(b, exec.Command(binary, "logs", "--out", out, log))
				count, mean := theirs.add(b, exec.Command(jq, jqTotals, log))
				test := outcome{t: b, dir: out}.head("pipeline_creation")
				if *test.Requests != count || math.Abs(*test.Duration.Avg-1000*mean) > 0.001 {
					b.Fatalf("%d creations of %v ms, and by jq %d of %v s", *test.Requests, *test.Duration.Avg, count, mean)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ours.wall.Seconds()/float64(b.N), "s")
			b.ReportMetric(theirs.wall.Seconds()/float64(b.N), "jq-s")
			b.ReportMetric(theirs.wall.Seconds()/ours.wall.Seconds(), "wall-ratio")
			b.ReportMetric(theirs.cpu.Seconds()/ours.cpu.Seconds(), "cpu-ratio")
			b.ReportMetric(float64(ours.peakBytes)/1e6, "peak-MB")
		})
	}
}

type cost struct {
	wall, cpu time.Duration
	// peakBytes is an upper bound: Linux starts a child's count at its parent's.
	peakBytes int64
}

// add runs a command, and returns the count and the mean of the numbers that it prints.
func (c *cost) add(b *testing.B, command *exec.Cmd) (count int64, mean float64) {
	stdout, err := command.StdoutPipe()
	if err != nil {
		b.Fatal(err)
	}
	start := time.Now()
	if err := command.Start(); err != nil {
		b.Fatal(err)
	}
	var sum float64
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if number, err := strconv.ParseFloat(lines.Text(), 64); err == nil {
			count, sum = count+1, sum+number
		}
	}
	if err := command.Wait(); err != nil {
		b.Fatalf("%s: %v", command, err)
	}
	state := command.ProcessState
	c.wall, c.cpu = c.wall+time.Since(start), c.cpu+state.UserTime()+state.SystemTime()
	c.peakBytes = max(c.peakBytes, state.SysUsage().(*syscall.Rusage).Maxrss*1024)
	return count, sum / float64(count)
}

type logShape struct {
	name            string
	steps, projects int
}

// write mixes the three value shapes, and makes every fifth line another class's.
func (s logShape) write(b *testing.B) string {
	path, random := filepath.Join(b.TempDir(), "application_json.log"), rand.New(rand.NewPCG(1, 2))
	err := artifact.WriteFile(path, func(w io.Writer) error {
		for i, size := 0, 0; size < *logMegabytes*1e6; i++ {
			c := creation{
				at: monday.Add(time.Duration(i) * time.Second), project: 1 + random.IntN(s.projects),
				seconds: 3 + 4*random.ExpFloat64(), shape: shapes[i%len(shapes)],
			}
			for step := range s.steps {
				c.steps = append(c.steps, timing{fmt.Sprint("step_", step), c.seconds * random.Float64() / float64(s.steps)})
			}
			line := c.String()
			if i%5 == 4 {
				line = otherLine
			}
			n, err := io.WriteString(w, line)
			if size += n; err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		b.Fatal(err)
	}
	return path
}
