package e2e_test

import (
	"compress/gzip"
	"context"
	"crypto/rand"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/moby/moby/client"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// trialPatience is how long a run may take on a machine that is very busy.
const trialPatience = 5 * time.Minute

// The files of a test folder.
const (
	composeYML = "performance-test/setup/docker-compose.yml"
	cperfYML   = "performance-test/cperf.yml"
	scriptsDir = "performance-test/k6-test/"
)

// subjectCommand is a cperf.yml that needs no Docker.
const subjectCommand = "target: {command: [<subject>, serve]}\n"

// A trial is a team's project, on which the real cperf binary runs. In its
// files, <subject> is the program in testdata/subject, <image> an image of it,
// and <mark> a word that no other trial uses.
type trial struct {
	t    *testing.T
	mark string
	// home holds the project, the output, and all scratch files.
	home, dir, out string
	env            []string
	// engine is nil until a Compose file is written.
	engine *client.Client
}

func newTrial(t *testing.T) *trial {
	t.Helper()
	testenv.Tool(t, "k6")
	r := &trial{t: t, mark: "mark" + strings.ToLower(rand.Text()), home: t.TempDir()}
	r.dir, r.out = filepath.Join(r.home, "shop"), filepath.Join(r.home, "out")
	r.env = []string{
		"PATH=" + filepath.Join(r.home, "bin") + string(os.PathListSeparator) + os.Getenv("PATH"),
		"HOME=" + r.home, "TMPDIR=" + filepath.Join(r.home, "tmp"),
	}
	if err := os.Mkdir(filepath.Join(r.home, "tmp"), 0o755); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *trial) write(name, text string) {
	r.t.Helper()
	text = strings.NewReplacer("<subject>", subjectProgram(r.t), "<mark>", r.mark).Replace(text)
	if name == composeYML {
		r.useEngine()
		text = strings.ReplaceAll(text, "<image>", subjectImage(r.t, r.engine))
	}
	path := filepath.Join(r.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		r.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		r.t.Fatal(err)
	}
}

// services writes a Compose file whose services may merge in *subject.
func (r *trial) services(text string) {
	r.t.Helper()
	r.write(composeYML, "x-subject: &subject {image: <image>, labels: [<mark>]}\nservices:"+text)
}

// script writes a test from its options and the body of its function, where get
// asks the component, and show prints a line for wantShown.
func (r *trial) script(name, options, body string) {
	r.t.Helper()
	r.write(scriptsDir+name+".js", `import http from 'k6/http';
import { sleep } from 'k6';
const get = (path) => http.get(__ENV.BASE_URL + path).body;
const show = (text) => console.log('<<' + text + '>>');
export const options = {`+options+`};
export default function () {`+body+"}\n")
}

// standIn puts a shell script first on the PATH.
func (r *trial) standIn(name, script string) {
	r.t.Helper()
	r.write("../bin/"+name, "#!/bin/sh\n"+script+"\n")
	r.chmod("../bin/"+name, 0o755)
}

func (r *trial) chmod(name string, mode os.FileMode) {
	r.t.Helper()
	if err := os.Chmod(filepath.Join(r.dir, name), mode); err != nil {
		r.t.Fatal(err)
	}
}

// A trialRun is one call of cperf run.
type trialRun struct {
	*trial
	cmd     *exec.Cmd
	printed strings.Builder
	ended   chan struct{}
	results artifact.Results
	verdict artifact.Verdict
}

// run requires an exit code, a verdict on disk, and that nothing is left.
func (r *trial) run(wantCode int, flags ...string) *trialRun {
	r.t.Helper()
	return r.start(flags...).wait(wantCode)
}

func (r *trial) start(flags ...string) *trialRun {
	r.t.Helper()
	program := filepath.Join(binDir(r.t), "cperf")
	ctx, cancel := context.WithTimeout(r.t.Context(), trialPatience)
	run := &trialRun{trial: r, ended: make(chan struct{})}
	run.cmd = exec.CommandContext(ctx, program, slices.Concat([]string{"run", "--out", r.out}, flags, []string{"performance-test"})...)
	run.cmd.Cancel = func() error { return run.cmd.Process.Signal(syscall.SIGTERM) }
	run.cmd.Dir, run.cmd.Env, run.cmd.WaitDelay = r.dir, r.env, time.Minute
	run.cmd.Stdout, run.cmd.Stderr = &run.printed, &run.printed
	r.t.Cleanup(cancel)
	if err := run.cmd.Start(); err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { <-run.ended })
	go func() {
		defer close(run.ended)
		_ = run.cmd.Wait() // wait reads the exit code
	}()
	return run
}

