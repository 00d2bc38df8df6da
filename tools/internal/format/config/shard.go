package config

import (
	"fmt"
	"strconv"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// ParseShard returns the index and count of --shard, or nil without a valid one.
// It has no default from CI_NODE_INDEX, which parallel:matrix sets as well: each
// job of a matrix would silently run a few of its tests.
func (f Flags) ParseShard() (*artifact.Shard, cli.Problems) {
	if f.Shard == "" {
		return nil, nil
	}
	before, after, _ := strings.Cut(strings.TrimSpace(f.Shard), "/")
	index, indexErr := strconv.Atoi(before)
	count, countErr := strconv.Atoi(after)
	if indexErr != nil || countErr != nil || index < 1 || index > count || count > artifact.MaxShards {
		return nil, cli.Problems{{
			Cause:  fmt.Sprintf("--shard cannot be %q", f.Shard),
			Remedy: fmt.Sprintf("write I/N, such as 2/3, with I from 1 to N and N at most %d", artifact.MaxShards),
		}}
	}
	return &artifact.Shard{Index: index, Count: count}, nil
}
