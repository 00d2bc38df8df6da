package e2e_test

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// newcomersService is a service that cperf's repository knows nothing of.
const newcomersService = `package main

import "net/http"

func main() {
	panic(http.ListenAndServe(":7311", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Write([]byte("hello"))
	})))
}
`

// mustRun runs a program in dir, and returns its standard output. A nil env is the test's own.
func mustRun(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, env, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}

// cloneOfWorkingTree commits the repository's files as they are now to another, and clones that by its URL.
func cloneOfWorkingTree(t *testing.T) string {
	t.Helper()
	origin, clone := t.TempDir(), t.TempDir()
	env := []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "PATH=" + os.Getenv("PATH")}
	git := testenv.Tool(t, "git")
	mustRun(t, origin, env, git, "init", "--bare")
	tree := slices.Concat(env, []string{"GIT_DIR=" + origin, "GIT_WORK_TREE=" + testenv.Root(t)})
	mustRun(t, testenv.Root(t), tree, git, "add", ".")
	mustRun(t, testenv.Root(t), tree, git, "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-m", "All")
	mustRun(t, clone, env, git, "clone", "file://"+origin, ".")
	return clone
}

// unpackedArchive runs make dist, checks what it wrote, and returns the folder of the programs.
// One platform, no gcp-provisioner and no -trimpath let it use the packages that the other tests have compiled.
func unpackedArchive(t *testing.T, checkout string) string {
	t.Helper()
	name, unpacked := "cperf_v9.8.7_"+runtime.GOOS+"_"+runtime.GOARCH, t.TempDir()
	mustRun(t, checkout, nil, testenv.Tool(t, "make"), "dist",
		"VERSION=v9.8.7", "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH, "COMMANDS=./tools/multicall", "TRIMPATH=false")
	archive := filepath.Join(checkout, "dist", name+".tar.gz")
	content, err := os.ReadFile(archive)
	if err != nil {
		t.Fatal(err)
	}
	checksums, err := os.ReadFile(filepath.Join(checkout, "dist", "cperf_v9.8.7_checksums.txt"))
	if want := fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(content), name); string(checksums) != want {
		t.Errorf("the checksums are %q (%v), want %q", checksums, err, want)
	}
	mustRun(t, unpacked, nil, testenv.Tool(t, "tar"), "-xzf", archive)
	cperf := filepath.Join(unpacked, name, "cperf")
	commands, err := os.ReadDir(filepath.Join(checkout, "cmd"))
	if err != nil {
		t.Fatal(err)
	}
	for _, command := range commands {
		if program := command.Name(); program != "gcp-provisioner" {
			if version := mustRun(t, unpacked, nil, filepath.Join(unpacked, name, program), "--version"); version != program+" v9.8.7\n" {
				t.Errorf("the version of %s is %q", program, version)
			}
		}
	}
	if runtime.GOOS == "linux" {
		program, err := elf.Open(cperf)
		if err != nil {
			t.Fatal(err)
		}
		defer program.Close()
		if slices.ContainsFunc(program.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
			t.Error("cperf is not static")
		}
	}
	return filepath.Dir(cperf)
}

func TestANewcomerNeedsNoCheckout(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "k6")
	engine := testenv.Docker(t)
	checkout, installed := cloneOfWorkingTree(t), t.TempDir()
	// Debugging information would take much of the time.
	mustRun(t, checkout, append(os.Environ(), "GOBIN="+installed), "go", "install", "-gcflags=./...=-dwarf=false", "-ldflags=-s -w", "./cmd/...")
	unpacked := unpackedArchive(t, checkout)
	if err := os.RemoveAll(checkout); err != nil {
		t.Fatal(err)
	}

	for name, programs := range map[string]string{"archive": unpacked, "go install": installed} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			project := t.TempDir()
			for name, content := range map[string]string{
				"go.mod":     "module hello\n",
				"main.go":    newcomersService,
				"Dockerfile": "FROM scratch\nCOPY hello /\nEXPOSE 7311\nCMD [\"/hello\"]\n",
			} {
				if err := os.WriteFile(filepath.Join(project, name), []byte(content), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			mustRun(t, project, append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux"), "go", "build")

			began, cperf := time.Now(), filepath.Join(programs, "cperf")
			env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "DOCKER_HOST=" + engine}
			if include := mustRun(t, project, env, cperf, "init"); !strings.Contains(include, localTemplate+"@") {
				t.Errorf("init printed no include line:\n%s", include)
			}
			mustRun(t, project, env, cperf, "run", "performance-test")
			t.Logf("init and run took %.1f s", time.Since(began).Seconds())

			var results artifact.Results
			if err := artifact.Read(filepath.Join(project, "cperf-out", artifact.ResultsFile), &results); err != nil {
				t.Fatal(err)
			}
			if len(results.Tests) != 1 || !results.Tests[0].Passed || results.Tests[0].TTFB == nil || results.Tests[0].CPUMsPerRequest == nil {
				t.Errorf("want one passed test with latency and CPU, got %+v", results.Tests)
			}
		})
	}
}
