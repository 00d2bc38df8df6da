package timer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/sketch"
)

// The limits bound the memory for projects and steps.
const (
	maxProjects = 2000
	maxSteps    = 200
)

// period gathers the creations of one side of a comparison.
type period struct {
	total    sketch.Sketch
	steps    map[string]*stepTimes
	projects map[string]*projectTimes
	// untracked holds the projects that came after maxProjects others.
	untracked projectTimes
	// minutes holds a comparison's durations in seconds, by the minutes since 1970.
	minutes map[int64][]float32
}

func newPeriod() *period {
	return &period{steps: map[string]*stepTimes{}, projects: map[string]*projectTimes{}, minutes: map[int64][]float32{}}
}

func (p *period) add(line *logLine, seconds float64) {
	p.total.Add(seconds * 1000)
	p.projectOf(line).add(seconds * 1000)
	for _, field := range line.steps {
		seconds, ok := secondsOf(field.Value)
		step := p.steps[string(field.Key)]
		if ok && step == nil && len(p.steps) < maxSteps {
			step = &stepTimes{}
			p.steps[string(field.Key)] = step
		}
		if ok && step != nil {
			step.add(seconds * 1000)
		}
	}
}

func (p *period) projectOf(line *logLine) *projectTimes {
	id := line.projectID.Text()
	project := p.projects[string(id)]
	if project == nil {
		if len(p.projects) == maxProjects || len(id) == 0 || len(id) > maxNameBytes {
			return &p.untracked
		}
		project = &projectTimes{id: string(id)}
		p.projects[project.id] = project
	}
	if project.path == "" && !line.projectPath.Absent() {
		project.path = fmt.Sprintf("%.*s", maxNameBytes, line.projectPath.Text())
	}
	return project
}

func (p *period) test(target time.Duration) artifact.Test {
	test := newTest(testName, &p.total, target)
	for name, times := range p.steps {
		durations := times.all()
		step := artifact.Step{Name: name, Count: int64(durations.Count()), Duration: statsOf(durations)}
		if tidy(p.total.Sum()) > 0 {
			step.SharePct = tidy(100 * durations.Sum() / p.total.Sum())
		}
		test.Steps = append(test.Steps, step)
	}
	slices.SortFunc(test.Steps, func(a, b artifact.Step) int {
		return cmp.Or(cmp.Compare(b.SharePct, a.SharePct), cmp.Compare(a.Name, b.Name))
	})
	return test
}

// busiest returns up to limit projects, and the durations of all the others.
func (p *period) busiest(limit int) (named []*projectTimes, others *sketch.Sketch) {
	named = slices.SortedFunc(maps.Values(p.projects), func(a, b *projectTimes) int {
		return cmp.Or(cmp.Compare(b.count, a.count), cmp.Compare(a.id, b.id))
	})
	limit, others = min(limit, len(named)), &sketch.Sketch{}
	p.untracked.addTo(others)
	for _, project := range named[limit:] {
		project.addTo(others)
	}
	return named[:limit], others
}

// byMinute returns the creations that have a time, in blocks that are stretches of one list.
func (p *period) byMinute() []block {
	var blocks []block
	all := make([]float32, 0, int(p.total.Count()))
	for _, minute := range slices.Sorted(maps.Keys(p.minutes)) {
		from := len(all)
		all = append(all, p.minutes[minute]...)
		blocks = append(blocks, block{time.Unix(minute*60, 0), time.Minute, all[from:]})
	}
	return blocks
}
