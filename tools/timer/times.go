package timer

import (
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/measure/sketch"
)

// stepTimes fills its sketch in runs, as the sketches of all steps do not fit the processor's cache together.
type stepTimes struct {
	durations sketch.Sketch
	pending   []float64
}

func (s *stepTimes) add(duration float64) {
	if s.pending = append(s.pending, duration); len(s.pending) == 2048 {
		s.all()
	}
}

func (s *stepTimes) all() *sketch.Sketch {
	for _, duration := range s.pending {
		s.durations.Add(duration)
	}
	s.pending = s.pending[:0]
	return &s.durations
}

// projectTimes keeps its first durations in a list. A young sketch takes twice
// the room and sorts as it goes, which adds up over thousands of projects.
type projectTimes struct {
	id, path string
	count    int
	first    []float64
	sketched sketch.Sketch
}

func (p *projectTimes) add(duration float64) {
	if p.count++; p.count <= 1024 {
		p.first = append(p.first, duration)
	} else {
		p.durations().Add(duration)
	}
}

func (p *projectTimes) durations() *sketch.Sketch {
	slices.Sort(p.first)
	for _, duration := range p.first {
		p.sketched.Add(duration)
	}
	p.first = nil
	return &p.sketched
}

// addTo builds no sketch of the project's own.
func (p *projectTimes) addTo(others *sketch.Sketch) {
	others.Merge(&p.sketched)
	for _, duration := range p.first {
		others.Add(duration)
	}
}

// testName leads with the id, as the path is that of the request, which may have been another project's.
func (p *projectTimes) testName() string {
	if p.path == "" {
		return testName + ":" + p.id
	}
	return testName + ":" + p.id + " " + p.path
}
