package target

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"gitlab.com/cperf/cperf/tools/internal/adapter/git"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/secret"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

type files map[string]string

func (f files) with(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

// change is a merge request: base's files, head's files, and head's plan.
type change struct {
	base, head files
	folder     string
	target     artifact.Target
	imageTag   bool
}

// baseOf commits both sides, and returns base as it would start, with its folder.
func (c change) baseOf(t *testing.T) (artifact.Variant, string, error) {
	t.Helper()
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	do := func(args ...string) string {
		cmd := exec.Command(testenv.Tool(t, "git"), append([]string{"-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
		cmd.Env = []string{"GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("git %v: %v\n%s", args, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	do("init")
	for _, side := range []files{c.base, c.head} {
		do("rm", "-rq", "--ignore-unmatch", ".")
		for name, text := range side {
			path := filepath.Join(dir, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
				t.Fatal(err)
			}
		}
		do("add", ".")
		do("commit", "--allow-empty", "-m", "change")
	}
	base := artifact.Variant{Name: artifact.Base, Ref: do("rev-parse", "HEAD~"), Variables: map[string]string{"MODE": "head's"}}
	if c.imageTag {
		base.ImageTag = &artifact.ImageTag{Variable: "TAG"}
	}
	// A job may keep its scratch files inside its clone.
	root := filepath.Join(dir, ".scratch", "base")
	if err := git.Export(t.Context(), dir, base.Ref, root); err != nil {
		t.Fatal(err)
	}
	secrets, _ := secret.Read(nil, func(string) (string, bool) { return "", false })
	plan := &artifact.Plan{Root: dir, Folder: cmp.Or(c.folder, "performance-test"), Target: c.target}
	base, err := Setting{Plan: plan, Repository: dir, Secrets: secrets}.AtCommit(t.Context(), base, root)
	return base, root, err
}

const (
	settingsFile = "performance-test/cperf.yml"
	projectFile  = "performance-test/setup/docker-compose.yml"
)

func commandIn(dir, command string, build ...string) artifact.Target {
	return artifact.Target{Kind: artifact.TargetCommand, Service: "shop", Dir: dir, Command: strings.Fields(command), Build: build}
}

func projectAt(file string) artifact.Target {
	return artifact.Target{Kind: artifact.TargetCompose, Service: "api", ComposeFile: file}
}

func TestACommitStartsFromItsOwnSettings(t *testing.T) {
	seed, ready := &artifact.Seed{Command: []string{"head's"}}, artifact.Ready{Path: "/", Timeout: time.Minute}
	const script = "export default function () { /* the same on both sides */ }"
	for name, c := range map[string]struct {
		change
		want artifact.Target
	}{
		"a command": {
			change{base: files{"old/app": "", settingsFile: "target: {command: [./app], build: [make], dir: ../old, port: 81}\n" +
				"ready: {path: /up, status: 204}\nseed: {command: [base]}\nvariables: {MODE: own, GONE: own}\nretired_key: 1\n"}, target: commandIn("new", "./server")},
			artifact.Target{Kind: "command", Service: "shop", Command: []string{"./app"}, Build: []string{"make"}, Dir: "old", Port: 81,
				Ready: artifact.Ready{Path: "/up", Status: 204, Timeout: time.Minute}},
		},
		"a Compose file in another place, with another service": {
			change{base: files{"performance_tests/compose.yml": "services: {web: {image: shop, ports: [80]}, load: {image: shop}}", "performance_tests/cperf.yml": "one_off: [load]"},
				target: projectAt(projectFile)},
			artifact.Target{Kind: "compose", Service: "web", ComposeFile: "performance_tests/compose.yml", OneOff: []string{"load"}, Ready: ready},
		},
		"a component that has moved": {
			change{base: files{"old/" + settingsFile: "target: {command: [./app]}", "old/performance-test/k6-test/a.js": script},
				head: files{"new/performance-test/k6-test/a.js": script}, folder: "new/performance-test", target: commandIn("new", "./server")},
			artifact.Target{Kind: "command", Service: "shop", Command: []string{"./app"}, Dir: "old", Ready: ready},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.target.Seed, c.target.Allow = seed, []string{artifact.AllowHostNetwork}
			c.want.Seed, c.want.Allow, c.want.Scheme = seed, c.target.Allow, "http"
			base, _, err := c.baseOf(t)
			if diff := gocmp.Diff(&c.want, base.Target); err != nil || diff != "" {
				t.Fatalf("error %v (-want +got):\n%s", err, diff)
			}
			if base.Variables["MODE"] != "head's" || name == "a command" && base.Variables["GONE"] != "own" {
				t.Errorf("its variables are %v", base.Variables)
			}
		})
	}
}

func TestACommitsOwnSettingsAreHeldToTheSameRules(t *testing.T) {
	for want, c := range map[string]change{
		"outside the repository": {base: files{settingsFile: "target: {command: [./app], dir: ../..}"}, target: commandIn(".", "./app")},
		"privileged":             {base: files{projectFile: "services: {api: {image: shop, ports: [80], privileged: true}}"}, target: projectAt(projectFile)},
		"cperf.yml:2":            {base: files{settingsFile: "target:\n  port: many\n  command: [./app]"}, target: commandIn(".", "./app")},
	} {
		if _, _, err := c.baseOf(t); err == nil || errors.Is(err, ErrNoComponent) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOnlyACommitWithoutTheComponentsFilesHasNoComponent(t *testing.T) {
	const service = "services: {api: {ports: [80], "
	blank, existing := files{"README.md": "", ".gitlab-ci.yml": "", ".gitignore": "dist"}, files{"server.py": "print('a service')", ".gitignore": "dist"}
	tests, built := files{settingsFile: ""}, files{projectFile: service + "build: ../..}}", "Dockerfile": "FROM scratch"}
	nested := func(settings string) files {
		return existing.with(files{"new/main.go": "", "new/Dockerfile": "", "new/" + projectFile: service + settings + "}}"})
	}
	inNew := func(head files, imageTag bool) change {
		return change{existing, head, "new/performance-test", projectAt("new/" + projectFile), imageTag}
	}
	for name, c := range map[string]struct {
		change
		isNew bool
	}{
		"tests for a command":           {change{base: existing, head: existing.with(tests), target: commandIn(".", "python3 server.py")}, false},
		"with a new file of settings":   {change{base: existing, head: existing.with(tests).with(files{"a.ini": ""}), target: commandIn(".", "python3 server.py --ini=a.ini")}, false},
		"with a renamed program":        {change{base: existing, head: tests.with(files{"app.py": existing["server.py"]}), target: commandIn(".", "python3 app.py")}, false},
		"with a program that CI builds": {change{base: existing, head: existing.with(tests).with(files{"dist/app": ""}), target: commandIn(".", "dist/app")}, false},
		"tests and a Dockerfile":        {change{base: existing, head: existing.with(built), target: projectAt(projectFile)}, false},
		"Compose in place of a command": {change{base: existing.with(files{settingsFile: "target: {command: [x]}"}), head: existing.with(built), target: projectAt(projectFile)}, false},
		"tests in a new folder": {change{existing, existing.with(files{"qa/smoke.sh": "", "qa/" + projectFile: service + "build: ../../..}}"}),
			"qa/performance-test", projectAt("qa/" + projectFile), false}, false},

		"a first program":                  {change{base: blank, head: blank.with(existing).with(tests), target: commandIn(".", "npm start")}, true},
		"a first image":                    {change{base: blank, head: blank.with(existing).with(built), target: projectAt(projectFile)}, true},
		"a first image, handed over":       {change{base: built, head: existing.with(built), target: projectAt(projectFile)}, true},
		"a second module":                  {change{base: existing, head: existing.with(tests).with(files{"shop.py": ""}), target: commandIn(".", "gunicorn shop:app")}, true},
		"a second package":                 {change{base: existing, head: existing.with(tests).with(files{"cmd/b/b.go": ""}), target: commandIn(".", "./b", "go", "build", "./cmd/b")}, true},
		"a second service":                 {inNew(nested("build: ../.."), false), true},
		"a second service, built from top": {inNew(nested("build: {context: ../../.., dockerfile: new/Dockerfile}"), false), true},
		"a second service, mounted":        {inNew(nested("image: go, volumes: ['../..:/app']"), false), true},
		"a second service, as an image":    {inNew(nested("image: shop"), true), true},
	} {
		t.Run(name, func(t *testing.T) {
			base, root, err := c.baseOf(t)
			if errors.Is(err, ErrNoComponent) != c.isNew || !c.isNew && (err != nil || base.Target != nil) {
				t.Fatalf("got %v", err)
			}
			for file := range c.head {
				_, had := c.base[file]
				if borrowed := strings.Contains(file, "performance-test") || file == "Dockerfile"; !c.isNew && !had && exists(filepath.Join(root, file)) != borrowed {
					t.Errorf("%s: borrowed should be %v", file, borrowed)
				}
			}
		})
	}
}
