package timer_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
	"gitlab.com/cperf/cperf/tools/timer"
)

const total = "pipeline_creation"

var nearly = cmpopts.EquateApprox(0, 1e-6)

// figures are the count, the mean, p50, p95 and p99.
func figures(test *artifact.Test) []float64 {
	d := test.Duration
	return []float64{float64(*test.Requests), *d.Avg, *d.Med, *d.P95, *d.P99}
}

// ladder has creations of 1 to 101 s. Project 1 has the odd ones, and project 2 the even ones.
func ladder(shape func(float64) string) string {
	var log strings.Builder
	for i := 1; i <= 101; i++ {
		s := float64(i)
		log.WriteString(creation{at: monday, project: 2 - i%2, seconds: s, shape: shape, steps: []timing{{"create", s / 4}, {"seed", s / 2}}}.String())
	}
	return log.String()
}

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text)) // a buffer takes everything
	w.Close()
	return out.String()
}

var asHits = strings.NewReplacer(`{"severity"`, `{"_index":"rails","_source":{"json":{"severity"`, "}\n", "}}}\n")

func TestEveryValueShapeGivesTheSameFigures(t *testing.T) {
	t.Parallel()
	quoted := func(s float64) string { return fmt.Sprintf(`"%v"`, s) }
	for _, shape := range append(slices.Clone(shapes), quoted) {
		log := ladder(shape)
		half := strings.Index(log[len(log)/2:], "\n") + len(log)/2 + 1
		for _, files := range [][]string{
			{writeFile(t, log)}, {writeFile(t, zipped(log))}, {writeFile(t, strings.Replace(log, `_id":1,`, `_id":1.0,`, 5))},
			{writeFile(t, asHits.Replace(log))},
			{writeFile(t, log[:half]), writeFile(t, zipped(log[half:]))},
		} {
			o := run(t, nil, entry.ExitOK, append([]string{"logs"}, files...)...).says("GitLab logs only slow creations")
			got := map[string][]float64{"all": figures(o.head(total)), "odd": figures(o.head(total + ":1 team/app-1")), "even": figures(o.head(total + ":2 team/app-2"))}
			for _, step := range o.head(total).Steps {
				got[step.Name] = []float64{*step.Duration.Med, *step.Duration.P99, step.SharePct}
			}
			if diff := cmp.Diff(map[string][]float64{
				"all": {101, 51000, 51000, 96000, 100000}, "odd": {51, 51000, 51000, 96000, 100000}, "even": {50, 51000, 51000, 95100, 99020},
				"seed": {25500, 50000, 50}, "create": {12750, 25000, 25},
			}, got, nearly); diff != "" {
				t.Errorf("with values such as %s:\n%s", shape(8), diff)
			}
		}
	}
}

func TestPercentilesOfALongLogAreWithinAFifthOfAPercent(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	random, all := rand.New(rand.NewPCG(1, 2)), make([]float64, 10_001)
	for i := range all {
		all[i] = 3000 + 1000*math.Exp(random.NormFloat64())
		log.WriteString(creation{at: monday, project: i % 2500, seconds: all[i] / 1000, steps: []timing{{"seed", all[i] / 2000}}}.String())
	}
	slices.Sort(all)
	o := run(t, nil, entry.ExitOK, "logs", "--projects=1", writeFile(t, log.String())).says("projects were told apart")
	if diff := cmp.Diff([]float64{all[5000], all[9500], all[9900]}, figures(o.head(total))[2:], cmpopts.EquateApprox(0.002, 0)); diff != "" {
		t.Error(diff)
	}
	if seed := o.head(total).Steps[0]; seed.Count != 10_001 || seed.SharePct != 50 {
		t.Errorf("the step was counted %d times, with a share of %v%%", seed.Count, seed.SharePct)
	}
	if busiest, others := *o.head(total + ":0 team/app-0").Requests, *o.head(total + ":other").Requests; busiest != 5 || others != 9996 {
		t.Errorf("the busiest project has %d creations, and the others %d", busiest, others)
	}
}

func TestWhatIsNoCreationIsCountedAndLeftOut(t *testing.T) {
	t.Parallel()
	good, slow := creation{at: monday, project: 1, seconds: 4}.String(), creation{at: monday, project: 1, seconds: 900}.String()
	log := writeFile(t, good+otherLine+slow[:80]+"\nnot JSON\n\n"+
		strings.Replace(slow, "Ci::CreatePipelineService", "Gitlab::Ci::Lint", 1)+
		strings.Replace(slow, `persisted":true`, `persisted":false`, 1)+
		creation{at: monday, seconds: -3}.String()+
		`{"class":"Gitlab::Ci::Pipeline::Logger","pipeline_creation_duration_s":{"count":1}}`+"\n"+
		`{"class":"Gitlab::Ci::Pipeline::Logger","pipeline_creation_service_duration_s":6}`)
	o := run(t, nil, entry.ExitOK, "logs", log).says(
		"1 lint, 1 dry-run or unsaved, 1 of other classes, 4 broken", "timed by pipeline_creation_service_duration_s instead: 1", "too few samples for a p99")
	if test := o.head(total); *test.Requests != 2 || *test.Duration.Avg != 5000 || test.Metrics["broken_lines"].Values["count"] != 4 {
		t.Errorf("figures %v, counts %v", figures(test), test.Metrics)
	}
	if warnings := o.verdict().Warnings; !slices.Contains(warnings, log+": 4 of 9 lines broken and left out, the first at line 3") {
		t.Errorf("the verdict's warnings: %q", warnings)
	}
}

