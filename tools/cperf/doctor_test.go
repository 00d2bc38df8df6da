package cperf_test

import (
	"encoding/pem"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/cperf"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
	"gitlab.com/cperf/cperf/tools/keeper"
)

// expect requires an exit code, and lines that match patterns in which a space stands for any white space.
func expect(t *testing.T, got testenv.Result, code int, patterns ...string) {
	t.Helper()
	if got.Code != code {
		t.Errorf("exit %d, want %d:\n%s%s", got.Code, code, got.Stdout, got.Stderr)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(`(?m)` + strings.ReplaceAll(pattern, " ", `\s+`)).MatchString(got.Stdout + got.Stderr) {
			t.Errorf("nothing matches %q in:\n%s%s", pattern, got.Stdout, got.Stderr)
		}
	}
}

// dockerless is a repository whose test needs no engine.
func dockerless(t *testing.T) string {
	t.Helper()
	testenv.Tool(t, "k6")
	return repository(t, "-- performance-test/cperf.yml --\ntarget: {command: ./app}\n")
}

func TestDoctorSeesTheRealToolsAndSkipsWhatIsNotConfigured(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "k6")
	testenv.Tool(t, "docker-compose")
	got := testenv.Call(t, cperf.Main, map[string]string{"DOCKER_HOST": testenv.Docker(t)}, "doctor", t.TempDir())
	expect(t, got, 0, `^ok k6 v\d`, `^ok Docker`, `^ok Compose`, `^skipped token CPERF_GITLAB_TOKEN is not set`, `^skipped proxy`, `^skipped pipeline`, ` 0 failed, .* 10 skipped`)
}

func TestDoctorGivesARemedyForEachMissingTool(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	env := map[string]string{"PATH": dir, "DOCKER_HOST": "unix://" + filepath.Join(dir, "none")}
	expect(t, testenv.Call(t, cperf.Main, env, "doctor", dir), 1,
		`^FAILED k6 .* -> install k6`, `^FAILED Docker .* -> .*start Docker`, `^FAILED Compose .* -> install Compose`)

	for name, script := range map[string]string{"k6": "exit 1", "docker-compose": "echo 1.29.2"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script+"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	expect(t, testenv.Call(t, cperf.Main, env, "doctor", dir), 1, `^FAILED k6 .* does not answer`, `^FAILED Compose`)
	expect(t, testenv.Call(t, cperf.Main, env, "doctor", filepath.Join(dir, "typo")), 2, "no such folder")
}

// estate is a component and a central project, set up rightly, with a Maintainer's token.
type estate struct {
	*gitlabtest.Server
	central *gitlabtest.Project
	env     map[string]string
}

func newEstate(t *testing.T) estate {
	e := estate{Server: gitlabtest.New(t)}
	e.central, e.env = e.AddProject(77, "perf/tools/central"), e.Env()
	e.central.AddMember(e.Bot)
	e.central.PutFiles("main", map[string]string{"cperf-central.yml": "fetch_with: bot-token\n"})
	e.central.SetRole(e.Bot, gitlabtest.Maintainer)
	e.central.ConfigureAccess(gitlabtest.Access{VariableRole: "developer", DevelopersMerge: true})
	e.Project.SetRole(e.Bot, gitlabtest.Maintainer)
	e.Project.ConfigureAccess(gitlabtest.Access{AllowedProjects: append(make([]int, 150), 77)})
	return e
}

func TestDoctorJudgesGitLab(t *testing.T) {
	t.Parallel()
	central := func(access gitlabtest.Access) func(estate) {
		return func(e estate) { e.central.ConfigureAccess(access) }
	}
	component := func(access gitlabtest.Access) func(estate) {
		return func(e estate) { e.Project.ConfigureAccess(access) }
	}
	variables := func(env map[string]string) func(estate) { return func(e estate) { maps.Copy(e.env, env) } }
	for name, c := range map[string]struct {
		change func(estate)
		code   int
		want   []string
	}{
		"all is right":     {func(estate) {}, 0, []string{`^skipped Docker`, `^ok token it`, `^ok token's kind`, `^ok token's role`, `^ok variable role`, `^ok branch`, `^ok allowlist`}},
		"a new project":    {central(gitlabtest.Access{}), 1, []string{`^FAILED variable role .*no_one_allowed.* -> .*Minimum role`, `^FAILED branch .* -> .*Allowed to merge`}},
		"only Maintainers": {central(gitlabtest.Access{VariableRole: "maintainer", DevelopersMerge: true}), 1, []string{`^FAILED variable role`, `^ok branch`}},
		"an open branch":   {central(gitlabtest.Access{VariableRole: "developer", Unprotected: true}), 1, []string{`^FAILED branch .*not protected`}},
		"Developers push":  {central(gitlabtest.Access{VariableRole: "developer", DevelopersPush: true}), 0, []string{`^warning branch .*unreviewed`}},
		"a listed group":   {component(gitlabtest.Access{AllowedGroups: []string{"perf"}}), 0, []string{`^ok allowlist`}},
		"no allowlist":     {component(gitlabtest.Access{AllowlistOff: true}), 0, []string{`^ok allowlist`}},
		"other groups":     {component(gitlabtest.Access{AllowedGroups: []string{"tools", "team/perf"}}), 0, []string{`^warning allowlist .* -> .*Job token permissions`}},
		"an allowlist that fetch needs": {func(e estate) {
			e.Project.ConfigureAccess(gitlabtest.Access{})
			e.central.PutFiles("main", map[string]string{"cperf-central.yml": "fetch_with: job-token\n"})
		}, 1, []string{`^FAILED allowlist`}},
		"a Developer's token": {func(e estate) {
			e.Project.SetRole(e.Bot, gitlabtest.Developer)
			e.central.SetRole(e.Bot, gitlabtest.Developer)
		}, 3, []string{`^UNKNOWN variable role .* -> .*Maintainer`, `^ok branch`, `^UNKNOWN allowlist .* -> .*Maintainer`}},
		"a Reporter's token": {func(e estate) { e.Project.SetRole(e.Bot, gitlabtest.Reporter) }, 1, []string{`^FAILED token's role .* -> .*Developer`}},
		"a stranger who reads": {func(e estate) { e.env["CPERF_GITLAB_TOKEN"] = e.AddUser("reader", gitlabtest.ScopeReadAPI).Token }, 1,
			[]string{`^FAILED token its scope is read_api`, `^FAILED token's role the token sees no project`}},
		"a token near its end": {func(e estate) { e.ExpireToken(e.Bot, time.Now().AddDate(0, 0, 3).Format(time.DateOnly)) }, 0, []string{`^warning token .* -> rotate`}},
		"a person's token":     {func(e estate) { e.Bot.Bot = false }, 0, []string{`^warning token's kind .* -> .*service account`}},
		"a revoked token":      {variables(map[string]string{"CPERF_GITLAB_TOKEN": "revoked-token"}), 1, []string{`^FAILED token .*401`, `^UNKNOWN branch`}},
		"no token":             {variables(map[string]string{"CPERF_GITLAB_TOKEN": ""}), 3, []string{`^skipped token`, `^UNKNOWN allowlist`}},
		"no address":           {variables(map[string]string{"CI_API_V4_URL": ""}), 3, []string{`^UNKNOWN token .* -> give --api-url`}},
		"not GitLab":           {func(e estate) { e.Inject(gitlabtest.Fault{Status: http.StatusNotFound}) }, 3, []string{`^UNKNOWN token .*404`}},
		"an empty store":       {variables(map[string]string{"CPERF_STORE": "gitlab"}), 0, []string{`^warning store gitlab:42 holds no history`}},
		"a hidden store":       {variables(map[string]string{"CPERF_STORE": "gitlab:perf/other"}), 1, []string{`^FAILED store .* -> \w`}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := newEstate(t)
			c.change(e)
			got := testenv.Call(t, cperf.Main, e.env, "doctor", "--central", e.central.Path, dockerless(t))
			expect(t, got, c.code, c.want...)
			if token := e.env["CPERF_GITLAB_TOKEN"]; token != "" && strings.Contains(got.Stdout+got.Stderr, token) {
				t.Error("the token was printed")
			}
			for _, request := range e.Requests() {
				if !strings.HasPrefix(request, "GET ") {
					t.Errorf("doctor sent %s", request)
				}
			}
		})
	}
}

