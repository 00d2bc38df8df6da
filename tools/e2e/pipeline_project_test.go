package e2e_test

import (
	"maps"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// ciProject is a team's repository whose pipelines gitlab-ci-local runs. Its
// origin and its GitLab are on loopback, and it holds a copy of the templates,
// so nothing is downloaded.
type ciProject struct {
	t   *testing.T
	dir string
	// bare is the directory that origin serves.
	bare   string
	gitlab *gitlabtest.Server
	// variables are those of the next pipeline, by default a merge request's.
	variables map[string]string
}

// newCIProject turns a directory into such a repository, without commits.
func newCIProject(t *testing.T, dir string) *ciProject {
	t.Helper()
	testenv.Tool(t, "gitlab-ci-local")
	testenv.Tool(t, "rsync")
	p := &ciProject{t: t, dir: dir, gitlab: gitlabtest.New(t)}
	p.variables = p.gitlab.Env()
	p.variables["GITLAB_CI"] = "true"
	p.variables["CI_COMMIT_BRANCH"] = ""

	hosted := t.TempDir()
	origin := httptest.NewServer(&cgi.Handler{
		Path: testenv.Tool(t, "git"),
		Args: []string{"http-backend"},
		Env:  []string{"GIT_PROJECT_ROOT=" + hosted, "GIT_HTTP_EXPORT_ALL=1"},
	})
	t.Cleanup(origin.Close)
	p.bare = filepath.Join(hosted, gitlabtest.ProjectPath+".git")
	p.git("init", "--bare", "--initial-branch=main", p.bare)
	p.git("-C", p.bare, "config", "uploadpack.allowAnySHA1InWant", "true")
	p.git("init", "--initial-branch=main")
	p.git("remote", "add", "origin", origin.URL+"/"+gitlabtest.ProjectPath+".git")
	if err := os.CopyFS(filepath.Join(dir, "templates"), os.DirFS(filepath.Join(testenv.Root(t), "templates"))); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p *ciProject) write(name, content string) {
	p.t.Helper()
	path := filepath.Join(p.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		p.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		p.t.Fatal(err)
	}
}

// include returns an entry of an include list, given inputs in YAML's flow style.
func (*ciProject) include(template, inputs string) string {
	return "  - component: $CI_SERVER_FQDN/$CI_PROJECT_PATH/" + template + "@$CI_COMMIT_SHA\n    inputs: {" + inputs + "}\n"
}

// commit commits every file but a pipeline's output, and returns the SHA.
func (p *ciProject) commit() string {
	p.t.Helper()
	p.write(".gitignore", "/.gitlab-ci-local/\n/cperf-out/\n")
	p.git("add", ".")
	p.git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--allow-empty", "-m", "Change")
	return p.git("rev-parse", "HEAD")
}

// cloneShallow pushes the branch, and goes on in a clone of its last commit alone.
func (p *ciProject) cloneShallow() {
	p.t.Helper()
	clone := filepath.Join(p.t.TempDir(), "shop")
	p.git("push", "--all", p.bare)
	p.git("clone", "--depth=1", "--branch", p.git("branch", "--show-current"), p.git("remote", "get-url", "origin"), clone)
	p.dir = clone
}

func (p *ciProject) git(args ...string) string {
	p.t.Helper()
	out, log, code := p.exec("git", args...)
	if code != 0 {
		p.t.Fatalf("git %v: exit %d\n%s", args, code, log)
	}
	return strings.TrimSpace(out)
}

// ciLocal runs gitlab-ci-local with the shell executor, which ignores a job's
// image and services.
func (p *ciProject) ciLocal(args ...string) (stdout, log string, code int) {
	p.t.Helper()
	args = append(args, "--force-shell-executor", "--shell-isolation", "--no-color", "--home", p.t.TempDir())
	for _, name := range slices.Sorted(maps.Keys(p.variables)) {
		args = append(args, "--variable", name+"="+p.variables[name])
	}
	return p.exec(testenv.Tool(p.t, "gitlab-ci-local"), args...)
}

// exec builds its environment, so that a real job's variables never get in.
func (p *ciProject) exec(program string, args ...string) (stdout, log string, code int) {
	p.t.Helper()
	var out, diagnostics strings.Builder
	cmd := exec.CommandContext(p.t.Context(), program, args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = time.Minute
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.dir, &out, &diagnostics
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME"), "GIT_CONFIG_GLOBAL=" + os.DevNull}
	if err := cmd.Run(); cmd.ProcessState == nil {
		p.t.Fatal(err)
	}
	return out.String(), out.String() + diagnostics.String(), cmd.ProcessState.ExitCode()
}
