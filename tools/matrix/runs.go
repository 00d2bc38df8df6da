package matrix

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// pairsDir holds one folder for each run, below the output folder.
const pairsDir = "pairs"

// run is what one `cperf run` left behind.
type run struct {
	pair    pairing
	results artifact.Results
	verdict artifact.Verdict
}

func runDir(out string, pair pairing) string {
	if pair.Old == "" {
		return filepath.Join(out, pairsDir, pair.New)
	}
	return filepath.Join(out, pairsDir, pair.Old+"_to_"+pair.New)
}

func readRun(out string, pair pairing) (*run, error) {
	r, dir := &run{pair: pair}, runDir(out, pair)
	if err := artifact.Read(filepath.Join(dir, artifact.ResultsFile), &r.results); err != nil {
		return nil, err
	}
	if err := artifact.Read(filepath.Join(dir, artifact.VerdictFile), &r.verdict); err != nil {
		return nil, err
	}
	// cperf replaces its first verdict only after it has written the results.
	if r.results.Failure == "" && len(r.verdict.Tests) == 0 {
		return nil, fmt.Errorf("%s: the results were never judged", dir)
	}
	return r, nil
}

// savedPairs lists the folders that look like runs, whatever they hold.
func savedPairs(out string) ([]pairing, error) {
	entries, err := os.ReadDir(filepath.Join(out, pairsDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var pairs []pairing
	for _, entry := range entries {
		older, newer, joined := strings.Cut(entry.Name(), "_to_")
		if !joined {
			older, newer = "", older
		}
		pairs = append(pairs, pairing{Old: older, New: newer})
	}
	return pairs, nil
}

// variantOf returns the name that the run gives a version, or "" if it has no part in it.
func (r *run) variantOf(version string) string {
	switch version {
	case r.pair.New:
		return artifact.Head
	case r.pair.Old:
		return artifact.Base
	}
	return ""
}

// startFailure says why a version could not start in this run, if that is so.
func (r *run) startFailure(version string) string {
	for _, variant := range r.results.Variants {
		if variant.Name == r.variantOf(version) {
			return variant.Failure
		}
	}
	return ""
}

// failure says why the run falls short of what was asked, if it does.
func (r *run) failure() string {
	if cause := r.startFailure(r.pair.Old); cause != "" && r.results.Failure == "" {
		return r.pair.Old + " could not start: " + cause
	}
	return r.results.Failure
}

// testsOf returns a version's entries as those of a plain run.
func (r *run) testsOf(version string) []artifact.Test {
	var tests []artifact.Test
	for _, test := range r.results.Tests {
		if test.Variant == r.variantOf(version) {
			test.Variant = artifact.Head
			tests = append(tests, test)
		}
	}
	return tests
}

// runs holds the latest run of each pair.
type runs map[pairing]*run

func (rs runs) complete(pair pairing) bool { return rs[pair] != nil && rs[pair].failure() == "" }

// involving returns a version's runs, the best source of its levels first: one
// that did not fail, then one where it is head, which has an entry for every
// test, then the one with its nearest neighbour.
func (rs runs) involving(version string, names []string) []*run {
	var found []*run
	for _, r := range rs {
		if r.variantOf(version) != "" {
			found = append(found, r)
		}
	}
	rank := func(r *run) []int {
		failed, asBase := 0, 0
		if r.results.Failure != "" {
			failed = 1
		}
		if r.pair.Old == version {
			asBase = 1
		}
		return []int{failed, asBase, slices.Index(names, r.pair.New) - slices.Index(names, r.pair.Old)}
	}
	slices.SortFunc(found, func(a, b *run) int {
		return cmp.Or(slices.Compare(rank(a), rank(b)), cmp.Compare(a.pair.Old, b.pair.Old))
	})
	return found
}

// resultsOf returns a version's figures and the pair that they are from, or nil if no run shows that it started.
func (rs runs) resultsOf(version string, names []string) (*artifact.Results, *artifact.Pair) {
	for _, r := range rs.involving(version, names) {
		tests := r.testsOf(version)
		measured := slices.ContainsFunc(tests, func(t artifact.Test) bool { return t.NotMeasured == "" })
		if len(tests) > 0 && (measured || r.results.Failure == "") {
			return &artifact.Results{Hardware: r.results.Hardware, Tests: tests}, &artifact.Pair{Old: r.pair.Old, New: r.pair.New}
		}
	}
	return nil, nil
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}
