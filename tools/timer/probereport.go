package timer

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/sketch"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

const blocksPerProbe = 10

// testName keeps dry runs out of the history of real creations.
func (f *probeFlags) testName() string {
	if f.Lint {
		return testName + "_dry_run"
	}
	return testName
}

func (f *probeFlags) readBase() (*artifact.Test, error) {
	if f.Base == "" {
		return nil, nil
	}
	var earlier artifact.Results
	if err := artifact.Read(f.Base, &earlier); err != nil {
		return nil, err
	}
	test := earlier.Find(f.testName(), artifact.Head)
	if test == nil || test.NotMeasured != "" || test.ScriptHash == "" || len(test.Rounds) == 0 {
		return nil, cli.Problem{File: f.Base, Cause: "holds no finished probe of " + f.testName(), Remedy: "give the results.json of a probe in the same mode"}.Err()
	}
	return new(asBase(*test)), nil
}

func (r *probe) report(results *artifact.Results, base *artifact.Test, failure error) {
	warn := func(applies bool, format string, args ...any) {
		if applies {
			results.Warnings = append(results.Warnings, fmt.Sprintf(format, args...))
		}
	}
	warn(r.unaccounted() > 0, "%s", r.leftBehind())
	if len(r.samples) == 0 {
		return
	}
	test, timeouts := r.test()
	warn(r.Lint, "a lint dry run stops before the database is written, so it reads low: creating the pipeline takes longer")
	warn(r.Lint && r.generated() && r.size().includes > 0, "a dry run commits no files, so the generated jobs were sent as one text, without includes")
	warn(timeouts > 0, "%d of %d creations timed out or failed, and count as %s or more: the true figures may be higher", timeouts, len(r.samples), r.Timeout)
	warn(r.limited > 0, "requests that the creation limit refused, which are not samples: %d; lower --per-minute", r.limited)
	results.Warnings, test.Warnings = append(results.Warnings, test.Warnings...), nil
	if failure != nil {
		test.Passed, test.NotMeasured = false, fmt.Sprintf("the probe broke off after %d of %d creations", len(r.samples), r.Count)
	} else if base != nil {
		warn(base.ScriptHash != test.ScriptHash, "the base timed another project, branch or size")
		results.Warnings = append(results.Warnings, compareWith(base, &test)...)
		results.Tests = append(results.Tests, *base)
	}
	results.Tests = append(results.Tests, test)
}

func (r *probe) test() (test artifact.Test, timeouts int) {
	var durations sketch.Sketch
	for _, s := range r.samples {
		if durations.Add(milliseconds(s.length)); s.timedOut {
			timeouts++
		}
	}
	test = newTest(r.testName(), &durations, r.target())
	test.SuccessRate = new(1 - float64(timeouts)/durations.Count())
	test.Metrics = map[string]artifact.Metric{"timeouts": counter(timeouts), "rate_limited": counter(r.limited)}
	// The history compares only runs with the same hash.
	test.ScriptHash = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, r.project, r.Ref, r.generated(), r.size())))
	var blocks []block
	for samples := range slices.Chunk(r.samples, max(len(r.samples)/blocksPerProbe, 1)) {
		first := samples[0].start
		b := block{start: first, length: max(samples[len(samples)-1].start.Sub(first), time.Millisecond)}
		for _, s := range samples {
			b.seconds = append(b.seconds, float32(s.length.Seconds()))
		}
		blocks = append(blocks, b)
	}
	addRounds(&test, blocks, blocks)
	return test, timeouts
}
