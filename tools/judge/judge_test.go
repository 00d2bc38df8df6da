package judge

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/rogpeppe/go-internal/testscript"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/mrnote"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"perf-judge": func() { entry.Run(Main) }})
}

func TestTranscripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", RequireExplicitExec: true})
}

// judgement is what one call of perf-judge left behind.
type judgement struct {
	testenv.Result
	dir     string
	verdict artifact.Verdict
}

func judgeIn(t *testing.T, dir string, results *artifact.Results, env map[string]string, flags ...string) judgement {
	t.Helper()
	path := filepath.Join(dir, artifact.ResultsFile)
	if err := artifact.Write(path, results); err != nil {
		t.Fatal(err)
	}
	j := judgement{Result: testenv.Call(t, Main, env, append(flags, path)...), dir: dir}
	if err := artifact.Read(filepath.Join(dir, artifact.VerdictFile), &j.verdict); err != nil {
		t.Fatalf("%v\n%s", err, j.Stderr)
	}
	return j
}

func (j judgement) file(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(j.dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%.3000s", part, text)
		}
	}
}

func TestTheGate(t *testing.T) {
	slower, same, faster := compared("slower", 1.3, 12), compared("same", 1, 12), compared("faster", 0.7, 12)
	vague, plain := compared("vague", 1, 3), []artifact.Test{measured("plain", artifact.Head, 1, 1)}
	empty := []artifact.Test{{
		Name: "empty", Variant: artifact.Head, NotMeasured: "no requests were made",
		Thresholds: []artifact.Threshold{{Metric: "checks", Expression: "rate>0.9", NoData: true}},
	}}
	overBudget := []artifact.Test{measured("hungry", artifact.Head, 1, 1)}
	overBudget[0].Policy.Limits.MemoryPeakBytes = new(1024.0)
	brokenOff := func(r *artifact.Results) *artifact.Results {
		r.Failure = "the component died"
		return r
	}
	withBase := func(base artifact.VariantInfo) *artifact.Results {
		r := runOf(plain)
		base.Name = artifact.Base
		r.Variants = []artifact.VariantInfo{base, {Name: artifact.Head}}
		return r
	}
	unproven := compared("erratic", 1, 3)
	for i, factor := range []float64{1.2, 6, 2} {
		unproven[1].Rounds[i].Figures[artifact.MetricCPU] *= factor
	}
	const accept = "bug, " + artifact.DefaultAcceptLabel

	for name, c := range map[string]struct {
		results *artifact.Results
		labels  string
		verdict artifact.Outcome
		code    int
	}{
		"a plain run":                          {runOf(plain), "", artifact.NoBaseline, 0},
		"the same code":                        {runOf(same), "", artifact.Unchanged, 0},
		"a regression":                         {runOf(same, faster, slower), "bug", artifact.Regressed, 1},
		"an improvement":                       {runOf(same, faster), "", artifact.Improved, 0},
		"one open question":                    {runOf(same, vague), "", artifact.Inconclusive, 0},
		"too few rounds":                       {runOf(compared("brief", 1, 2)), "", artifact.NotMeasured, 3},
		"a large change that is not proven":    {runOf(unproven), "", artifact.NotMeasured, 3},
		"a base that could not start":          {withBase(artifact.VariantInfo{Failure: "502"}), "", artifact.NotMeasured, 3},
		"the label and such a base":            {withBase(artifact.VariantInfo{Failure: "502"}), accept, artifact.NoBaseline, 0},
		"a base without the component":         {withBase(artifact.VariantInfo{Failure: "it is new", Absent: true}), "", artifact.NoBaseline, 0},
		"a new test":                           {runOf(same, plain), "", artifact.Unchanged, 0},
		"an accepted regression":               {runOf(slower), accept, artifact.Regressed, 0},
		"a label that only looks alike":        {runOf(slower), "not-" + artifact.DefaultAcceptLabel, artifact.Regressed, 1},
		"the label and a failed limit":         {runOf(slower, overBudget), accept, artifact.Regressed, 1},
		"the label and a test not measured":    {runOf(slower, empty), accept, artifact.Regressed, 3},
		"a regression and a test not measured": {runOf(empty, slower), "", artifact.Regressed, 1},
		"one test not measured":                {runOf(same, empty), "", artifact.Unchanged, 3},
		"nothing measured":                     {runOf(empty), "", artifact.NotMeasured, 3},
		"no tests":                             {runOf(), "", artifact.NotMeasured, 3},
		"base alone":                           {runOf(same[:1]), "", artifact.NotMeasured, 3},
		"head without its base":                {runOf(slower[1:]), "", artifact.NotMeasured, 3},
		"a run that broke off":                 {brokenOff(runOf(slower)), "", artifact.NotMeasured, 3},
	} {
		t.Run(name, func(t *testing.T) {
			j := judgeIn(t, t.TempDir(), c.results, map[string]string{"CI_MERGE_REQUEST_LABELS": c.labels})
			if j.verdict.Verdict != c.verdict || j.Code != c.code || j.verdict.Passed != (c.code == 0) {
				t.Errorf("got %s, exit %d, passed %t; want %s, exit %d\n%s%s", j.verdict.Verdict, j.Code, j.verdict.Passed, c.verdict, c.code, j.Stdout, j.Stderr)
			}
			junit := j.file(t, "junit.xml")
			if red := strings.Contains(junit, "<failure") || strings.Contains(junit, "<error"); red == j.verdict.Passed {
				t.Errorf("the JUnit report disagrees with the gate:\n%s", junit)
			}
			wantAll(t, j.file(t, artifact.ReportFile), "</html>")
		})
	}
}

