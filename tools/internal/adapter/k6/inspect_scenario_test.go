package k6

import (
	"math"
	"testing"
	"time"
)

func TestARampIsHeldWhereItsTypicalIterationRuns(t *testing.T) {
	stage := func(seconds, target int) inspectedStage {
		return inspectedStage{printedDuration(time.Duration(seconds) * time.Second), target}
	}
	for name, c := range map[string]struct {
		stages        []inspectedStage
		typical, mean float64
	}{
		"a plateau":     {[]inspectedStage{stage(60, 10), stage(180, 10), stage(60, 0)}, 10, 8},
		"a rise":        {[]inspectedStage{stage(100, 100)}, 100 / math.Sqrt2, 50},
		"a short spike": {[]inspectedStage{stage(0, 10), stage(294, 10), stage(3, 200), stage(3, 10)}, 10, 11.9},
		"nothing":       {[]inspectedStage{stage(10, 0)}, 0, 0},
	} {
		if typical, mean := rampLevels(0, c.stages); math.Abs(typical-c.typical) > 0.5 || math.Abs(mean-c.mean) > 1e-6 {
			t.Errorf("%s: %v and %v, want %v and %v", name, typical, mean, c.typical, c.mean)
		}
	}
}

func TestThinkTimeTakesTheMeanOfARandomSleep(t *testing.T) {
	if got := thinkTime("sleep(1 + Math.random() * 2); else sleep(Math.random()*4+10)\nsleep(randomIntBetween(100, 200)); sleep(randomIntBetween(1, 9) / 1000)"); got != 164*time.Second {
		t.Errorf("got %s", got)
	}
}

func TestThinkTimeAddsUpTheLiteralSleeps(t *testing.T) {
	if got := thinkTime("sleep(3); get(); sleep( .5 )\n// sleep(60)\nsleep(Math.random()); oversleep(9)"); got != 3500*time.Millisecond {
		t.Errorf("got %s", got)
	}
}
