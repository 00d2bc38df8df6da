package e2e_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// step runs one of the binaries in the trial's home, and requires an exit code and a text.
func (r *trial) step(wantCode int, want, line string) {
	r.t.Helper()
	args := strings.Fields(line)
	cmd := exec.Command(filepath.Join(binDir(r.t), args[0]), args[1:]...)
	cmd.Dir, cmd.Env = r.home, r.env
	if out, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != wantCode || !strings.Contains(string(out), want) {
		r.t.Fatalf("%s: %v, want exit %d and %q in:\n%s", line, err, wantCode, want, out)
	}
}

func (r *trial) record(path string, record artifact.Record) {
	r.t.Helper()
	if err := artifact.Read(filepath.Join(r.home, path), record); err != nil {
		r.t.Fatal(err)
	}
}

func TestShardsMakeOneVerdictOrNone(t *testing.T) {
	t.Parallel()
	r := newTrial(t)
	r.write(cperfYML, subjectCommand)
	r.script("cart", "iterations: 3", "get('/')")
	r.script("search", "iterations: 5", "get('/')")
	r.commit()
	for i, tests := range []int{1, 1, 0} {
		r.step(0, fmt.Sprintf("partial: shard %d of 3 has %d of the 2 tests", i+1, tests), fmt.Sprintf("cperf run --shard %d/3 --out s%[1]d shop", i+1))
	}
	r.step(entry.ExitBadInput, "--shard cannot be", "validator --shard 4/3 shop")
	r.step(entry.ExitBadInput, "ABSENT", "cperf run --shard 2/3 --secret ABSENT --out failed shop")
	r.step(0, "", "cperf run --shard 3/3 --set TAG=2 --out tagged shop")
	r.commit()
	r.step(0, "", "cperf run --shard 3/3 --out later shop")

	var second, all artifact.Results
	r.record("s2/results.json", &second)
	second.Hardware.CPUModel = "another"
	if err := artifact.Write(filepath.Join(r.home, "s2/results.json"), &second); err != nil {
		t.Fatal(err)
	}
	r.step(0, "search", "k6-summarizer --out all s3/run s2/results.json s1")
	r.step(0, "", "perf-judge all/results.json")
	r.step(0, "Recorded", "baseline-keeper update --store store all/results.json")
	r.record("all/results.json", &all)
	if len(all.Tests) != 2 || *all.Tests[0].Requests != 3 || *all.Tests[1].Requests != 5 || all.Gate.Tests != 2 || all.Gate != second.Gate {
		t.Errorf("merged %+v", all)
	}
	if kept := artifact.NewHistoryRun(&all); kept.Find("search").Hardware.CPUModel != "another" || kept.Hardware.CPUModel == "another" {
		t.Errorf("the history would mistake a test's machine: %+v", kept)
	}

	const notMeasured = 3
	r.step(notMeasured, "only shard 1 of 3", "perf-judge --out alone s1/results.json")
	r.step(entry.ExitBadInput, "only shard 1 of 3", "baseline-keeper update --store store s1/results.json")
	for _, c := range []struct {
		inputs, want string
		code         int
	}{
		{"s1 s3", "shard 2 of 3 is missing", notMeasured},
		{"s1 absent s3", "shard 2 of 3 is missing", notMeasured},
		{"--shards 3 s1/run", "shard 3 of 3 is missing", notMeasured},
		{"--shards 1 absent", "shard 1 of 1 is missing", notMeasured},
		{"s1 s2 s2/results.json s3", "shard 2 of 3 was given more than once", notMeasured},
		{"s1 failed s3", "shard 2 of 3 failed: the secret ABSENT", notMeasured},
		{"s1 s2 later", "differs in its commit", entry.ExitBadInput},
		{"s1 s2 tagged", "differs in its variants", entry.ExitBadInput},
		{"--shards 2 s1 s2", "in a run of 2 shards", entry.ExitBadInput},
	} {
		r.step(c.code, c.want, "k6-summarizer --out all "+c.inputs)
		r.step(notMeasured, "", "perf-judge all/results.json")
		r.step(entry.ExitBadInput, "is not recorded", "baseline-keeper update --store store all/results.json")
		var verdict artifact.Verdict
		if r.record("all/verdict.json", &verdict); verdict.Passed || verdict.Verdict != artifact.NotMeasured || !strings.Contains(verdict.Reason, c.want) {
			t.Errorf("%s gives %+v", c.inputs, verdict)
		}
	}
}

const parallelTemplate = "tests-performance-parallel"

func TestShardJobsEndInOneNoteThatNamesALostOne(t *testing.T) {
	t.Parallel()
	p := searchProject(t)
	p.addTest("performance-test", "first", "count>0")
	p.write("performance-test/k6-test/other.js", fmt.Sprintf(pipelineScript, "second", "count>0"))
	pipeline := "include:\n" + p.include(parallelTemplate, "shards: 2") + p.include(localTemplate, "dind: false, base_ref: none")
	p.write(".gitlab-ci.yml", pipeline)
	p.commit()
	log := p.runPipeline("")
	var verdict artifact.Verdict
	p.artifact(artifact.VerdictFile, &verdict)
	if note := p.onlyNote(log); !verdict.Passed || len(verdict.Rows) != 2 || !holdsRow(note, verdict.Rows[0]) || !holdsRow(note, verdict.Rows[1]) {
		t.Errorf("verdict %+v, note:\n%s\n%s", verdict, note, log)
	}

	p.write(".gitlab-ci.yml", pipeline+"tests:performance-shard:\n  before_script: ['[ $CI_NODE_INDEX = 1 ]']\n")
	p.commit()
	p.git("clean", "-fdxq", "cperf-out", ".gitlab-ci-local/artifacts")
	_, log, _ = p.ciLocal()
	ending := jobEnding.FindStringSubmatch(log) // of the merging job, as a shard's name has a number after it
	if note := p.onlyNote(log); ending == nil || ending[1] != "FAIL 3" || !strings.Contains(note, "shard 2 of 2 is missing") {
		t.Errorf("the job ends with %q, note:\n%s\n%s", ending, note, log)
	}
}

func TestShardJobsTakeTheirComponentsSettings(t *testing.T) {
	t.Parallel()
	p := newCIProject(t, t.TempDir())
	p.write(".gitlab-ci.yml", "image-build: {stage: build, script: [make]}\ninclude:\n"+
		p.include(localTemplate, "component: api, needs: [{job: image-build}], folder: api/tests")+
		p.include(parallelTemplate, "component: api")+p.include(localTemplate, "component: web"))
	p.commit()
	out, log, _ := p.ciLocal("--list-csv")
	for job, want := range map[string]int{"tests:performance-shard:api": 3, "[image-build]": 2, "tests:performance:api;": 1, "shard:web": 0} {
		if got := strings.Count(out, job); got < want || want == 0 && got > 0 {
			t.Errorf("%s is listed %d times, want %d:\n%s", job, got, want, log)
		}
	}
}
