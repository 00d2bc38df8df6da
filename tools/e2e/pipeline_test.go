package e2e_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

const pipelineCompose = `services:
  search:
    build: ../..
    ports: ["8080:8080"]
`

// pipelineScript takes the test's name and a threshold on its requests.
const pipelineScript = `import http from 'k6/http';
import { Trend } from 'k6/metrics';

export const TEST_NAME = %q;
export const options = {
  scenarios: { search: { executor: 'constant-arrival-rate', rate: Number(__ENV.RATE || 20), duration: '1s', preAllocatedVUs: 5 } },
  thresholds: { http_reqs: [%q] },
};
const replyBytes = new Trend('reply_bytes');

export default function () {
  replyBytes.add(http.get(__ENV.BASE_URL + '/search?q=jacket').body.length);
}
`

// searchProject returns the search example as a repository, without its own
// tests, whose jobs find the binaries and the engine.
func searchProject(t *testing.T) *ciProject {
	t.Helper()
	host := testenv.Docker(t)
	testenv.Tool(t, "k6")
	p := newCIProject(t, copyExample(t, "search"))
	if err := os.RemoveAll(filepath.Join(p.dir, "performance-test")); err != nil {
		t.Fatal(err)
	}
	p.variables["DOCKER_HOST"] = host
	p.variables["PATH"] = binDir(t) + string(filepath.ListSeparator) + os.Getenv("PATH")
	return p
}

func (p *ciProject) addTest(folder, name, threshold string) {
	p.t.Helper()
	p.write(folder+"/setup/docker-compose.yml", pipelineCompose)
	p.write(folder+"/k6-test/test.js", fmt.Sprintf(pipelineScript, name, threshold))
}

// includeLocal writes a pipeline of one include for each set of inputs.
func (p *ciProject) includeLocal(inputs ...string) {
	p.t.Helper()
	pipeline := "include:\n"
	for _, set := range inputs {
		pipeline += p.include(localTemplate, "dind: false, "+set)
	}
	p.write(".gitlab-ci.yml", pipeline)
}

// includeAfter writes a pipeline whose one job begins with a shell command.
func (p *ciProject) includeAfter(command string) {
	p.t.Helper()
	p.write(".gitlab-ci.yml", fmt.Sprintf("include:\n%stests:performance:\n  before_script: [%q]\n", p.include(localTemplate, "dind: false"), command))
}

// jobEnding finds how a job ended, such as "WARN 1"; nothing means that it passed.
// gitlab-ci-local's own exit code takes any allow_failure for true.
var jobEnding = regexp.MustCompile(`(?m)^tests:performance\S* +finished in [^A-Z\n]*(.*?) *$`)

// runPipeline expects every job to end in one way, and returns the log.
func (p *ciProject) runPipeline(ending string) string {
	p.t.Helper()
	_, log, _ := p.ciLocal()
	jobs := jobEnding.FindAllStringSubmatch(log, -1)
	if len(jobs) == 0 || slices.ContainsFunc(jobs, func(job []string) bool { return job[1] != ending }) {
		p.t.Fatalf("want jobs that end with %q:\n%s", ending, log)
	}
	return log
}

// onlyNote returns the text of the bot's one note.
func (p *ciProject) onlyNote(log string) string {
	p.t.Helper()
	notes := p.gitlab.MergeRequest.NotesBy(p.gitlab.Bot)
	if len(notes) != 1 {
		p.t.Fatalf("want one note, got %+v\n%s", notes, log)
	}
	return notes[0].Body
}

// artifact reads a file that the last pipeline's jobs kept.
func (p *ciProject) artifact(path string, record artifact.Record) {
	p.t.Helper()
	if err := artifact.Read(filepath.Join(p.dir, "cperf-out", path), record); err != nil {
		p.t.Fatal(err)
	}
}

// holdsRow reports whether one line of a note has the row's name and figures.
func holdsRow(note string, row artifact.Row) bool {
	for line := range strings.Lines(note) {
		rps, _, _ := strings.Cut(row.RPSResult, " ")
		if strings.Contains(line, row.Name) && strings.Contains(line, rps) && strings.Contains(line, row.TTFBAvg) {
			return true
		}
	}
	return false
}

func TestTwoPipelinesLeaveOneNoteWithTheSecondTable(t *testing.T) {
	t.Parallel()
	p := searchProject(t)
	var log string
	for _, name := range []string{"earlier", "later"} {
		p.addTest("performance-test", name, "count>0")
		// For a job with an image, gitlab-ci-local names a folder that it does not use.
		p.includeAfter("export CI_PROJECT_DIR=$(pwd)")
		p.commit()
		log = p.runPipeline("")
	}
	var verdict artifact.Verdict
	p.artifact("verdict.json", &verdict)
	note := p.onlyNote(log)
	if !verdict.Passed || len(verdict.Rows) != 1 || verdict.Rows[0].Name != "later" || !holdsRow(note, verdict.Rows[0]) || strings.Contains(note, "earlier") {
		t.Errorf("want the second run's table %+v in:\n%s\n%s", verdict.Rows, note, log)
	}
	if !strings.HasSuffix(verdict.ReportURL, "/cperf-out/report.html") || !strings.Contains(note, verdict.ReportURL) {
		t.Errorf("want a link to the report, %q, in:\n%s", verdict.ReportURL, note)
	}
	for _, report := range []string{"results.csv", "report.html", "junit.xml", "metrics.txt", "load-performance.json"} {
		if _, err := os.Stat(filepath.Join(p.dir, "cperf-out", report)); err != nil {
			t.Error(err)
		}
	}
}

