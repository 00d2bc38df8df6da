package e2e_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/influx"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// An influxBucket is the bucket "cperf" of a real server.
type influxBucket struct {
	t *testing.T
	*influx.Client
}

func newInfluxBucket(t *testing.T) influxBucket {
	t.Helper()
	client, err := influx.Open(influx.Config{URL: testenv.InfluxDB(t)}, func(string) string { return "" })
	if err != nil {
		t.Fatal(err)
	}
	return influxBucket{t, client}
}

func (db influxBucket) query(query string) []influx.Series {
	db.t.Helper()
	series, err := db.Query(db.t.Context(), "cperf", query)
	if err != nil {
		db.t.Fatalf("%s: %v", query, err)
	}
	return series
}

func (db influxBucket) wantNumber(query string, want float64) {
	db.t.Helper()
	if series := db.query(query); len(series) == 0 {
		db.t.Errorf("%s gives nothing, want %v", query, want)
	} else if got, _ := series[0].Values[0][1].(json.Number).Float64(); got != want {
		db.t.Errorf("%s gives %v, want %v", query, got, want)
	}
}

// send runs the real influx-writer on an output folder.
func (db influxBucket) send(out string, flags ...string) {
	db.t.Helper()
	writer := exec.Command(filepath.Join(binDir(db.t), "influx-writer"), append(flags, "--verdict", artifact.VerdictFile, artifact.ResultsFile)...)
	writer.Dir, writer.Env = out, []string{"CPERF_INFLUX_URL=" + db.URL(), "CPERF_INFLUX_RETENTION=30d"}
	if printed, err := writer.CombinedOutput(); err != nil {
		db.t.Fatalf("influx-writer: %v\n%s", err, printed)
	}
}

const influxScript = `import http from 'k6/http';
import { sleep } from 'k6';
import { Trend } from 'k6/metrics';
const size = new Trend('reply_size');
export const options = { vus: 1, duration: '%s', tags: { team: 'shop' } };
export default function () { size.add(http.get(__ENV.BASE_URL + '/').body.length); sleep(0.02); }
`

func TestARealRunIsReadBackFromInfluxDBAndFillsEveryDashboard(t *testing.T) {
	t.Parallel()
	r, db := newTrial(t), newInfluxBucket(t)
	r.services("\n  web: {<<: *subject, command: [serve], ports: ['8080:8080'], environment: [VERSION]}\n")
	r.write(cperfYML, shortComparison)
	r.write(scriptsDir+"browse.js", fmt.Sprintf(influxScript, "1h"))
	commit := strings.Repeat("c0", 20)
	r.env = append(r.env, "CI_COMMIT_SHA="+commit, "CI_JOB_ID=77", "CI_COMMIT_BRANCH=feature/a,b", "CI_PROJECT_PATH=acme/shop")
	run := r.run(entry.ExitOK, "--set", "VERSION=new", "--base-set", "VERSION=old", "--k6-out", "influxdb="+db.URL()+"/cperf")

	db.send(r.out, "--run", artifact.RunDir)
	for _, variant := range []string{artifact.Base, artifact.Head} {
		test := run.measured("browse", variant)
		where := fmt.Sprintf(` WHERE component = 'shop' AND variant = '%s'`, variant)
		// The rounds leave out the last moments of the load.
		served := float64(strings.Count(run.kept("run/logs/"+variant+"-*-web.log"), "request /\n"))
		if served < float64(*test.Requests) {
			t.Fatalf("%s served %v requests, and %d were measured", variant, served, *test.Requests)
		}
		db.wantNumber(`SELECT count(value) FROM http_reqs`+where+` AND test = 'browse' AND team = 'shop'`, served)
		db.wantNumber(`SELECT count(value) FROM iteration_duration`+where+` AND value > 0`, served)

		where += ` AND branch = 'feature/a,b' AND environment = 'ci' AND test_type = 'load' AND job_id = '77' AND "commit" = '` + commit + `'`
		db.wantNumber(`SELECT ttfb_p90_ms FROM cperf_test`+where, *test.TTFB.P90)
		db.wantNumber(`SELECT sum(requests) FROM cperf_second`+where, served)
		db.wantNumber(`SELECT sum(samples) FROM cperf_metric_second`+where, served)
		db.wantNumber(`SELECT med FROM cperf_metric`+where+` AND metric = 'reply_size'`, 2)
		// The points cover the time around the rounds too, so their largest may be above the rounds' peak.
		db.wantNumber(fmt.Sprintf(`SELECT max(usage) FROM docker_container_mem%s AND container_name = 'web' AND usage <= %.0f`, where, *test.MemoryPeakBytes), *test.MemoryPeakBytes)
		db.wantNumber(`SELECT count(message) FROM docker_log`+where+` AND message = 'request /'`, served)
	}
	db.wantNumber(`SELECT setup_s FROM cperf_run`, run.results.Timings.SetupS)
	db.wantNumber(`SELECT count(head) FROM cperf_finding`, float64(len(run.verdict.Findings)))

	before := db.query(`SELECT * FROM /^(cperf|docker)_/`)
	db.send(r.out, "--run", artifact.RunDir)
	if diff := cmp.Diff(before, db.query(`SELECT * FROM /^(cperf|docker)_/`)); diff != "" {
		t.Errorf("sending again changed the points:\n%s", diff)
	}

	// Telegraf's point has its own types, which must not conflict with cperf's.
	err := db.Write(t.Context(), "cperf", influx.Point{
		Measurement: "docker_container_mem", Tags: map[string]string{"component": "shop", "collector": "telegraf", "container_name": "staging"},
		Fields: map[string]any{"usage": 1 << 20}, Time: run.results.Time,
	})
	if err != nil {
		t.Fatal(err)
	}
	wantEveryColumn(t, viewDashboard(db, "trend"))
	detail := viewDashboard(db, "run")
	// A comparison this short may have too few rounds for an interval.
	wantEveryColumn(t, detail, "not_measured", "low_pct", "high_pct")
	if memory := detail["Container memory"]; len(memory) != 3 {
		t.Errorf("want the memory of base, head and Telegraf's container, got %v", memory)
	}
	wantAdoptionCounted(db, run)
}

