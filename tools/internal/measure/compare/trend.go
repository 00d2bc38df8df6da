package compare

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// The chances that a flat history of one test, with all its metrics, shows a
// change point, and that it shows drift.
const (
	shiftAlpha = 0.05
	driftAlpha = 0.02
)

// Analyze fills a baseline's Trends from its runs: for each test and metric the
// level, the change points and the drift. Runs are compared only with others of
// the same script, hardware and pairing. The newest run's tests come first.
func Analyze(b *artifact.Baseline) { analyze(b, shiftAlpha, false) }

func analyze(b *artifact.Baseline, alpha float64, forAlarms bool) {
	b.Trends = []artifact.Trend{}
	seen := map[string]bool{}
	for _, run := range slices.Backward(b.Runs) {
		for _, test := range run.Tests {
			if !seen[test.Name] {
				seen[test.Name] = true
				b.Trends = append(b.Trends, trendsOf(b, test.Name, alpha, forAlarms)...)
			}
		}
	}
}

func trendsOf(b *artifact.Baseline, test string, alpha float64, forAlarms bool) []artifact.Trend {
	entries := entriesOf(b.Runs, test)
	cohorts, breaks := cohortsOf(entries), breaksOf(entries)
	newest := entries[len(entries)-1].HistoryTest
	metrics := slices.DeleteFunc(metricsBetween(newest, newest), func(m rule) bool { return !hasFigure(cohorts[0].entries, m.Name) })
	share := 1 / float64(len(metrics))

	var trends []artifact.Trend
	for _, m := range metrics {
		trend := artifact.Trend{Test: test, Metric: m.Name, HigherIsBetter: m.HigherIsBetter, Breaks: breaks}
		for i, c := range cohorts {
			s, ok := newSeries(m, c.entries, alpha*share)
			if !ok {
				continue
			}
			if s.addSegments(&trend); forAlarms {
				s.markStairs(trend.ChangePoints[len(trend.ChangePoints)-(len(s.bounds)-2):])
			}
			if i == 0 {
				s.addLevel(&trend)
				trend.Drift = s.drift(s.origin(pinnedAmong(b.Pinned, entries, c.conditions)), driftAlpha*share)
			}
		}
		slices.SortFunc(trend.Segments, func(a, b artifact.Segment) int { return a.FirstRun - b.FirstRun })
		slices.SortFunc(trend.ChangePoints, func(a, b artifact.ChangePoint) int { return a.Run - b.Run })
		trends = append(trends, trend)
	}
	return trends
}

func (s series) addLevel(trend *artifact.Trend) {
	runs := s.raw[s.current():]
	trend.Level, trend.Runs, trend.Since = median(runs), len(runs), s.entries[s.current()].commit
	if len(runs) > 1 {
		trend.Spread = new(robustSpread(runs))
	}
}

func (s series) addSegments(trend *artifact.Trend) {
	for i := range len(s.bounds) - 1 {
		from, to := s.bounds[i], s.bounds[i+1]
		first, level := s.entries[from], s.levelOf(from, to)
		trend.Segments = append(trend.Segments, artifact.Segment{FirstRun: first.run, LastRun: s.entries[to-1].run, Level: level})
		if i > 0 {
			earlier := s.bounds[i-1]
			trend.ChangePoints = append(trend.ChangePoints, artifact.ChangePoint{
				Run: first.run, LastBefore: s.entries[from-1].commit, FirstAfter: first.commit,
				Gradual: slopes(s.filtered[earlier:to], from-earlier), Shift: s.shift(s.levelOf(earlier, from), level),
			})
		}
	}
}

// reference is what drift is measured from.
type reference struct {
	commit, release string
	level           float64
	// values are on the series' scale. inWindow is the index at which they end, if they are its runs.
	values   []float64
	inWindow int
}

// endRuns is how many runs stand for one end of the window: a quarter of that
// end's segment, but at least five, or three in a short history.
func (s series) endRuns(segment int) int {
	return min(max(segment/4, min(len(s.raw)/4, 5), lastingRuns), segment)
}

// pinnedAmong returns the pinned release and its levels, if those of the entries' test can be compared.
func pinnedAmong(pinned *artifact.HistoryRun, entries []entry, now conditions) (*artifact.HistoryRun, artifact.Figures) {
	if pinned == nil {
		return nil, nil
	}
	levels := pinned.Find(entries[0].Name)
	if levels == nil || now.difference(entryOf(pinned, 0, levels).withFilesOf(entries)) != "" {
		return nil, nil
	}
	return pinned, levels.Figures
}

// origin is the pinned release if that has the figure, else the window's start.
func (s series) origin(pinned *artifact.HistoryRun, figures artifact.Figures) reference {
	if figure, ok := figures[s.Name]; ok && (figure > 0 || !s.scale.log) {
		return s.release(pinned, figure)
	}
	n := s.endRuns(s.bounds[1])
	return reference{commit: s.entries[0].commit, level: s.levelOf(0, n), values: s.filtered[:n], inWindow: n}
}

// release is the pinned run. While the window holds its commit, the runs that
// led up to it at the same level stand for it, as they are less noisy than one.
func (s series) release(pinned *artifact.HistoryRun, figure float64) reference {
	from := reference{commit: pinned.Commit, release: pinned.Tag, level: figure, values: []float64{s.place(figure)}}
	if end := 1 + slices.IndexFunc(s.entries, func(e entry) bool { return e.commit == pinned.Commit }); end > 0 {
		next, _ := slices.BinarySearch(s.bounds, end)
		begin := max(end-minHistory, s.bounds[next-1])
		from.level, from.values, from.inWindow = s.levelOf(begin, end), s.filtered[begin:end], end
	}
	return from
}

// drift compares the newest runs with a reference by a two-sample t-test, however the level
// got from one to the other.
func (s series) drift(from reference, alpha float64) *artifact.Drift {
	n := len(s.raw)
	recent := s.endRuns(n - s.current())
	if recent < lastingRuns || from.inWindow+recent > n {
		return nil
	}
	level := s.levelOf(n-recent, n)
	noise := s.runToRunNoise()
	noise.stdErr *= math.Sqrt(1/float64(len(from.values)) + 1/float64(recent))
	moved := math.Abs(stat.Mean(s.filtered[n-recent:], nil) - stat.Mean(from.values, nil))
	if s.marginsBetween(from.level, level) < 1 || !noise.within(moved, alpha/2) {
		return nil
	}
	return &artifact.Drift{From: from.commit, Release: from.release, Shift: s.shift(from.level, level)}
}

// runToRunNoise is one run's standard deviation, apart from shifts and slopes
// (von Neumann's mean square successive difference).
func (s series) runToRunNoise() estimate {
	var differences []float64
	for i := 1; i < len(s.bounds); i++ {
		differences = append(differences, successiveDifferences(s.filtered[s.bounds[i-1]:s.bounds[i]])...)
	}
	// Neighbouring differences share a run, which costs a third of the degrees of freedom.
	return estimate{stdErr: max(stat.StdDev(differences, nil)/math.Sqrt2, s.leastNoise()), df: float64(len(differences)) * 2 / 3}
}
