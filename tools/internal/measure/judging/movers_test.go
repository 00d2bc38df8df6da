package judging

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

func TestMoversAreWeightedByTraffic(t *testing.T) {
	named := func(rare, busy float64) *artifact.Test {
		return &artifact.Test{Names: []artifact.RequestName{
			{Name: "rare", Requests: 2, Duration: &artifact.Stats{Med: &rare}},
			{Name: "busy", Requests: 1000, Duration: &artifact.Stats{Med: &busy}},
			{Name: "untimed", Requests: 5000},
		}}
	}
	want := []artifact.Mover{
		{Name: "busy", Requests: 1000, BaseMs: 10, HeadMs: 15, ChangePct: 50},
		{Name: "rare", Requests: 2, BaseMs: 10, HeadMs: 40, ChangePct: 300},
	}
	base, head := named(10, 10), named(40, 15)
	if diff := cmp.Diff(want, movers(base, head)); diff != "" {
		t.Error(diff)
	}
	head.Names = head.Names[:1]
	if got := movers(base, head); got != nil {
		t.Errorf("a lone name says nothing new, got %v", got)
	}
}
