package matrix

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/format/config"
)

// finish measures what the runs that it begins with leave open, then merges and publishes.
func finish(ctx context.Context, p entry.Process, f finishFlags, begin func(*measurer) (runs, error)) error {
	m, err := newMeasurer(ctx, p, f.Measure)
	if err != nil {
		return err
	}
	rs, err := begin(m)
	if err != nil {
		return err
	}
	releases, err := m.complete(ctx, rs)
	if err != nil {
		return err
	}
	releases.Subject, releases.Time = config.Subject(ctx, p, m.common), time.Now().UTC()
	releases.Folder, releases.Suite = filepath.ToSlash(m.folder.Dir), m.suiteChanges(ctx, releases)
	m.warnOfUnusedText(releases)
	if err := writeOutputs(m.out, releases, rs); err != nil {
		return err
	}
	printSummary(p.Stdout, releases)
	if len(measuredTests(releases)) == 0 {
		// An empty site must not replace the last one.
		return errors.New("no version could be measured, so nothing was published")
	}
	return errors.Join(unmeasured(releases), publish(ctx, p, f.Publish, releases, m.out))
}

// keepRuns begins with the saved runs of listed versions.
func keepRuns(m *measurer) (runs, error) {
	pairs, err := savedPairs(m.out)
	rs := runs{}
	for _, pair := range pairs {
		older, newer := slices.Index(m.list.Names, pair.Old), slices.Index(m.list.Names, pair.New)
		if older >= newer || older < 0 && pair.Old != "" {
			continue
		}
		if settingsChanged(m.out, m.list, pair) {
			m.progress.Infof("The saved run of %s had other settings, so it is not used", title(pair))
		} else if r, err := readRun(m.out, pair); err == nil {
			rs[pair] = r
		} else {
			m.progress.Warnf("the saved run of %s is of no use: %v", title(pair), err)
		}
	}
	return rs, err
}

// discardRuns begins with nothing, and removes earlier runs so that a later
// finish cannot take them for today's. It leaves what cperf did not write.
func discardRuns(m *measurer) (runs, error) {
	pairs, err := savedPairs(m.out)
	for _, pair := range pairs {
		if dir := runDir(m.out, pair); artifact.Read(filepath.Join(dir, artifact.VerdictFile), &artifact.Verdict{}) == nil {
			err = errors.Join(err, os.RemoveAll(dir))
		}
	}
	return runs{}, err
}

// complete measures until nothing is wanted that has not had its one try.
func (m *measurer) complete(ctx context.Context, rs runs) (*artifact.Releases, error) {
	tried := map[pairing]bool{}
	for {
		releases := merge(m.list, rs)
		missing := slices.DeleteFunc(wanted(m.list, releases), func(pair pairing) bool { return tried[pair] || rs.complete(pair) })
		if len(missing) == 0 {
			return releases, nil
		}
		r, err := m.measure(ctx, missing[0])
		if err != nil {
			return nil, err
		}
		rs[r.pair], tried[r.pair] = r, true
	}
}

// warnOfUnusedText names what the maintainer wrote and no page will show.
func (m *measurer) warnOfUnusedText(releases *artifact.Releases) {
	for _, advisory := range releases.Publishing.Advisories {
		if !slices.ContainsFunc(releases.Degradations(), func(d artifact.Degradation) bool { return releases.Advises(advisory, d) }) {
			m.progress.Warnf("%q shows no degradation in %s, so its entry under degradations is not published", advisory.Test, advisory.Since)
		}
	}
	measured := measuredTests(releases)
	for _, test := range slices.Sorted(maps.Keys(releases.Publishing.TestDescriptions)) {
		if !measured[test] && len(m.common.Test) == 0 {
			m.progress.Warnf("the list describes the test %q, and no test of that name was measured", test)
		}
	}
}

// measuredTests returns the tests that were measured on any version.
func measuredTests(releases *artifact.Releases) map[string]bool {
	measured := map[string]bool{}
	for _, version := range releases.Versions {
		for _, test := range version.Tests {
			if test.NotMeasured == "" {
				measured[test.Name] = true
			}
		}
	}
	return measured
}

// unmeasured names the pairs without a verdict, but for those that a gap explains,
// and the tests without one, but for those that only some versions can serve.
func unmeasured(releases *artifact.Releases) error {
	var failures []error
	started, measured := releases.Started(), measuredTests(releases)
	for _, pair := range releases.Pairs {
		for _, test := range pair.Tests {
			lost := !measured[test.Name] || passes(releases, pair.Old, test.Name) && passes(releases, pair.New, test.Name)
			if test.Verdict == artifact.NotMeasured && pair.Verdict != artifact.NotMeasured && lost {
				failures = append(failures, fmt.Errorf("%s was not measured from %s to %s: %s", test.Name, pair.Old, pair.New, firstLine(test.Reason)))
			}
		}
		if pair.Verdict == artifact.NotMeasured && slices.Contains(started, pair.Old) && slices.Contains(started, pair.New) {
			failures = append(failures, fmt.Errorf("%s to %s was not measured: %s", pair.Old, pair.New, firstLine(pair.Reason)))
		}
	}
	return errors.Join(failures...)
}
