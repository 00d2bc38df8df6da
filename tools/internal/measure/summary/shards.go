package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// ShardFile is one shard's results, and the path that they were read from.
type ShardFile struct {
	Path string
	*artifact.Results
}

// MergeShards joins the results of a run's count shards. Tests are taken over
// whole, so no figure is ever averaged. A shard that is missing, repeated or
// failed becomes the results' Failure. Files that do not belong together are
// bad input.
func MergeShards(files []ShardFile, count int) (*artifact.Results, error) {
	if err := checkShardFiles(files, count); err != nil {
		return nil, err
	}
	files = slices.SortedStableFunc(slices.Values(files), func(a, b ShardFile) int { return a.Shard.Index - b.Shard.Index })
	all := &artifact.Results{Tests: []artifact.Test{}}
	var split []artifact.ShardTest
	for _, file := range files {
		if split == nil {
			all.Subject, all.Gate, split = file.Subject, file.Gate, file.Shard.Tests
		}
		absorb(all, file)
	}
	var failures []string
	for index := 1; index <= count; index++ {
		own := slices.DeleteFunc(slices.Clone(files), func(file ShardFile) bool { return file.Shard.Index != index })
		shard := takeShard(all, artifact.Shard{Index: index, Count: count, Tests: split}, own)
		if all.Shards = append(all.Shards, shard); shard.Failure != "" {
			failures = append(failures, shard.Failure)
		}
	}
	all.Failure = strings.Join(failures, "\n")
	position := func(test artifact.Test) int {
		return slices.IndexFunc(split, func(t artifact.ShardTest) bool { return t.Name == test.Name })
	}
	slices.SortStableFunc(all.Tests, func(a, b artifact.Test) int { return position(a) - position(b) })
	return all, nil
}

func checkShardFiles(files []ShardFile, count int) error {
	var problems cli.Problems
	for i, file := range files {
		var cause string
		switch {
		case file.Shard == nil:
			cause = "not a shard of a run"
		case file.Shard.Count != count || file.Shard.Index < 1 || file.Shard.Index > count:
			cause = fmt.Sprintf("%s, in a run of %d shards", file.Shard, count)
		default:
			for _, earlier := range files[:i] {
				if what := difference(earlier.Results, file.Results); what != "" && cause == "" {
					cause = fmt.Sprintf("%s differs in its %s from %s", file.Shard, what, earlier.Path)
				}
			}
		}
		if cause != "" {
			problems = append(problems, cli.Problem{File: file.Path, Cause: cause, Remedy: "merge only the shards of one run, started with the same flags"})
		}
	}
	return problems.Err()
}

// difference names what keeps two shards from being of one run, or returns "".
func difference(a, b *artifact.Results) string {
	otherCommit := func(x artifact.VariantInfo) bool {
		return slices.ContainsFunc(b.Variants, func(y artifact.VariantInfo) bool {
			return x.Name == y.Name && x.Commit != y.Commit && x.Failure+y.Failure == "" && x.Commit != "" && y.Commit != ""
		})
	}
	switch {
	case a.Shard == nil:
		return ""
	case a.Component != b.Component || a.Project != b.Project:
		return "component"
	case a.Commit != b.Commit:
		return "commit"
	case a.Shard.Tests == nil || b.Shard.Tests == nil:
		return "" // one failed before it had a plan
	case a.Shard.VariantsHash != b.Shard.VariantsHash || slices.ContainsFunc(a.Variants, otherCommit):
		return "variants"
	case !slices.Equal(a.Shard.Tests, b.Shard.Tests):
		return "split of the tests"
	case a.Gate != b.Gate:
		return "gate"
	}
	return ""
}

// absorb takes what a shard says of the whole run. The shards ran side by side,
// so the run took as long as the slowest.
func absorb(all *artifact.Results, file ShardFile) {
	if all.Time.IsZero() || file.Time.Before(all.Time) {
		all.Time = file.Time
	}
	total := func(t artifact.Timings) float64 { return t.SetupS + t.TestS + t.TeardownS }
	if total(file.Timings) > total(all.Timings) {
		all.Timings = file.Timings
	}
	all.Hardware = cmp.Or(all.Hardware, file.Hardware)
	for _, warning := range file.Warnings {
		if !slices.Contains(all.Warnings, warning) {
			all.Warnings = append(all.Warnings, warning)
		}
	}
	for _, variant := range file.Variants {
		at := slices.IndexFunc(all.Variants, func(v artifact.VariantInfo) bool { return v.Name == variant.Name })
		if at < 0 {
			at, all.Variants = len(all.Variants), append(all.Variants, artifact.VariantInfo{Name: variant.Name})
		}
		kept := &all.Variants[at]
		kept.Commit, kept.Source = cmp.Or(kept.Commit, variant.Commit), cmp.Or(kept.Source, variant.Source)
		if kept.Failure == "" && variant.Failure != "" {
			kept.Failure, kept.Absent = fmt.Sprintf("in %s, %s", file.Shard, variant.Failure), variant.Absent
		}
	}
}

// takeShard adds a shard's tests, each of them as not measured if it is absent.
func takeShard(all *artifact.Results, shard artifact.Shard, own []ShardFile) artifact.MergedShard {
	merged := artifact.MergedShard{Index: shard.Index}
	results := &artifact.Results{}
	switch len(own) {
	case 0:
		merged.Failure = fmt.Sprintf("%s is missing", &shard)
	case 1:
		results = own[0].Results
		merged.JobURL, merged.Hardware, merged.Timings = results.JobURL, results.Hardware, results.Timings
		if results.Failure != "" {
			merged.Failure = fmt.Sprintf("%s failed: %s", &shard, results.Failure)
		} else if results.Shard.Tests == nil {
			merged.Failure = fmt.Sprintf("%s does not list the run's tests", &shard)
		}
	default:
		merged.Failure = fmt.Sprintf("%s was given more than once: %s and %s", &shard, own[0].Path, own[1].Path)
	}
	for _, test := range results.Tests {
		if results.Hardware != all.Hardware {
			test.Hardware = results.Hardware
		}
		all.Tests = append(all.Tests, test)
	}
	for _, test := range shard.Tests {
		if test.Shard != shard.Index {
			continue
		}
		merged.Tests = append(merged.Tests, test.Name)
		if results.Find(test.Name, artifact.Head) == nil {
			merged.Failure = cmp.Or(merged.Failure, fmt.Sprintf("%s lacks the test %s", &shard, test.Name))
			all.Tests = append(all.Tests, artifact.Test{
				Name: test.Name, Variant: artifact.Head, Thresholds: []artifact.Threshold{}, NotMeasured: fmt.Sprintf("no results from %s", &shard),
			})
		}
	}
	return merged
}
