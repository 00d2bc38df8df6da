package explain

import (
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/compare"
	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
)

const (
	// Responses are larger by largerFactor in all, and by half of that in mostRounds.
	largerFactor = 1.1
	mostRounds   = 0.9
	// A start is slower by slowerStartS and slowerStartFactor both.
	slowerStartS      = 3
	slowerStartFactor = 1.3
	// A leak is of leakBytes a request, leakFactor times base's growth, and shows from round to round by growthAlpha.
	leakBytes   = 1000
	leakFactor  = 3
	growthAlpha = 0.002
)

// Notices returns a test's sure changes for the worse.
func Notices(base, head *artifact.Test) []artifact.Notice {
	notices := slices.Concat(moreCalls(base, head), largerResponses(base, head), slowerStart(base, head), growingMemory(base, head))
	for i := range notices {
		notices[i].Test = head.Name
	}
	return notices
}

// moreCalls leaves out a statement that only replaces another.
func moreCalls(base, head *artifact.Test) (notices []artifact.Notice) {
	if base.Calls == nil || head.Calls == nil {
		return nil
	}
	all := pairCalls(base.Calls, head.Calls)
	for _, p := range all {
		service := p.head.Service
		if !p.moreFrequent() || slices.ContainsFunc(notices, func(n artifact.Notice) bool { return n.Service == service }) {
			continue
		}
		if net := total(all, service); net.addedCalls() >= p.addedCalls()/2 {
			notices = append(notices, artifact.Notice{Metric: artifact.MetricCalls, Service: service, Base: net.base.perRequest(), Head: net.head.perRequest()})
		}
	}
	return notices
}

func largerResponses(base, head *artifact.Test) []artifact.Notice {
	var rounds, larger float64
	for before, after := range artifact.PairedRounds(base, head) {
		if before.ReceivedBytes > 0 && after.ReceivedBytes > 0 {
			if rounds++; after.ReceivedBytes > (1+largerFactor)/2*before.ReceivedBytes {
				larger++
			}
		}
	}
	before, after := responseBytes(base), responseBytes(head)
	if rounds < compare.MinRounds || larger < mostRounds*rounds || before == 0 || after < largerFactor*before {
		return nil
	}
	return []artifact.Notice{{Metric: artifact.MetricResponseSize, Base: before, Head: after}}
}

// responseBytes includes the headers. It is 0 if it is unknown.
func responseBytes(test *artifact.Test) float64 {
	if test.Requests == nil || *test.Requests == 0 {
		return 0
	}
	return test.Metrics["data_received"].Values["count"] / float64(*test.Requests)
}

func slowerStart(base, head *artifact.Test) []artifact.Notice {
	if len(base.StartupS) == 0 || len(head.StartupS) == 0 {
		return nil
	}
	if before, after := slices.Max(base.StartupS), slices.Min(head.StartupS); after < max(before+slowerStartS, slowerStartFactor*before) {
		return nil
	}
	return []artifact.Notice{{Metric: artifact.MetricStartup, Base: stat.Mean(base.StartupS, nil), Head: stat.Mean(head.StartupS, nil)}}
}

// growingMemory takes a sign test of the steps between rounds, so that one jump, as
// when a heap or a pool expands, is no leak.
func growingMemory(base, head *artifact.Test) []artifact.Notice {
	var last [2]artifact.Round
	var grown [2]float64
	var requests, more, fewer float64
	for before, after := range artifact.PairedRounds(base, head) {
		steps := [2]float64{before.Figures[metric.Memory] - last[0].Figures[metric.Memory], after.Figures[metric.Memory] - last[1].Figures[metric.Memory]}
		known := min(before.Figures[metric.Memory], after.Figures[metric.Memory], last[0].Figures[metric.Memory], last[1].Figures[metric.Memory]) > 0
		if known && after.Start == last[1].Start {
			grown, requests = [2]float64{grown[0] + steps[0], grown[1] + steps[1]}, requests+float64(after.Requests)
			if lead := steps[1] - steps[0]; lead > leakBytes/2*float64(after.Requests) {
				more++
			} else if lead < 0 {
				fewer++
			}
		}
		last = [2]artifact.Round{before, after}
	}
	if more == 0 || requests == 0 || (distuv.Binomial{N: more + fewer, P: 0.5}).Survival(more-1) > growthAlpha {
		return nil
	}
	before, after := max(grown[0], 0)/requests, grown[1]/requests
	if after < max(leakBytes, leakFactor*before) {
		return nil
	}
	return []artifact.Notice{{Metric: artifact.MetricMemoryGrowth, Base: before, Head: after}}
}
