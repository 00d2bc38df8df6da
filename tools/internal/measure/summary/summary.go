// Package summary turns what k6 and the resource sampler recorded into figures:
// one round's for a comparison, and a test's over all its rounds.
//
// Samples pass through once, in memory that grows neither with their number nor
// with the number of distinct names. Warm-up, setup() and teardown() are not
// measured. A figure without data is absent, and a threshold without data has
// not passed. A Feed computes the same rounds while k6 still runs.
package summary

import (
	"path/filepath"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// Launches returns one variant's entry for some launches of a test, as Run would
// without the other variant's request names.
func Launches(runDir string, plan *artifact.Plan, test *artifact.PlanTest, launches []artifact.Launch) artifact.Test {
	s := readSide(runDir, plan, test, launches)
	return s.entry(plan, nameAll(s.meters, s.names()))
}

// Run summarizes a folder that load-runner wrote. Only a fault in its run.json is
// an error: a launch that cannot be read makes its test not measured.
func Run(runDir string) (*artifact.Results, error) {
	var run artifact.Run
	if err := artifact.Read(filepath.Join(runDir, artifact.RunFile), &run); err != nil {
		return nil, err
	}
	results := &artifact.Results{
		Subject:  run.Plan.Subject,
		Time:     run.Time,
		Hardware: run.Hardware,
		Variants: run.Variants,
		Gate:     run.Plan.Gate,
		Shard:    run.Plan.Shard,
		Tests:    []artifact.Test{},
		Timings:  run.Timings,
		Failure:  run.Failure,
	}
	for _, warning := range slices.Concat(run.Plan.Warnings, run.Warnings) {
		if !slices.Contains(results.Warnings, warning) {
			results.Warnings = append(results.Warnings, warning)
		}
	}
	for i := range run.Plan.Tests {
		results.Tests = append(results.Tests, variantsOf(runDir, &run, &run.Plan.Tests[i])...)
	}
	return results, nil
}

// variantsOf returns a test's entries: one for each variant that ran, and head's last.
func variantsOf(runDir string, run *artifact.Run, test *artifact.PlanTest) []artifact.Test {
	var ran artifact.TestRun
	if i := slices.IndexFunc(run.Tests, func(r artifact.TestRun) bool { return r.Name == test.Name }); i >= 0 {
		ran = run.Tests[i]
	}
	var others []string
	launches := map[string][]artifact.Launch{}
	for _, launch := range ran.Launches {
		if launch.Variant != artifact.Head && launches[launch.Variant] == nil {
			others = append(others, launch.Variant)
		}
		launches[launch.Variant] = append(launches[launch.Variant], launch)
	}

	sides := map[string]*side{}
	var meters []*meter
	var names []string
	for variant, own := range launches {
		sides[variant] = readSide(runDir, &run.Plan, test, own)
		meters, names = append(meters, sides[variant].meters...), append(names, sides[variant].names()...)
	}
	if head := sides[artifact.Head]; head != nil && ran.OwnRate != nil {
		head.checkRateOn(readSide(runDir, &run.Plan, test, []artifact.Launch{*ran.OwnRate}))
		for _, other := range others {
			sides[other].pool.rateUnchecked = true
		}
	}
	naming := nameAll(meters, names)

	var entries []artifact.Test
	for _, variant := range append(others, artifact.Head) {
		entry := artifact.Test{Thresholds: []artifact.Threshold{}, TargetRPS: test.TargetRPS, NotMeasured: notRun(run)}
		if launches[variant] != nil {
			entry = sides[variant].entry(&run.Plan, naming)
		}
		entry.Name, entry.Variant, entry.Policy = test.Name, variant, test.Policy
		entry.ScriptHash, entry.FilesHash = test.ScriptHash, test.FilesHash
		entry.Calls, entry.Profile, entry.StartupS = ran.Calls[variant], ran.Profiles[variant], ran.StartupS[variant]
		if variant == artifact.Head {
			entry.Comparison, entry.Warnings = ran.Comparison, slices.Concat(ran.Warnings, entry.Warnings)
			entry.NotCompared = ran.NotCompared
		}
		entries = append(entries, entry)
	}
	return entries
}

func notRun(run *artifact.Run) string {
	if run.Failure != "" {
		return "the run ended before this test was measured"
	}
	return "the test was not run"
}
