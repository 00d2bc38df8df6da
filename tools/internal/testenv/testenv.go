// Package testenv gives tests the real parts that they run against: programs and
// a Docker engine. A test whose program or engine is missing is skipped with the
// reason; with CI=true it fails, so that CI cannot pass by running nothing. With
// -short, a test that needs the engine or a slow program is always skipped.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// startDir is read before any test can change the working directory.
var startDir, _ = os.Getwd()

// Root returns the repository's directory.
func Root(t testing.TB) string {
	t.Helper()
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatalf("no go.mod in or above %q", startDir)
	return ""
}

// Slow skips a test under -short. The reason completes "the test ...".
func Slow(t testing.TB, reason string) {
	t.Helper()
	if testing.Short() {
		t.Skip("not with -short: the test " + reason)
	}
}

var slowTools = []string{"docker", "docker-compose", "gitlab-ci-local", "influxd", "k6", "node", "sshd"}

// Tool returns the path of a program on PATH.
func Tool(t testing.TB, name string) string {
	t.Helper()
	if slices.Contains(slowTools, filepath.Base(name)) {
		Slow(t, "needs "+name)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		missing(t, name+" is not on PATH")
	}
	return path
}

// Docker returns the DOCKER_HOST of the engine that tests may use. Tests share
// it, so each must look only at what it created.
func Docker(t testing.TB) string {
	t.Helper()
	Slow(t, "needs a Docker engine")
	host := os.Getenv("CPERF_TEST_DOCKER_HOST")
	if host == "" {
		missing(t, "no Docker engine: run `make test` as root with dockerd installed, or set CPERF_TEST_DOCKER_HOST")
	}
	return host
}

// DockerTLS returns the variables that reach the same engine as a docker:dind
// service is reached: over TCP, with client certificates, and not on 127.0.0.1.
func DockerTLS(t testing.TB) map[string]string {
	t.Helper()
	Slow(t, "needs a Docker engine")
	host, certs := os.Getenv("CPERF_TEST_DOCKER_TLS_HOST"), os.Getenv("CPERF_TEST_DOCKER_CERT_PATH")
	if host == "" || certs == "" {
		missing(t, "no Docker engine with TLS: run `make test` as root with dockerd installed")
	}
	return map[string]string{"DOCKER_HOST": host, "DOCKER_TLS_VERIFY": "1", "DOCKER_CERT_PATH": certs}
}

func missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") == "true" && !testing.Short() {
		t.Fatal(reason)
	}
	t.Skip(reason)
}
