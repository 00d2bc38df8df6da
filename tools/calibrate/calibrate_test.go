package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

func mustChoose(t *testing.T, noise string, names ...string) []series {
	t.Helper()
	chosen, err := choose(options{Case: names, Noise: noise})
	if err != nil {
		t.Fatal(err)
	}
	return chosen
}

func recordOf(s series, number int, verdict artifact.Outcome, baseP90, headP90 float64) record {
	return record{
		Case: s.name, Noise: s.noise, Number: number, Flags: s.flags(), Verdict: verdict, Green: verdict == artifact.Unchanged, WallS: float64(10 * number),
		Changes: map[string]float64{s.effect: float64(number)}, BaseP90Ms: &baseP90, HeadP90Ms: &headP90,
	}
}

func TestEverySeriesRunsOnceBeforeAnyRunsTwice(t *testing.T) {
	all := mustChoose(t, "both")
	for _, j := range pending(all, nil)[:len(all)] {
		if j.number != 1 {
			t.Errorf("%s comes before another series' first run", j)
		}
	}
}

func TestResumesButRepeatsRunsWithOtherKnobValues(t *testing.T) {
	s := mustChoose(t, noisy, "cpu10-go")[0]
	s.runs = 3
	retuned := s
	retuned.head++
	done := []record{recordOf(s, 1, artifact.Regressed, 1, 1), recordOf(retuned, 2, artifact.Regressed, 1, 1)}
	if got, want := fmt.Sprint(pending([]series{s}, done)), "[cpu10-go-noisy-02 cpu10-go-noisy-03]"; got != want {
		t.Errorf("pending = %s, want %s", got, want)
	}
}

func TestReportCountsAlarmsAndTheRuleOnTheSameRuns(t *testing.T) {
	var records []record
	for _, s := range mustChoose(t, noisy, "same-go", "cpu10-go") {
		records = append(records,
			recordOf(s, 1, artifact.Regressed, 10, 20),
			recordOf(s, 2, artifact.Improved, 20, 11.5), // 15% over the earlier base
			recordOf(s, 3, artifact.Unchanged, 10, 21),  // 5% over it
			recordOf(s, 4, artifact.Inconclusive, 10, 10),
		)
	}
	dir := t.TempDir()
	if err := writeJournal(filepath.Join(dir, "runs.jsonl"), records); err != nil {
		t.Fatal(err)
	}
	got := testenv.Call(t, calibrate, nil, "--report", "--out", dir)
	for _, row := range []string{
		"| same-go | noisy | +2.5% `cpu_ms_per_request` | 2/4 (50%) | 1/4 (25%) | 1/3 (33%) | 1/4 (25%) | 1 | 0 | 25 s / 40 s |",
		"| cpu10-go | noisy | +2.5% `cpu_ms_per_request` | 1/4 (25%) | - | 1/3 (33%) | 1/4 (25%) | 1 | 1 | 25 s / 40 s |",
	} {
		if !strings.Contains(got.Stdout, row) {
			t.Errorf("no row %s in:\n%s%s", row, got.Stdout, got.Stderr)
		}
	}
}

func TestPatternsAndCountsChooseInterleavedRuns(t *testing.T) {
	jobs := pending(mustChoose(t, noisy, "cpu25-[rb]*=1", "same-shop=2"), nil)
	want := "[same-shop-noisy-01 cpu25-ramp-noisy-01 cpu25-busy-noisy-01 same-shop-noisy-02]"
	if got := fmt.Sprint(jobs); got != want {
		t.Errorf("pending = %s, want %s", got, want)
	}
}

func TestAFailedGateOnTheSameCodeIsAFalseAlarm(t *testing.T) {
	s := mustChoose(t, quiet, "same-shop")[0]
	r := recordOf(s, 1, artifact.Unchanged, 1, 1)
	r.Exit = entry.ExitGate
	var counted tally
	if counted.add(s, []record{r}); counted.alarms != 1 {
		t.Errorf("got %+v, want one alarm", counted)
	}
}

func TestOnlyTheEndpointThatSlowedCountsAsNamed(t *testing.T) {
	s := mustChoose(t, quiet, "shop-slow30")[0]
	var records []record
	for i, request := range []string{"GET /api/books/{id}", "GET /api/books/{id}/reviews"} {
		dir := t.TempDir()
		verdict := fmt.Sprintf(`{"verdict": "regressed", "headline": "%s is slower", "request_findings": [
			{"request": %[1]q, "metric": "ttfb_med_ms", "change_pct": %d, "verdict": "regressed"}]}`, request, 30+i)
		if err := errors.Join(
			os.WriteFile(filepath.Join(dir, artifact.VerdictFile), []byte(verdict), 0o644),
			os.WriteFile(filepath.Join(dir, artifact.ResultsFile), []byte(`{"schema_version": 1, "tests": []}`), 0o644),
		); err != nil {
			t.Fatal(err)
		}
		r := record{Case: s.name, Noise: s.noise, Number: i + 1, Flags: s.flags(), WallS: float64(60 + 40*i)}
		if err := r.fill(dir); err != nil {
			t.Fatal(err)
		}
		records = append(records, r)
	}
	got := report(records)
	for _, row := range []string{
		"| shop-slow30 | quiet | +30.0% `ttfb_med_ms` | 2/2 (100%) | 1/2 (50%) in 90 s |",
		"| shop-slow30 | quiet | `GET /api/books/{id}` | 1/2 (50%) | 1/2 (50%) |",
		"| shop-slow30 | quiet | GET /api/books/{id}/reviews is slower |",
	} {
		if !strings.Contains(got, row) {
			t.Errorf("no row %s in:\n%s", row, got)
		}
	}
}

func TestTheRightCauseIsCountedByItsRank(t *testing.T) {
	s := mustChoose(t, quiet, "new-go")[0]
	var records []record
	for i, names := range [][]string{{"main.audit"}, {"main.render", "main.audit"}, {"a", "b", "c", "main.audit"}, nil} {
		r := recordOf(s, i+1, artifact.Regressed, 1, 1)
		r.ExplainS = float64(4 * i)
		for _, name := range names {
			r.Causes = append(r.Causes, artifact.Cause{Name: name})
		}
		records = append(records, r)
	}
	if got, row := report(records), "| new-go | quiet | 3/4 (75%) | 1/4 (25%) | 2/4 (50%) | 0/4 (0%) | 6 s / 12 s |"; !strings.Contains(got, row) {
		t.Errorf("no row %s in:\n%s", row, got)
	}
}

func TestBadInputIsNamed(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "runs.jsonl"), []byte("{}\n{\"case\""), 0o644); err != nil {
		t.Fatal(err)
	}
	for want, args := range map[string][]string{
		"runs.jsonl:2:":           {"--report", "--out", dir},
		`no case is called "cpu"`: {"--case", "cpu"},
		"must be 1 or more":       {"--case", "same-go=0"},
	} {
		if got := testenv.Call(t, calibrate, nil, args...); got.Code != entry.ExitBadInput || !strings.Contains(got.Stderr, want) {
			t.Errorf("%v: exit %d with %q, want exit 2 with %q", args, got.Code, got.Stderr, want)
		}
	}
}
