package timer_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
	"gitlab.com/cperf/cperf/tools/timer"
)

// asCommand makes the test binary pipeline-timer, so that it can be sent signals.
const asCommand = "RUN_AS_PIPELINE_TIMER"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		entry.Run(timer.Main)
	}
	m.Run()
}

// outcome is what a run printed, and where it wrote.
type outcome struct {
	t         testing.TB
	dir, text string
}

func run(t *testing.T, env map[string]string, code int, args ...string) outcome {
	t.Helper()
	dir := t.TempDir()
	got := testenv.Call(t, timer.Main, env, append([]string{"--out", dir}, args...)...)
	if got.Code != code {
		t.Fatalf("%v: exit %d, want %d\n%s%s", args, got.Code, code, got.Stdout, got.Stderr)
	}
	return outcome{t, dir, got.Stdout + got.Stderr}
}

func (o outcome) says(texts ...string) outcome {
	o.t.Helper()
	for _, text := range texts {
		if !strings.Contains(o.text, text) {
			o.t.Errorf("%q is missing from:\n%s", text, o.text)
		}
	}
	return o
}

func (o outcome) read(name string, record artifact.Record) {
	o.t.Helper()
	if err := artifact.Read(filepath.Join(o.dir, name), record); err != nil {
		o.t.Fatal(err)
	}
}

func (o outcome) verdict() (verdict artifact.Verdict) {
	o.t.Helper()
	o.read(artifact.VerdictFile, &verdict)
	return verdict
}

func (o outcome) head(name string) *artifact.Test {
	o.t.Helper()
	var results artifact.Results
	o.read(artifact.ResultsFile, &results)
	test := results.Find(name, artifact.Head)
	if test == nil {
		o.t.Fatalf("results.json has no test %s:\n%s", name, o.text)
	}
	return test
}

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "application_json.log")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

var monday = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)

const otherLine = `{"severity":"INFO","time":"2026-03-02T00:00:00.000Z","class":"Projects::UpdateService","message":"Project \"shop\" was renamed"}` + "\n"

// shapes are the ways in which GitLab has written so many seconds.
var shapes = []func(seconds float64) string{
	func(s float64) string { return fmt.Sprint(s) },
	func(s float64) string { return fmt.Sprintf(`{"count":2,"max":%v,"sum":%v}`, 0.75*s, s) },
	func(s float64) string { return fmt.Sprintf(`{"count":2,"min":%v,"max":%v,"avg":%v}`, s/4, 0.75*s, s/2) },
}

// creation is one line of the log.
type creation struct {
	at      time.Time
	project int
	seconds float64
	steps   []timing
	shape   func(float64) string
}

type timing struct {
	name    string
	seconds float64
}

func (c creation) String() string {
	if c.shape == nil {
		c.shape = shapes[0]
	}
	line := fmt.Appendf(nil, `{"severity":"INFO","time":%q,"meta.project":"team/app-%d","class":"Gitlab::Ci::Pipeline::Logger",`+
		`"pipeline_creation_caller":"Ci::CreatePipelineService","project_id":%[2]d,"pipeline_persisted":true,"pipeline_source":"push",`+
		`"pipeline_creation_service_duration_s":%v,"yaml_process_duration_s":%s,"pipeline_creation_duration_s":%s`,
		c.at.Format("2006-01-02T15:04:05.000Z"), c.project, c.seconds+0.5, c.shape(c.seconds/8), c.shape(c.seconds))
	for _, step := range c.steps {
		line = fmt.Appendf(line, `,"pipeline_step_gitlab_ci_pipeline_chain_%s_duration_s":%s`, step.name, c.shape(step.seconds))
	}
	return string(line) + "}\n"
}
