package keeper

import (
	"cmp"
	"math"
	"net/url"
	"slices"
	"strconv"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
)

const (
	// slackRuns is how far noise may move a change point. Two of one metric are further apart.
	slackRuns = 2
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

// reported is what an issue's marker says of its change point.
type reported struct {
	good, bad string
	series    []reportedSeries
}

type reportedSeries struct {
	test, metric string
	artifact.Shift
}

func (s reportedSeries) is(t *artifact.Trend) bool { return t.Test == s.test && t.Metric == s.metric }

// markerFor also gives the commits from and to, for a bisection. They allow for a change point that is misplaced.
func (h trendHistory) markerFor(group []worsening) gitlab.Marker {
	lead := group[0]
	values := url.Values{
		"component": {h.Component}, "good": {lead.LastBefore}, "bad": {lead.FirstAfter},
		"from": {h.Runs[max(lead.lastBefore-slackRuns, 0)].Commit}, "to": {h.Runs[min(lead.Run+slackRuns, len(h.Runs)-1)].Commit},
	}
	if lead.Gradual {
		values.Set("gradual", "true")
	}
	for _, w := range group {
		values.Add("test", w.trend.Test)
		values.Add("metric", w.trend.Metric)
		values.Add("before", strconv.FormatFloat(w.Before, 'g', -1, 64))
		values.Add("after", strconv.FormatFloat(w.After, 'g', -1, 64))
	}
	return gitlab.Marker{Kind: gitlab.MarkChangePoint, Values: values}
}

// reportedBy leaves out a series whose values were damaged by an edit.
func reportedBy(m gitlab.Marker) reported {
	r, v := reported{good: m.Get("good"), bad: m.Get("bad")}, m.Values
	for i := range min(len(v["test"]), len(v["metric"]), len(v["before"]), len(v["after"])) {
		before, beforeErr := strconv.ParseFloat(v["before"][i], 64)
		after, afterErr := strconv.ParseFloat(v["after"][i], 64)
		if beforeErr == nil && afterErr == nil {
			r.series = append(r.series, reportedSeries{v["test"][i], v["metric"][i], artifact.Shift{Before: before, After: after}})
		}
	}
	return r
}

// runsApart is 0 if a worsening's commits overlap those that were reported, and 1 if they come next to them.
func (h trendHistory) runsApart(r reported, w worsening) int {
	first := slices.IndexFunc(h.Runs, func(run artifact.HistoryRun) bool { return run.Commit == r.bad })
	if first < 0 {
		return math.MaxInt
	}
	last := h.indexOf(r.bad, len(h.Runs))
	if before := h.indexOf(r.good, first); before >= 0 {
		first = before + 1
	}
	return max(first-w.Run, w.lastBefore+1-last, 0)
}

// near takes a change in another test for the same one only if it is as good as simultaneous.
func (h trendHistory) near(r reported, w worsening) bool {
	apart := h.runsApart(r, w)
	return apart <= 1 || apart <= slackRuns && slices.ContainsFunc(r.series, func(s reportedSeries) bool { return s.test == w.trend.Test })
}

// current finds a reported series' change point again: at the same place, or else by its levels.
func (h trendHistory) current(r reported, s reportedSeries) (found worsening, ok bool) {
	for _, w := range h.worsenings {
		crosses := shareOf(s.Shift, w.Before) < 0.5 && shareOf(s.Shift, w.After) > 0.5 && h.comparable(r, w.trend, w.Run)
		if s.is(w.trend) && (h.near(r, w) || crosses) && (!ok || h.runsApart(r, w) < h.runsApart(r, found)) {
			found, ok = w, true
		}
	}
	return found, ok
}

// comparable reports whether the reported levels still hold at a run.
func (h trendHistory) comparable(r reported, trend *artifact.Trend, run int) bool {
	at := h.indexOf(r.bad, len(h.Runs))
	return !slices.ContainsFunc(trend.Breaks, func(b artifact.Break) bool { return b.Run > min(at, run) && b.Run <= max(at, run) })
}

// recovery returns the level that each reported series is back at, or nil if one is not.
func (h trendHistory) recovery(r reported) (levels []float64) {
	for _, s := range r.series {
		level, mended := h.recoveryOf(r, s)
		if !mended {
			return nil
		}
		levels = append(levels, level)
	}
	return levels
}

func (h trendHistory) recoveryOf(r reported, s reportedSeries) (level float64, mended bool) {
	if w, found := h.current(r, s); found {
		return h.follow(w)
	}
	// The change point has left the window, or later runs have shown it to be noise.
	for i := range h.Trends {
		if trend := &h.Trends[i]; s.is(trend) {
			stillWorse := slices.ContainsFunc(h.Runs[max(len(h.Runs)-slackRuns-1, 0):], func(run artifact.HistoryRun) bool {
				figure, measured := cmp.Or(run.Find(s.test), &artifact.HistoryTest{}).Figures[s.metric]
				return !measured || shareOf(s.Shift, figure) > 0.5
			})
			return trend.Level, !stillWorse && h.comparable(r, trend, len(h.Runs)-1) && h.isBack(trend, s.Shift, trend.Level)
		}
	}
	return 0, false
}
