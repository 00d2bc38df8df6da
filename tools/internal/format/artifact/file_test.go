package artifact_test

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

func decode(t *testing.T, path string) (document any) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &document)
	}
	if err != nil {
		t.Fatal(err)
	}
	return document
}

// testdata has a folder for each format version. All but hosts.json and seed.json are from real runs.
// Never edit one: add the next.
func TestStoredArtifactsOpenWhole(t *testing.T) {
	for name, record := range map[string]artifact.Record{
		artifact.ResultsFile: &artifact.Results{}, artifact.VerdictFile: &artifact.Verdict{},
		artifact.BaselineFile: &artifact.Baseline{}, artifact.ReleasesFile: &artifact.Releases{},
		artifact.HostsFile: &artifact.Hosts{}, artifact.SeedFile: &artifact.Seeded{},
	} {
		stored, rewritten := filepath.Join("testdata", "v1", name), filepath.Join(t.TempDir(), name)
		if err := errors.Join(artifact.Read(stored, record), artifact.Write(rewritten, record)); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(decode(t, stored), decode(t, rewritten)); diff != "" {
			t.Errorf("%s changed on the way:\n%s", name, diff)
		}
	}
}

func TestReadRefusesOtherFilesByName(t *testing.T) {
	for content, want := range map[string]string{
		`{"schema_version": 99, "tests": []}`:                        "schema_version 99 is newer",
		`{"metrics": {}}`:                                            "not a cperf artifact",
		`{"schema_version": 1, "verdict": "regressed", "tests": []}`: "another kind",
		"{\n\"schema_version\": 1,\n\"tests\": [{\"rps\": \"9\"}]}":  "results.json:3: unexpected string",
		"{\n\"schema_version\": 1,\n":                                "results.json:3: not valid JSON",
	} {
		path := filepath.Join(t.TempDir(), artifact.ResultsFile)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		err := artifact.Read(path, &artifact.Results{})
		if entry.ExitCode(err) != entry.ExitBadInput || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", content, err, want)
		}
	}
}

func TestAFailedWriteKeepsTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "table.csv")
	write := func(text string, outcome error) error {
		return artifact.WriteFile(path, func(w io.Writer) error {
			_, err := io.WriteString(w, text)
			return errors.Join(err, outcome)
		})
	}
	if write("old", nil) != nil || write("half", errors.New("disk full")) == nil {
		t.Fatal("the first write should pass and the second fail")
	}
	content, _ := os.ReadFile(path)
	if files, _ := os.ReadDir(filepath.Dir(path)); string(content) != "old" || len(files) != 1 {
		t.Errorf("the folder holds %v, and the file %q", files, content)
	}
}
