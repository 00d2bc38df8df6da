package keeper

import (
	"cmp"
	"math"
	"net/url"
	"slices"
	"strconv"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// changeIssue is one of cperf's issues about this component's default branch.
type changeIssue struct {
	gitlab.Issue
	reported
}

// recovered is true for good: an issue that a person has reopened stays open.
func (i changeIssue) recovered() bool { return slices.Contains(i.Labels, gitlab.LabelRecovered) }

// reported is what an issue's marker says of its change point.
type reported struct {
	good, bad string
	gradual   bool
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
	r, v := reported{good: m.Get("good"), bad: m.Get("bad"), gradual: m.Has("gradual")}, m.Values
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

// unreported groups the worsenings that need an issue, with those of all tests and metrics that came together.
func (h trendHistory) unreported(issues []changeIssue) (groups [][]worsening) {
	news := slices.DeleteFunc(slices.Clone(h.worsenings), func(w worsening) bool { return !h.lasting(w) })
	for {
		news = slices.DeleteFunc(news, func(w worsening) bool {
			return slices.ContainsFunc(issues, func(issue changeIssue) bool { return h.covers(issue, w) })
		})
		if len(news) == 0 {
			return groups
		}
		first := reportedBy(h.markerFor(news[:1]))
		group := slices.DeleteFunc(slices.Clone(news), func(w worsening) bool { return w != news[0] && !h.near(first, w) })
		slices.SortStableFunc(group, byClarity)
		groups, issues = append(groups, group), append(slices.Clone(issues), changeIssue{reported: reportedBy(h.markerFor(group))})
		news = slices.DeleteFunc(news, func(w worsening) bool { return slices.Contains(group, w) })
	}
}

func (h trendHistory) covers(issue changeIssue, w worsening) bool {
	return h.near(issue.reported, w) || !issue.recovered() && slices.ContainsFunc(issue.series, func(s reportedSeries) bool {
		current, _ := h.current(issue.reported, s)
		faint := w.noise() > faintNoise
		// A slope is cut into other change points as it grows, and each metric's at other runs.
		onSlope := !issue.Closed && (w.Gradual || faint && (issue.gradual || current.Gradual))
		return current == w || s.test == w.trend.Test && (onSlope || faint && h.runsApart(issue.reported, w) <= faintSlackRuns)
	})
}
