package differ

import (
	"math"

	"gitlab.com/cperf/cperf/tools/differ/internal/table"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/tables"
)

// A comparison is two matched tables. Its rows are worked out as they are written.
type comparison struct {
	oldPath, newPath string
	tests            []test
	metrics          []metric
	margin           percentage
	// unpaired says that a version matrix measured the two tables in different jobs.
	unpaired bool
}

func (j *job) compare(older, newer *table.Table) (*comparison, error) {
	tests, err := j.matchTests(older, newer)
	if err != nil {
		return nil, err
	}
	metrics, err := j.matchMetrics(older, newer)
	if err != nil {
		return nil, err
	}
	if len(tests) == len(older.Names)+len(newer.Names) {
		j.progress.Warnf("%s and %s have no test in common", older.Path, newer.Path)
	}
	align(tests, metrics)
	unpaired := older.Pair != "" && newer.Pair != "" && older.Pair != newer.Pair
	if unpaired {
		j.progress.Warnf("%s and %s come from different runs, whose runners may differ in speed, so no change is judged; "+
			"the folder %s has the changes that were measured on one runner", older.Path, newer.Path, artifact.ComparisonsDir)
	}
	return &comparison{older.Path, newer.Path, tests, metrics, j.Margin, unpaired}, nil
}

// align puts the older figures in the order of the tests. Fetching them row by row
// would wait on memory for each, and make large tables slower per row than small ones.
func align(tests []test, metrics []metric) {
	for i := range metrics {
		aligned := make([]float64, len(tests))
		for row, t := range tests {
			if t.older != absent {
				aligned[row] = metrics[i].older[t.older]
			}
		}
		metrics[i].older = aligned
	}
	for row := range tests {
		if tests[row].older != absent {
			tests[row].older = row
		}
	}
}

// rows yields a row for each test and metric with a figure on either side, and
// one without a metric for a test that has no figure at all.
func (c *comparison) rows(yield func(tables.ComparisonRow) bool) {
	for _, t := range c.tests {
		shown := false
		for i := range c.metrics {
			r := c.row(t, &c.metrics[i])
			if r.Old == nil && r.New == nil {
				continue
			}
			if shown = true; !yield(r) {
				return
			}
		}
		if !shown && !yield(tables.ComparisonRow{Name: t.name, Verdict: c.row(t, &c.metrics[0]).Verdict}) {
			return
		}
	}
}

func (c *comparison) row(t test, m *metric) tables.ComparisonRow {
	r := tables.ComparisonRow{Name: t.name, Metric: m.name, Old: figureAt(m.older, t.older), New: figureAt(m.newer, t.newer)}
	switch {
	case t.older == absent:
		r.Verdict = tables.Added
	case t.newer == absent:
		r.Verdict = tables.Removed
	case r.New == nil:
		r.Verdict = string(artifact.NotMeasured)
	case r.Old == nil:
		r.Verdict = string(artifact.NoBaseline)
	default:
		change := *r.New - *r.Old
		r.ChangeAbs = new(table.Tidy(change, max(math.Abs(*r.Old), math.Abs(*r.New))))
		if *r.Old != 0 {
			r.ChangePct = new(*r.ChangeAbs / *r.Old * 100)
		}
		r.Verdict = string(verdictOf(r, m.better, c.margin))
		if c.unpaired && r.Verdict != "" {
			r.Verdict = string(artifact.Inconclusive)
		}
	}
	return r
}

func figureAt(values []float64, row int) *float64 {
	if row == absent || math.IsNaN(values[row]) {
		return nil
	}
	return &values[row]
}

func verdictOf(r tables.ComparisonRow, better table.Direction, margin percentage) artifact.Outcome {
	switch {
	case better == table.Unknown:
		return ""
	case !exceeds(r, margin):
		return artifact.Unchanged
	case *r.ChangeAbs*float64(better) > 0:
		return artifact.Improved
	}
	return artifact.Regressed
}

// exceeds counts a change from zero as larger than any percentage.
func exceeds(r tables.ComparisonRow, limit percentage) bool {
	const rounding = 1 + 1e-12 // 1 to 1.1 is 10%, not a little more
	return *r.ChangeAbs != 0 && (r.ChangePct == nil || math.Abs(*r.ChangePct) > float64(limit)*rounding)
}