// wantAdoptionCounted sends the run again as the history of several merge requests.
func wantAdoptionCounted(db influxBucket, run *trialRun) {
	const accepted = "accepted"
	histories := [][]artifact.Outcome{
		{artifact.Unchanged},
		{artifact.Regressed, artifact.Regressed, artifact.Unchanged, artifact.Inconclusive},
		{artifact.Regressed, artifact.Improved},
		{artifact.Regressed, accepted},
		{artifact.Unchanged, artifact.Regressed},
		{artifact.Regressed, artifact.NotMeasured},
		{artifact.Regressed, artifact.Inconclusive},
	}
	out, results, verdict := db.t.TempDir(), run.results, run.verdict
	for i, history := range histories {
		for j, outcome := range history {
			results.Component, results.MergeRequest = "cart", int64(i+1)
			results.Time = run.results.Time.Add(time.Duration(10*i+j)*time.Minute - 2*time.Hour)
			verdict.Subject, verdict.Time, verdict.Verdict = results.Subject, results.Time, outcome
			if verdict.Accepted = outcome == accepted; verdict.Accepted {
				verdict.Verdict = artifact.Regressed
			}
			for file, record := range map[string]artifact.Record{artifact.ResultsFile: &results, artifact.VerdictFile: &verdict} {
				if err := artifact.Write(filepath.Join(out, file), record); err != nil {
					db.t.Fatal(err)
				}
			}
			db.send(out)
		}
	}
	shown := viewDashboard(db, "adoption")
	wantEveryColumn(db.t, shown)
	for title, want := range map[string]int{
		"Components": 2, "Runs": 1 + len(slices.Concat(histories...)), "Regressions caught": 6, "Fixed": 2, "Accepted": 1, "Neither": 3,
	} {
		if got := shown[title][0].Values[0][1]; fmt.Sprint(got) != fmt.Sprint(want) {
			db.t.Errorf("the panel %q shows %v, want %d", title, got, want)
		}
	}
}

func TestALiveStreamThatInfluxDBRefusesChangesNoVerdict(t *testing.T) {
	t.Parallel()
	passwords := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); r.URL.Path == "/write" {
			select {
			case passwords <- password:
			default:
			}
		}
		http.Error(w, `{"error":"partial write: max-values-per-tag limit exceeded (100000/100000) dropped=9"}`, http.StatusBadRequest)
	}))
	defer server.Close()
	r := newTrial(t)
	r.write(cperfYML, subjectCommand)
	r.write(scriptsDir+"browse.js", fmt.Sprintf(influxScript, "1s"))
	r.env = append(r.env, "K6_INFLUXDB_PASSWORD=hunter22", "CPERF_K6_OUT=influxdb="+server.URL+"/k6")
	run := r.run(entry.ExitOK, "--set", "K6_INFLUXDB_USERNAME=k6", "--secret", "K6_INFLUXDB_PASSWORD")
	run.wantIn("the output", run.printed.String(), "InfluxDB did not get all of k6's live stream")
	run.wantNowhere("hunter22", "iterations may have ended part-way")
	if len(passwords) == 0 || <-passwords != "hunter22" {
		t.Error("k6 did not send the password")
	}

	for _, output := range []string{"influxdb", "json=samples.json", "influxdb=" + strings.Replace(server.URL, "//", "//k6:hunter22@", 1)} {
		run = r.run(entry.ExitBadInput, "--k6-out", output)
		run.wantNotMeasured("--k6-out")
		run.wantNowhere("hunter22")
	}
}
