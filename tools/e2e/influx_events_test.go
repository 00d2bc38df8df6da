package e2e_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// annotations returns what the trend dashboard draws, with each time as hours before now.
func (db influxBucket) annotations(now time.Time) []string {
	db.t.Helper()
	var drawn []string
	d := openDashboard(db, "trend")
	for _, a := range d.Annotations.List {
		if !strings.Contains(a.Target.Query, "$timeFilter") {
			db.t.Errorf("Grafana needs $timeFilter in %s", a.Target.Query)
		}
		for _, series := range d.ask(db, a.Datasource, a.Target.Query) {
			for _, row := range series.Rows() {
				var at int64
				if _, err := fmt.Sscan(fmt.Sprint(row["time"]), &at); err != nil {
					db.t.Fatal(err)
				}
				drawn = append(drawn, fmt.Sprintf("%s, %.0f h: %v | %v | %v",
					a.Name, now.Sub(time.Unix(0, at)).Hours(), row[a.Target.TitleColumn], row[a.Target.TextColumn], row[a.Target.TagsColumn]))
			}
		}
	}
	return drawn
}

func TestReleasesChangePointsBreaksAndFlagSwitchesAreDrawnOnTheDashboards(t *testing.T) {
	t.Parallel()
	db, dir, now := newInfluxBucket(t), t.TempDir(), time.Now()
	ago := func(hours int) time.Time { return now.Add(-time.Duration(hours) * time.Hour) }
	shop := artifact.Subject{Component: "shop", Project: "acme/shop"}
	send := func(record artifact.Record) {
		t.Helper()
		file := filepath.Join(dir, "record.json")
		if err := artifact.Write(file, record); err != nil {
			t.Fatal(err)
		}
		writer := exec.Command(filepath.Join(binDir(t), "influx-writer"), "--url", db.URL(), "--retention", "30d", file)
		writer.Env = []string{}
		if printed, err := writer.CombinedOutput(); err != nil || strings.Contains(string(printed), "warning") {
			t.Fatalf("influx-writer: %v\n%s", err, printed)
		}
	}

	tagged := &artifact.Results{Subject: shop, Time: ago(22), Tests: []artifact.Test{}}
	tagged.Tag = "0.9"
	releases := &artifact.Releases{
		Subject: shop, Time: now,
		Versions: []artifact.Release{
			{Name: "1.0", VersionDetails: artifact.VersionDetails{Date: ago(24 * 400)}}, // beyond the retention period
			{Name: "1.1", VersionDetails: artifact.VersionDetails{Date: ago(20), Note: "Uses <b>.", Link: "https://example.com/1.1"}},
		},
		Pairs: []artifact.Pair{{
			Old: "1.0", New: "1.1", Kind: artifact.PairConsecutive, Time: ago(1), Tests: []artifact.TestVerdict{{Name: "search", Verdict: artifact.Regressed}},
			Findings: []artifact.Finding{
				{Test: "search", Metric: artifact.MetricCPU, Base: 4, Head: 5, ChangePct: new(25.0), LowPct: new(20.0), HighPct: new(30.0), Verdict: artifact.Regressed},
				{Test: "search", Metric: artifact.MetricMemory, Base: 4, Head: 4, ChangePct: new(0.0), LowPct: new(-1.0), HighPct: new(1.0), Verdict: artifact.Unchanged},
			},
		}},
	}
	history := func(first, last int, points ...artifact.ChangePoint) *artifact.Baseline {
		b := &artifact.Baseline{Subject: shop, Trends: []artifact.Trend{{Test: "a b,c", Metric: artifact.MetricCPU, ChangePoints: points}, {Test: "a b,c", Metric: artifact.MetricMemory}}}
		for hours := first; hours >= last; hours-- {
			b.Runs = append(b.Runs, artifact.HistoryRun{Time: ago(hours)})
		}
		for i := range b.Trends {
			b.Trends[i].Breaks = []artifact.Break{{Run: first - 9, Commit: "cc", Cause: artifact.BreakScript}}
		}
		return b
	}
	step := func(run int, percent float64) artifact.ChangePoint {
		return artifact.ChangePoint{Run: run, LastBefore: "aa", FirstAfter: "bb", Shift: artifact.Shift{ChangePct: &percent, Worse: percent > 0}}
	}
	trial := &artifact.TrialState{Windows: []artifact.TrialWindow{{Kind: "pilot", Start: ago(8), End: ago(7)}, {Kind: "off", Start: ago(5), End: ago(4)}, {Kind: "on", Start: ago(4)}}}
	trial.Trial.Project, trial.Trial.Flags = "acme/shop", []string{"fast"}
	other := history(20, 5, step(8, 50))
	other.Component = "cart"
	want := []string{
		"Releases, 22 h: Release 0.9 |  | 0.9",
		"Releases, 20 h: Release 1.1 | Uses &lt;b&gt;. 25% more CPU per request in search than 1.0. | 1.1",
		"Changes for the worse, 12 h: CPU per request of a b,c | +10.0% in aa..bb | a b,c",
		"Changes for the better, 16 h: CPU per request of a b,c | -20.0% in aa..bb | a b,c",
		"Breaks, 9 h: Break in a b,c | other script from cc | script",
		"Flag switches, 8 h: Flags on | fast in acme/shop | on",
		"Flag switches, 7 h: Flags put back | fast in acme/shop | restored",
		"Flag switches, 5 h: Flags off | fast in acme/shop | off",
		"Flag switches, 4 h: Flags on | fast in acme/shop | on",
	}
	for range 2 {
		for _, record := range []artifact.Record{tagged, releases, history(20, 5, step(4, -20), step(8, 10)), trial, other} {
			send(record)
		}
		if diff := cmp.Diff(want, db.annotations(now)); diff != "" {
			t.Fatal(diff)
		}
		releases.Time = releases.Time.Add(time.Minute) // as after publishing again
	}
	db.wantNumber(`SELECT count(change_pct) FROM cperf_pair`, 2)
	db.wantNumber(`SELECT change_pct FROM cperf_pair WHERE old = '1.0' AND new = '1.1' AND test = 'search' AND metric = 'cpu_ms_per_request'`, 25)
	wantEveryColumn(t, viewDashboard(db, "releases"))

	// A date is corrected, one change point moves by a run, and the other is now too near the window's start to be found.
	releases.Versions[1].Date = ago(21)
	send(releases)
	send(history(17, 2, step(6, 10)))
	want[1], want[2] = strings.Replace(want[1], "20 h", "21 h", 1), strings.Replace(want[2], "12 h", "11 h", 1)
	if diff := cmp.Diff(want, db.annotations(now)); diff != "" {
		t.Error(diff)
	}
}
