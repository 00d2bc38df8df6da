package explain

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/compare"
)

const (
	// Responses are larger by largerFactor in all, and by half of that in mostRounds.
	largerFactor = 1.1
	mostRounds   = 0.9
	// A start is slower by slowerStartS and slowerStartFactor both. One that was not
	// repeated must be by more than the 5 s that a lost DNS query costs.
	slowerStartS, slowerOnlyStartS = 3.0, 7.0
	slowerStartFactor              = 1.3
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
	least := slowerStartS
	if len(head.StartupS) == 1 {
		least = slowerOnlyStartS
	}
	if before, after := slices.Max(base.StartupS), slices.Min(head.StartupS); after < max(before+least, slowerStartFactor*before) {
		return nil
	}
	return []artifact.Notice{{Metric: artifact.MetricStartup, Base: stat.Mean(base.StartupS, nil), Head: stat.Mean(head.StartupS, nil)}}
}
