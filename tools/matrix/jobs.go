package matrix

import (
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/config"
)

// pairing names what one run measures. Without Old, New is measured alone.
type pairing = config.VersionPair

func title(pair pairing) string {
	if pair.Old == "" {
		return pair.New + " alone"
	}
	return pair.Old + " to " + pair.New
}

// neighbours pairs each name with the next.
func neighbours(names []string) []pairing {
	var pairs []pairing
	for i := 1; i < len(names); i++ {
		pairs = append(pairs, pairing{Old: names[i-1], New: names[i]})
	}
	return pairs
}

// plannedPairs returns the pairs that are known before anything has run.
func plannedPairs(list *config.Versions) []pairing {
	return append(neighbours(list.Names), list.ExtraPairs...)
}

// job is the pairs that one runner measures, one after the other.
type job struct {
	name  string
	pairs []pairing
}

// planJobs depends on the list alone, so a job's number is enough to find its pairs.
func planJobs(list *config.Versions) []job {
	var jobs []job
	for pairs := range slices.Chunk(neighbours(list.Names), list.PerJob-1) {
		span := pairing{Old: pairs[0].Old, New: pairs[len(pairs)-1].New}
		jobs = append(jobs, job{"compare " + title(span), pairs})
	}
	for _, pair := range list.ExtraPairs {
		jobs = append(jobs, job{"also compare " + title(pair), []pairing{pair}})
	}
	return jobs
}
