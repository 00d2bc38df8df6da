package matrix

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// standInCperf answers with the artifacts that were prepared for its --out, and logs its arguments.
const standInCperf = `#!/bin/sh
here=$(dirname "$0") out=${2#--out=}
echo "$(basename "$out") $*" >>"$here/calls"
mkdir -p "$out" && cp "$here/prepared/$(basename "$out")"/* "$out"
`

// build is how a version behaves: its latency in each test that it can run, or nil if it cannot start.
type build map[string]float64

// trial is a test folder whose pairs a stand-in for cperf measures. tools/e2e runs the real one.
type trial struct {
	t   *testing.T
	dir string
}

// newTrial lists the versions as v1, v2 and so on.
func newTrial(t *testing.T, settings string, builds ...build) *trial {
	tr := &trial{t, t.TempDir()}
	var names []string
	for i, head := range builds {
		names = append(names, "v"+string(rune('1'+i)))
		tr.prepare(pairing{New: names[i]}, nil, head)
		for j, base := range builds[:i] {
			tr.prepare(pairing{Old: names[j], New: names[i]}, base, head)
		}
	}
	tr.write("cperf", standInCperf)
	tr.write("performance-test/versions.yml", "variable: TAG\nversions: ["+strings.Join(names, ", ")+"]\n"+settings)
	return tr
}

func (tr *trial) write(name, text string) {
	tr.t.Helper()
	path := filepath.Join(tr.dir, name)
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o755)); err != nil {
		tr.t.Fatal(err)
	}
}

func (tr *trial) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(tr.dir, name)) // callers compare it with what they expect
	return string(text)
}

func (tr *trial) prepare(pair pairing, base, head build) {
	results := &artifact.Results{Tests: []artifact.Test{}, Variants: []artifact.VariantInfo{{Name: artifact.Base}, {Name: artifact.Head}}}
	verdict := &artifact.Verdict{Verdict: artifact.NotMeasured}
	if head == nil {
		results.Failure, results.Variants[1].Failure = "no such image", "no such image"
	} else if base == nil && pair.Old != "" {
		results.Variants[0].Failure = "no such image"
	}
	for _, name := range []string{"checkout", "search"} {
		if head != nil && base[name]+head[name] > 0 {
			addOutcome(results, verdict, name, base[name], head[name])
		}
	}
	tr.save(filepath.Join("prepared", filepath.Base(runDir("", pair))), results, verdict)
}

func addOutcome(results *artifact.Results, verdict *artifact.Verdict, name string, base, head float64) {
	entry := func(variant string, ms float64) artifact.Test {
		return artifact.Test{Name: name, Variant: variant, Passed: true, TTFB: &artifact.Stats{Med: &ms}}
	}
	if base > 0 {
		results.Tests = append(results.Tests, entry(artifact.Base, base))
	}
	test, outcome := entry(artifact.Head, head), artifact.Unchanged
	switch {
	case head == 0:
		test, outcome = artifact.Test{Name: name, Variant: artifact.Head, NotMeasured: "the script threw"}, artifact.NotMeasured
	case base == 0:
		outcome = artifact.NoBaseline
	case head > base*1.05:
		outcome = artifact.Regressed
	case head < base*0.95:
		outcome = artifact.Improved
	}
	if base > 0 && head > 0 {
		change := 100 * (head - base) / base
		verdict.Findings = append(verdict.Findings, artifact.Finding{
			Test: name, Metric: artifact.MetricTTFBMed, Base: base, Head: head, ChangeAbs: head - base,
			ChangePct: &change, LowPct: new(change - 1), HighPct: new(change + 1), MarginPct: new(5.0), Verdict: outcome,
		})
	}
	results.Tests = append(results.Tests, test)
	verdict.Verdict, verdict.Tests = outcome, append(verdict.Tests, artifact.TestVerdict{Name: name, Verdict: outcome})
}

func (tr *trial) save(dir string, results *artifact.Results, verdict *artifact.Verdict) {
	tr.t.Helper()
	dir = filepath.Join(tr.dir, dir)
	if err := cmp.Or(artifact.Write(filepath.Join(dir, artifact.ResultsFile), results), artifact.Write(filepath.Join(dir, artifact.VerdictFile), verdict)); err != nil {
		tr.t.Fatal(err)
	}
}

// fail replaces a folder's artifacts by those of a run that failed before any version was started.
func (tr *trial) fail(dir, reason string) {
	tr.save(dir, &artifact.Results{Tests: []artifact.Test{}, Failure: reason}, &artifact.Verdict{Verdict: artifact.NotMeasured})
}

// call expects an exit code, and that cperf is run on just these pairs, in this order.
func (tr *trial) call(code int, measured string, args ...string) testenv.Result {
	tr.t.Helper()
	tr.write("calls", "")
	args = append(args, "--cperf", filepath.Join(tr.dir, "cperf"), "--out", filepath.Join(tr.dir, "out"), tr.dir)
	result := testenv.Call(tr.t, Main, nil, args...)
	var pairs []string
	for line := range strings.Lines(tr.read("calls")) {
		pairs = append(pairs, strings.Fields(line)[0])
	}
	if got := strings.Join(pairs, " "); result.Code != code || got != measured {
		tr.t.Fatalf("exit %d after measuring %q, want %d after %q\n%s%s", result.Code, got, code, measured, result.Stdout, result.Stderr)
	}
	return result
}

// expect checks the CSV files, and releases.json in a few words for each gap and pair.
func (tr *trial) expect(files string, story ...string) {
	tr.t.Helper()
	paths, _ := filepath.Glob(filepath.Join(tr.dir, "out", "*", "*.csv")) // the pattern is valid
	for i, path := range paths {
		paths[i] = strings.TrimSuffix(filepath.Base(path), ".csv")
	}
	if got := strings.Join(paths, " "); got != files {
		tr.t.Errorf("CSV files %q, want %q", got, files)
	}
	var releases artifact.Releases
	if err := artifact.Read(filepath.Join(tr.dir, "out", artifact.ReleasesFile), &releases); err != nil {
		tr.t.Fatal(err)
	}
	var got []string
	for _, version := range releases.Versions {
		if version.Failure != "" {
			got = append(got, version.Name+" gap")
		}
	}
	for _, pair := range releases.Pairs {
		got = append(got, pair.Name()+" "+string(pair.Kind)+" "+string(pair.Verdict))
	}
	if strings.Join(got, "\n") != strings.Join(story, "\n") {
		tr.t.Errorf("got  %q\nwant %q", got, story)
	}
}
