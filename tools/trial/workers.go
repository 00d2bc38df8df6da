package trial

import (
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

// totals are the metrics that add up fields, in the same order.
var totals = [len(fields)]string{metric.TotalTime, metric.TotalDBTime, metric.TotalCPUTime}

// failureMarginPoints is the smallest rise in the share of failed jobs that matters.
const failureMarginPoints = 1

// worker is one class of jobs.
type worker struct {
	sides *sides
	// blocks is keyed by each block's start, in seconds since 1970.
	blocks [2]map[int64]*sums
}

func (w *worker) at(side int, block artifact.Round) sums {
	if total := w.blocks[side][block.Time.Unix()]; total != nil {
		return *total
	}
	return sums{}
}

func (w *worker) name() string { return w.sides[on].Name }

func (w *worker) jobs() float64 { return float64(*w.sides[off].Requests + *w.sides[on].Requests) }

// workers returns the tests of the classes that are asked for and that both sides ran.
func (r *reading) workers(spans spanOf) ([]*sides, error) {
	all := r.gather(spans)
	shared := slices.DeleteFunc(slices.Clone(all), func(w *worker) bool { return !w.sides.onBoth() })
	t, err := r.traffic(shared)
	if err != nil {
		return nil, err
	}
	var compared, lone []*sides
	for _, w := range all {
		switch {
		case !r.asksFor(w.name()):
		case w.sides.onBoth():
			r.chooseMetrics(w, t)
			compared = append(compared, w.sides)
		default:
			lone = append(lone, w.sides)
		}
	}
	if t.worker != nil && len(compared) > 0 && (len(compared) > 1 || compared[0] != t.worker.sides) {
		r.warnf("totals are for each job of %s, which stands for the traffic; --traffic names another worker", t.worker.name())
	}
	if t.changePct != 0 {
		r.warnf("the period with the flags on had %s times the traffic of the other, which may itself change what a job costs", wording.PlainNumber(1+t.changePct/100))
	}
	if len(lone) > 0 {
		r.warnf("not compared, as only one side ran them: %.400s", strings.Join(namesOf(lone), ", "))
	}
	for _, class := range r.Worker {
		if !slices.Contains(r.tally.classes, class) {
			r.warnf("no job of %s was found", class)
		}
	}
	return compared, nil
}

// gather gives each block the cost of a job that succeeded, as failing early looks cheap.
func (r *reading) gather(spans spanOf) []*worker {
	var all []*worker
	for _, class := range r.tally.classes {
		all = append(all, &worker{sides: newSides(class), blocks: [2]map[int64]*sums{{}, {}}})
	}
	for _, c := range r.tally.inOrder() {
		w, at, total, figures := all[c.class], spans(c), r.tally.cells[c], map[string]float64{}
		for i, field := range fields {
			if total.count[i] > 0 {
				figures[field] = total.seconds[i] / total.count[i]
			}
		}
		w.sides.addBlock(int(c.side), at, total.jobs, total.jobs-total.failed, figures)
		w.blocks[c.side][at.start.Unix()] = total
	}
	slices.SortFunc(all, func(a, b *worker) int { return strings.Compare(a.name(), b.name()) })
	return all
}

// chooseMetrics judges the cost of a job only while a job is the same work on both sides.
// Where the flags split jobs or join them, the totals alone say what that cost.
func (r *reading) chooseMetrics(w *worker, t traffic) {
	s := w.sides
	judge := func(names ...string) {
		for _, name := range names {
			s.judge(artifact.CustomMetric{Name: name, MarginPct: r.Margin})
		}
	}
	s[on].Comparison.TrafficChangePct = t.changePct
	count, note := r.countOf(w, t)
	switch {
	case *s[on].SuccessRate-*s[off].SuccessRate >= failureMarginPoints/100.0:
		// Jobs that no longer fail add to the totals, and that is no cost of the flags.
		note = ""
		judge(fields[:]...)
	case count == otherJobs:
		r.addTotals(w, t, len(totals))
		judge(totals[:]...)
	case count == unclearJobs:
		judge(fields[:]...)
		// A metric without figures keeps the test from "unchanged".
		s[on].Policy.Metrics = append(s[on].Policy.Metrics, artifact.CustomMetric{Name: metric.TotalTime})
	default:
		judge(fields[:]...)
		// One total bounds what a change in the count that is too small to prove may have added.
		if t.worker != w {
			r.addTotals(w, t, 1)
			judge(totals[0])
		}
	}
	if note != "" {
		s[on].Comparison.Notes = []string{note}
	}
	if min(*s[off].SuccessRate, *s[on].SuccessRate) < 1 {
		w.addFailures()
		s.judge(artifact.CustomMetric{Name: metric.Errors, MarginPct: failureMarginPoints})
	}
}

// addTotals adds the first so many totals. A block with traffic in which the worker ran no job becomes a round too.
func (r *reading) addTotals(w *worker, t traffic, count int) {
	unitsOf := jobsIn
	if t.worker == nil {
		unitsOf = r.tally.hours
	}
	for side, blocks := range t.blocks {
		test := &w.sides[side]
		var logged [len(fields)]bool
		figures := map[int64]artifact.Figures{}
		for _, round := range test.Rounds {
			figures[round.Time.Unix()] = round.Figures
			for i := range logged {
				logged[i] = logged[i] || w.at(side, round).has(i)
			}
		}
		for _, block := range blocks {
			at := block.Time.Unix()
			if figures[at] == nil {
				figures[at] = artifact.Figures{}
				test.Rounds = append(test.Rounds, artifact.Round{Time: block.Time, MeasuredS: block.MeasuredS, Figures: figures[at]})
			}
			for i, name := range totals[:count] {
				if total := w.at(side, block); total.has(i) || total.jobs == 0 && logged[i] {
					figures[at][name] = total.all(i) / unitsOf(side, block)
				}
			}
		}
		slices.SortFunc(test.Rounds, func(a, b artifact.Round) int { return a.Time.Compare(b.Time) })
		for i := range test.Rounds {
			test.Rounds[i].Round = i + 1
		}
	}
}

func (w *worker) addFailures() {
	for side, test := range w.sides {
		for _, round := range test.Rounds {
			if total := w.at(side, round); total.jobs > 0 {
				round.Figures[metric.Errors] = 100 * float64(total.failed) / float64(total.jobs)
			}
		}
	}
}

// goalMetric returns the metric that stands for one of a plan's, for a worker.
func goalMetric(workers []*sides, class, field string) string {
	for _, s := range workers {
		if i := slices.Index(fields[:], field); i >= 0 && s[on].Name == class && !s.judges(field) && s.judges(totals[i]) {
			return totals[i]
		}
	}
	return field
}
