package htmlpage

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/chart"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

// callsGrid lists head's calls and then those that only base makes. base may be nil.
func callsGrid(base, head *artifact.Test) Grid {
	g := Grid{Title: "Calls to other services", Columns: []string{"Call", "Service", "Count a request", "Median time", "Packets a request", "Bytes a request"}}
	if head == nil || head.Calls == nil || head.Calls.Requests == 0 {
		return g
	}
	sides := []*artifact.Calls{head.Calls}
	if base != nil && base.Calls != nil && base.Calls.Requests > 0 {
		sides = append(sides, base.Calls)
	}
	figures := func(calls *artifact.Calls, like artifact.Call) []string {
		i := slices.IndexFunc(calls.Shapes, func(c artifact.Call) bool { return c.Service == like.Service && c.Name == like.Name })
		if i < 0 {
			return []string{"0", wording.NoFigure, "0", wording.ByteSize(0)}
		}
		c, requests := calls.Shapes[i], float64(calls.Requests)
		return []string{wording.PlainNumber(float64(c.Count) / requests), wording.Millis(c.QuartilesMs[1]), wording.PlainNumber(float64(c.Packets) / requests), wording.ByteSize(float64(c.Bytes) / requests)}
	}
	listed := map[string]bool{}
	for _, calls := range sides {
		for _, c := range calls.Shapes {
			if key := strings.Join([]string{c.Service, c.Name}, "\n"); !listed[key] {
				row := wording.TextCells(append([]string{usertext.Sentence(c.Name), usertext.Bare(c.Service)}, figures(sides[0], c)...)...)
				for _, other := range sides[1:] {
					for i, text := range figures(other, c) {
						row[2+i].Before = text
					}
				}
				g.Rows, listed[key] = append(g.Rows, row), true
			}
		}
	}
	return g
}

func criteriaGrid(v *artifact.Verdict) Grid {
	table := Grid{Columns: wording.CriterionColumns}
	for _, c := range v.Criteria {
		cells := wording.TextCells(wording.CriterionCells(c)...)
		if cells[1].Severity = wording.Bad; c.Met {
			cells[1].Severity = wording.Good
		}
		table.Rows = append(table.Rows, cells)
	}
	return table
}

const maxUnfoldedRows = 12

var usageColumns = []struct {
	title  string
	format func(float64) string
	of     func(artifact.ServiceUsage) *float64
}{
	{wording.MetricLabel(artifact.MetricCPU, usertext.Bare), wording.Millis, func(u artifact.ServiceUsage) *float64 { return u.CPUMsPerRequest }},
	{"Cores", wording.PlainNumber, func(u artifact.ServiceUsage) *float64 { return u.CPUCores }},
	{wording.MetricLabel(artifact.MetricMemory, usertext.Bare), wording.ByteSize, func(u artifact.ServiceUsage) *float64 { return u.MemoryPeakBytes }},
	{"Network in", wording.ByteSize, func(u artifact.ServiceUsage) *float64 { return u.NetRxBytes }},
	{"Network out", wording.ByteSize, func(u artifact.ServiceUsage) *float64 { return u.NetTxBytes }},
	{"Disk read", wording.ByteSize, func(u artifact.ServiceUsage) *float64 { return u.DiskReadBytes }},
	{"Disk written", wording.ByteSize, func(u artifact.ServiceUsage) *float64 { return u.DiskWriteBytes }},
}

