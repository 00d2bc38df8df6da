package runner

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// busyShare is how much of their cores both sides together may use. Beyond it
	// requests queue, and a comparison measures the queue.
	busyShare = 0.6
	// Where the load has to be lowered anyway, it is lowered until requests are
	// under way for apartShare of the time, so that the sides' do not compete. That
	// may cost up to half of the rate, and is no use to requests that mostly wait.
	apartShare = 0.85
	// warmingLoad is how many requests a warm-up keeps under way, on all sides together.
	warmingLoad = 2
	// firstRate is the iterations a second that are tried before any has been costed.
	firstRate = 10
	// mostRate keeps the permits cheap. More would add few rounds' worth of precision.
	mostRate = 500
	// The pace rises and falls by at most these factors at a time.
	steepestRise, steepestFall = 4, 3
	// backgroundRate is kept up while answers come at once, as CPU time that goes
	// on without requests does not fall with their rate.
	backgroundRate = 20
	// A sparse load is raised only while a side has a request under way for under
	// quietShare of the time, so that the added ones make none of them wait.
	quietShare = 0.25
)

// pace is how many iterations a second each side gets: the script's own level, or
// as many as the machine can serve, whichever is less.
type pace struct {
	scenarios []scenario
	maxRPS    float64

	mu sync.Mutex
	// journeys is how long each scenario's iterations take, on the slower side.
	journeys []time.Duration
	ceiling  float64
	// raise is what a sparse script's own level is multiplied by, and else 1.
	raise float64
	// capped is true while the ceiling is the script's own rps option.
	capped bool
}

// effort is what one iteration costs one side, in seconds.
type effort struct {
	// cpu is that of all services, and busiest that of the one that used most.
	cpu, busiest, generator float64
	// waited is the sum of its requests' durations.
	waited, requests float64
}

// room is the cores that there are for the component and for k6. 0 means unknown.
type room struct{ component, generator float64 }

func newPace(scenarios []scenario, maxRPS float64, guess time.Duration) *pace {
	return &pace{
		scenarios: scenarios, maxRPS: maxRPS, raise: 1, ceiling: min(firstRate, positive(maxRPS)),
		journeys: slices.Repeat([]time.Duration{max(guess, time.Millisecond)}, len(scenarios)),
	}
}

// positive takes 0 for no limit.
func positive(limit float64) float64 {
	if limit > 0 {
		return limit
	}
	return math.Inf(1)
}

// rates returns each scenario's iterations a second, and the part that those are of the script's own.
func (p *pace) rates() (rates []float64, part float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	rates = ownRates(p.scenarios, p.journeys)
	part = min(p.ceiling/sum(rates), p.raise)
	for i := range rates {
		rates[i] *= part
	}
	return rates, part
}

// slowDown goes back to the first rate, for instances that are cold.
func (p *pace) slowDown() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ceiling = min(p.ceiling, firstRate)
}

// frozen returns a copy, which later changes to the pace leave alone.
func (p *pace) frozen() *pace {
	p.mu.Lock()
	defer p.mu.Unlock()
	return &pace{scenarios: p.scenarios, maxRPS: p.maxRPS, journeys: p.journeys, ceiling: p.ceiling, raise: p.raise}
}

func sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}

// adjust follows what iterations cost now. The efforts are of sides that are loaded at once.
func (p *pace) adjust(journeys []time.Duration, efforts []effort, r room, warming bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.journeys = journeys
	if len(efforts) == 0 {
		return
	}
	var all effort
	for _, e := range efforts {
		all = effort{all.cpu + e.cpu, max(all.busiest, e.busiest), all.generator + e.generator, all.waited + e.waited, max(all.requests, e.requests)}
	}
	// A service may have one thread, so none is given more than a core's worth.
	served := busyShare * min(positive(r.component)/all.cpu, 1/all.busiest)
	if all.waited > 0 {
		served = max(served, min(backgroundRate, busyShare/all.waited))
	}
	own := sum(ownRates(p.scenarios, journeys))
	if all.waited > 0 {
		p.raise = max(min(p.scenarios[0].raise, raisedRate/own, quietShare*float64(len(efforts))/all.waited/own), 1)
		own *= p.raise
	}
	switch {
	case all.waited == 0:
	case warming:
		// Work without pauses gets a compiler to its end soonest.
		served = max(served, warmingLoad/all.waited)
	case served < lowered*own && all.cpu > all.waited/4:
		served = min(served, max(apartShare/all.waited, served/2))
	}
	served = min(served, busyShare*positive(r.generator)/all.generator, mostRate)
	allowed := positive(p.maxRPS) / max(all.requests, 1)
	now := min(p.ceiling, own)
	p.ceiling, p.capped = min(max(served, now/steepestFall), max(now*steepestRise, firstRate), allowed), allowed < served
}

// lowered is the part of the script's own level below which the note calls the load lowered.
const lowered = 0.9

// describe says in a line what load was used, given the iterations a second that were reached.
func (p *pace) describe(reached float64) (line string, wasLowered bool) {
	rates, part := p.rates()
	own := sum(rates) / part
	var levels []string
	for _, s := range p.scenarios {
		levels = append(levels, s.describe())
	}
	script := levels[0]
	if len(levels) > 1 {
		script = fmt.Sprintf("the script's %d scenarios in proportion", len(levels))
	}
	line = fmt.Sprintf("%s iterations a second on each side, from %s", round3(reached), script)
	switch {
	case part > 1/lowered:
		return line + ", raised as that gives too few samples", false
	case part < lowered && p.capped:
		return line + ", within its rps option", true
	case part < lowered:
		return line + ", lowered to what the machine can serve", true
	case reached < lowered*own && !slices.ContainsFunc(p.scenarios, func(s scenario) bool { return !s.ArrivalRate() }):
		return line + ", lowered as its VUs were all busy", true
	case reached < lowered*own && slices.ContainsFunc(p.scenarios, func(s scenario) bool { return s.users == mostUsers }):
		return line + fmt.Sprintf(", lowered to what %d users send", mostUsers), true
	}
	return line, false
}

func (s scenario) describe() string {
	level := round3(math.Round(s.Level)) + " user"
	if s.ArrivalRate() {
		level = round3(s.Level) + " a second"
	} else if math.Round(s.Level) != 1 {
		level += "s"
	}
	switch {
	case s.chosen:
		return fmt.Sprintf("up to %d users, as the script sets no load", s.users)
	case s.once:
		return "the script's " + level + ", with its count of iterations once a start"
	case s.Iterations > 0:
		return "the script's " + level + ", looped"
	case strings.HasPrefix(s.Executor, "ramping-"):
		return "the script's ramp held at " + level
	}
	return "the script's " + level
}

// round3 writes about three digits.
func round3(value float64) string {
	if value >= 100 {
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%.3g", value)
}
