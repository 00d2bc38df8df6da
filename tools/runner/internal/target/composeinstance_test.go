package target

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
	"gitlab.com/cperf/cperf/tools/internal/adapter/docker"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/secret"
)

// engineOf returns an engine whose API a handler serves.
func engineOf(t *testing.T, handler http.HandlerFunc) *docker.Engine {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Api-Version", "1.47")
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	engine, err := docker.Connect(t.Context(), func(name string) string {
		return map[string]string{"DOCKER_HOST": "tcp://" + server.Listener.Addr().String()}[name]
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { engine.Close() })
	return engine
}

// instanceOn returns an instance whose service "side" ran at readiness, in an engine
// that now gives that container a state, and a log for each number of lines asked for.
func instanceOn(t *testing.T, state string, log func(w http.ResponseWriter, tail string)) *composeInstance {
	t.Helper()
	engine := engineOf(t, func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.Path; {
		case strings.HasSuffix(path, "/containers/json"):
			fmt.Fprint(w, `[{"Id": "abc"}]`)
		case strings.HasSuffix(path, "/abc/json"):
			fmt.Fprintf(w, `{"Id": "abc", "State": {%s}, "NetworkSettings": {}, "Config": {"Tty": true, "Labels": {"com.docker.compose.service": "side"}}}`, state)
		case strings.HasSuffix(path, "/abc/logs"):
			log(w, r.URL.Query().Get("tail"))
		}
	})
	secrets, _ := secret.Read(nil, func(string) (string, bool) { return "", false })
	plan := &artifact.Plan{}
	build := &composeBuild{composeTarget: &composeTarget{Setting: Setting{Plan: plan, Secrets: secrets, LogDir: t.TempDir()}, engine: engine}, Plan: plan}
	return &composeInstance{composeBuild: build, name: "head-1", containers: []docker.Container{{ID: "abc", Service: "side", Running: true, StartedAt: startedAt}}}
}

const startedAt = "2026-01-01T00:00:00Z"

func exitedAfter(lasted time.Duration) string {
	began, _ := time.Parse(time.RFC3339, startedAt)
	return fmt.Sprintf(`"Status": "exited", "StartedAt": %q, "FinishedAt": %q`, startedAt, began.Add(lasted).Format(time.RFC3339))
}

func TestOnlyAJobMayEndAfterReadiness(t *testing.T) {
	const exited, restarted = `service "side" exited with code 0`, `service "side" died and was restarted`
	soon, later := exitedAfter(time.Second), exitedAfter(time.Minute)
	for name, c := range map[string]struct {
		state string
		setUp func(*composeInstance)
		want  string
	}{
		"a worker":    {later, func(*composeInstance) {}, exited},
		"a restart":   {`"Status": "running", "StartedAt": "2026-01-01T00:01:00Z"`, func(*composeInstance) {}, restarted},
		"a server":    {soon, func(c *composeInstance) { c.containers[0].Exposes = true }, exited},
		"a check":     {soon, func(c *composeInstance) { c.containers[0].Health = compose.HealthHealthy }, exited},
		"a short job": {soon, func(*composeInstance) {}, ""},
		"a named job": {later, func(c *composeInstance) { c.services = []compose.Service{{Name: "side", LooksOneOff: true}} }, ""},
		"a dependency": {soon, func(c *composeInstance) {
			c.services = []compose.Service{{Name: "api", DependsOn: map[string]string{"side": compose.OnStarted}}}
		}, exited},
	} {
		instance := instanceOn(t, c.state, func(http.ResponseWriter, string) {})
		c.setUp(instance)
		if err := instance.Check(t.Context()); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestALogThatNeverEndsKeepsItsStartAndItsLastLines(t *testing.T) {
	instance := instanceOn(t, exitedAfter(0), func(w http.ResponseWriter, tail string) {
		if tail != "all" && tail != "" {
			fmt.Fprintln(w, "last words")
			return
		}
		_, err := fmt.Fprintln(w, "first words")
		for lines := []byte(strings.Repeat("chatter\n", 1<<16)); err == nil; {
			_, err = w.Write(lines)
		}
	})
	containers, err := instance.engine.Containers(t.Context(), "")
	if err == nil {
		err = instance.keepLog(t.Context(), containers[0])
	}
	kept, _ := os.ReadFile(filepath.Join(instance.LogDir, "head-1-side.log"))
	if log := string(kept); err != nil || len(log) > 4<<20 || !strings.HasPrefix(log, "first words\n") || !strings.HasSuffix(log, "start and end]\nlast words\n") {
		t.Errorf("error %v, and %d bytes that end in %q", err, len(log), log[max(len(log)-100, 0):])
	}
}
