package summary

import (
	"maps"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/adapter/k6/threshold"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
)

const (
	// talliedNames bounds one round's memory, and judgedNames what is kept of a test's.
	talliedNames = 512
	judgedNames  = 50
	// fewForPercentile is the number of requests below which a round's p90 is just its slowest.
	fewForPercentile = 20
)

// tally gathers the samples of one round.
type tally struct {
	artifact.Window
	traffic [protocols]traffic
	// names is nil where no comparison will ask for them.
	names map[string]*traffic
	// custom follows the order of the policy's metrics.
	custom                 []*series
	messages, failedChecks int64
	// received sums data_received over so many iterations.
	received, iterations float64
}

func newTally(test *artifact.PlanTest, window artifact.Window, named bool) *tally {
	t := &tally{Window: window}
	if named {
		t.names = map[string]*traffic{}
	}
	for _, custom := range test.Policy.Metrics {
		t.custom = append(t.custom, newSeries(test, custom.Name))
	}
	return t
}

// add takes a measured sample.
func (t *tally) add(r *reading, role *role) {
	switch {
	case role.kind != 0:
		t.traffic[role.protocol].count(r, role.protocol, role.kind)
		t.traffic[role.protocol].time(r, role.protocol, role.kind)
		if named := t.named(r, role.protocol); named != nil {
			named.count(r, role.protocol, role.kind)
			named.time(r, role.protocol, role.kind)
		}
	case role.check && r.Value == 0:
		t.failedChecks++
	case role.message:
		t.messages += int64(r.Value)
	case role.received:
		t.received, t.iterations = t.received+r.Value, t.iterations+1
	}
}

func (t *tally) named(r *reading, p protocol) *traffic {
	if t.names == nil {
		return nil
	}
	name := r.requestName(p)
	if t.names[name] == nil && len(t.names) < talliedNames && name != "" {
		t.names[name] = &traffic{}
	}
	return t.names[name]
}

// work returns the traffic that stands for the round, and the number that its CPU
// is divided by. For WebSockets alone, that counts connections and messages.
func (t *tally) work() (*traffic, int64) {
	if main := &t.traffic[mainProtocol(&t.traffic)]; main.requests > 0 {
		return main, main.requests
	}
	return &t.traffic[ws], t.traffic[ws].requests + t.messages
}

// round computes the figures. judged gives the names to keep, and what each goes by.
func (t *tally) round(m *meter, judged map[string]string) artifact.Round {
	seconds, usage, began := m.seconds, m.usage, m.launch.Began
	if m.launch.Paced {
		seconds, usage, began = t.To.Sub(t.From).Seconds(), m.usageIn(t), t.From
	}
	var used artifact.Test
	usage.describe(&used)
	main, requests := t.work()
	measured := main.measured()
	measured.CPUMs, measured.MemoryBytes = used.CPUMsPerRequest, used.MemoryPeakBytes
	if len(used.Services) > 1 {
		measured.TotalCPUMs = used.TotalCPUMsPerRequest
	}
	if requests > 0 {
		measured.RPS = figure(float64(requests) / seconds)
	}
	measured.Burst.Avg = nil // it is judged name by name
	round := artifact.Round{
		Round: t.Round, Start: m.launch.Start, Time: began.UTC(), MeasuredS: seconds, Requests: requests,
		Figures: judgedFigures(measured, m.test), Names: t.describeNames(judged, m.test), FailedChecks: t.failedChecks,
	}
	if t.iterations > 0 {
		round.ReceivedBytes = tidy(t.received / t.iterations)
	}
	for i, custom := range m.test.Policy.Metrics {
		stat, named := threshold.ParseStat(custom.Stat)
		if !named {
			stat = t.custom[i].typicalStat()
		}
		put(round.Figures, custom.Name, t.custom[i].stat(stat, seconds))
	}
	return round
}

// judgedFigures leaves out the metrics that are off, which rounds have no use for.
func judgedFigures(measured metric.Measured, test *artifact.PlanTest) artifact.Figures {
	figures := measured.Figures()
	for _, def := range metric.All {
		if test.Policy.Margins.Of(def) == 0 {
			delete(figures, def.Name)
		}
	}
	return figures
}

func (t *tally) describeNames(judged map[string]string, test *artifact.PlanTest) map[string]artifact.RoundName {
	joined := map[string]*traffic{}
	for _, name := range slices.Sorted(maps.Keys(t.names)) {
		if as, kept := judged[name]; kept {
			if joined[as] == nil {
				joined[as] = &traffic{}
			}
			joined[as].merge(t.names[name])
		}
	}
	if len(joined) == 0 {
		return nil
	}
	names := map[string]artifact.RoundName{}
	for name, traffic := range joined {
		measured := traffic.measured()
		if traffic.good.duration.Count() < fewForPercentile {
			measured.TTFB.P90, measured.Duration.P90 = nil, nil
		}
		names[name] = artifact.RoundName{Requests: traffic.requests, Figures: judgedFigures(measured, test)}
	}
	return names
}

// naming is one list of request names for both sides of a test.
type naming struct {
	// folded gives each name the one that it goes by. judged does so for the busiest.
	folded, judged map[string]string
}

// nameAll lists the names of all the meters' rounds, and some others.
func nameAll(meters []*meter, others []string) naming {
	requests := map[string]int64{}
	for _, m := range meters {
		for _, t := range m.rounds() {
			for name, traffic := range t.names {
				requests[name] += traffic.requests
			}
		}
	}
	n := naming{folded: foldWords(slices.AppendSeq(others, maps.Keys(requests))), judged: map[string]string{}}
	totals := map[string]int64{}
	for name, count := range requests {
		totals[n.folded[name]] += count
	}
	busiest := slices.Sorted(maps.Keys(totals))
	slices.SortStableFunc(busiest, func(a, b string) int { return int(totals[b] - totals[a]) })
	for name := range requests {
		if slices.Contains(busiest[:min(len(busiest), judgedNames)], n.folded[name]) {
			n.judged[name] = n.folded[name]
		}
	}
	return n
}

// roundsOf returns the rounds of one side's launches.
func (n naming) roundsOf(meters []*meter) (rounds []artifact.Round) {
	for _, m := range meters {
		for _, t := range m.rounds() {
			rounds = append(rounds, t.round(m, n.judged))
		}
	}
	return rounds
}
