package validator

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

func TestTheSplitIsBalancedInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seconds := rapid.SliceOfN(rapid.IntRange(1, 600), 1, 30).Draw(t, "seconds")
		var tests []artifact.PlanTest
		for i, s := range seconds {
			tests = append(tests, artifact.PlanTest{Name: fmt.Sprint(i), Scenarios: []artifact.Scenario{{Duration: time.Duration(s) * time.Second}}})
		}
		loads := make([]int, rapid.IntRange(1, 8).Draw(t, "shards"))
		owners := split(tests, len(loads), false)
		for i, test := range tests {
			loads[owners[test.Name]-1] += seconds[i]
		}
		for i, test := range tests {
			if loads[owners[test.Name]-1]-seconds[i] > slices.Min(loads) {
				t.Fatalf("moving test %d would even out %v", i, loads)
			}
		}
		if again := split(rapid.Permutation(tests).Draw(t, "order"), len(loads), false); !maps.Equal(owners, again) {
			t.Fatalf("got %v, then %v", owners, again)
		}
	})
}
