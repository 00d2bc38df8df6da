package trial

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/compare"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

// trafficWorkers run once for each pipeline or push, whatever a flag does to the work that follows.
var trafficWorkers = []string{"CreatePipelineWorker", "Ci::InitialPipelineProcessWorker", "PostReceive"}

const (
	// jobsPerBlock is the fewest, on average, with which one of trafficWorkers is taken unasked.
	jobsPerBlock = 10
	// busiestWorkers is how many stand for the traffic where none of trafficWorkers does.
	busiestWorkers = 9
	// countMarginPct is the smallest change in a number of jobs that matters.
	countMarginPct = 10
	// mixRatio is how far a worker's share of the jobs may differ between two separate periods without a flag.
	mixRatio = 1.5
	// trafficAlpha is generous, as a difference in traffic that is missed raises false alarms, and one that is imagined does not.
	trafficAlpha = 0.1
)

// traffic is what totals are divided by: the jobs of one worker, or else hours.
type traffic struct {
	// worker is nil where there is only one, which cannot measure itself.
	worker *worker
	// blocks are those in which there was traffic, and perHour says how it changed.
	blocks  [2][]artifact.Round
	perHour countChange
	// separate is true for periods that neither take turns nor overlap.
	separate bool
	// changePct is how much more traffic the second of those had, where that is likely.
	changePct float64
}

func (r *reading) traffic(workers []*worker) (traffic, error) {
	t := traffic{worker: r.trafficWorker(workers), separate: r.tally.separate()}
	switch {
	case t.worker == nil && r.Traffic != "":
		return t, cli.BadInputf("--traffic: %s has no jobs on both sides; name a worker class that runs once for each unit of traffic", r.Traffic)
	case len(workers) == 0:
		return t, nil
	}
	source := cmp.Or(t.worker, workers[0])
	t.blocks = [2][]artifact.Round{source.sides[off].Rounds, source.sides[on].Rounds}
	t.perHour = t.change(source, r.tally.hours, artifact.DefaultFalseAlarmRate)
	if t.separate {
		t.changePct = 100 * (t.change(source, r.tally.hours, trafficAlpha).ratio - 1)
	}
	return t, nil
}

// trafficWorker falls back on the busy worker whose number of jobs changed by the median amount.
func (r *reading) trafficWorker(workers []*worker) *worker {
	for _, name := range r.trafficNames() {
		for _, w := range workers {
			if w.name() == name && (r.Traffic != "" || w.jobs() >= jobsPerBlock*float64(len(w.sides[off].Rounds)+len(w.sides[on].Rounds))) {
				return w
			}
		}
	}
	if len(workers) < 2 || r.Traffic != "" {
		return nil
	}
	busy := slices.SortedStableFunc(slices.Values(workers), func(a, b *worker) int { return cmp.Compare(b.jobs(), a.jobs()) })
	// A rare worker's count is too noisy to divide by, though there may be no other.
	least := busy[1].jobs() / 10
	busy = slices.DeleteFunc(busy[:min(len(busy), busiestWorkers)], func(w *worker) bool { return w.jobs() < least })
	growth := func(w *worker) float64 {
		return math.Log(w.perUnit(on, w.sides[on].Rounds, r.tally.hours) / w.perUnit(off, w.sides[off].Rounds, r.tally.hours))
	}
	slices.SortStableFunc(busy, func(a, b *worker) int { return cmp.Compare(growth(a), growth(b)) })
	low, high := busy[(len(busy)-1)/2], busy[len(busy)/2]
	if math.Abs(growth(high)) < math.Abs(growth(low)) {
		return high
	}
	return low
}

func (r *reading) trafficNames() []string {
	if r.Traffic != "" {
		return []string{r.Traffic}
	}
	return trafficWorkers
}

// units says how much traffic a block of one side had.
type units func(side int, block artifact.Round) float64

func jobsIn(_ int, block artifact.Round) float64 { return float64(block.Requests) }

// hours leaves out what lies before a side's first job or more than the usual pause after its last.
func (t *tally) hours(side int, block artifact.Round) float64 {
	from, to := float64(block.Time.Unix()), float64(block.Time.Unix())+block.MeasuredS
	if t.byClock {
		first, last := float64(t.first[side]), float64(t.last[side])
		from, to = max(from, first), min(to, last+max((last-first)/float64(t.jobs[side]), 1))
	}
	return max(to-from, 1) / time.Hour.Seconds()
}

func (w *worker) perUnit(side int, blocks []artifact.Round, of units) float64 {
	var sum float64
	for _, block := range blocks {
		sum += of(side, block)
	}
	return float64(*w.sides[side].Requests) / sum
}

// countChange is how a worker's number of jobs changed. Its ratio is 1 unless a change is proven.
type countChange struct{ ratio, before, after float64 }

// change judges a worker's jobs for each of some units. A block without a job counts as none.
func (t traffic) change(w *worker, of units, alpha float64) countChange {
	const name = "jobs"
	counts := newSides(name)
	for side, blocks := range t.blocks {
		for _, block := range blocks {
			jobs := float64(w.at(side, block).jobs)
			block.Figures = map[string]float64{name: jobs / of(side, block)}
			counts[side].Rounds = append(counts[side].Rounds, block)
		}
	}
	counts.judge(artifact.CustomMetric{Name: name, MarginPct: countMarginPct})
	c := countChange{ratio: 1, before: w.perUnit(off, t.blocks[off], of), after: w.perUnit(on, t.blocks[on], of)}
	for _, f := range compare.Judge(&counts[off], &counts[on], artifact.Gate{FalseAlarmRate: alpha}).Findings {
		if f.ChangePct != nil && (f.Verdict == artifact.Regressed || f.Verdict == artifact.Improved) {
			c.ratio = max(1+*f.ChangePct/100, 0.001)
		}
	}
	return c
}

// The ways in which a worker's number of jobs may have changed.
type jobCount int

const (
	sameJobs jobCount = iota
	// otherJobs is a change that is put down to the flags.
	otherJobs
	// unclearJobs is one that may be the traffic's.
	unclearJobs
)

// countOf puts a change down to the flags only if it shows both for each unit of traffic
// and for each hour, as a worker that runs on a schedule does not follow the traffic.
func (r *reading) countOf(w *worker, t traffic) (count jobCount, note string) {
	perUnit, perHour := t.perHour, t.perHour
	if t.worker != nil && t.worker != w {
		if perUnit = t.change(w, jobsIn, artifact.DefaultFalseAlarmRate); perUnit.ratio != 1 {
			perHour = t.change(w, r.tally.hours, artifact.DefaultFalseAlarmRate)
		}
	}
	note = fmt.Sprintf("jobs %s: %s with the flags off, and %s with them on", t.unit(w), wording.PlainNumber(perUnit.before), wording.PlainNumber(perUnit.after))
	least := 1.0
	if t.separate {
		least = mixRatio
	}
	switch {
	case perUnit.ratio == 1, t.separate && t.worker == w:
		return sameJobs, ""
	case t.worker == w, t.separate && t.worker == nil:
	case min(perUnit.ratio, perHour.ratio) > least, max(perUnit.ratio, perHour.ratio) < 1/least:
		return otherJobs, note + ", so its totals are judged, and not the cost of a job"
	}
	return unclearJobs, note + "; that may be the flags or the traffic, so its totals are not judged"
}

func (t traffic) unit(w *worker) string {
	if t.worker == nil || t.worker == w {
		return "an hour"
	}
	return "for each job of " + t.worker.name()
}
