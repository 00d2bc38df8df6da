package keeper

import (
	"cmp"
	"math"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/compare"
	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
)

const (
	// slackRuns is how far noise may move a change point. Two of one metric are further apart.
	slackRuns = 2
	// A change is faint if the noise of one run is over faintNoise of it. It may be as far off as faintSlackRuns.
	faintNoise, faintSlackRuns = 0.2, 10
	// staleRuns is after how many runs without it a script or a machine is taken to be out of use.
	staleRuns = 20
)

// worsening is a change point for the worse, in one metric of one test.
type worsening struct {
	artifact.ChangePoint
	trend *artifact.Trend
	// lastBefore is an index in the baseline's runs, as Run is.
	lastBefore int
}

// trendHistory answers what an issue needs to know of a baseline.
type trendHistory struct {
	*artifact.Baseline
	// worsenings has the oldest first.
	worsenings []worsening
}

func newTrendHistory(b *artifact.Baseline) trendHistory {
	compare.AnalyzeForAlarms(b)
	h := trendHistory{Baseline: b}
	for i, trend := range b.Trends {
		for _, point := range trend.ChangePoints {
			if point.Worse {
				h.worsenings = append(h.worsenings, worsening{point, &b.Trends[i], h.indexOf(point.LastBefore, point.Run)})
			}
		}
	}
	slices.SortStableFunc(h.worsenings, func(a, b worsening) int { return a.Run - b.Run })
	return h
}

// indexOf returns a commit's last run before end, or -1.
func (h trendHistory) indexOf(commit string, end int) int {
	for end--; end >= 0 && h.Runs[end].Commit != commit; {
		end--
	}
	return end
}

// lasting reports whether a worsening has neither been mended nor passed out of sight.
func (h trendHistory) lasting(w worsening) bool {
	level, mended := h.follow(w)
	return !mended && slices.ContainsFunc(w.trend.Segments, func(s artifact.Segment) bool { return s.Level == level && s.LastRun >= len(h.Runs)-staleRuns })
}

// follow goes along the later levels of the runs that can be compared with a worsening's, until one is as good as before.
func (h trendHistory) follow(w worsening) (level float64, mended bool) {
	level = w.After
	for _, later := range w.trend.ChangePoints {
		if later.Run > w.Run && later.Before == level {
			if level = later.After; h.isBack(w.trend, w.Shift, level) {
				return level, true
			}
		}
	}
	return level, false
}

// isBack reports whether a level is within the metric's margin of that before a shift, and nearer to it than to that after.
func (h trendHistory) isBack(trend *artifact.Trend, shift artifact.Shift, level float64) bool {
	var policy artifact.Policy
	for i := range h.Runs {
		if test := h.Runs[i].Find(trend.Test); test != nil {
			policy = test.Policy
		}
	}
	def, builtin := metric.Find(trend.Metric)
	if !builtin {
		def = metric.Custom(trend.Metric, trend.HigherIsBetter)
	}
	margin := policy.Margins.Of(def)
	if i := slices.IndexFunc(policy.Metrics, func(m artifact.CustomMetric) bool { return m.Name == trend.Metric }); i >= 0 {
		margin = cmp.Or(policy.Metrics[i].MarginPct, margin)
	}
	if def.Unit != metric.Percent {
		margin *= math.Abs(cmp.Or(shift.Before, shift.After)) / 100
	}
	return shareOf(shift, level) < min(0.5, margin/math.Abs(shift.After-shift.Before))
}

// shareOf is 0 for the level before a shift, and 1 for that after it.
func shareOf(shift artifact.Shift, level float64) float64 {
	return (level - shift.Before) / (shift.After - shift.Before)
}

// noise is the spread of the runs, as a share of the change.
func (w worsening) noise() float64 {
	return *cmp.Or(w.trend.Spread, new(0.0)) / math.Abs(w.After-w.Before)
}

// byClarity puts steps before slopes, and then those that stand out most from their noise.
func byClarity(a, b worsening) int {
	if a.Gradual == b.Gradual {
		return cmp.Compare(a.noise(), b.noise())
	} else if a.Gradual {
		return 1
	}
	return -1
}
