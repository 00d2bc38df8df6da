package differ

import (
	"encoding/csv"
	"math/big"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// exactTable is a sample read without package table, in exact fractions.
type exactTable struct {
	tests   map[string]map[string]*big.Rat
	metrics []string
}

var (
	sampleMetrics = map[string]string{
		"RPS RESULT": "rps", "Requests/s": "rps", "TTFB AVG": "ttfb_avg_ms", "TTFB P90": "ttfb_p90_ms", "TTFB P95": "ttfb_p95_ms",
		"REQ STATUS": "success_pct", "REQUEST RESULTS": "success_pct", "Type": "", "Name": "", "NAME": "", "RPS": "", "RESULT": "",
		"RESPONSE P95": "95%", // the same metric as Locust's
	}
	sampleFigure = regexp.MustCompile(`^([\d.]+)(?:/s|ms|%)?(?: \(.*\))?$`)
)

func readExactly(t *testing.T, path string) exactTable {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	delimiter, name := "|", 0
	if filepath.Ext(path) == ".csv" {
		delimiter, name = ",", 1
	}
	var header []string
	exact := exactTable{tests: map[string]map[string]*big.Rat{}}
	for line := range strings.Lines(string(data)) {
		cells := strings.Split(line, delimiter)
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		if len(cells) == 1 || strings.HasPrefix(line, "--") {
			continue
		}
		if header == nil {
			header = cells
			continue
		}
		figures := map[string]*big.Rat{}
		for i, metric := range header {
			if renamed, ok := sampleMetrics[metric]; ok {
				metric = renamed
			}
			if metric == "" {
				continue
			}
			m := sampleFigure.FindStringSubmatch(cells[i])
			if m == nil {
				t.Fatalf("%s: %q is not a figure", path, cells[i])
			}
			figures[metric], _ = new(big.Rat).SetString(m[1])
			if !slices.Contains(exact.metrics, metric) {
				exact.metrics = append(exact.metrics, metric)
			}
		}
		exact.tests[cells[name]] = figures
	}
	return exact
}

func exactVerdict(metric string, older, newer *big.Rat) string {
	switch {
	case older == nil:
		return "added"
	case newer == nil:
		return "removed"
	case metric == "Request Count", metric == "Average Content Size":
		return ""
	case older.Cmp(newer) == 0:
		return "unchanged"
	case (newer.Cmp(older) > 0) == (metric == "rps" || metric == "success_pct"):
		return "improved"
	}
	return "regressed"
}

func near(cell string, want *big.Rat, tolerance float64) bool {
	got, ok := new(big.Rat).SetString(cell)
	if !ok || want == nil {
		return cell == "" && want == nil
	}
	off, _ := got.Abs(got.Sub(got, want)).Float64()
	return off <= tolerance
}

func TestEveryPairOfSampleTablesAgreesWithExactArithmetic(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join("testdata", "tables", "*"))
	tables := map[string]exactTable{}
	for _, path := range paths {
		if !strings.Contains(filepath.Base(path), "raw") {
			tables[path] = readExactly(t, path)
		} else if got := testenv.Call(t, Main, nil, path, path); got.Code != entry.ExitBadInput || !strings.Contains(got.Stderr, "raw sample log") {
			t.Errorf("%s: got %+v", path, got)
		}
	}
	if len(tables) < 2 {
		t.Fatalf("too few tables among %q", paths)
	}
	for oldPath, older := range tables {
		for newPath, newer := range tables {
			t.Run(filepath.Base(oldPath)+" to "+filepath.Base(newPath), func(t *testing.T) {
				checkComparison(t, testenv.Call(t, Main, nil, oldPath, newPath), older, newer)
			})
		}
	}
}

func checkComparison(t *testing.T, got testenv.Result, older, newer exactTable) {
	rows, err := csv.NewReader(strings.NewReader(got.Stdout)).ReadAll()
	if err != nil || got.Code != entry.ExitOK {
		t.Fatalf("%v, exit %d: %s", err, got.Code, got.Stderr)
	}
	unseen := map[[2]string]bool{}
	for _, metric := range older.metrics {
		for _, side := range []exactTable{older, newer} {
			for name := range side.tests {
				if slices.Contains(newer.metrics, metric) {
					unseen[[2]string{name, metric}] = true
				}
			}
		}
	}
	for _, row := range rows[1:] {
		if row[1] == "RESPONSE P95" {
			row[1] = sampleMetrics[row[1]]
		}
		key := [2]string{row[0], row[1]}
		o, n := older.tests[row[0]][row[1]], newer.tests[row[0]][row[1]]
		var change *big.Rat
		if o != nil && n != nil && o.Sign() != 0 {
			change = new(big.Rat).Quo(n, o)
			change.Sub(change.Mul(change, big.NewRat(100, 1)), big.NewRat(100, 1))
		}
		if !unseen[key] || !near(row[2], o, 1e-9) || !near(row[3], n, 1e-9) || !near(row[4], change, 0.00501) || row[5] != exactVerdict(row[1], o, n) {
			t.Errorf("got %q for %v to %v", row, o, n)
		}
		delete(unseen, key)
	}
	if len(unseen) > 0 {
		t.Errorf("no rows for %v", unseen)
	}
}