func TestDoctorReadsAFolderStore(t *testing.T) {
	t.Parallel()
	dir := repository(t, "-- results.json --\n"+`{"schema_version": 1, "component": "shop", "tests": [{"name": "a", "variant": "head", "requests": 5, "rps": 1, "passed": true}]}`)
	history, results := filepath.Join(dir, "history"), filepath.Join(dir, "results.json")
	expect(t, testenv.Call(t, keeper.Main, nil, "update", "--store", history, "--commit", strings.Repeat("a", 40), "--commit-time", "2025-01-01T00:00:00Z", results), 0)
	expect(t, testenv.Call(t, cperf.Main, nil, "doctor", "--store", history, "--store", results, dockerless(t)), 1,
		`^ok store .*histories: 1`, `^FAILED store .*results.json`)
}

func TestDoctorFindsWhatIsLeftBeforeTheFirstPipeline(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	dir := repository(t, "-- performance-test/cperf.yml --\ntarget: {command: ./app}\n"+
		"-- .gitlab-ci.yml --\ninclude: [{component: host/cperf/cperf/tests-performance@1}]\nunit: {script: [make]}\n"+
		"-- ca.pem --\n"+string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	testenv.Tool(t, "k6")
	env := map[string]string{"HTTPS_PROXY": "http://ci:hidden-word@" + server.Listener.Addr().String(), "CI_SERVER_TLS_CA_FILE": filepath.Join(dir, "ca.pem")}
	got := testenv.Call(t, cperf.Main, env, "doctor", dir)
	expect(t, got, 0, `^warning pipeline the job unit .* -> add workflow:rules`, `^ok proxy 127`, `^warning certificates .* -> .*certs.d`, `^\w+ CPU quota`)
	if strings.Contains(got.Stdout, "hidden-word") {
		t.Error("the proxy's password was printed")
	}
	server.Close()
	env["SSL_CERT_FILE"] = filepath.Join(dir, ".gitlab-ci.yml")
	expect(t, testenv.Call(t, cperf.Main, env, "doctor", dir), 1, `^FAILED proxy .*refused`, `^FAILED certificates .* -> point SSL_CERT_FILE`)
}
