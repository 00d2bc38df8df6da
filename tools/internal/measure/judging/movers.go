package judging

import (
	"cmp"
	"math"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

const maxMovers = 5

// movers ranks request names by the time that their median gained or lost over
// all their requests, so that one slow, rare request does not lead the list.
func movers(base, head *artifact.Test) []artifact.Mover {
	if len(head.Names) < 2 {
		return nil
	}
	before := map[string]float64{}
	for _, name := range base.Names {
		before[name.Name] = medianMs(name)
	}
	var moved []artifact.Mover
	for _, name := range head.Names {
		if was, is := before[name.Name], medianMs(name); was > 0 && is > 0 && was != is {
			moved = append(moved, artifact.Mover{
				Name: name.Name, Requests: name.Requests, BaseMs: was, HeadMs: is, ChangePct: (is - was) / was * 100,
			})
		}
	}
	weight := func(m artifact.Mover) float64 { return math.Abs(m.HeadMs-m.BaseMs) * float64(m.Requests) }
	slices.SortStableFunc(moved, func(a, b artifact.Mover) int { return cmp.Compare(weight(b), weight(a)) })
	return moved[:min(len(moved), maxMovers)]
}

// medianMs is 0 where there is no median to compare.
func medianMs(name artifact.RequestName) float64 {
	if name.Duration == nil || name.Duration.Med == nil {
		return 0
	}
	return *name.Duration.Med
}
