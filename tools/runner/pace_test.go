package runner

import (
	"math"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

func TestThePaceSettlesAtWhatTheMachineCanServe(t *testing.T) {
	arrivals := artifact.Scenario{Executor: artifact.ConstantArrivalRate, Level: 100, MeanLevel: 100, Duration: time.Minute, VUs: 20}
	users := artifact.Scenario{Executor: artifact.ConstantVUs, Level: 20, MeanLevel: 20, Duration: time.Minute, VUs: 20}
	costs := func(cpu, waited float64) effort { return effort{cpu: cpu, busiest: cpu, waited: waited, requests: 2} }
	for name, c := range map[string]struct {
		scenario     artifact.Scenario
		each         effort
		cores, limit float64
		want         float64
	}{
		"a rate that fits":                   {arrivals, costs(0.001, 0.001), 1, 0, 100},
		"users who fit":                      {users, costs(0.001, 0.001), 1, 0, 10},
		"one side needs 80% of the core":     {arrivals, costs(0.008, 0.008), 1, 0, 37.5},
		"one thread on many cores":           {arrivals, costs(0.008, 0.0001), 8, 0, 75},
		"requests that would overlap":        {arrivals, costs(0.008, 0.016), 1, 0, 0.85 / 0.032},
		"CPU that goes on without requests":  {arrivals, costs(0.5, 0.001), 1, 0, backgroundRate},
		"the script's own cap on requests":   {arrivals, costs(0.001, 0.001), 1, 30, 15},
		"a component that cperf cannot read": {arrivals, costs(0, 0.05), 0, 0, 100},
	} {
		p := newPace(holdScenarios(&artifact.PlanTest{Scenarios: []artifact.Scenario{c.scenario}}, loop), c.limit, 0)
		for range 5 {
			p.adjust([]time.Duration{2 * time.Second}, []effort{c.each, c.each}, room{component: c.cores, generator: 1}, false)
		}
		if rates, _ := p.rates(); math.Abs(rates[0]-c.want) > 1e-6 {
			t.Errorf("%s: %v a second, want %v", name, rates[0], c.want)
		}
	}
}

func TestASparseLoadIsRaisedAsFarAsNoRequestWaits(t *testing.T) {
	few := artifact.Scenario{Executor: artifact.ConstantVUs, Level: 2, MeanLevel: 2, Duration: time.Minute, VUs: 2}
	test := &artifact.PlanTest{Scenarios: []artifact.Scenario{few}, ThinkTime: 10 * time.Second}
	for waited, want := range map[float64]float64{0.01: raisedRate, 0.5: 0.5, 4: 0.2} {
		p := newPace(holdScenarios(test, moreUsers), 0, test.ThinkTime)
		each := effort{cpu: 0.001, busiest: 0.001, waited: waited, requests: 1}
		p.adjust([]time.Duration{test.ThinkTime}, []effort{each, each}, room{component: 1, generator: 1}, false)
		if rates, _ := p.rates(); math.Abs(rates[0]-want) > 1e-6 || p.scenarios[0].users != 20 {
			t.Errorf("answers of %v s: %v a second from %d users, want %v from 20", waited, rates[0], p.scenarios[0].users, want)
		}
	}
	if test.Thresholds = map[string][]string{"http_reqs": {"rate>0.1"}}; mayAddUsers(test) {
		t.Error("more users would keep a limit on the rate for the script")
	}
}
