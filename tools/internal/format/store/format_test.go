package store

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// The fixtures are stores of format 1. They are never rewritten: users have such stores.
const format1 = "testdata/format-1"

func readFile(t *testing.T, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func releaseAt(n int, tag string) artifact.HistoryRun {
	run := runAt(n)
	run.Tag, run.PipelineID = tag, run.PipelineID+500
	return run
}

// format1Runs are three runs, the second from a laptop, and two releases.
func format1Runs() []artifact.HistoryRun {
	laptop := runAt(2)
	laptop.Sequence, laptop.PipelineID, laptop.Time = nil, 0, runAt(9).CommitTime
	laptop.Hardware = artifact.Hardware{CPUModel: `A "quick" CPU\`, Cores: 8}
	return []artifact.HistoryRun{runAt(1), laptop, runAt(3), releaseAt(1, "v1.0.0"), releaseAt(3, "stable/1_1")}
}

func TestAStoreOfFormat1OpensWhole(t *testing.T) {
	for name, restore := range map[string]func(*testing.T) *Store{
		"folder": func(t *testing.T) *Store {
			dir := t.TempDir()
			if err := os.CopyFS(dir, os.DirFS(format1+"/folder")); err != nil {
				t.Fatal(err)
			}
			return open(t, dir, nil)
		},
		"registry": func(t *testing.T) *Store {
			r := newRegistry(t, gitlabtest.Developer)
			files, _ := filepath.Glob(format1 + "/registry/*")
			for _, file := range files {
				r.Project.AddPackageFile("cperf-baselines", "team_2fshop__shop", filepath.Base(file), readFile(t, file))
			}
			return r.open()
		},
		"influxdb": func(t *testing.T) *Store {
			server := testenv.InfluxDB(t)
			for _, call := range [][2]string{{"/query?q=CREATE+DATABASE+old", ""}, {"/write?db=old", string(readFile(t, format1, "influxdb.lp"))}} {
				response, err := http.Post(server+call[0], "text/plain", strings.NewReader(call[1]))
				if err != nil {
					t.Fatal(err)
				}
				// InfluxDB sends the status before it runs a query. Only the body's end says that it has.
				body, err := io.ReadAll(response.Body)
				if response.Body.Close(); err != nil || response.StatusCode >= http.StatusMultipleChoices {
					t.Fatalf("%s: %s: %s, error %v", call[0], response.Status, body, err)
				}
			}
			return open(t, server+"?bucket=old", nil)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := restore(t)
			if keys, err := s.Keys(t.Context()); err != nil || !cmp.Equal(keys, []Key{shop}) {
				t.Fatalf("keys %v, error %v", keys, err)
			}
			index, err := s.Index(t.Context(), shop)
			if err != nil {
				t.Fatal(err)
			}
			got, err := s.Load(t.Context(), shop, append(append(index.Runs, index.Releases...), index.Pins...)...)
			if diff := cmp.Diff(append(format1Runs(), releaseAt(1, "v1.0.0")), got); err != nil || diff != "" {
				t.Errorf("error %v, records:\n%s", err, diff)
			}
			if _, added, err := s.Add(t.Context(), runAt(3)); added || err != nil {
				t.Errorf("a retry added a record (%t), error %v", added, err)
			}
		})
	}
}
