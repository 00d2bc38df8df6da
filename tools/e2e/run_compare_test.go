package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// shortComparison gives the fewest rounds, and margins that no noise reaches.
const shortComparison = `budget: 3s
warmup: 0s
round: 500ms
margins: {cpu: 100000%, median: 100000%, p90: 100000%, throughput: 99%, memory: 100000%}
`

const sameImageWarning = "turned out to be the same"

func (r *trial) steadyScript(name, path string) {
	r.t.Helper()
	r.script(name, "vus: 1, duration: '1h'", "const body = get('"+path+"'); if (__ITER === 0) show(body); sleep(0.02);")
}

// wantCompared requires that a test ran in pairs, and what each side showed in its first round.
func (r *trialRun) wantCompared(name, baseShows, headShows string) *artifact.Test {
	r.t.Helper()
	base, head := r.measured(name, artifact.Base), r.measured(name, artifact.Head)
	if head.Comparison == nil || len(head.Rounds) == 0 || len(base.Rounds) != len(head.Rounds) {
		r.t.Fatalf("%s has %d and %d rounds, and the comparison %+v", name, len(base.Rounds), len(head.Rounds), head.Comparison)
	}
	r.wantIn("base's log", r.kept("run/tests/*-"+name+"/base-*/k6.log"), "<<"+baseShows+">>")
	r.wantIn("head's log", r.kept("run/tests/*-"+name+"/head-*/k6.log"), "<<"+headShows+">>")
	return head
}

func (r *trialRun) wantSameImageWarning(want bool) {
	r.t.Helper()
	if got := strings.Contains(strings.Join(r.verdict.Warnings, "\n"), sameImageWarning); got != want {
		r.t.Errorf("warned of the same image: %v, want %v; warnings %q", got, want, r.verdict.Warnings)
	}
}

func TestComparisonPairsAsAskedAndIsJudgedAlikeLater(t *testing.T) {
	t.Parallel()
	for _, pairing := range []string{artifact.PairingTogether, artifact.PairingAlternate, artifact.PairingInTurn} {
		t.Run(pairing, func(t *testing.T) {
			t.Parallel()
			r := newTrial(t)
			r.write(cperfYML, subjectCommand+shortComparison+"pairing: "+pairing)
			r.steadyScript("version", "/env?VERSION")
			run := r.run(entry.ExitOK, "--set", "VERSION=new", "--base-set", "VERSION=old")
			if head := run.wantCompared("version", "old", "new"); head.Comparison.Pairing != pairing {
				t.Errorf("pairing %s", head.Comparison.Pairing)
			}
			run.wantSameImageWarning(false)

			launches := run.launches()
			one, other := launches[0].Windows[0], launches[1].Windows[0]
			if apart := one.To.Before(other.From) || other.To.Before(one.From); apart == (pairing == artifact.PairingTogether) {
				t.Errorf("the first round's windows: %+v and %+v", one, other)
			}
			again := t.TempDir()
			judge := exec.Command(filepath.Join(binDir(t), "perf-judge"), "--out", again, filepath.Join(r.out, artifact.ResultsFile))
			judge.Env = r.env
			if out, err := judge.CombinedOutput(); err != nil {
				t.Fatalf("perf-judge: %v\n%s", err, out)
			}
			later, _ := os.ReadFile(filepath.Join(again, artifact.VerdictFile))
			if diff := cmp.Diff(r.kept(artifact.VerdictFile), string(later)); diff != "" {
				t.Errorf("the verdict of the run (-) and of the saved results (+):\n%s", diff)
			}
		})
	}
}

// launches returns those of the first test.
func (r *trialRun) launches() []artifact.Launch {
	r.t.Helper()
	var index artifact.Run
	if err := artifact.Read(filepath.Join(r.out, artifact.RunDir, artifact.RunFile), &index); err != nil {
		r.t.Fatal(err)
	}
	return index.Tests[0].Launches
}

func TestComparisonResetsEachRoundWhenAsked(t *testing.T) {
	t.Parallel()
	r := newTrial(t)
	r.write(cperfYML, subjectCommand+shortComparison+"reset: round\nseed: [<subject>, 'get=${BASE_URL}/items?seed']")
	r.script("write", "iterations: 1", "show(get('/items?' + __ENV.CPERF_ROUND));")
	run := r.run(entry.ExitOK, "--base-set", "VERSION=old")
	run.wantCompared("write", "seed,1", "seed,1")
	run.wantIn("the second round", run.kept("run/tests/*/*-2/k6.log"), "<<seed,2>>")
}

func TestAComparisonWhoseBaseCannotStartDoesNotPass(t *testing.T) {
	t.Parallel()
	r := newTrial(t)
	r.services("\n  api: {<<: *subject, ports: [8080], command: [print=unknown flag, '${LAST}']}")
	r.write(cperfYML, shortComparison)
	r.script("first", "iterations: 3", "get('/');")
	run := r.run(entry.ExitNotMeasured, "--set", "LAST=serve", "--base-set", "LAST=exit=2")
	if head := run.measured("first", artifact.Head); *head.Requests != 3 {
		t.Errorf("%d requests", *head.Requests)
	}
	run.wantNotMeasured("no comparison was made", "base could not start")
	run.wantIn("base's failure", run.verdict.Variants[0].Failure, "exited with code 2", "unknown flag")
}

func TestComparisonReportsHeadAloneForATestThatFailsOnBase(t *testing.T) {
	t.Parallel()
	r := newTrial(t)
	r.write(cperfYML, subjectCommand+shortComparison)
	r.script("added", "iterations: 10", "get('/new');")
	r.steadyScript("version", "/env?VERSION")
	run := r.run(entry.ExitOK, "--set", "VERSION=new", "--base-set", "VERSION=old")
	added := run.measured("added", artifact.Head)
	if added.Comparison != nil || run.results.Find("added", artifact.Base) != nil || !added.Passed {
		t.Errorf("the new test was compared, or failed: %+v", added)
	}
	run.wantIn("the warnings", strings.Join(added.Warnings, "\n"), "head is reported alone", "100% of its requests failed")
	run.wantCompared("version", "old", "new")
}