func (r *trialRun) wait(wantCode int) *trialRun {
	r.t.Helper()
	<-r.ended
	r.t.Logf("cperf run:\n%s", &r.printed)
	r.wantNothingLeft()
	if code := r.cmd.ProcessState.ExitCode(); code != wantCode {
		r.t.Fatalf("exit %d, want %d; k6 printed:\n%s", code, wantCode, r.kept("run/tests/*/*/k6.log"))
	}
	for file, record := range map[string]artifact.Record{artifact.ResultsFile: &r.results, artifact.VerdictFile: &r.verdict} {
		if err := artifact.Read(filepath.Join(r.out, file), record); err != nil {
			r.t.Fatal(err)
		}
	}
	return r
}

// await returns once a kept file holds a text.
func (r *trialRun) await(pattern, text string) {
	r.t.Helper()
	for !strings.Contains(r.kept(pattern), text) {
		select {
		case <-r.ended:
			r.t.Fatalf("cperf ended before %s held %q:\n%s", pattern, text, &r.printed)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// kept joins the files below --out that match a pattern.
func (r *trial) kept(pattern string) string {
	var all strings.Builder
	paths, _ := filepath.Glob(filepath.Join(r.out, pattern))
	for _, path := range paths {
		data, _ := os.ReadFile(path) // a run that is under way may have removed it
		all.Write(data)
	}
	return all.String()
}

func (r *trialRun) wantIn(what, text string, parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.t.Errorf("%s lacks %q:\n%s", what, part, text)
		}
	}
}

func (r *trialRun) wantShown(lines ...string) {
	r.t.Helper()
	for _, line := range lines {
		r.wantIn("k6's log", r.kept("run/tests/*/*/k6.log"), "<<"+line+">>")
	}
}

// wantNotMeasured requires the reason both in the job log and in the verdict.
func (r *trialRun) wantNotMeasured(reason ...string) {
	r.t.Helper()
	if r.verdict.Verdict != artifact.NotMeasured || r.verdict.Passed {
		r.t.Errorf("verdict %s, passed %v; want not_measured", r.verdict.Verdict, r.verdict.Passed)
	}
	reasons := r.verdict.Reason
	for _, test := range r.verdict.Tests {
		reasons += "\n" + test.Reason
	}
	r.wantIn("the verdict's reason", reasons, reason...)
	r.wantIn("the output", r.printed.String(), reason...)
}

func (r *trialRun) measured(name, variant string) *artifact.Test {
	r.t.Helper()
	test := r.results.Find(name, variant)
	if test == nil || test.Requests == nil || test.NotMeasured != "" {
		r.t.Fatalf("%s was not measured on %s: %+v", name, variant, test)
	}
	return test
}

// wantNowhere searches the output and every file below --out.
func (r *trialRun) wantNowhere(values ...string) {
	r.t.Helper()
	texts := map[string]string{"the output": r.printed.String()}
	err := filepath.WalkDir(r.out, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			texts[path], err = unpackedText(path)
		}
		return err
	})
	if err != nil {
		r.t.Fatal(err)
	}
	for place, text := range texts {
		for _, value := range values {
			if strings.Contains(text, value) {
				r.t.Errorf("%s holds %q", place, value)
			}
		}
	}
}

func unpackedText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var content io.Reader = file
	if filepath.Ext(path) == ".gz" {
		if content, err = gzip.NewReader(file); err != nil {
			return "", err
		}
	}
	data, err := io.ReadAll(content)
	return string(data), err
}
