package artifact

import (
	"fmt"
	"slices"
)

// MaxShards is the most jobs that GitLab's parallel keyword makes.
const MaxShards = 200

// Shard is one job's share of a run's tests.
type Shard struct {
	// Index counts from 1 to Count.
	Index int `json:"index"`
	Count int `json:"count"`
	// Tests lists the tests of all shards. It is absent if validation failed.
	Tests []ShardTest `json:"tests,omitempty"`
	// VariantsHash is equal for shards that were asked to start the same variants.
	VariantsHash string `json:"variants_hash,omitempty"`
}

// ShardTest says which shard runs a test.
type ShardTest struct {
	Name  string `json:"name"`
	Shard int    `json:"shard"`
}

func (s *Shard) String() string { return fmt.Sprintf("shard %d of %d", s.Index, s.Count) }

// Idle reports whether there are so few tests that this shard got none.
func (s *Shard) Idle() bool {
	return s != nil && len(s.Tests) > 0 && !slices.ContainsFunc(s.Tests, func(t ShardTest) bool { return t.Shard == s.Index })
}

// MergedShard is what merged results keep of one shard.
type MergedShard struct {
	Index    int      `json:"index"`
	Tests    []string `json:"tests,omitempty"`
	JobURL   string   `json:"job_url,omitempty"`
	Hardware Hardware `json:"hardware,omitzero"`
	Timings  Timings  `json:"timings,omitzero"`
	// Failure names the shard, and says that it is missing, was given twice or failed.
	Failure string `json:"failure,omitempty"`
}

// Partial says why the results stand for only some of a run's shards, or returns "".
func (r *Results) Partial() string {
	if r.Shard != nil && r.Shard.Count > 1 {
		return fmt.Sprintf("the results are partial: they hold only %s", r.Shard)
	}
	for _, shard := range r.Shards {
		if shard.Failure != "" {
			return "the results are partial: " + shard.Failure
		}
	}
	return ""
}
