package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

const legend = "A false alarm is `regressed`, `improved` or a failed gate; caught is `regressed`. The p90 rule fires when head's p90\n" +
	"is 10% over base's in the row's previous run. Other runs were not compared, or called a slowdown `improved`.\n" +
	"Where one endpoint slows down, the effect is that endpoint's. \"In time\" leaves out the search for causes.\n"

// report returns Markdown tables of every series that has records.
func report(records []record) string {
	var same, slower, endpoints, causes, headlines [][]string
	var total tally
	for _, trial := range trials {
		for _, s := range trial.series() {
			own := s.records(records)
			if len(own) == 0 {
				continue
			}
			var t tally
			t.add(s, own)
			if s.sameCode() {
				total.add(s, own)
				same = append(same, t.row(s.name, s.noise, s.effect, t.share(t.green)))
			} else {
				slower = append(slower, t.row(s.name, s.noise, s.effect, t.inTimeText(s.withinS)))
			}
			if s.request != "" {
				endpoints = append(endpoints, []string{s.name, s.noise, "`" + s.request + "`", t.share(t.inFindings), t.share(t.inHeadline)})
			}
			first, early := "-", "-"
			if s.cause != "" {
				first, early = t.share(t.firstCause), t.share(t.earlyCause)
			}
			causes = append(causes, []string{s.name, s.noise, t.share(t.anyCause), first, early, t.share(t.noticed), medianAndMax(t.explaining)})
			if headline := own[len(own)-1].Headline; headline != "" {
				headlines = append(headlines, []string{s.name, s.noise, strings.ReplaceAll(headline, "|", `\|`)})
			}
		}
	}
	if len(same)+len(slower) == 0 {
		return "No runs are recorded.\n"
	}
	if len(same) > 1 {
		same = append(same, total.row("all", "", cpu, total.share(total.green)))
	}
	return table(heading("Same code", "False alarms", "Green"), same) +
		table(heading("Slowdown", "Caught", "Caught in time"), slower) +
		table([]string{"Slowdown", "Machine", "Endpoint", "Caught, and regressed in `request_findings`", "Caught, and in the first line"}, endpoints) +
		table([]string{"Case", "Machine", "With a cause", "The right one first", "Among the first three", "With a notice", "Explaining, median / max"}, causes) +
		table([]string{"Case", "Machine", "First line of the latest run"}, headlines) + legend
}

func heading(subject, alarms, aim string) []string {
	return []string{subject, "Machine", "Mean effect", alarms, aim, alarms + ", p90 rule", "Unchanged", "Inconclusive", "Other", "Wall, median / max"}
}

func (t *tally) row(name, noise, metric, aim string) []string {
	effect := "-"
	if len(t.effects) > 0 {
		unit := "%"
		if metric == artifact.MetricErrors {
			unit = " points"
		}
		effect = fmt.Sprintf("%+.1f%s `%s`", stat.Mean(t.effects, nil), unit, metric)
	}
	return []string{
		name, noise, effect, t.share(t.alarms), aim, rate(t.ruleAlarms, t.ruleRuns),
		t.share(t.unchanged), strconv.Itoa(t.inconclusive), strconv.Itoa(t.other), medianAndMax(t.walls),
	}
}

func medianAndMax(seconds []float64) string {
	runs, sorted := len(seconds), slices.Sorted(slices.Values(seconds))
	return fmt.Sprintf("%.0f s / %.0f s", (sorted[(runs-1)/2]+sorted[runs/2])/2, sorted[runs-1])
}

func (t *tally) inTimeText(withinS float64) string {
	if withinS == 0 {
		return "-"
	}
	return fmt.Sprintf("%s in %.0f s", t.share(t.inTime), withinS)
}

func (t *tally) share(count int) string { return rate(count, len(t.walls)) }

func rate(count, of int) string {
	if of == 0 {
		return "-"
	}
	return fmt.Sprintf("%d/%d (%.0f%%)", count, of, 100*float64(count)/float64(of))
}

func table(columns []string, rows [][]string) string {
	if len(rows) == 0 {
		return ""
	}
	line := func(cells []string) string { return "| " + strings.Join(cells, " | ") + " |\n" }
	text := line(columns) + strings.Repeat("|---", len(columns)) + "|\n"
	for _, row := range rows {
		text += line(row)
	}
	return text + "\n"
}
