package matrix

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/entry"
)

var (
	fastBuild = build{"search": 10}
	slowBuild = build{"search": 15}
)

func TestARecoveryIsMeasuredAgainstTheLastGoodVersion(t *testing.T) {
	tr := newTrial(t, "", fastBuild, fastBuild, slowBuild, fastBuild, fastBuild)
	tr.call(0, "v1_to_v2 v2_to_v3 v3_to_v4 v4_to_v5 v2_to_v4", "run")
	tr.expect("v1_to_v2 v2_to_v3 v2_to_v4 v3_to_v4 v4_to_v5 v1 v2 v3 v4 v5",
		"v1_to_v2 consecutive unchanged", "v2_to_v3 consecutive regressed", "v3_to_v4 consecutive improved",
		"v2_to_v4 recovery unchanged", "v4_to_v5 consecutive unchanged")
	want := "name,metric,old,new,change_pct,verdict,low_pct,high_pct,change_abs\nsearch,ttfb_med_ms,10,15,50.00,regressed,49.00,51.00,5\n"
	if got := tr.read("out/comparisons/v2_to_v3.csv"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for version, cells := range map[string][2]string{"v1": {",10.00,", ",v1_to_v2\n"}, "v3": {",15.00,", ",v2_to_v3\n"}} {
		got := tr.read("out/results/" + version + ".csv")
		if !strings.Contains(got, cells[0]) || !strings.HasSuffix(got, cells[1]) || strings.Count(got, "\n") != 2 {
			t.Errorf("%s.csv should have one row with %q:\n%s", version, cells, got)
		}
	}
	tr.call(0, "", "finish")
}

func TestAVersionThatCannotStartIsBridged(t *testing.T) {
	tr := newTrial(t, "versions_per_job: 4", fastBuild, nil, nil, slowBuild)
	tr.call(0, "v1_to_v2 v2_to_v3 v3_to_v4", "measure", "--job", "1")
	result := tr.call(0, "v1_to_v4", "finish")
	tr.expect("v1_to_v4 v1 v4", "v2 gap", "v3 gap", "v1_to_v2 consecutive not_measured", "v2_to_v3 consecutive not_measured",
		"v3_to_v4 consecutive not_measured", "v1_to_v4 bridge regressed")
	if !strings.Contains(result.Stdout, "v2 is a gap: no such image") {
		t.Errorf("the summary does not explain the gap:\n%s", result.Stdout)
	}
}

func TestTheOtherVersionOfAFailedPairKeepsItsResults(t *testing.T) {
	tr := newTrial(t, "", fastBuild, nil)
	tr.call(0, "v1_to_v2 v1", "run")
	tr.expect("v1", "v2 gap", "v1_to_v2 consecutive not_measured")

	tr = newTrial(t, "", nil, fastBuild)
	tr.call(0, "v1_to_v2", "run")
	tr.expect("v2", "v1 gap", "v1_to_v2 consecutive not_measured")
}

func TestATestThatBaseServedElsewhereIsNotCalledNew(t *testing.T) {
	both := build{"checkout": 10, "search": 10}
	tr := newTrial(t, "", both, both, both)
	tr.prepare(pairing{Old: "v2", New: "v3"}, build{"search": 10}, both)
	if result := tr.call(3, "v1_to_v2 v2_to_v3", "run"); !strings.Contains(result.Stderr, "checkout was not measured from v2 to v3") {
		t.Errorf("got %s", result.Stderr)
	}
}

func TestALostJobIsMeasuredAgain(t *testing.T) {
	tr := newTrial(t, "extra_pairs: [[v1, v5]]", fastBuild, fastBuild, fastBuild, fastBuild, fastBuild)
	tr.call(0, "v4_to_v5", "measure", "--job", "4")
	tr.fail("out/pairs/v1_to_v2", "cperf was killed before it finished")
	tr.write("out/pairs/v2_to_v3/results.json", `{"schema_ver`)
	tr.call(0, "v1_to_v2 v2_to_v3 v3_to_v4 v1_to_v5", "finish")
}

func TestAVersionThatStartedElsewhereIsNoGap(t *testing.T) {
	tr := newTrial(t, "", fastBuild, fastBuild, fastBuild)
	tr.prepare(pairing{Old: "v1", New: "v2"}, fastBuild, nil)
	tr.call(0, "v1_to_v2", "measure", "--job", "1")
	tr.call(0, "v2_to_v3", "measure", "--job", "2")
	tr.prepare(pairing{Old: "v1", New: "v2"}, fastBuild, fastBuild)
	tr.call(0, "v1_to_v2", "finish")
	tr.expect("v1_to_v2 v2_to_v3 v1 v2 v3", "v1_to_v2 consecutive unchanged", "v2_to_v3 consecutive unchanged")
}

func TestABrokenRunnerFailsTheJobAndMakesNoGap(t *testing.T) {
	tr := newTrial(t, "", fastBuild, fastBuild)
	tr.fail("prepared/v1_to_v2", "no Docker engine answers")
	tr.call(3, "v1_to_v2", "measure", "--job", "1")
	result := tr.call(3, "v1_to_v2 v1 v2", "finish")
	tr.expect("v1 v2", "v1_to_v2 consecutive not_measured")
	if !strings.Contains(result.Stderr, "v1 to v2 was not measured: no Docker engine answers") {
		t.Error(result.Stderr)
	}
}

func TestNothingIsPublishedWhenNoVersionStarts(t *testing.T) {
	tr := newTrial(t, "", nil, nil)
	tr.call(3, "v1_to_v2 v1", "run")
	if tr.read("out/site/index.html") != "" {
		t.Error("there is a site")
	}
}

func TestATestThatOnlyOneVersionRunsIsAddedOrRemoved(t *testing.T) {
	tr := newTrial(t, "", fastBuild, build{"checkout": 5, "search": 10}, fastBuild)
	tr.call(0, "v1_to_v2 v2_to_v3", "run")
	for file, row := range map[string]string{"v1_to_v2": "checkout,,,,,added,", "v2_to_v3": "checkout,,,,,removed,"} {
		if got := tr.read("out/comparisons/" + file + ".csv"); !strings.Contains(got, row) {
			t.Errorf("no %q in:\n%s", row, got)
		}
	}
}

func TestRunReplacesItsOwnFilesAndNoOthers(t *testing.T) {
	tr := newTrial(t, "", fastBuild, fastBuild, fastBuild)
	tr.write("out/results/mine.csv", "a")
	tr.write("out/pairs/mine/notes.txt", "b")
	tr.call(0, "v1_to_v2 v2_to_v3", "run")
	tr.write("performance-test/versions.yml", "variable: TAG\nversions: [v2, v3]")
	tr.call(0, "v2_to_v3", "run")
	tr.expect("v2_to_v3 mine v2 v3", "v2_to_v3 consecutive unchanged")
	if tr.read("out/pairs/mine/notes.txt") != "b" || tr.read("out/pairs/v1_to_v2/verdict.json") != "" {
		t.Error("want the earlier run removed and the other folder kept")
	}
}

func TestCperfGetsThePairAndTheListsSettings(t *testing.T) {
	tr := newTrial(t, "in_turn: true", fastBuild, fastBuild, fastBuild)
	result := tr.call(0, "v2_to_v3", "measure", "--job", "2", "--set", "A=b")
	for _, want := range []string{"--set=A=b --set=TAG=v3 --base-set=TAG=v2", "--pairing=in-turn", "--release=TAG", "--judging-jobs=2"} {
		if !strings.Contains(tr.read("calls"), want) {
			t.Errorf("no %s in %s", want, tr.read("calls"))
		}
	}
	if !strings.Contains(result.Stderr, "set a budget") {
		t.Errorf("no warning of the budget:\n%s", result.Stderr)
	}
	tr.call(2, "", "measure", "--job", "3")
}

func TestInputThatCperfRefusesEndsTheComparison(t *testing.T) {
	tr := newTrial(t, "", fastBuild, fastBuild, fastBuild)
	tr.write("cperf", standInCperf+"exit 2\n")
	tr.call(2, "v1_to_v2", "run")
}

// stopper cancels as soon as the stand-in says that it runs.
type stopper context.CancelFunc

func (stop stopper) Write(text []byte) (int, error) {
	if strings.Contains(string(text), "running") {
		stop()
	}
	return len(text), nil
}

func TestAStoppedComparisonLetsCperfTearDown(t *testing.T) {
	tr := newTrial(t, "", fastBuild, fastBuild)
	tr.write("cperf", "#!/bin/sh\ntrap 'sleep 0.2; echo yes >\"$0.done\"; exit 3' TERM\necho running\nfor _ in $(seq 600); do sleep 0.1; done\n")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := Main(ctx, entry.Process{
		Args:      []string{"measure", "--job=1", "--cperf", filepath.Join(tr.dir, "cperf"), "--out", filepath.Join(tr.dir, "out"), tr.dir},
		LookupEnv: os.LookupEnv, Stdout: io.Discard, Stderr: stopper(cancel),
	})
	if entry.ExitCode(err) != entry.ExitNotMeasured || tr.read("cperf.done") != "yes\n" {
		t.Errorf("error %v, teardown %q", err, tr.read("cperf.done"))
	}
}