// servicesGrid has a row for each service and variant, and no column without a figure.
func servicesGrid(s wording.Sides) Grid {
	type entry struct {
		artifact.ServiceUsage
		side *artifact.Test
	}
	var entries []entry
	for _, t := range s.Each() {
		for _, usage := range t.Services {
			entries = append(entries, entry{usage, t})
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int {
		switch {
		case a.Main == b.Main:
			return cmp.Compare(a.Name, b.Name)
		case a.Main:
			return -1
		}
		return 1
	})

	table := Grid{Title: "Resources by service", Columns: []string{"Service"}}
	for _, e := range entries {
		name := usertext.Bare(e.Name)
		if s.Base != nil {
			name += " · " + usertext.Bare(e.side.Variant)
		}
		table.Rows = append(table.Rows, wording.TextCells(name))
	}
	for _, column := range usageColumns {
		most := -1.0
		for _, e := range entries {
			if value := column.of(e.ServiceUsage); value != nil {
				most = max(most, *value)
			}
		}
		if most < 0 {
			continue
		}
		table.Columns = append(table.Columns, column.title)
		for i, e := range entries {
			value := column.of(e.ServiceUsage)
			cell := wording.Cell{Text: wording.IfMeasured(value, column.format)}
			if value != nil && len(entries) > 1 {
				cell.Chart = chart.Bar(classOf(s, e.side), *value/most)
			}
			table.Rows[i] = append(table.Rows[i], cell)
		}
	}
	return table
}

func limitsGrid(head *artifact.Test) Grid {
	table := Grid{Title: "Limits", Columns: append(slices.Clone(wording.LimitColumns[1:]), "Result")}
	for _, t := range head.Thresholds {
		result := wording.Cell{Text: "failed", Severity: wording.Bad}
		switch {
		case t.NoData:
			result.Text = "no data"
		case t.Passed:
			result = wording.Cell{Text: "kept", Severity: wording.Good}
		}
		table.Rows = append(table.Rows, append(wording.TextCells(wording.LimitCells(artifact.BrokenLimit{Threshold: t}, usertext.Bare)[1:]...), result))
	}
	return table
}

func checksGrid(head *artifact.Test) Grid {
	table := Grid{Title: "Failing checks", Columns: []string{"Check", "Failed", "Passed"}}
	if head.Checks != nil {
		for _, check := range head.Checks.Failing {
			table.Rows = append(table.Rows, wording.TextCells(usertext.Bare(check.Name), wording.WholeNumber(check.Fails), wording.WholeNumber(check.Passes)))
		}
	}
	table.Folded = len(table.Rows) > maxUnfoldedRows
	return table
}

func requestsGrid(s wording.Sides) Grid {
	table := Grid{Title: "Duration by request name", Columns: []string{"Name", "Requests", "Succeeded", "Median", "p90", "p99"}}
	before := map[string]artifact.RequestName{}
	if s.Base != nil {
		table.Columns = append(table.Columns, "Change in median")
		for _, name := range s.Base.Names {
			before[name.Name] = name
		}
	}
	for _, name := range s.Head.Names {
		was, is := wording.StatsOrNone(before[name.Name].Duration), wording.StatsOrNone(name.Duration)
		row := append(wording.TextCells(usertext.Bare(name.Name), wording.WholeNumber(name.Requests)),
			wording.PairCell(before[name.Name].SuccessRate, name.SuccessRate, wording.SuccessShare),
			wording.PairCell(was.Med, is.Med, wording.Millis), wording.PairCell(was.P90, is.P90, wording.Millis), wording.PairCell(was.P99, is.P99, wording.Millis))
		if s.Base != nil {
			row = append(row, wording.Cell{Text: relativeChange(was.Med, is.Med)})
		}
		table.Rows = append(table.Rows, row)
	}
	table.Folded = len(table.Rows) > maxUnfoldedRows
	return table
}

// relativeChange takes 0 ms for what it is: requests that never got an answer.
func relativeChange(base, head *float64) string {
	if base == nil || head == nil || *base <= 0 || *head <= 0 {
		return wording.NoFigure
	}
	return wording.InPercent.Signed((*head - *base) / *base * 100)
}

func metricsGrid(s wording.Sides) Grid {
	table := Grid{Title: "Other metrics", Columns: []string{"Metric", "Statistic", "Value"}, Folded: true}
	for _, name := range slices.Sorted(maps.Keys(s.Head.Metrics)) {
		metric := s.Head.Metrics[name]
		format := wording.PlainNumber
		switch metric.Unit {
		case "ms":
			format = wording.Millis
		case "bytes":
			format = wording.ByteSize
		}
		for _, stat := range []string{"count", "rate", "value", "med", "p90", "p99"} {
			value, ok := metric.Values[stat]
			if !ok {
				continue
			}
			cell := wording.Cell{Text: format(value)}
			if s.Base != nil {
				if was, ok := s.Base.Metrics[name].Values[stat]; ok {
					cell.Before = format(was)
				}
			}
			table.Rows = append(table.Rows, append(wording.TextCells(usertext.Bare(name), stat), cell))
		}
	}
	return table
}
