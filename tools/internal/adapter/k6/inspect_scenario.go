package k6

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// defaultGrace is k6's gracefulStop and gracefulRampDown.
const defaultGrace = 30 * time.Second

type inspectedScenario struct {
	Executor                       string
	StartTime, Duration, TimeUnit  printedDuration
	GracefulStop, GracefulRampDown *printedDuration
	Stages                         []inspectedStage
	VUs, PreAllocatedVUs, MaxVUs   int
	StartVUs                       *int
	Rate, StartRate                float64
	Iterations                     int64
}

type inspectedStage struct {
	Duration printedDuration
	Target   int
}

func (in inspectedScenario) shape(name string) artifact.Scenario {
	grace := func(set *printedDuration) time.Duration {
		return time.Duration(*cmp.Or(set, new(printedDuration(defaultGrace))))
	}
	startVUs := *cmp.Or(in.StartVUs, new(1))
	out := artifact.Scenario{
		Name:            name,
		Executor:        in.Executor,
		Warmup:          warmupName.MatchString(name),
		StartTime:       time.Duration(in.StartTime),
		Duration:        time.Duration(in.Duration),
		VUs:             max(1, in.VUs, startVUs, in.PreAllocatedVUs, in.MaxVUs),
		PreAllocatedVUs: in.PreAllocatedVUs,
		Grace:           grace(in.GracefulStop),
	}
	for _, stage := range in.Stages {
		out.Duration += time.Duration(stage.Duration)
	}
	out.StopsAt, out.Level, out.MeanLevel = out.Duration, float64(out.VUs), float64(out.VUs)
	unit := cmp.Or(time.Duration(in.TimeUnit), time.Second).Seconds()
	switch in.Executor {
	case artifact.ConstantArrivalRate:
		out.Rate = in.Rate / unit
		out.Level, out.MeanLevel = out.Rate, out.Rate
	case "ramping-arrival-rate":
		level, mean := rampLevels(in.StartRate, in.Stages)
		out.Level, out.MeanLevel = level/unit, mean/unit
	case "ramping-vus":
		out.Level, out.MeanLevel = rampLevels(float64(startVUs), in.Stages)
		var at time.Duration
		for _, stage := range in.Stages {
			if stage.Target < startVUs && at < out.StopsAt {
				out.StopsAt, out.Grace = at, min(out.Grace, grace(in.GracefulRampDown))
			}
			out.VUs, startVUs, at = max(out.VUs, stage.Target), stage.Target, at+time.Duration(stage.Duration)
		}
	case artifact.PerVUIterations:
		out.Iterations = max(in.Iterations, 1) * int64(out.VUs)
	case "shared-iterations":
		out.Iterations = max(in.Iterations, 1)
	}
	return out
}

// rampLevels returns the level that the median iteration of a ramp meets, and the
// average level over time. The first is the plateau of a ramp that holds one.
func rampLevels(from float64, stages []inspectedStage) (typical, mean float64) {
	const slicesPerStage = 100
	type slice struct{ level, load float64 }
	var all []slice
	var load, seconds float64
	for _, stage := range stages {
		length := time.Duration(stage.Duration).Seconds()
		for i := range slicesPerStage {
			level := from + (float64(stage.Target)-from)*(float64(i)+0.5)/slicesPerStage
			all = append(all, slice{level, level * length / slicesPerStage})
			load += level * length / slicesPerStage
		}
		from, seconds = float64(stage.Target), seconds+length
	}
	slices.SortFunc(all, func(a, b slice) int { return cmp.Compare(a.level, b.level) })
	below := 0.0
	for _, s := range all {
		if below += s.load; below > load/2 {
			return s.level, load / seconds
		}
	}
	return 0, 0
}

var (
	// spelledSleep matches, without spaces, N, N+Math.random()*N, Math.random()*N+N and randomIntBetween(N,N).
	spelledSleep = regexp.MustCompile(strings.ReplaceAll(
		`\bsleep\((?:N|(?:N\+)?Math\.random\(\)\*N(?:\+N)?|randomIntBetween\(N,N\))\)`, "N", `(\d*\.?\d+)`))
	// sleepWeights turns those numbers into the mean.
	sleepWeights = []float64{1, 1, 0.5, 1, 0.5, 0.5}
	importedPath = regexp.MustCompile(`(?:\bfrom|\bimport|\brequire\()\s*["'](?:\.|/|https:|file:)`)
)

func thinkTime(script string) (total time.Duration) {
	for line := range strings.Lines(script) {
		if strings.HasPrefix(strings.TrimSpace(line), "//") {
			continue
		}
		dense := strings.Join(strings.Fields(strings.ReplaceAll(line, " sleep", ";sleep")), "")
		for _, match := range spelledSleep.FindAllStringSubmatch(dense, -1) {
			for i, weight := range sleepWeights {
				seconds, _ := strconv.ParseFloat(match[i+1], 64) // 0 for a number that is left out
				total += time.Duration(min(weight*seconds, time.Hour.Seconds()) * float64(time.Second))
			}
		}
	}
	return total
}

func importsModules(script string) bool { return importedPath.MatchString(script) }
