package htmlpage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

const (
	// narrowestFrame is the least share of head's CPU time that is drawn.
	narrowestFrame = 0.01
	// A frame is tinted from slightChange, and strongly from strongChange, of head's CPU time.
	slightChange, strongChange = 0.02, 0.08
)

// frame is a box of a differential flame graph. It is as wide as head's time in it.
type frame struct {
	Name, Title, Tint string
	WidthPct          float64
	Callees           []*frame

	function artifact.Function
	// ms is base's and head's CPU time a request.
	ms      [2]float64
	callees map[string]*frame
}

// flameGraph returns nil unless both sides have a profile.
func flameGraph(base, head *artifact.Test) *frame {
	root := &frame{function: artifact.Function{Name: "all"}, callees: map[string]*frame{}}
	for side, test := range slices.Backward([]*artifact.Test{base, head}) {
		if test == nil || test.Profile == nil || test.CPUMsPerRequest == nil {
			return nil
		}
		var all int64
		for _, stack := range test.Profile.Stacks {
			all += stack.Samples
		}
		for _, stack := range test.Profile.Stacks {
			ms, at := *test.CPUMsPerRequest*float64(stack.Samples)/float64(max(all, 1)), root
			root.ms[side] += ms
			for _, f := range test.Profile.Of(stack) {
				if at.callees[f.Key()] == nil {
					at.callees[f.Key()] = &frame{function: f, callees: map[string]*frame{}}
				}
				at = at.callees[f.Key()]
				at.ms[side] += ms
			}
		}
	}
	if root.ms[1] <= 0 {
		return nil
	}
	root.describe(root.ms[1], root.ms[1])
	return root
}

func (f *frame) describe(callerMs, allMs float64) {
	f.Name, f.WidthPct = usertext.Bare(f.function.Name), float64(int(1000*f.ms[1]/callerMs))/10
	f.Title = usertext.Sentence(fmt.Sprintf("%s %s: %s a request; on base %s", f.function.Name, wording.Place(f.function.File, f.function.Line), wording.Millis(f.ms[1]), wording.Millis(f.ms[0])))
	switch change := (f.ms[1] - f.ms[0]) / allMs; {
	case change >= strongChange:
		f.Tint = "much-more"
	case change >= slightChange:
		f.Tint = "more"
	case change <= -slightChange:
		f.Tint = "less"
	}
	for _, key := range slices.Sorted(maps.Keys(f.callees)) {
		if callee := f.callees[key]; callee.ms[1] >= narrowestFrame*allMs {
			callee.describe(f.ms[1], allMs)
			f.Callees = append(f.Callees, callee)
		}
	}
	// What grew most is on the left, where a narrow screen shows it.
	slices.SortStableFunc(f.Callees, func(a, b *frame) int { return cmp.Compare(b.ms[1]-b.ms[0], a.ms[1]-a.ms[0]) })
}
