// Package explain says why a test is slower, and notices the changes for the worse
// that timing misses. It names only what is sure, as a wrong cause is worse than
// none. It does no I/O, and decides no verdict.
package explain

import (
	"cmp"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/compare"
	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
)

const (
	mostCauses = 3
	// A service is a cause from serviceShare of the added CPU on.
	serviceShare = 0.25
	// A call that is not more frequent is a cause from latencyShare of the added latency on.
	latencyShare = 0.25
)

// Causes explains a test that regressed or is suspect, the most likely cause first.
func Causes(base, head *artifact.Test, findings []artifact.Finding) []artifact.Cause {
	worse := slices.DeleteFunc(slices.Clone(findings), func(f artifact.Finding) bool {
		return f.Verdict != artifact.Regressed && !compare.Suspect(f) || f.Metric == metric.Errors || f.Metric == metric.Memory
	})
	if len(worse) == 0 {
		return nil
	}
	causes := append(callCauses(base, head, worse), functionCauses(base, head)...)
	if slices.ContainsFunc(worse, moreCPU) {
		causes = append(causes, serviceCauses(base, head)...)
	}
	for i := range causes {
		causes[i].Test = head.Name
	}
	return causes
}

// moreCPU leaves out a small rise that is only suspect, which would be blamed for any slowdown beside it.
func moreCPU(f artifact.Finding) bool {
	large := f.ChangePct != nil && f.MarginPct != nil && *f.ChangePct / *f.MarginPct >= 2
	return (f.Metric == metric.CPU || f.Metric == metric.TotalCPU) && (f.Verdict == artifact.Regressed || large)
}

func callCauses(base, head *artifact.Test, worse []artifact.Finding) (causes []artifact.Cause) {
	if base.Calls == nil || head.Calls == nil || base.Duration == nil || head.Duration == nil {
		return nil
	}
	all := pairCalls(base.Calls, head.Calls)
	material := max(latencyShare*(*head.Duration.Avg-*base.Duration.Avg), 0)
	slices.SortStableFunc(all, func(a, b callPair) int { return cmp.Compare(b.addedMs(), a.addedMs()) })
	var first callPair
	for _, p := range all {
		cause := artifact.Cause{Kind: p.head.Kind, Service: p.head.Service, Name: p.head.Name}
		cause.Request, cause.RequestBase, cause.RequestHead = p.endpoint()
		net := total(all, p.head.Service)
		costly := min(p.addedMs(), net.addedMs()) > material
		switch {
		case len(causes) == mostCauses || elsewhere(cause.Request, head.Calls, worse):
			continue
		case len(causes) > 0 && p.addedMs() < first.addedMs()/2 && (!p.moreFrequent() || p.addedCalls() < first.addedCalls()/2):
			continue // minor beside the first
		case p.moreFrequent() && (net.addedCalls() >= p.addedCalls()/2 || costly):
			cause.Unit, cause.Base, cause.Head = artifact.MetricCalls, p.base.perRequest(), p.head.perRequest()
		case p.slower() && costly:
			cause.Unit, cause.Base, cause.Head = artifact.MetricCallTime, p.base.QuartilesMs[1], p.head.QuartilesMs[1]
		default:
			continue
		}
		if causes = append(causes, cause); len(causes) == 1 {
			first = p
		}
	}
	return causes
}

// elsewhere reports whether an endpoint did not slow down, while another that was watched did.
func elsewhere(endpoint string, calls *artifact.Calls, worse []artifact.Finding) bool {
	other := false
	for _, f := range worse {
		name, _, _ := strings.Cut(f.Request, "?")
		if name == endpoint && name != "" {
			return false
		}
		other = other || calls.Alone[name] > 0
	}
	return other && endpoint != ""
}

// serviceCauses ranks the services of a project that has several by their share of the added CPU.
func serviceCauses(base, head *artifact.Test) (causes []artifact.Cause) {
	var added float64
	for _, service := range head.Services {
		if service.CPUMsPerRequest == nil {
			continue
		}
		cause := artifact.Cause{Kind: artifact.KindService, Service: service.Name, Name: service.Name, Head: *service.CPUMsPerRequest, Unit: metric.CPU}
		// A service that base lacks is all new; one that base could not measure is unknown.
		if i := slices.IndexFunc(base.Services, func(s artifact.ServiceUsage) bool { return s.Name == service.Name }); i >= 0 {
			cause.Base = *cmp.Or(base.Services[i].CPUMsPerRequest, service.CPUMsPerRequest)
		}
		causes, added = append(causes, cause), added+max(cause.Head-cause.Base, 0)
	}
	if len(causes) < 2 || added == 0 {
		return nil
	}
	for i := range causes {
		causes[i].SharePct = 100 * (causes[i].Head - causes[i].Base) / added
	}
	slices.SortStableFunc(causes, func(a, b artifact.Cause) int { return cmp.Compare(b.SharePct, a.SharePct) })
	return slices.DeleteFunc(causes, func(c artifact.Cause) bool { return c.SharePct < 100*serviceShare })
}
