package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"gitlab.com/cperf/cperf/tools/entry"
)

func TestAnOutputFolderIsRefusedWhileItsRunLives(t *testing.T) {
	t.Parallel()
	r := newTrial(t)
	r.write(cperfYML, subjectCommand)
	r.script("first", "vus: 1, duration: '1h'", "get('/first'); sleep(0.1);")
	first := r.start()
	first.await("run/logs/head-1.log", "request /first")

	second := r.start()
	<-second.ended
	second.wantIn("the second run's output", second.printed.String(), "in use by another run")
	if code := second.cmd.ProcessState.ExitCode(); code != entry.ExitBadInput || !strings.Contains(r.kept("run/logs/head-1.log"), "request /first") {
		t.Errorf("the second run exited with %d, or removed the first one's files", code)
	}

	if err := first.cmd.Process.Signal(syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	<-first.ended
	scratch, _ := filepath.Glob(filepath.Join(r.home, "tmp", "*"))
	for _, dir := range scratch {
		os.RemoveAll(dir)
	}
	r.script("first", "iterations: 1", "get('/');")
	r.run(entry.ExitOK)
}

func TestACommandsDaemonEndsAndItsLogIsCapped(t *testing.T) {
	t.Parallel()
	r := newTrial(t)
	r.write(cperfYML, "target: {command: [sh, -c, '(setsid sleep 600 &); echo first words; seq 2000000; exec <subject> serve']}\n")
	r.script("first", "iterations: 1", "get('/last');")
	run := r.run(entry.ExitOK)
	log := r.kept("run/logs/head-1.log")
	if len(log) > 5<<20 {
		t.Fatalf("the log has %d bytes", len(log))
	}
	for _, part := range []string{"first words\n1\n", "[cperf left out", "request /last"} {
		if !strings.Contains(log, part) {
			run.t.Errorf("the log lacks %q", part)
		}
	}
}

func TestADependencyThatExitsWithZeroUnderLoadIsNamed(t *testing.T) {
	t.Parallel()
	r := newTrial(t)
	// The store ends once the script has called it, and the job before the script begins.
	r.services(`
  api: {<<: *subject, ports: [8080], depends_on: [store]}
  store: {<<: *subject, command: [wait=:8080, print=bye]}
  migrate: {<<: *subject, command: [exit=0]}`)
	r.script("first", "vus: 1, duration: '1h'", "if (__ITER === 0) get('/fetch?http://store:8080/'); get('/'); sleep(0.1);")
	r.run(entry.ExitNotMeasured).wantNotMeasured(`service "store" exited with code 0`, "bye")
}

func TestBaseKeepsItsOwnServiceAndHeadsSeed(t *testing.T) {
	t.Parallel()
	r := newTrial(t)
	r.services("\n  web: {<<: *subject, ports: [9000], environment: {PORT: 9000, VERSION: '${OLD}'}}")
	r.write(cperfYML, "variables: {OLD: old}\nseed: {command: [/subject, exit=1], service: web}\n")
	r.steadyScript("version", "/env?VERSION")
	base := r.commit()
	r.services("\n  api: {<<: *subject, ports: [8080], environment: {VERSION: new}}")
	r.write(cperfYML, shortComparison+"seed: {command: [/subject, exit=0], service: api}\n")
	r.commit()
	r.run(entry.ExitOK, "--base-ref", base).wantCompared("version", "old", "new")
}

func TestAMergeBaseThatCannotBePackedFailsTheHandover(t *testing.T) {
	c := newCentralJobs(t, "")
	c.write(c.shop, "performance_tests/setup/docker-compose.yml", "services: {api: {build: ../.., ports: [8080]}}")
	env := map[string]string{"CI_PROJECT_DIR": c.shop, "CI_COMMIT_SHA": headSHA, "CI_MERGE_REQUEST_DIFF_BASE_SHA": baseSHA}
	if log := c.handover(c.shop, env, entry.ExitNotMeasured, "pack"); !strings.Contains(log, "the merge base cannot be handed over") {
		t.Error(log)
	}
}
