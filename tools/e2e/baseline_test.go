package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

const baselineTemplate = "baseline-update"

func TestTheDefaultBranchRecordsAndAMergeRequestOnlyReads(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "k6")
	service := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(service.Close)
	p := newCIProject(t, t.TempDir())
	p.gitlab.Project.SetRole(p.gitlab.Bot, gitlabtest.Developer)
	// The threshold fails the gate, which must not keep the run out of the history.
	p.write("performance-test/k6-test/test.js", strings.ReplaceAll(fmt.Sprintf(pipelineScript, "search", "count>1000"), ".body.length", ".status"))
	p.write("performance-test/cperf.yml", "target:\n  url: "+service.URL+"\n")
	p.write(".gitlab-ci.yml", "include:\n"+p.include(localTemplate, "dind: false, blocking: true")+p.include(baselineTemplate, ""))
	base := p.commit()

	mergeRequest := p.variables
	p.variables = map[string]string{"CI_COMMIT_BRANCH": "main", "CI_DEFAULT_BRANCH": "main", "CPERF_INFLUX_URL": "not an address"}
	for _, variables := range []map[string]string{mergeRequest, p.variables} {
		variables["PATH"] = binDir(t) + string(filepath.ListSeparator) + os.Getenv("PATH")
		variables["CI_API_V4_URL"], variables["CI_PROJECT_ID"], variables["CI_JOB_TOKEN"] = p.gitlab.APIURL, "42", p.gitlab.Bot.JobToken
	}
	log := p.runPipeline("FAIL 1")
	if !strings.Contains(log, "Recorded "+base[:8]) || !strings.Contains(log, "InfluxDB did not get this run") ||
		!strings.Contains(log, "> warning: InfluxDB did not get the change points") {
		t.Fatalf("want the run recorded, and a warning of InfluxDB:\n%s", log)
	}
	if _, err := os.Stat(filepath.Join(p.dir, "cperf-out", artifact.HistoryFile)); err != nil {
		t.Error(err)
	}

	p.git("switch", "--create", "topic")
	p.commit()
	p.variables = mergeRequest
	p.variables["CI_MERGE_REQUEST_DIFF_BASE_SHA"] = base
	before := len(p.gitlab.Requests())
	log = p.runPipeline("FAIL 1")
	var baseline artifact.Baseline
	p.artifact(artifact.BaselineFile, &baseline)
	if len(baseline.Runs) != 1 || baseline.Commit != base || baseline.Runs[0].Sequence == nil {
		t.Errorf("want the one run of %s with its depth, got %+v\n%s", base, baseline, log)
	}
	var verdict artifact.Verdict
	if p.artifact(artifact.VerdictFile, &verdict); verdict.Verdict != artifact.Inconclusive {
		t.Errorf("one run is too little history, but the verdict is %s:\n%s", verdict.Verdict, log)
	}
	for _, request := range p.gitlab.Requests()[before:] {
		if strings.Contains(request, "/packages") && !strings.HasPrefix(request, http.MethodGet) {
			t.Errorf("the merge request's pipeline sent %s", request)
		}
	}
}

func TestEachComponentOfATagGetsItsOwnBaselineJob(t *testing.T) {
	t.Parallel()
	p := newCIProject(t, t.TempDir())
	p.write(".gitlab-ci.yml", "include:\n"+
		p.include(baselineTemplate, "component: api, store: influxdb")+p.include(localTemplate, "component: api")+p.include(localTemplate, "component: web"))
	p.commit()
	p.variables = map[string]string{"CI_COMMIT_BRANCH": "", "CI_COMMIT_TAG": "v1.0.0"}
	jobs := p.jobs()
	update := jobs["baseline:update:api"]
	if len(jobs) != 3 || !update.AllowFailure.Any || update.Needs == nil || (*update.Needs)[0].Job != "tests:performance:api" {
		t.Fatalf("want two tests and api's update, got %+v", jobs)
	}
	if api, web := jobs["tests:performance:api"].Variables["CPERF_STORE"], jobs["tests:performance:web"].Variables["CPERF_STORE"]; api != "influxdb" || web != "" {
		t.Errorf("api reads %q and web %q", api, web)
	}
}

func TestAStoreThatFailsIsAnErrorButLeavesAPairedVerdictStanding(t *testing.T) {
	t.Parallel()
	r := newTrial(t)
	r.write(cperfYML, subjectCommand+shortComparison)
	r.script("version", "vus: 1, duration: '1s'", "get('/env?VERSION'); sleep(0.02);")
	broken := filepath.Join(t.TempDir(), "history")
	if err := os.WriteFile(broken, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	paired := r.run(entry.ExitOK, "--store", broken, "--set", "VERSION=new", "--base-set", "VERSION=old")
	if len(paired.verdict.Findings) == 0 {
		t.Errorf("no findings in %+v", paired.verdict)
	}
	paired.wantIn("the verdict", fmt.Sprintf("%+v", paired.verdict), "not a directory")

	alone := r.run(entry.ExitNotMeasured, "--store", broken)
	if alone.verdict.Verdict != artifact.NotMeasured {
		t.Errorf("the verdict is %s", alone.verdict.Verdict)
	}
	if first := r.run(entry.ExitOK, "--store", broken+"-unborn"); first.verdict.Verdict != artifact.NoBaseline {
		t.Errorf("without any history the verdict is %s", first.verdict.Verdict)
	}
}
