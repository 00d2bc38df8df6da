package compare

import (
	"gonum.org/v1/gonum/stat"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// AnalyzeForAlarms is Analyze with only the change points that are worth an alarm. The history is
// looked at again after every run, and each look at each test is another chance of a false one.
func AnalyzeForAlarms(b *artifact.Baseline) {
	tests := 1
	for _, run := range b.Runs {
		tests = max(tests, len(run.Tests))
	}
	analyze(b, alarmShiftAlpha/float64(tests), true)
}

// alarmShiftAlpha gives a false alarm to about one in a hundred flat histories of fifty runs.
const alarmShiftAlpha = 0.0003

// stairPenalty is how many variances each step must explain beyond what a straight line does.
const stairPenalty = 6

// markStairs takes two change points in a row for one slope, where a line fits about as well.
func (s series) markStairs(points []artifact.ChangePoint) {
	for i := 1; i < len(points); i++ {
		from := s.bounds[i-1]
		values := s.filtered[from:s.bounds[i+2]]
		runs := make([]float64, len(values))
		for run := range runs {
			runs[run] = float64(run)
		}
		n, r := float64(len(values)), stat.Correlation(runs, values, nil)
		line, steps := (1-r*r)*n*stat.PopVariance(values, nil), squaresWithin(s.filtered, s.bounds[i-1:i+3])
		if points[i-1].Worse == points[i].Worse && line < steps*(1+2*stairPenalty/(n-3)) {
			points[i-1].Gradual, points[i].Gradual = true, true
		}
	}
}