func TestTheTargetHoldsForTheChosenProject(t *testing.T) {
	t.Parallel()
	log := writeFile(t, ladder(nil))
	run(t, nil, entry.ExitOK, "logs", "--target=100s", log)
	run(t, nil, entry.ExitGate, "logs", "--target=99.5s", log)
	for _, project := range []string{"2", "team/app-2"} {
		run(t, nil, entry.ExitOK, "logs", "--target=99.5s", "--project", project, log).says("51 of other projects")
	}
}

// days has a creation every five minutes for three days, slowest at noon.
func days(from time.Time, factor float64) string {
	var log strings.Builder
	random := rand.New(rand.NewPCG(uint64(from.Unix()), 2))
	for i := range 3 * 288 {
		load := 1 - 0.3*math.Cos(2*math.Pi*float64(i)/288)
		s := factor * load * (10 + 2*random.ExpFloat64())
		log.WriteString(creation{at: from.Add(time.Duration(i) * 5 * time.Minute), project: 1, seconds: s, steps: []timing{{"seed", s / 2}}}.String())
	}
	return log.String()
}

func TestTwoPeriodsShowWhetherTheMeanWasHalved(t *testing.T) {
	t.Parallel()
	next := monday.AddDate(0, 0, 7)
	for _, c := range []struct {
		factor  float64
		verdict artifact.Outcome
		code    int
	}{{0.4, artifact.Improved, 0}, {0.7, artifact.Improved, 0}, {1, artifact.Unchanged, 0}, {1.3, artifact.Regressed, entry.ExitGate}} {
		before, after := days(monday, 1), days(next, c.factor)
		for _, args := range [][]string{
			{"--before", writeFile(t, before), writeFile(t, after)}, {"--split", next.Format(time.RFC3339), writeFile(t, after+before)},
		} {
			v := run(t, nil, c.code, append([]string{"logs", "--gain=50"}, args...)...).says("understates a gain").verdict()
			f, change := v.Findings[0], 100*(c.factor-1)
			if v.Verdict != c.verdict || *f.LowPct > change || *f.HighPct < change || v.Criteria[0].Met != (c.factor < 0.5) {
				t.Errorf("%s, %v times as long: %s, %v to %v%%, %+v", args[0], c.factor, v.Verdict, *f.LowPct, *f.HighPct, v.Criteria)
			}
		}
	}
}

func TestTheReportStacksTheStepsAndKeepsTheirNamesAsText(t *testing.T) {
	t.Parallel()
	log := strings.NewReplacer("chain_create", "chain_<script>x", "team/app-1", "<img src=x>").Replace(ladder(nil))
	page, err := os.ReadFile(filepath.Join(run(t, nil, entry.ExitOK, "logs", writeFile(t, log)).dir, artifact.ReportFile))
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]bool{
		`x="0.0" y="22" width="500.0"`: true, `x="500.0" y="22" width="250.0"`: true, "all else": true,
		"&lt;script&gt;x": true, "<script>x": false, "<img src=x>": false,
	} {
		if strings.Contains(string(page), text) != want {
			t.Errorf("the report holds %q: %v", text, !want)
		}
	}
}

func TestALogThatMeasuresNothingIsNeverGreen(t *testing.T) {
	t.Parallel()
	good := writeFile(t, ladder(nil))
	for _, c := range []struct {
		code int
		text string
		args []string
	}{
		{entry.ExitNotMeasured, "the logs hold no pipeline creation", []string{writeFile(t, "")}},
		{entry.ExitNotMeasured, "the logs hold no pipeline creation", []string{writeFile(t, otherLine)}},
		{entry.ExitNotMeasured, "the earlier period holds no", []string{"--split=2020-01-01T00:00:00Z", good}},
		{entry.ExitNotMeasured, "the later period holds no", []string{"--before", good, writeFile(t, otherLine)}},
		{entry.ExitBadInput, "every line is broken (2 in all)", []string{good, writeFile(t, "a,b\n1,2\n")}},
		{entry.ExitBadInput, "no hit of the export is a pipeline creation", []string{writeFile(t, asHits.Replace(otherLine))}},
		{entry.ExitBadInput, "--time-zone", []string{"--split=2020-01-01T00:00:00Z", writeFile(t, "Time,json.pipeline_creation_duration_s\n\"Mar 2, 2026 @ 10:00:00.000\",4\n")}},
		{entry.ExitBadInput, "no such file", []string{good + ".1"}},
		{entry.ExitBadInput, "given twice", []string{"--before", good, good}},
		{entry.ExitBadInput, "--gain needs something to compare with", []string{"--gain=50", good}},
		{entry.ExitBadInput, "--split needs each line's time", []string{"--split=2020-01-01T00:00:00Z", writeFile(t, `{"pipeline_creation_duration_s":4}`)}},
	} {
		if v := run(t, nil, c.code, append([]string{"logs"}, c.args...)...).says(c.text).verdict(); v.Passed || v.Verdict != artifact.NotMeasured {
			t.Errorf("%s: the verdict is %s", c.text, v.Verdict)
		}
	}
}

func TestAnInputIsNeverOverwritten(t *testing.T) {
	t.Parallel()
	earlier := run(t, nil, entry.ExitOK, "logs", writeFile(t, ladder(nil)))
	results := filepath.Join(earlier.dir, artifact.ResultsFile)
	for _, args := range [][]string{{"logs", results}, {"probe", "--base", results}} {
		got := testenv.Call(t, timer.Main, nil, append(args, "--out", earlier.dir)...)
		if got.Code != entry.ExitBadInput || *earlier.head(total).Requests != 101 {
			t.Errorf("%s: %+v", args[0], got)
		}
	}
}
