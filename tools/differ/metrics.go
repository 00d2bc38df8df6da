package differ

import (
	"fmt"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/differ/internal/table"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/spelling"
)

// A metric is a column that both tables have, in one unit.
type metric struct {
	name, header string
	better       table.Direction
	older, newer []float64
}

func (j *job) matchMetrics(older, newer *table.Table) ([]metric, error) {
	var metrics []metric
	for _, n := range newer.Columns {
		o := older.ColumnLike(n, newer)
		if o == nil {
			continue
		}
		values, err := o.ValuesLike(n)
		if err != nil {
			return nil, cli.BadInputf("%s and %s: %v; write the unit in both", older.Path, newer.Path, err)
		}
		m := metric{name: n.Metric, header: n.Header, better: n.Better, older: values, newer: n.Values}
		if m.better == table.Unknown {
			m.better = o.Better
		}
		metrics = append(metrics, m)
	}
	if len(metrics) == 0 {
		return nil, cli.BadInputf("no column to compare: %s has %s, and %s has %s; give the same metric the same header",
			older.Path, columnsNotIn(newer, older), newer.Path, columnsNotIn(older, newer))
	}
	for _, pair := range [][2]*table.Table{{older, newer}, {newer, older}} {
		if lone := columnsNotIn(pair[1], pair[0]); lone != "" {
			j.progress.Warnf("not compared, as %s has no such column: %s", pair[1].Path, lone)
		}
	}
	if err := direct(metrics, j.Lower, table.Lower); err != nil {
		return nil, err
	}
	return metrics, direct(metrics, j.Higher, table.Higher)
}

// columnsNotIn lists those of t's metrics that other lacks.
func columnsNotIn(other, t *table.Table) string {
	var names []string
	for _, c := range t.Columns {
		if other.ColumnLike(c, t) == nil {
			names = append(names, fmt.Sprintf("%.60q", c.Metric))
		}
	}
	return strings.Join(names, ", ")
}

// direct sets the direction of the columns that the user named.
func direct(metrics []metric, columns []string, better table.Direction) error {
	for _, column := range columns {
		named := func(m metric) bool { return strings.EqualFold(m.name, column) || strings.EqualFold(m.header, column) }
		if !slices.ContainsFunc(metrics, named) {
			var names []string
			for _, m := range metrics {
				names = append(names, m.name)
			}
			return cli.BadInputf("the tables share no column %q; %s", column, spelling.Remedy(column, names))
		}
		for i := range metrics {
			if named(metrics[i]) {
				metrics[i].better = better
			}
		}
	}
	return nil
}
