package bisection

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

const (
	commits = 64
	margin  = 3
	// step15 is a rise of 15%.
	step15 = 14.0
)

// line is a simulated history.
type line struct {
	level  func(commit int) float64
	broken []int
	// noise is the standard deviation of a probe, and half as large for a run that seeks proof.
	noise float64
	// wild is the chance that a run is off by a whole step, as when a neighbour takes the machine.
	wild float64
	// wrongAt is the number of one run that gives the opposite answer.
	wrongAt int
	runs    int
}

func steps(sizes map[int]float64) func(int) float64 {
	return func(commit int) (level float64) {
		for at := range commit + 1 {
			level += sizes[at]
		}
		return level
	}
}

func (l *line) search(t *testing.T, random *rand.Rand) []Part {
	t.Helper()
	parts, err := Search(commits, l.level(commits)+random.NormFloat64()*l.noise/2, margin, func(q Question) (Answer, error) {
		if slices.Contains(l.broken, q.Base) || q.Kind != Probe && slices.Contains(l.broken, q.Head) || q.Base >= q.Head {
			t.Fatalf("%+v cannot be measured; %v are broken", q, l.broken)
		}
		if l.runs++; slices.Contains(l.broken, q.Head) {
			return Answer{Unmeasurable: true}, nil
		}
		step, noise := l.level(q.Head)-l.level(q.Base), l.noise
		if q.Kind != Probe {
			noise /= 2
		}
		if l.runs == l.wrongAt {
			step = l.level(commits) - step
		} else if random.Float64() < l.wild {
			step += math.Copysign(step15, random.NormFloat64())
		}
		step += random.NormFloat64() * noise
		return Answer{Step: step, Proven: step >= max(margin, 2.6*noise)}, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return parts
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func TestEachCommitIsFoundInSevenRunsAndDespiteAnyOneWrongAnswer(t *testing.T) {
	t.Parallel()
	for culprit := 1; culprit <= commits; culprit++ {
		for wrongAt := range 8 {
			l := line{level: steps(map[int]float64{culprit: step15}), wrongAt: wrongAt}
			if got := l.search(t, seeded()); !slices.Equal(got, []Part{{culprit - 1, culprit, Step}}) || wrongAt == 0 && l.runs != 7 || l.runs > 17 {
				t.Errorf("commit %d with run %d wrong: got %v in %d runs", culprit, wrongAt, got, l.runs)
			}
		}
	}
}

func TestNoiseRarelyNamesAWrongCommit(t *testing.T) {
	t.Parallel()
	const trials = 5000
	for _, c := range []struct{ noise, wild, leastFound float64 }{{3, 0, 0.99}, {3, 0.02, 0.95}, {5, 0.02, 0.9}, {8, 0.02, 0.6}} {
		random := seeded()
		var found, wrong, runs float64
		for range trials {
			culprit := 1 + random.IntN(commits)
			l := line{level: steps(map[int]float64{culprit: step15}), noise: c.noise, wild: c.wild}
			for len(l.broken) < 3 {
				if at := 1 + random.IntN(commits-1); at != culprit && at != culprit-1 {
					l.broken = append(l.broken, at)
				}
			}
			parts := l.search(t, random)
			if slices.Equal(parts, []Part{{culprit - 1, culprit, Step}}) {
				found++
			} else if slices.ContainsFunc(parts, func(p Part) bool { return p.Shape == Step && p.To == p.From+1 && p.To != culprit }) {
				wrong++
			}
			runs += float64(l.runs)
		}
		t.Logf("%+v: %.1f%% found, %.2f%% wrong, %.1f runs", c, 100*found/trials, 100*wrong/trials, runs/trials)
		if found/trials < c.leastFound || wrong/trials > 0.01 {
			t.Error("too few were found, or over 1% are wrong")
		}
	}
}

func TestEndsThatDifferedOnlyByChanceRarelyNameACommit(t *testing.T) {
	t.Parallel()
	random, named := seeded(), 0
	for range 2000 {
		parts, _ := Search(commits, 6, margin, func(Question) (Answer, error) { // it never fails
			step := random.NormFloat64() * 1.5
			return Answer{Step: step, Proven: step >= 2.6*1.5}, nil
		})
		if slices.ContainsFunc(parts, func(p Part) bool { return p.Shape == Step }) {
			named++
		}
	}
	// The ends themselves do so once in a hundred times.
	if named > 40 {
		t.Errorf("%d of 2000 named a commit", named)
	}
}

func TestTwoStepsAndADriftAreToldApart(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		level func(int) float64
		want  []Part
	}{
		"equal steps":     {steps(map[int]float64{10: step15, 50: step15}), []Part{{9, 10, Step}, {49, 50, Step}}},
		"a smaller first": {steps(map[int]float64{10: 10, 50: 20}), []Part{{9, 10, Step}, {49, 50, Step}}},
		"neighbours":      {steps(map[int]float64{30: step15, 31: step15}), []Part{{29, 30, Step}, {30, 31, Step}}},
		"a later gain":    {steps(map[int]float64{10: 30, 50: -10}), []Part{{9, 10, Step}}},
		"a drift":         {func(commit int) float64 { return 20 * float64(commit) / commits }, []Part{{0, commits, Gradual}}},
	} {
		random, right := seeded(), 0
		for range 500 {
			if l := (line{level: c.level, noise: 2}); slices.Equal(l.search(t, random), c.want) {
				right++
			}
		}
		if t.Logf("%s: %d of 500", name, right); right < 450 {
			t.Errorf("%s: want %v nine times in ten", name, c.want)
		}
	}
}

func TestBrokenCommitsAroundTheStepLeaveARange(t *testing.T) {
	t.Parallel()
	l := line{level: steps(map[int]float64{30: step15})}
	for commit := 10; commit < 50; commit++ {
		l.broken = append(l.broken, commit)
	}
	if got := l.search(t, seeded()); !slices.Equal(got, []Part{{9, 50, Step}}) || l.runs > 25 {
		t.Errorf("got %v in %d runs", got, l.runs)
	}
}

func TestAFailureEndsTheSearch(t *testing.T) {
	t.Parallel()
	stopped := errors.New("stopped")
	for failAt := 1; failAt <= 10; failAt++ {
		runs := 0
		_, err := Search(commits, step15, margin, func(Question) (Answer, error) {
			if runs++; runs >= failAt {
				return Answer{}, stopped
			}
			return Answer{}, nil
		})
		if runs >= failAt && (!errors.Is(err, stopped) || runs > failAt) {
			t.Errorf("run %d failed, and the search ended after %d with %v", failAt, runs, err)
		}
	}
}
