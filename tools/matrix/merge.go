package matrix

import (
	"cmp"
	"maps"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/format/config"
	"gitlab.com/cperf/cperf/tools/matrix/internal/chain"
)

// merge says what the runs so far show of the listed versions.
func merge(list *config.Versions, rs runs) *artifact.Releases {
	releases := &artifact.Releases{Variable: list.Variable, Pairs: []artifact.Pair{}, Publishing: list.Publishing, Warnings: slices.Clone(list.Warnings)}
	gaps := map[string]string{}
	for _, name := range list.Names {
		release := rs.release(name, list.Names)
		release.VersionDetails = list.Details[name]
		releases.Versions, gaps[name] = append(releases.Versions, release), release.Failure
	}
	for _, pair := range pairsToReport(list, releases.Started(), rs) {
		record := artifact.Pair{Old: pair.Old, New: pair.New, Kind: kindOf(pair, list, releases.Started()), Verdict: artifact.NotMeasured}
		switch r := rs[pair]; {
		case gaps[pair.New] != "":
			record.Reason = pair.New + " could not start"
		case gaps[pair.Old] != "":
			record.Reason = pair.Old + " could not start"
		case r == nil:
			record.Reason = "no run was saved"
		default:
			r.describe(&record, releases)
			for _, warning := range r.verdict.Warnings {
				if !slices.Contains(releases.Warnings, warning) {
					releases.Warnings = append(releases.Warnings, warning)
				}
			}
		}
		releases.Pairs = append(releases.Pairs, record)
	}
	for _, span := range chain.SpansToMeasure(releases) {
		if pair := releases.Pair(span.Old, span.New); pair != nil && pair.Kind == artifact.PairRecovery {
			pair.Kind = artifact.PairCumulative
		}
	}
	return releases
}

// release marks a gap only if the version started in no run at all.
func (rs runs) release(name string, names []string) artifact.Release {
	release := artifact.Release{Name: name}
	if results, _ := rs.resultsOf(name, names); results != nil {
		release.Hardware = results.Hardware
		for _, test := range results.Tests {
			release.Tests = append(release.Tests, artifact.Level{Name: test.Name, Passed: test.Passed, NotMeasured: test.NotMeasured, Figures: test.Figures()})
		}
		return release
	}
	for _, r := range rs.involving(name, names) {
		release.Failure = cmp.Or(release.Failure, r.startFailure(name))
	}
	return release
}

// pairsToReport returns the pairs that are called for and those that were run,
// by their newer version and then the nearest older one first.
func pairsToReport(list *config.Versions, started []string, rs runs) []pairing {
	pairs := slices.Concat(plannedPairs(list), neighbours(started), slices.Collect(maps.Keys(rs)))
	pairs = slices.DeleteFunc(pairs, func(pair pairing) bool {
		// A bridge that ran into another gap says nothing that the gap does not.
		spare := !slices.Contains(started, pair.Old) || !slices.Contains(started, pair.New)
		return spare && !slices.Contains(plannedPairs(list), pair)
	})
	place := func(name string) int { return slices.Index(list.Names, name) }
	slices.SortFunc(pairs, func(a, b pairing) int { return cmp.Or(place(a.New)-place(b.New), place(b.Old)-place(a.Old)) })
	return slices.Compact(pairs)
}

func kindOf(pair pairing, list *config.Versions, started []string) artifact.PairKind {
	switch {
	case slices.Contains(neighbours(list.Names), pair):
		return artifact.PairConsecutive
	case slices.Contains(neighbours(started), pair):
		return artifact.PairBridge
	case slices.Contains(list.ExtraPairs, pair):
		return artifact.PairExtra
	}
	return artifact.PairRecovery
}

// describe fills in a pair's outcome. Of a run that failed, the tests that were
// compared before the failure stand.
func (r *run) describe(pair *artifact.Pair, releases *artifact.Releases) {
	pair.Time, pair.JobURL, pair.Hardware, pair.Reason = r.results.Time, r.results.JobURL, r.results.Hardware, r.failure()
	if pair.Reason != "" && len(r.verdict.Findings) == 0 {
		return
	}
	pair.Verdict, pair.Tests, pair.Findings = r.verdict.Verdict, slices.Clone(r.verdict.Tests), r.verdict.Findings
	pair.RequestFindings, pair.Reason = r.verdict.RequestFindings, cmp.Or(pair.Reason, r.verdict.Reason)
	for i, test := range pair.Tests {
		base := r.results.Find(test.Name, artifact.Base)
		switch {
		case test.Verdict == artifact.NoBaseline && passes(releases, pair.Old, test.Name):
			// The older version served it in another run, so the test is not new.
			if pair.Tests[i].Verdict = artifact.NotMeasured; pair.Verdict == artifact.NoBaseline {
				pair.Verdict, pair.Reason = artifact.NotMeasured, cmp.Or(pair.Reason, test.Reason)
			}
		case test.Verdict == artifact.NoBaseline:
			pair.Added = append(pair.Added, test.Name)
		case test.Verdict == artifact.NotMeasured && r.failure() == "" && base != nil && base.NotMeasured == "":
			pair.Removed = append(pair.Removed, test.Name)
		}
	}
}

func passes(releases *artifact.Releases, version, test string) bool {
	return slices.ContainsFunc(releases.Versions, func(release artifact.Release) bool {
		return release.Name == version && slices.ContainsFunc(release.Tests, func(l artifact.Level) bool { return l.Name == test && l.Passed })
	})
}

// wanted returns the runs that the releases call for, most basic first: each
// may show a gap or a degradation that changes what comes after it.
func wanted(list *config.Versions, releases *artifact.Releases) []pairing {
	started := releases.Started()
	pairs := neighbours(started)
	for _, pair := range list.ExtraPairs {
		if slices.Contains(started, pair.Old) && slices.Contains(started, pair.New) {
			pairs = append(pairs, pair)
		}
	}
	for _, version := range releases.Versions {
		if version.Failure == "" && len(version.Tests) == 0 {
			pairs = append(pairs, pairing{New: version.Name})
		}
	}
	for _, pair := range releases.Pairs {
		if pair.Kind == artifact.PairRecovery {
			pairs = append(pairs, pairing{Old: pair.Old, New: pair.New})
		}
	}
	for _, span := range chain.SpansToMeasure(releases) {
		pairs = append(pairs, pairing(span))
	}
	for _, degradation := range releases.Degradations() {
		for _, advisory := range list.Publishing.Advisories {
			later := releases.Index(advisory.FixedIn) > releases.Index(degradation.Since.New)
			if degradation.Open() && later && slices.Contains(started, advisory.FixedIn) && releases.Advises(advisory, degradation) {
				pairs = append(pairs, pairing{Old: degradation.LastGood(), New: advisory.FixedIn})
			}
		}
		for _, version := range degradation.Unchecked {
			pairs = append(pairs, pairing{Old: degradation.LastGood(), New: version})
		}
	}
	return pairs
}
