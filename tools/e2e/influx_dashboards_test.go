package e2e_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/adapter/influx"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

type grafanaSource struct{ UID string }

// A grafanaDashboard is one of the example's, with its variables as far as they are chosen.
type grafanaDashboard struct {
	Templating struct {
		List []struct {
			Name, Query string
			Datasource  grafanaSource
		}
	}
	Annotations struct {
		List []struct {
			Name       string
			Datasource grafanaSource
			Target     struct{ Query, TitleColumn, TextColumn, TagsColumn string }
		}
	}
	Panels []struct {
		Title      string
		Datasource grafanaSource
		Targets    []struct{ Query string }
	}
	chosen map[string]string
}

func observabilityFile(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testenv.Root(t), "examples", "observability", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// ask fills in a query as Grafana does.
func (d *grafanaDashboard) ask(db influxBucket, source grafanaSource, query string) []influx.Series {
	db.t.Helper()
	if !strings.Contains(string(observabilityFile(db.t, "grafana/provisioning/datasources/influxdb.yaml")), "uid: "+source.UID+"\n") {
		db.t.Errorf("the data source %q is not provisioned", source.UID)
	}
	query = strings.ReplaceAll(query, "$timeFilter", "time >= now() - 1d and time <= now()")
	for name, value := range d.chosen {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(value), "/", `\/`)
		query = strings.NewReplacer("/^$"+name+"$/", "/^"+pattern+"$/", "'$"+name+"'", "'"+value+"'").Replace(query)
	}
	return db.query(query)
}

// openDashboard chooses the first value of each variable.
func openDashboard(db influxBucket, name string) *grafanaDashboard {
	db.t.Helper()
	d := &grafanaDashboard{chosen: map[string]string{}}
	if err := json.Unmarshal(observabilityFile(db.t, "grafana/dashboards/"+name+".json"), d); err != nil || len(d.Panels) == 0 {
		db.t.Fatalf("%s has %d panels: %v", name, len(d.Panels), err)
	}
	for _, variable := range d.Templating.List {
		series := d.ask(db, variable.Datasource, variable.Query)
		if len(series) == 0 {
			db.t.Fatalf("%s: the variable %s has no values", name, variable.Name)
		}
		d.chosen[variable.Name] = fmt.Sprint(series[0].Values[0][1])
	}
	return d
}

// viewDashboard returns what each panel gets. Every query must give data.
func viewDashboard(db influxBucket, name string) map[string][]influx.Series {
	db.t.Helper()
	d, shown := openDashboard(db, name), map[string][]influx.Series{}
	for _, panel := range d.Panels {
		for _, target := range panel.Targets {
			shown[panel.Title] = append(shown[panel.Title], d.ask(db, panel.Datasource, target.Query)...)
		}
		if len(shown[panel.Title]) == 0 {
			db.t.Fatalf("%s: the panel %q has no data", name, panel.Title)
		}
	}
	return shown
}

// wantEveryColumn finds a misspelt field, which InfluxDB answers with empty cells.
func wantEveryColumn(t *testing.T, shown map[string][]influx.Series, mayBeEmpty ...string) {
	t.Helper()
	for title, all := range shown {
		for i, column := range all[0].Columns {
			filled := slices.ContainsFunc(all, func(s influx.Series) bool {
				return slices.ContainsFunc(s.Values, func(row []any) bool { return row[i] != nil })
			})
			if !filled && !slices.Contains(mayBeEmpty, column) {
				t.Errorf("the column %s of the panel %q is empty", column, title)
			}
		}
	}
}

func TestTheObservabilityExampleIsValidCompose(t *testing.T) {
	t.Parallel()
	config := exec.Command(testenv.Tool(t, "docker-compose"), "--profile", "telegraf", "config", "--format", "json")
	config.Dir, config.Stderr = filepath.Join(testenv.Root(t), "examples", "observability"), t.Output()
	config.Env = []string{"HOME=" + t.TempDir(), "GRAFANA_PASSWORD=secret"}
	out, err := config.Output()
	var project struct {
		Services map[string]struct {
			Image string
			Ports []struct {
				HostIP string `json:"host_ip"`
			}
			Volumes []struct{ Source string }
		}
	}
	if err != nil || json.Unmarshal(out, &project) != nil || len(project.Services) != 3 {
		t.Fatalf("error %v:\n%s", err, out)
	}
	for name, service := range project.Services {
		if !regexp.MustCompile(`:\d+\.\d+\.\d+$`).MatchString(service.Image) {
			t.Errorf("the image %s is not pinned", service.Image)
		}
		for _, port := range service.Ports {
			if port.HostIP != "127.0.0.1" {
				t.Errorf("%s is published beyond loopback", name)
			}
		}
		for _, volume := range service.Volumes {
			if strings.HasPrefix(volume.Source, config.Dir) {
				if _, err := os.Stat(volume.Source); err != nil {
					t.Error(err)
				}
			}
		}
	}
}
