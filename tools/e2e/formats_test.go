package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/tables"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// A CSV file has no version, so its columns may only be added to.
func TestTheCSVFormatsKeepTheirFirstColumns(t *testing.T) {
	t.Parallel()
	const v1 = "tools/internal/format/artifact/testdata/v1/"
	var results strings.Builder
	if err := tables.ResultsCSV(&results, &artifact.Results{}); err != nil {
		t.Fatal(err)
	}
	comparison := mustRun(t, filepath.Join(testenv.Root(t), v1), os.Environ(), filepath.Join(binDir(t), "csv-differ"), "results.csv", "results.csv")
	if !strings.Contains(comparison, "\ncart,ttfb_p90_ms,") {
		t.Errorf("csv-differ does not read the stored results:\n%s", comparison)
	}
	for name, written := range map[string]string{"results.csv": results.String(), "comparison.csv": comparison} {
		if stored, _, _ := strings.Cut(repositoryFile(t, v1+name), "\n"); !strings.HasPrefix(written, stored) {
			t.Errorf("%s began with\n%s\nand now with\n%s", name, stored, written)
		}
	}
	if !strings.Contains(repositoryFile(t, "docs/reference.md"), "\n"+results.String()) {
		t.Errorf("docs/reference.md does not show the columns %s", &results)
	}
}
