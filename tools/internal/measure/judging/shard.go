package judging

import (
	"fmt"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// markPartial keeps one shard from passing for the whole run. Only a caller that
// knows it has a shard gets a verdict on that shard's tests.
func markPartial(results *artifact.Results, expected bool) {
	switch {
	case results.Shard == nil || results.Partial() == "":
	case expected:
		results.Warnings = append([]string{partialWarning(results)}, results.Warnings...)
	default:
		reason := results.Partial() + "; merge all shards with k6-summarizer, or judge this one alone with --partial"
		results.Failure = strings.TrimSpace(results.Failure + "\n" + reason)
	}
}

func partialWarning(results *artifact.Results) string {
	return fmt.Sprintf("this verdict is partial: %s has %d of the %d tests", results.Shard, len(heads(results)), len(results.Shard.Tests))
}

// excuseIdleShard passes a shard that had nothing to measure.
func excuseIdleShard(results *artifact.Results, verdict *artifact.Verdict) {
	if results.Shard.Idle() && results.Failure == "" && len(results.Tests) == 0 {
		verdict.Verdict, verdict.Passed, verdict.Reason = artifact.NoBaseline, true, ""
	}
}