func TestTheWorstFindingOfAnyTestLeads(t *testing.T) {
	j := judgeIn(t, t.TempDir(), runOf(compared("a", 0.5, 12), compared("b", 1.2, 12), compared("c", 1.6, 12)), nil)
	if first := j.verdict.Findings[0]; first.Test != "c" || first.Verdict != artifact.Regressed {
		t.Errorf("got %+v", first)
	}
}

func TestJudgingAgainGivesTheSameBytes(t *testing.T) {
	results := runOf(compared("search", 1.3, 12), compared("cart", 1, 4))
	first, second := judgeIn(t, t.TempDir(), results, nil), judgeIn(t, t.TempDir(), results, nil)
	for _, name := range []string{artifact.VerdictFile, artifact.ReportFile, "junit.xml", "metrics.txt", "load-performance.json"} {
		if diff := cmp.Diff(first.file(t, name), second.file(t, name)); diff != "" {
			t.Errorf("%s differs:\n%s", name, diff)
		}
	}
}

func TestABaseThatCouldNotStartIsSaidAboveTheFolds(t *testing.T) {
	results := runOf([]artifact.Test{measured("search", artifact.Head, 1, 1)})
	results.Variants = []artifact.VariantInfo{{Name: artifact.Base, Failure: "it exited with 1\npanic: no such table"}, {Name: artifact.Head}}
	j := judgeIn(t, t.TempDir(), results, nil)
	visible, folded, _ := strings.Cut(mrnote.Markdown(&j.verdict, 1<<20), "<details>")
	wantAll(t, visible, "no comparison was made", "base could not start", "it exited with 1")
	wantAll(t, folded, "panic: no such table")
	wantAll(t, j.verdict.Tests[0].Reason, "it exited with 1")
}

func TestTheReportHasItsChartsAndLoadsNothing(t *testing.T) {
	page := judgeIn(t, t.TempDir(), runOf(compared("search", 1.3, 12)), nil).file(t, artifact.ReportFile)
	wantAll(t, page, "<h1>shop regressed: ", `class="chart interval"`, "Time to first byte, as a distribution",
		"CPU per request, by round", `class="mark"`, "db · base", "GET /items", "prefers-color-scheme: dark")
	for _, banned := range []string{"<script", "src=", "<link", "url(", "@import", "NaN", "ZgotmplZ"} {
		if strings.Contains(page, banned) {
			t.Errorf("the report holds %q", banned)
		}
	}
}

func TestUnreadableResultsAreBadInput(t *testing.T) {
	if got := testenv.Call(t, Main, nil, filepath.Join(t.TempDir(), "absent.json")); got.Code != entry.ExitBadInput {
		t.Errorf("exit %d: %s", got.Code, got.Stderr)
	}
}

func TestAClosedPipeDoesNotChangeTheExitCode(t *testing.T) {
	j := judgeIn(t, t.TempDir(), runOf(compared("search", 1.3, 12)), nil)
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	reader.Close()
	defer writer.Close()
	piped := func(ctx context.Context, p entry.Process) error {
		p.Stdout = writer
		return Main(ctx, p)
	}
	if got := testenv.Call(t, piped, nil, filepath.Join(j.dir, artifact.ResultsFile)); got.Code != entry.ExitGate {
		t.Errorf("exit %d: %s", got.Code, got.Stderr)
	}
}

// The folder holds what the first release wrote for a real comparison.
func TestResultsOfTheFirstReleaseKeepTheirFindings(t *testing.T) {
	stored := filepath.Join("testdata", "v1")
	var results artifact.Results
	var then artifact.Verdict
	if err := errors.Join(artifact.Read(filepath.Join(stored, artifact.ResultsFile), &results), artifact.Read(filepath.Join(stored, artifact.VerdictFile), &then)); err != nil {
		t.Fatal(err)
	}
	now := judgeIn(t, t.TempDir(), &results, nil).verdict
	diff := cmp.Diff(then.Findings, now.Findings, cmpopts.EquateApprox(1e-6, 0), cmpopts.IgnoreFields(artifact.Finding{}, "Suspect"))
	if now.Verdict != artifact.Regressed || diff != "" {
		t.Errorf("%s, with other findings:\n%s", now.Verdict, diff)
	}
}
