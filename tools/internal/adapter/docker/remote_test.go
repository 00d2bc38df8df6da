package docker

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

func engineAt(t *testing.T, variables map[string]string) (*Engine, func(string) string) {
	t.Helper()
	variables["HOME"] = t.TempDir()
	getenv := func(name string) string { return variables[name] }
	engine, err := Connect(t.Context(), getenv)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { engine.Close() })
	return engine, getenv
}

func TestClockOffsetIsHowFarTheEngineIsAhead(t *testing.T) {
	for _, ahead := range []time.Duration{0, time.Hour, -time.Hour} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Api-Version", "1.44")
			fmt.Fprintf(w, `{"SystemTime": %q}`, time.Now().Add(ahead).In(time.FixedZone("", 7200)).Format(time.RFC3339Nano))
		}))
		defer server.Close()
		engine, _ := engineAt(t, map[string]string{"DOCKER_HOST": "tcp://" + server.Listener.Addr().String()})
		if got, err := engine.ClockOffset(t.Context()); err != nil || got.Round(time.Minute) != ahead || ahead == 0 && got != 0 {
			t.Errorf("offset %s and error %v, want %s", got, err, ahead)
		}
	}
}

func TestAPullCarriesTheLoginOfItsOwnRegistryAlone(t *testing.T) {
	var seen atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, ok := r.BasicAuth(); ok {
			seen.Store(user + ":" + password)
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	registry := server.Listener.Addr().String()
	engine, getenv := engineAt(t, map[string]string{
		"DOCKER_HOST": testenv.Docker(t), "CI_REGISTRY": registry, "CI_REGISTRY_USER": "job", "CI_REGISTRY_PASSWORD": "token",
		"DOCKER_AUTH_CONFIG": fmt.Sprintf(`{"auths": {"127.0.0.1:1": {"auth": %q}}}`, base64.StdEncoding.EncodeToString([]byte("other:login"))),
	})
	if err := engine.Pull(t.Context(), registry+"/k6:1", getenv); err == nil || !strings.Contains(err.Error(), "/k6:1") || seen.Load() != "job:token" {
		t.Errorf("the registry saw %v, and the error is %v", seen.Load(), err)
	}
	if login, err := engine.loginFor("grafana/k6:1", getenv); login != "" || err != nil {
		t.Errorf("another registry would get the login %q (%v)", login, err)
	}
}
