package judge

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/mrnote"
)

func plainRun(cost float64) *artifact.Results {
	head := measured("search", artifact.Head, cost, 1)
	head.ScriptHash = "aaa"
	results := runOf([]artifact.Test{head})
	results.Hardware.Cores = 2
	return results
}

// baselineFlag stores n runs of main, whose cost grows by a factor each run.
func baselineFlag(t *testing.T, n int, growth float64) string {
	t.Helper()
	var runs []artifact.HistoryRun
	for i := range n {
		run := artifact.NewHistoryRun(plainRun(math.Pow(growth, float64(i))))
		run.Commit, run.Branch, run.MergeRequest = fmt.Sprintf("c0ffee%02d", i), "main", 0
		runs = append(runs, run)
	}
	path := filepath.Join(t.TempDir(), artifact.BaselineFile)
	if err := artifact.Write(path, artifact.NewBaseline("", "shop", runs, nil)); err != nil {
		t.Fatal(err)
	}
	return "--baseline=" + path
}

func (j judgement) want(t *testing.T, outcome artifact.Outcome, code int) {
	t.Helper()
	if j.verdict.Verdict != outcome || j.Code != code {
		t.Errorf("got %s and exit %d, want %s and %d\n%s%s", j.verdict.Verdict, j.Code, outcome, code, j.Stdout, j.Stderr)
	}
}

func (j judgement) note() string { return mrnote.Markdown(&j.verdict, 1<<20) }

func TestEveryPushIsJudgedAgainstTheTargetBranch(t *testing.T) {
	baseline, dir := baselineFlag(t, 5, 1), t.TempDir()
	for range 2 {
		j := judgeIn(t, dir, plainRun(2), map[string]string{"CPERF_DASHBOARD_URL": "https://u:secret@grafana.example/d/1"}, baseline)
		j.want(t, artifact.Regressed, 1)
		wantAll(t, j.note(), "regressed: 100% more CPU per request", "(against history: weaker evidence)", "stored runs up to `c0ffee04`",
			"one run against a history of 5 runs", "Trend of `main`", "▁▁▁▁▁", "[Dashboard](https://grafana.example/d/1)")
		wantAll(t, j.file(t, artifact.ReportFile), "Head against history", "Trend of main", "This run: 3.4 ms")
		if text := j.file(t, artifact.VerdictFile); !strings.Contains(text, `"evidence": "history"`) || strings.Contains(text, "secret") {
			t.Errorf("verdict.json lacks its label or holds a password:\n%s", text)
		}
	}
}

func TestHistoryThatCannotJudgeStillShowsTheChange(t *testing.T) {
	for reason, c := range map[string]struct {
		runs int
		edit func(*artifact.Results)
	}{
		"too little history":   {4, func(*artifact.Results) {}},
		"the script differs":   {9, func(r *artifact.Results) { r.Tests[0].ScriptHash = "bbb" }},
		"the hardware differs": {9, func(r *artifact.Results) { r.Hardware.Cores = 8 }},
		"the pairing differs":  {9, func(r *artifact.Results) { r.Tests[0].Comparison = &artifact.Comparison{Against: artifact.Base} }},
	} {
		results := plainRun(2)
		c.edit(results)
		// Rounds without their base pass only with the label.
		j := judgeIn(t, t.TempDir(), results, nil, baselineFlag(t, c.runs, 1), "--labels="+artifact.DefaultAcceptLabel)
		j.want(t, artifact.Inconclusive, 0)
		wantAll(t, j.note(), "is inconclusive: "+reason, "+100.0%")
		wantAll(t, j.Stdout, reason)
	}
}

func TestDriftIsShownAndAltersNoPairedVerdict(t *testing.T) {
	alone := judgeIn(t, t.TempDir(), runOf(compared("search", 1, 12)), nil)
	j := judgeIn(t, t.TempDir(), runOf(compared("search", 1, 12)), nil, baselineFlag(t, 11, 1.05))
	j.want(t, artifact.Unchanged, 0)
	wantAll(t, j.note(), "drifted for the worse", "since `c0ffee00`")
	j.verdict.History = nil
	if diff := cmp.Diff(alone.verdict, j.verdict); diff != "" {
		t.Error(diff)
	}
}

func TestAnEmptyStoreIsNoBaselineAndABrokenOneIsNot(t *testing.T) {
	judgeIn(t, t.TempDir(), plainRun(1), nil, baselineFlag(t, 0, 1)).want(t, artifact.NoBaseline, 0)
	fresh := runOf([]artifact.Test{measured("new", artifact.Head, 1, 1)})
	judgeIn(t, t.TempDir(), fresh, nil, baselineFlag(t, 5, 1)).want(t, artifact.NoBaseline, 0)

	const down = "--baseline-error=the store answered 500"
	needed, spare := judgeIn(t, t.TempDir(), plainRun(1), nil, down), judgeIn(t, t.TempDir(), runOf(compared("search", 1, 12)), nil, down)
	needed.want(t, artifact.NotMeasured, 3)
	spare.want(t, artifact.Unchanged, 0)
	for _, j := range []judgement{needed, spare} {
		open, _, _ := strings.Cut(j.note(), "<details>")
		if !strings.Contains(open, "the store answered 500") || strings.Contains(j.note(), "no baseline") {
			t.Errorf("the note hides the failure:\n%s", j.note())
		}
	}
}

func TestABaselineFileThatCannotBeReadIsAnError(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "cut.json"), []byte(`{"schema_version": 1, "runs": [`), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, cause := range map[string]string{"missing.json": "no such file", "cut.json": "not valid JSON", artifact.ResultsFile: "another kind"} {
		j := judgeIn(t, dir, plainRun(1), nil, "--baseline="+filepath.Join(dir, name))
		j.want(t, artifact.NotMeasured, 2)
		wantAll(t, j.verdict.Reason, name, cause)
	}
}