func TestAMonorepoGetsAJobAndANotePerComponent(t *testing.T) {
	t.Parallel()
	p := searchProject(t)
	p.addTest("api tests", "apiload", "count>0")
	p.addTest("web", "webload", "count>0")
	p.includeLocal(`component: api, folder: api tests, variables: "UNUSED=it's; text\nRATE=7"`, "component: web, folder: web")
	p.commit()
	log := p.runPipeline("")

	notes := p.gitlab.MergeRequest.NotesBy(p.gitlab.Bot)
	if len(notes) != 2 {
		t.Fatalf("want two notes, got %+v\n%s", notes, log)
	}
	for component, rate := range map[string]string{"api": "7", "web": "20"} {
		var verdict artifact.Verdict
		p.artifact(component+"/verdict.json", &verdict)
		if verdict.Component != component || len(verdict.Rows) != 1 || verdict.Rows[0].RPS != rate {
			t.Fatalf("want %s at %s requests a second, got %+v\n%s", component, rate, verdict, log)
		}
		if holdsRow(notes[0].Body, verdict.Rows[0]) == holdsRow(notes[1].Body, verdict.Rows[0]) {
			t.Errorf("want %+v in exactly one of %+v", verdict.Rows[0], notes)
		}
	}
}

func TestABranchPipelineFindsItsMergeRequestAndItsMergeBase(t *testing.T) {
	t.Parallel()
	const dockerfile = "FROM scratch\nCOPY bin/search /search\nENV HIGHLIGHT=%t\nCMD [\"/search\"]\n"
	p := searchProject(t)
	p.addTest("performance-test", "search", "count>0")
	p.includeLocal("budget: 10s")
	p.write("Dockerfile", fmt.Sprintf(dockerfile, true))
	base := p.commit()
	p.git("switch", "--create", "plain-titles")
	p.write("Dockerfile", fmt.Sprintf(dockerfile, false))
	p.commit()
	p.commit()
	p.cloneShallow()
	// A branch pipeline is told neither the merge base nor the target.
	delete(p.variables, "CI_MERGE_REQUEST_IID")
	maps.Copy(p.variables, map[string]string{"CI_PIPELINE_SOURCE": "push", "CI_COMMIT_BRANCH": "plain-titles", "CI_DEFAULT_BRANCH": "main"})
	p.gitlab.MergeRequest.Propose(gitlabtest.Source{Branch: "plain-titles"})
	log := p.runPipeline("")

	var verdict artifact.Verdict
	p.artifact("verdict.json", &verdict)
	if note := p.onlyNote(log); len(verdict.Findings) == 0 || !strings.Contains(note, base[:8]) {
		t.Fatalf("want findings against %s, got:\n%s\n%s", base, note, log)
	}
	// Only an image built from the base's Dockerfile marks up its replies.
	var results artifact.Results
	p.artifact("results.json", &results)
	size := map[string]float64{}
	for _, test := range results.Tests {
		size[test.Variant] = test.Metrics["reply_bytes"].Values["avg"]
	}
	if size[artifact.Head] == 0 || size[artifact.Base] <= size[artifact.Head] {
		t.Errorf("want longer replies from base, got %v", size)
	}
}

func TestAFailedGateWarnsAndItsNoteStaysText(t *testing.T) {
	t.Parallel()
	p := searchProject(t)
	p.addTest("performance-test", "/merge @all |x|", "count>1000")
	p.includeLocal("")
	p.commit()
	log := p.runPipeline("WARN 1")
	if note := p.onlyNote(log); !strings.Contains(note, "/merge @all") || !strings.Contains(note, "1000") {
		t.Errorf("want the test's name and its limit in:\n%s", note)
	}
	if effects := p.gitlab.Effects(); len(effects) != 0 {
		t.Errorf("the note set off %q", effects)
	}
}

func TestAJobThatCannotMeasureFailsAndSaysSoInTheNote(t *testing.T) {
	t.Parallel()
	p := searchProject(t)
	p.addTest("performance-test", "search", "count>0")
	p.write("performance-test/k6-test/test.js", "export default function ( {\n")
	p.includeLocal("")
	p.commit()
	if note := p.onlyNote(p.runPipeline("FAIL 2")); !strings.Contains(note, "test.js") {
		t.Errorf("want the broken script named in:\n%s", note)
	}

	// The same note is replaced when the run dies without a verdict.
	p.includeAfter("cperf() { return 137; }")
	p.commit()
	if note := p.onlyNote(p.runPipeline("FAIL 137")); !strings.Contains(note, "no readable verdict") {
		t.Errorf("want word of the missing verdict in:\n%s", note)
	}
}

func TestANoteThatIsRefusedWarnsAndHidesNoFailure(t *testing.T) {
	t.Parallel()
	p := searchProject(t)
	p.variables["CPERF_GITLAB_TOKEN"] = "expired"
	for exit, ending := range map[int]string{0: "WARN 4", 3: "FAIL 3"} {
		p.includeAfter(fmt.Sprintf("cperf() { return %d; }", exit))
		p.commit()
		if log := p.runPipeline(ending); !strings.Contains(log, "401") {
			t.Errorf("want the refusal in the log:\n%s", log)
		}
	}
}
