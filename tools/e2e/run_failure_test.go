package e2e_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// endless outlasts trialPatience, so only cperf can end it in time.
const endless = "vus: 1, duration: '1h'"

func TestRunStopsWhenTheComponentDies(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ service, options, path, want string }{
		"under load":            {"restart: 'no'", endless, "/die", `service "api" exited with code 7`},
		"at the last request":   {"restart: 'no'", "iterations: 1", "/die", `service "api" exited with code 7`},
		"with a restart policy": {"restart: always", endless, "/die", `service "api" died and was restarted`},
		"out of memory":         {"mem_limit: 48m, memswap_limit: 48m", endless, "/hoard", "memory"},
		"as a command":          {"", "iterations: 1", "/die", "exit status 7"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newTrial(t)
			if c.service == "" {
				r.write(cperfYML, subjectCommand)
			} else {
				r.services("\n  api: {<<: *subject, ports: [8080], " + c.service + "}")
			}
			r.script("fatal", c.options, "if (__ITER > 0) sleep(0.1); get('/'); if (__ITER === 0) get('"+c.path+"');")
			r.run(entry.ExitNotMeasured).wantNotMeasured(c.want, "last words")
		})
	}
}

func TestRunNeverPassesWhatK6DidNotMeasure(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		k6, options, body, want string
		code                    int
	}{
		"every iteration throws":   {body: "throw new Error('no such user');", code: entry.ExitNotMeasured, want: "no such user"},
		"exit 0 without samples":   {k6: "exit 0", code: entry.ExitNotMeasured, want: "wrote no samples"},
		"exit 99 without samples":  {k6: "exit 99", code: entry.ExitNotMeasured, want: "99"},
		"k6 is killed":             {k6: "echo half-way; kill -9 $$", code: entry.ExitNotMeasured, want: "half-way"},
		"exit 99 after a good run": {k6: `"$real" "$@"; exit 99`, body: "get('/');", code: entry.ExitGate, want: "FAILED"},
		"a threshold aborts": {
			options: endless + ", thresholds: {http_req_failed: [{threshold: 'rate<0.1', abortOnFail: true}]}",
			body:    "get('/new'); sleep(0.05);", code: entry.ExitGate, want: "rate<0.1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newTrial(t)
			if c.k6 != "" {
				r.standIn("k6", "real='"+testenv.Tool(t, "k6")+"'\n"+`[ "$1" = run ] || exec "$real" "$@"`+"\n"+c.k6)
			}
			r.write(cperfYML, subjectCommand)
			r.script("doomed", c.options, c.body)
			run := r.run(c.code)
			if run.wantIn("the output", run.printed.String(), c.want); run.verdict.Passed {
				t.Error("the verdict is a pass")
			}
			if c.code == entry.ExitNotMeasured {
				run.wantNotMeasured(c.want)
			}
		})
	}
}

func TestRunLeavesNothingOfAnEarlierRun(t *testing.T) {
	t.Parallel()
	r := newTrial(t)
	r.write(cperfYML, subjectCommand)
	r.write("../out/notes.txt", "mine")
	r.script("earlier", "iterations: 1", "get('/');")
	r.run(entry.ExitOK)

	if err := os.Remove(filepath.Join(r.dir, scriptsDir, "earlier.js")); err != nil {
		t.Fatal(err)
	}
	r.script("broken", "iterations: 1", "get(")
	run := r.run(entry.ExitBadInput)
	run.wantNotMeasured("broken.js:6")
	run.wantNowhere("earlier")
	run.wantIn("the user's own file", r.kept("notes.txt"), "mine")

	// A job that is killed outright writes nothing more.
	r.script("broken", endless, "show('loading'); get('/'); sleep(0.1);")
	run = r.start()
	run.await("run/tests/*/*/k6.log", "loading")
	if err := run.cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	<-run.ended
	if strings.Contains(r.kept("*"), "broken.js:6") {
		t.Error("an artifact still gives the earlier run's reason")
	}
	run.wantIn("the verdict", r.kept(artifact.VerdictFile), "not_measured", "killed")
}

func TestRunKeepsAFolderThatIsNotARun(t *testing.T) {
	t.Parallel()
	r := newTrial(t)
	r.write(cperfYML, subjectCommand)
	r.write("../out/run/thesis.txt", "mine")
	r.script("first", "iterations: 1", "get('/');")
	run := r.run(entry.ExitBadInput)
	run.wantNotMeasured("choose another --out")
	run.wantIn("the user's own file", r.kept("run/thesis.txt"), "mine")
}

func TestRunSaysThatTheEngineIsDown(t *testing.T) {
	t.Parallel()
	r := newTrial(t)
	r.write("performance-test/setup/compose.yaml", "services: {api: {image: api, ports: [8080]}}")
	r.env = append(r.env, "DOCKER_HOST=unix://"+filepath.Join(r.home, "none"))
	r.script("first", "iterations: 1", "get('/');")
	r.run(entry.ExitNotMeasured).wantNotMeasured("reach the Docker engine", "DOCKER_HOST")
}

// builtProject has a network, volumes, mounts and a built image to leave behind.
func builtProject(t *testing.T, step, command string) *trial {
	t.Helper()
	r := newTrial(t)
	r.dockerfile(step)
	r.write("data/greeting", "hello")
	r.write(composeYML, `services:
  api:
    build: {context: ../.., labels: [<mark>]}
    labels: [<mark>]
    command: `+command+`
    ports: [8080]
    volumes: ["state:/state", "../../data:/data", "../../Dockerfile:/Dockerfile:ro"]
volumes: {state: {labels: [<mark>]}}
networks: {default: {labels: [<mark>]}}`)
	r.script("long", endless, "show('loading'); get('/'); sleep(0.1);")
	return r
}

func TestRunCleansUpAfterAFailedBuild(t *testing.T) {
	t.Parallel()
	r := builtProject(t, `RUN ["/subject", "print=syntax error <mark>", "exit=1"]`, "[serve]")
	r.run(entry.ExitNotMeasured).wantNotMeasured("build the images", "syntax error")
}

func TestRunCleansUpAfterSIGTERM(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ step, command, file, text string }{
		"while building":     {`RUN ["/subject", "print=<mark>", "print=com${X}piling", "sleep=1h"]`, "[serve]", "run/logs/*-images.log", "compiling"},
		"while creating":     {"", "[serve]", "run/logs/*-compose.log", "Creating"},
		"while it starts up": {"", "[sleep=1h]", "run/logs/*-compose.log", "Started"},
		"under load":         {"", "[serve]", "run/tests/*/*/k6.log", "loading"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run := builtProject(t, c.step, c.command).start()
			run.await(c.file, c.text)
			run.terminate()
			// What the engine was still creating may show only now.
			time.Sleep(time.Second)
			run.wantNothingLeft()
		})
	}
	t.Run("a command with children", func(t *testing.T) {
		t.Parallel()
		r := newTrial(t)
		r.write(cperfYML, "target:\n  command: trap '' TERM; sleep 600 & <subject> serve; true")
		r.script("long", endless, "show('loading'); get('/'); sleep(0.1);")
		run := r.start()
		run.await("run/tests/*/*/k6.log", "loading")
		run.terminate()
		if slices.ContainsFunc(run.results.Tests, func(test artifact.Test) bool { return test.Passed }) {
			t.Error("a test that was cut short has passed")
		}
	})
}

func (r *trialRun) terminate() {
	r.t.Helper()
	if err := r.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		r.t.Fatal(err)
	}
	r.wait(entry.ExitNotMeasured).wantNotMeasured("stopped before it finished")
}
