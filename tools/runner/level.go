package runner

import (
	"cmp"
	"context"
	"slices"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// adjust sets the pace by what iterations cost now.
func (p *pacedRounds) adjust(ctx context.Context) {
	p.adjusted = time.Now()
	lengths := make([]time.Duration, len(p.journeys))
	for i := range lengths {
		lengths[i] = max(cmp.Or(p.journeys[i].mean, max(p.oldest(i), p.test.ThinkTime)), time.Millisecond)
	}
	for _, l := range p.loads {
		if e, known := l.effort(slices.Max(lengths)); known {
			p.efforts[l.side] = e
		}
	}
	var efforts []effort
	for _, side := range p.sides() {
		if e, known := p.efforts[side]; known {
			efforts = append(efforts, e)
		}
	}
	if p.pairing != artifact.PairingTogether && len(efforts) > 0 {
		efforts = []effort{slices.MaxFunc(efforts, func(a, b effort) int { return cmp.Compare(a.cpu+a.generator, b.cpu+b.generator) })}
	}
	p.pace.adjust(lengths, efforts, p.withinQuota(p.room(ctx, efforts), efforts), p.warming)
}

// room returns the cores that other work on the machine leaves.
func (p *pacedRounds) room(ctx context.Context, efforts []effort) room {
	r := room{component: float64(cmp.Or(len(p.cores.component), p.machine.Cores)), generator: float64(max(len(p.cores.generator), 1))}
	if p.Remote != nil || len(p.cores.component) == 0 {
		return r
	}
	rates, _ := p.pace.rates()
	own := 0.0
	for _, e := range efforts {
		own += e.cpu * sum(rates)
	}
	// The scheduler gives a service that mostly waits its turn, however busy the core is.
	if idle, known := p.spare.read(ctx, p.cores.component); known {
		r.component = min(max(own+idle, r.component/2), r.component)
	}
	return r
}

// withinQuota divides the job's CPU quota between those who share it, by what each needs.
func (p *pacedRounds) withinQuota(r room, efforts []effort) room {
	var component, generator float64
	for _, e := range efforts {
		if p.machine.CPUQuota > 0 {
			component += e.cpu
		}
		generator += e.generator
	}
	if p.quota.Cores > 0 && component > 0 {
		r.component = min(r.component, p.quota.Cores*component/(component+generator))
	}
	if p.quota.Cores > 0 && generator > 0 {
		r.generator = min(r.generator, p.quota.Cores*generator/(component+generator))
	}
	return r
}

// noteJourneys follows how long iterations take: their mean on the slower side, and the longest of all.
func (p *pacedRounds) noteJourneys() {
	for i := range p.journeys {
		var mean time.Duration
		for _, l := range p.loads {
			j := l.users.census().journeys[i]
			mean, p.journeys[i].longest = max(mean, j.mean), max(p.journeys[i].longest, j.longest)
		}
		p.journeys[i].mean = cmp.Or(mean, p.journeys[i].mean)
	}
}

// oldest returns how long the oldest iteration of a scenario has run.
func (p *pacedRounds) oldest(scenario int) (age time.Duration) {
	for _, l := range p.loads {
		for _, it := range l.users.census().running {
			if it.scenario == scenario {
				age = max(age, time.Since(it.began))
			}
		}
	}
	return age
}

// journey returns how long an iteration that starts now may take, as far as that is known.
func (p *pacedRounds) journey() (length time.Duration) {
	for i, j := range p.journeys {
		if j.longest == 0 && !p.pace.scenarios[i].late {
			length = max(length, p.oldest(i), p.test.ThinkTime)
		}
		length = max(length, min(j.longest, 2*j.mean))
	}
	return min(length, p.journeyLimit())
}

// journeyLimit is how long an iteration is waited for: as long as the script as written could give it.
func (p *pacedRounds) journeyLimit() time.Duration {
	return min(max(p.test.MaxDuration, overdueFactor*p.test.ThinkTime, k6Timeout), longestJourney)
}

// allowForJourney stretches the budget where the last journey could not end within it, and says so.
func (p *pacedRounds) allowForJourney() {
	journey := p.journey()
	if journey < 2*shortestRound {
		return
	}
	p.stretch(p.firstWarm+journey, "each journey was measured to its end")
	if p.limit > scale(max(p.test.Pacing.Budget, p.announced), 1.25) {
		p.announced = p.limit
		p.Progress.Infof("One journey takes about %.0f s, so the budget of %s is stretched to about %.0f s", journey.Seconds(), p.test.Pacing.Budget, p.limit.Seconds())
	}
}

func (p *pacedRounds) budget() time.Duration {
	if !p.continuous() {
		return p.limit - windDown // a turn holds the ends of its journeys
	}
	return max(p.limit-p.journey()-windDown, p.limit/8)
}
