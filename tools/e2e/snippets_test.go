package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// A snippet is one command, or one block of YAML, of a page that newcomers follow.
type snippet struct {
	page, text string
	yaml       bool
}

var (
	// codeInPage matches a fenced block or a code span.
	codeInPage    = regexp.MustCompile("(?ms)^[ \t]*(?:```|~~~)([^\n]*)\n(.*?)^[ \t]*(?:```|~~~)|`([^`\n]+)`")
	inlineCommand = regexp.MustCompile(`^((bin/)?cperf|make|git|go|docker) `)
	// localCommand is what may run here: anything else could reach the network.
	localCommand   = regexp.MustCompile(`^((bin/)?cperf|git (switch|add|commit|push)|echo|eval "\$\(cperf) `)
	catalogAddress = regexp.MustCompile(`/cperf/cperf/([\w-]+)@\S+`)
	shellComment   = regexp.MustCompile(`(^|\s)#.*`)
)

// snippets returns those of both pages in order, each once.
func snippets(t *testing.T) (all []snippet) {
	t.Helper()
	for _, page := range []string{"docs/getting-started.md", "README.md"} {
		content, err := os.ReadFile(filepath.Join(testenv.Root(t), page))
		blocks := codeInPage.FindAllStringSubmatch(string(content), -1)
		if err != nil || len(blocks) == 0 {
			t.Fatalf("no code in %s (%v)", page, err)
		}
		add := func(text string, yaml bool) {
			if text != "" && !slices.ContainsFunc(all, func(s snippet) bool { return s.text == text }) {
				all = append(all, snippet{page, text, yaml})
			}
		}
		for _, block := range blocks {
			switch language, body, span := block[1], block[2], block[3]; {
			case inlineCommand.MatchString(span):
				add(span, false)
			case span != "":
			case language == "yaml":
				add(body, true)
			case language == "sh":
				for line := range strings.Lines(strings.ReplaceAll(body, "\\\n", "")) {
					add(strings.TrimSpace(shellComment.ReplaceAllString(line, "")), false)
				}
			default:
				t.Errorf("%s: no test runs a block of the language %q:\n%s", page, language, body)
			}
		}
	}
	return all
}

// The pages are followed in order, in a repository that has only a service and its Dockerfile.
func TestANewcomerFollowsThePagesToAFirstComment(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "docker-compose")
	p := searchProject(t)
	if err := os.RemoveAll(filepath.Join(p.dir, "performance-test-local")); err != nil {
		t.Fatal(err)
	}
	p.git("config", "user.name", "Test")
	p.git("config", "user.email", "test@example.com")
	p.git("remote", "set-url", "--push", "origin", p.bare)
	p.write(".gitlab-ci.yml", "")
	p.commit()

	var printed string
	for _, s := range snippets(t) {
		switch {
		case s.yaml && strings.HasPrefix(s.text, "include:"):
			if !strings.Contains(s.text, catalogAddress.FindString(printed)) || printed == "" {
				t.Errorf("%s includes\n%sbut init printed\n%s", s.page, s.text, printed)
			}
			p.write(".gitlab-ci.yml", catalogAddress.ReplaceAllString(s.text, "/$$CI_PROJECT_PATH/$1@$$CI_COMMIT_SHA"))
			if jobs := p.jobs(); jobs["tests:performance"].Stage == "" {
				t.Errorf("%s: the jobs are %+v for\n%s", s.page, jobs, s.text)
			}
		case s.yaml:
			p.write("performance-test/cperf.yml", s.text)
			p.follow(snippet{page: s.page, text: "validator --out cperf-out/plan.json performance-test"})
		case localCommand.MatchString(s.text):
			if out := p.follow(s); s.text == "cperf init" {
				printed = out
			}
		case !strings.HasPrefix(s.text, "make "):
			t.Errorf("%s: no test runs %q", s.page, s.text)
		}
	}

	p.git("-C", p.bare, "cat-file", "-e", "performance-test:performance-test/k6-test/smoke.js")
	// The shell executor starts no docker:dind service, so the job runs with dind: false.
	p.includeAfter("export CI_PROJECT_DIR=$(pwd)")
	log := p.runPipeline("")
	var verdict artifact.Verdict
	p.artifact("verdict.json", &verdict)
	if note := p.onlyNote(log); !verdict.Passed || len(verdict.Rows) != 1 || !holdsRow(note, verdict.Rows[0]) {
		t.Errorf("want the rows %+v of a test that passed in:\n%s", verdict.Rows, note)
	}
}

// follow runs a command in bash, and returns its standard output.
func (p *ciProject) follow(s snippet) string {
	p.t.Helper()
	out, log, code := p.exec("env", "PATH="+p.variables["PATH"], "DOCKER_HOST="+p.variables["DOCKER_HOST"], "CPERF_BUDGET=10s",
		"bash", "-e", "-c", strings.TrimPrefix(s.text, "bin/"))
	// A comparison of a commit with itself may raise a false alarm.
	if code != 0 && (code != 1 || !strings.Contains(s.text, "--base-")) {
		p.t.Fatalf("%s: %s: exit %d\n%s", s.page, s.text, code, log)
	}
	return out
}

// Not parallel, as the demo has to catch a regression.
func TestThePagesMakeTargetsWork(t *testing.T) {
	testenv.Tool(t, "k6")
	root := testenv.Root(t)
	// Without the job's own variables, a pipeline of this repository looks like a laptop.
	env := slices.DeleteFunc(os.Environ(), regexp.MustCompile(`^(CI_|GITLAB_|DOCKER_|MAKE)`).MatchString)
	commands := slices.DeleteFunc(snippets(t), func(s snippet) bool { return !strings.HasPrefix(s.text, "make ") })
	if !slices.ContainsFunc(commands, func(s snippet) bool { return s.text == "make demo" }) {
		t.Error("no page shows make demo, so nothing runs it")
	}
	for _, s := range commands {
		args, want := strings.Fields(s.text)[1:], ""
		switch s.text {
		case "make demo":
			want = "cperf caught the regression"
		case "make build":
		case "make test": // it cannot run itself, but CI runs it
			args, want = append(args, "--dry-run"), "gotestsum"
			if script, err := os.ReadFile(filepath.Join(root, ".ci", "run")); err != nil || !regexp.MustCompile(`(?m)^make .*\btest\b`).Match(script) {
				t.Errorf(".ci/run does not call make test (%v)", err)
			}
		default:
			t.Errorf("%s: no test runs %q", s.page, s.text)
			continue
		}
		cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "make"), args...)
		cmd.Dir, cmd.Env = root, env
		if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
			t.Errorf("%s: %s: %v, want %q in:\n%s", s.page, s.text, err, want, out)
		}
	}
}
