//go:build jobimage

package e2e_test

import (
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/bcrypt"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/process"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

const registryUser, registryPassword = "gitlab-ci-token", "password-of-the-job"

// TestTheJobRunsInItsImage needs the images that .ci/job-image builds: run `make test-job-image`.
// One engine runs the job. A second, over TLS, takes the place of docker:dind, which needs a privileged container.
func TestTheJobRunsInItsImage(t *testing.T) {
	runnerEngine := os.Getenv("CPERF_TEST_RUNNER_DOCKER_HOST")
	if runnerEngine == "" {
		t.Fatal("CPERF_TEST_RUNNER_DOCKER_HOST is not set; run make test-job-image")
	}
	p := newCIProject(t, copyExample(t, "search"))
	docker := func(args ...string) string {
		t.Helper()
		out, log, code := p.exec("docker", append([]string{"--host", runnerEngine, "--config", filepath.Join(p.bare, "docker")}, args...)...)
		if code != 0 {
			t.Fatalf("docker %v: exit %d\n%s", args, code, log)
		}
		return strings.TrimSpace(out)
	}
	registry := startRegistry(t)
	docker("login", "--username", registryUser, "--password", registryPassword, registry)
	push := func(image, as string) {
		docker("tag", image, registry+"/"+as)
		docker("push", registry+"/"+as)
		docker("image", "rm", registry+"/"+as)
	}
	push("cperf-stand-in/debian", "team/shop/base:1")

	const dockerfile = "FROM %s/team/shop/base:1\nCOPY --chmod=755 bin/search /search\nENV HIGHLIGHT=%t\nCMD [\"/search\"]\n" // --chmod needs BuildKit
	if err := os.Remove(filepath.Join(p.dir, "performance-test/k6-test/product.js")); err != nil {
		t.Fatal(err)
	}
	p.write("performance-test/setup/docker-compose.yml", pipelineCompose)
	p.write(".gitlab-ci.yml", "include:\n"+p.include(localTemplate, fmt.Sprintf("image: '%s/cperf/cperf:$CPERF_SHA', dind: false", registry)))
	p.write("Dockerfile", fmt.Sprintf(dockerfile, registry, false))
	p.commit()

	second := testenv.DockerTLS(t)
	maps.Copy(p.variables, map[string]string{
		"CI_REGISTRY": registry, "CI_REGISTRY_USER": registryUser, "CI_REGISTRY_PASSWORD": registryPassword,
		"DOCKER_HOST": second["DOCKER_HOST"], "DOCKER_TLS_VERIFY": "1", "DOCKER_CERT_PATH": "/certs/client",
	})
	author := p.dir
	runChange := func(file, text string) (verdict artifact.Verdict, note, log string) {
		p.dir = author
		p.variables["CI_MERGE_REQUEST_DIFF_BASE_SHA"] = p.git("rev-parse", "HEAD")
		p.write(file, text)
		push("cperf-job", "cperf/cperf:"+p.commit())
		p.cloneShallow()
		// --umask gives the checkout the modes of a runner's: writable by all.
		args := []string{
			"DOCKER_HOST=" + runnerEngine, "DOCKER_CONFIG=" + filepath.Join(p.bare, "docker"), testenv.Tool(t, "gitlab-ci-local"),
			"--no-color", "--home", t.TempDir(), "--umask", "--network", "host", "--helper-image", "cperf-stand-in/debian",
			"--volume", second["DOCKER_CERT_PATH"] + ":/certs/client:ro",
		}
		for _, name := range slices.Sorted(maps.Keys(p.variables)) {
			args = append(args, "--variable", name+"="+p.variables[name])
		}
		_, log, _ = p.exec("env", args...)
		t.Log(log)
		p.artifact("verdict.json", &verdict)
		return verdict, p.onlyNote(""), log
	}

	verdict, note, log := runChange("Dockerfile", fmt.Sprintf(dockerfile, registry, true))
	regressed := slices.ContainsFunc(verdict.Findings, func(f artifact.Finding) bool { return f.Verdict == artifact.Regressed })
	if !regressed || !strings.Contains(note, "more CPU") || !strings.Contains(log, "WARN") {
		t.Errorf("want a regression and a job that warns:\n%s", note)
	}
	if _, note, _ = runChange("README.md", "Only words changed.\n"); !strings.Contains(note, sameImageWarning) {
		t.Errorf("want word that the images are the same:\n%s", note)
	}
}

// startRegistry starts a Distribution registry that asks for a login, and returns its address.
func startRegistry(t *testing.T) string {
	t.Helper()
	dir, address := t.TempDir(), fmt.Sprint("127.0.0.1:", freePort(t))
	hash, err := bcrypt.GenerateFromPassword([]byte(registryPassword), bcrypt.MinCost)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"users":      registryUser + ":" + string(hash),
		"config.yml": "{version: 0.1, storage: {filesystem: {rootdirectory: data}}, auth: {htpasswd: {realm: test, path: users}}, http: {addr: '" + address + "'}}",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	server, err := process.Start(process.Spec{Args: []string{testenv.Tool(t, "docker-registry"), "serve", "config.yml"}, Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Stop(0) })
	for range 200 {
		if conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address); err == nil {
			conn.Close()
			return address
		}
		time.Sleep(50 * time.Millisecond)
	}
	t.Fatal("the registry did not start")
	return ""
}
