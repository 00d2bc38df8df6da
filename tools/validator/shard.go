package validator

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// keepShard leaves the plan with its shard's tests. It comes last, so that every
// shard finds the same faults and has the gate of the whole run.
func (v *validation) keepShard() {
	shard, _ := v.flags.ParseShard() // checkFlags reports the problems
	if shard == nil {
		return
	}
	owners := split(v.plan.Tests, shard.Count, len(v.plan.Variants) > 1)
	for _, test := range v.plan.Tests {
		shard.Tests = append(shard.Tests, artifact.ShardTest{Name: test.Name, Shard: owners[test.Name]})
	}
	shard.VariantsHash = v.hashVariants()
	v.plan.Shard = shard
	v.plan.Tests = slices.DeleteFunc(v.plan.Tests, func(test artifact.PlanTest) bool { return owners[test.Name] != shard.Index })
}

// split gives each test, the longest first, to the shard that has least to do.
// It depends on nothing but the tests, so shards agree without talking.
func split(tests []artifact.PlanTest, count int, compared bool) (owners map[string]int) {
	longestFirst := slices.SortedFunc(slices.Values(tests), func(a, b artifact.PlanTest) int {
		return cmp.Or(cmp.Compare(expectedTime(b, compared), expectedTime(a, compared)), cmp.Compare(a.Name, b.Name))
	})
	owners = map[string]int{}
	loads := make([]time.Duration, count)
	for _, test := range longestFirst {
		least := slices.Index(loads, slices.Min(loads))
		loads[least] += expectedTime(test, compared)
		owners[test.Name] = least + 1
	}
	return owners
}

// iterationsTime stands in for the length of a scenario that counts iterations.
const iterationsTime = 30 * time.Second

func expectedTime(test artifact.PlanTest, compared bool) time.Duration {
	longest := time.Second
	if compared {
		return max(longest, test.Pacing.Budget)
	}
	for _, scenario := range test.Scenarios {
		longest = max(longest, scenario.StartTime+cmp.Or(scenario.Duration, iterationsTime))
	}
	return longest
}

// hashVariants leaves out pass_variables, such as CI_JOB_ID, which may differ by job.
func (v *validation) hashVariants() string {
	hash := sha256.New()
	for _, variant := range v.plan.Variants {
		variables := variant.With()
		maps.DeleteFunc(variables, func(name, value string) bool {
			return slices.Contains(v.file.PassVariables, name) && value == v.process.Getenv(name)
		})
		fmt.Fprintf(hash, "%q %q %q\n", variant.Name, variant.Ref, variables)
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}
