package explain

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
)

const (
	// The scores that make a cause are far out, as samples are not independent and the
	// functions are many. The first needs less, as the added CPU must have gone somewhere.
	firstScore, furtherScore = 4.0, 5.0
	// libraryWeight prefers the component's own function to the library that it calls.
	libraryWeight = 0.6
	// Each JVM inlines a library in its own way, and Flight Recorder loses samples by that,
	// so a function that did not change can score over 10.
	jvmLibraryWeight = 0.3
	// A function is a cause from functionShare of the main service's added CPU on.
	functionShare = 0.25
)

// samples holds a profile's stacks as sets of functions.
type samples struct {
	stacks []sampledStack
	// msEach is the CPU time a request that one sample stands for.
	msEach float64
}

type sampledStack struct {
	// depths tells where each function is, by its key.
	depths map[string]int
	count  float64
}

func samplesOf(p *artifact.Profile, cpuMs float64) *samples {
	s := &samples{}
	for _, stack := range p.Stacks {
		depths := map[string]int{}
		for depth, f := range p.Of(stack) {
			depths[f.Key()] = depth
		}
		s.stacks = append(s.stacks, sampledStack{depths, float64(stack.Samples)})
	}
	_, all := s.count()
	s.msEach = cpuMs / max(all, 1)
	return s
}

// count returns each function's samples, with those of what it calls, and the number of all.
func (s *samples) count() (each map[string]float64, all float64) {
	each = map[string]float64{}
	for _, stack := range s.stacks {
		all += stack.count
		for key := range stack.depths {
			each[key] += stack.count
		}
	}
	return each, all
}

func (s *samples) remove(key string) {
	s.stacks = slices.DeleteFunc(s.stacks, func(stack sampledStack) bool { _, has := stack.depths[key]; return has })
}

// functionCauses ranks functions by the z-score of the change in their share of the
// samples. By milliseconds, a function's callers would gain as much as it does. Each
// cause's samples are then set aside, so that the next is neither its caller nor its callee.
func functionCauses(base, head *artifact.Test) (causes []artifact.Cause) {
	if base.Profile == nil || head.Profile == nil || base.CPUMsPerRequest == nil || head.CPUMsPerRequest == nil {
		return nil
	}
	added := *head.CPUMsPerRequest - *base.CPUMsPerRequest
	if added <= 0 || base.TotalCPUMsPerRequest != nil && head.TotalCPUMsPerRequest != nil && added < serviceShare*(*head.TotalCPUMsPerRequest-*base.TotalCPUMsPerRequest) {
		return nil
	}
	functions := map[string]artifact.Function{}
	for _, f := range head.Profile.Functions {
		functions[f.Key()] = f
	}
	weight := libraryWeight
	if head.Profile.Runtime == artifact.RuntimeJVM {
		weight = jvmLibraryWeight
	}
	before, after := samplesOf(base.Profile, *base.CPUMsPerRequest), samplesOf(head.Profile, *head.CPUMsPerRequest)
	for leastScore := firstScore; len(causes) < mostCauses; leastScore = furtherScore {
		was, wasAll := before.count()
		is, isAll := after.count()
		var best string
		var bestScore float64
		for _, key := range slices.Sorted(maps.Keys(is)) {
			pooled := (was[key] + is[key]) / (wasAll + isAll)
			score := (is[key]/isAll - was[key]/wasAll) / math.Sqrt(pooled*(1-pooled)*(1/wasAll+1/isAll))
			if functions[key].Library {
				score *= weight
			}
			if math.IsNaN(score) || score < leastScore || is[key]*after.msEach-was[key]*before.msEach < functionShare*added {
				continue
			}
			if cmp.Or(cmp.Compare(score, bestScore), after.depth(best)-after.depth(key)) > 0 {
				best, bestScore = key, score
			}
		}
		if best == "" || len(causes) > 0 && functions[best].Library {
			break
		}
		f := functions[best]
		causes = append(causes, artifact.Cause{
			Kind: artifact.KindFunction, Service: mainService(head), Name: f.Name, File: f.File, Line: f.Line, Changed: f.Changed,
			Base: was[best] * before.msEach, Head: is[best] * after.msEach, Unit: metric.CPU,
		})
		before.remove(best)
		after.remove(best)
	}
	return causes
}

// depth lets the outer of two functions win a tie.
func (s *samples) depth(key string) int {
	for _, stack := range s.stacks {
		if depth, has := stack.depths[key]; has {
			return depth
		}
	}
	return 0
}

func mainService(test *artifact.Test) string {
	if i := slices.IndexFunc(test.Services, func(s artifact.ServiceUsage) bool { return s.Main }); i >= 0 {
		return test.Services[i].Name
	}
	return ""
}
