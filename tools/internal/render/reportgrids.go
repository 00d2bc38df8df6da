package render

import (
	"cmp"
	"maps"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/chart"
)

const maxUnfoldedRows = 12

// pairCell shows head's figure, after base's where that was measured.
func pairCell(base, head *float64, format func(float64) string) gridCell {
	cell := gridCell{Text: ifMeasured(head, format)}
	if base != nil {
		cell.Before = format(*base)
	}
	return cell
}

var usageColumns = []struct {
	title  string
	format func(float64) string
	of     func(artifact.ServiceUsage) *float64
}{
	{metricLabel(artifact.MetricCPU, bare), millis, func(u artifact.ServiceUsage) *float64 { return u.CPUMsPerRequest }},
	{"Cores", plainNumber, func(u artifact.ServiceUsage) *float64 { return u.CPUCores }},
	{metricLabel(artifact.MetricMemory, bare), byteSize, func(u artifact.ServiceUsage) *float64 { return u.MemoryPeakBytes }},
	{"Network in", byteSize, func(u artifact.ServiceUsage) *float64 { return u.NetRxBytes }},
	{"Network out", byteSize, func(u artifact.ServiceUsage) *float64 { return u.NetTxBytes }},
	{"Disk read", byteSize, func(u artifact.ServiceUsage) *float64 { return u.DiskReadBytes }},
	{"Disk written", byteSize, func(u artifact.ServiceUsage) *float64 { return u.DiskWriteBytes }},
}

// servicesGrid has a row for each service and variant, and no column without a figure.
func servicesGrid(s sides) grid {
	type entry struct {
		artifact.ServiceUsage
		side *artifact.Test
	}
	var entries []entry
	for _, t := range s.each() {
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

	table := grid{Title: "Resources by service", Columns: []string{"Service"}}
	for _, e := range entries {
		name := bare(e.Name)
		if s.base != nil {
			name += " · " + bare(e.side.Variant)
		}
		table.Rows = append(table.Rows, textCells(name))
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
			cell := gridCell{Text: ifMeasured(value, column.format)}
			if value != nil && len(entries) > 1 {
				cell.Chart = chart.Bar(s.classOf(e.side), *value/most)
			}
			table.Rows[i] = append(table.Rows[i], cell)
		}
	}
	return table
}

func limitsGrid(head *artifact.Test) grid {
	table := grid{Title: "Limits", Columns: append(slices.Clone(limitColumns[1:]), "Result")}
	for _, t := range head.Thresholds {
		result := gridCell{Text: "failed", Mood: moodBad}
		switch {
		case t.NoData:
			result.Text = "no data"
		case t.Passed:
			result = gridCell{Text: "kept", Mood: moodGood}
		}
		table.Rows = append(table.Rows, append(textCells(limitCells(artifact.BrokenLimit{Threshold: t}, bare)[1:]...), result))
	}
	return table
}

func checksGrid(head *artifact.Test) grid {
	table := grid{Title: "Failing checks", Columns: []string{"Check", "Failed", "Passed"}}
	if head.Checks != nil {
		for _, check := range head.Checks.Failing {
			table.Rows = append(table.Rows, textCells(bare(check.Name), wholeNumber(check.Fails), wholeNumber(check.Passes)))
		}
	}
	table.Folded = len(table.Rows) > maxUnfoldedRows
	return table
}

func requestsGrid(s sides) grid {
	table := grid{Title: "Duration by request name", Columns: []string{"Name", "Requests", "Succeeded", "Median", "p90", "p99"}}
	before := map[string]artifact.RequestName{}
	if s.base != nil {
		table.Columns = append(table.Columns, "Change in median")
		for _, name := range s.base.Names {
			before[name.Name] = name
		}
	}
	for _, name := range s.head.Names {
		was, is := statsOrNone(before[name.Name].Duration), statsOrNone(name.Duration)
		row := append(textCells(bare(name.Name), wholeNumber(name.Requests)),
			pairCell(before[name.Name].SuccessRate, name.SuccessRate, successShare),
			pairCell(was.Med, is.Med, millis), pairCell(was.P90, is.P90, millis), pairCell(was.P99, is.P99, millis))
		if s.base != nil {
			row = append(row, gridCell{Text: relativeChange(was.Med, is.Med)})
		}
		table.Rows = append(table.Rows, row)
	}
	table.Folded = len(table.Rows) > maxUnfoldedRows
	return table
}

// relativeChange takes 0 ms for what it is: requests that never got an answer.
func relativeChange(base, head *float64) string {
	if base == nil || head == nil || *base <= 0 || *head <= 0 {
		return noFigure
	}
	return inPercent.signed((*head - *base) / *base * 100)
}

func metricsGrid(s sides) grid {
	table := grid{Title: "Other metrics", Columns: []string{"Metric", "Statistic", "Value"}, Folded: true}
	for _, name := range slices.Sorted(maps.Keys(s.head.Metrics)) {
		metric := s.head.Metrics[name]
		format := plainNumber
		switch metric.Unit {
		case "ms":
			format = millis
		case "bytes":
			format = byteSize
		}
		for _, stat := range []string{"count", "rate", "value", "med", "p90", "p99"} {
			value, ok := metric.Values[stat]
			if !ok {
				continue
			}
			cell := gridCell{Text: format(value)}
			if s.base != nil {
				if was, ok := s.base.Metrics[name].Values[stat]; ok {
					cell.Before = format(was)
				}
			}
			table.Rows = append(table.Rows, append(textCells(bare(name), stat), cell))
		}
	}
	return table
}

func statsOrNone(stats *artifact.Stats) artifact.Stats { return *cmp.Or(stats, &artifact.Stats{}) }
