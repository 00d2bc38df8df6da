package compose

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

type repoFiles = map[string]string

// sourceOf writes a repository whose Compose file is setup/c.yml. Beside the
// repository is a folder "outside", which the link setup/link leads to.
func sourceOf(t testing.TB, files repoFiles) Source {
	t.Helper()
	root := filepath.Join(t.TempDir(), "repo")
	files["../outside/o.yml"] = "services: {o: {image: o}}"
	files["../outside/o.env"] = "LEAK=1"
	for name, text := range files {
		path := filepath.Join(root, "setup", name)
		if strings.HasPrefix(name, "../outside") {
			path = filepath.Join(root, name)
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for name, target := range map[string]string{"link": "../../outside", "dangling": "../../absent"} {
		if err := os.Symlink(target, filepath.Join(root, "setup", name)); err != nil {
			t.Fatal(err)
		}
	}
	return Source{Root: root, File: filepath.Join(root, "setup", "c.yml")}
}

func loadValid(t *testing.T, source Source) *Project {
	t.Helper()
	project, problems := Load(t.Context(), source)
	if len(problems) > 0 {
		t.Fatal(problems.Err())
	}
	return project
}

func wantProblems(t *testing.T, source Source, starts ...string) {
	t.Helper()
	_, problems := Load(t.Context(), source)
	for i, start := range starts {
		if len(problems) != len(starts) || !strings.HasPrefix(problems[i].String(), "setup/"+start) {
			t.Fatalf("got %v\nwant %q", problems.Err(), starts)
		}
	}
}

const apiService = "services:\n  api:\n    image: app\n"

func TestInterpolationNeverSeesTheProcessEnvironment(t *testing.T) {
	t.Setenv("AMBIENT", "ambient")
	source := sourceOf(t, repoFiles{
		".env": "TAG=dotenv\nLEVEL=debug", "app.env": "FROM_FILE=${TAG}${AMBIENT}\nAMBIENT", "raw.env": "RAW='$x'", "Dockerfile": "",
		"c.yml": `services:
  api:
    image: app:${TAG}
    build: {context: ., args: [AMBIENT, TAG]}
    env_file: [app.env, {path: raw.env, format: raw}, {path: absent.env, required: false}]
    environment: [AMBIENT, LEVEL, "A=$AMBIENT", "B=${CI_JOB_TOKEN}", "C=${UNSET:-${TAG:-$UNUSED}}"]
  debug: {image: x, profiles: [debug], privileged: true}
`})
	source.Variables = map[string]string{"TAG": "given", "CI_JOB_TOKEN": "token"}
	project := loadValid(t, source)
	api := project.model.Services["api"]
	want := map[string]string{"LEVEL": "debug", "A": "", "B": "", "C": "given", "FROM_FILE": "given", "RAW": "'$x'"}
	if diff := cmp.Diff(want, map[string]string(api.Environment.ToMapping())); diff != "" || len(api.Environment) != len(want) {
		t.Errorf("environment %v:\n%s", api.Environment, diff)
	}
	if api.Image != "app:given" || len(api.Build.Args) != 1 || len(project.ServiceNames()) != 1 {
		t.Errorf("got %s, %v, %v", api.Image, api.Build.Args, project.ServiceNames())
	}
	warnings := strings.Join(project.Warnings(), "\n")
	if !strings.Contains(warnings, "c.yml:6: the variable AMBIENT is not set") || !strings.Contains(warnings, "c.yml:6: CI_JOB_TOKEN is a token") || strings.Contains(warnings, "UN") {
		t.Errorf("warnings:\n%s", warnings)
	}
}

func TestPathsStayInsideTheRepository(t *testing.T) {
	for addition, want := range map[string]string{
		"    env_file: ../../outside/o.env":                      "c.yml:4: env_file",
		"    env_file: link/o.env":                               "c.yml:4: env_file setup/link/o.env leads outside",
		"    label_file: [link/o.env]":                           "c.yml:4: label_file",
		"    volumes:\n    - ./a:/d/x\n    - ./link:/d":          "c.yml:6: the bind mount",
		"    volumes: [./dangling/sub:/d]":                       "c.yml:4: the bind mount",
		"    build: ../..":                                       "c.yml:4: the build context",
		"    build:\n      dockerfile: link/o.env":               "c.yml:5: the Dockerfile",
		"    extends:\n      service: o\n      file: link/o.yml": "c.yml:6: the extended file",
		"include:\n- ${DIR:-link}/o.yml":                         "c.yml:5: the included file",
		"include: [sub/nested.yml]":                              "sub/nested.yml:1: the included file",
		"include: [{path: sub/ok.yml, env_file: link/o.env}]":    "c.yml:4: env_file",
		"include: [sub/mounts.yml]":                              "sub/mounts.yml:3: the bind mount",
		"    secrets: [s]\nsecrets:\n  s: {file: link/o.env}":    "c.yml:6: the secret's file",
		"    volumes: [vol:/d]\nvolumes:\n  vol:\n    driver_opts: {type: none, o: 'ro,bind', device: ./link}": "c.yml:7: the bind mount",
	} {
		t.Run(want, func(t *testing.T) {
			wantProblems(t, sourceOf(t, repoFiles{
				"c.yml": apiService + addition, "sub/nested.yml": "include: [../link/o.yml]", "sub/ok.yml": "services: {b: {image: b}}",
				"sub/mounts.yml": "services:\n  b:\n    volumes: [../link:/d]\n    image: b",
			}), want)
		})
	}
}

func TestWaysOntoTheHostNeedAnOptIn(t *testing.T) {
	for line, optIn := range map[string]string{
		"privileged: ${P:-true}":             artifact.AllowPrivileged,
		"<<: {privileged: true}":             artifact.AllowPrivileged,
		"pid: host":                          artifact.AllowPrivileged,
		"devices: [/dev/null:/dev/x]":        artifact.AllowPrivileged,
		"cap_add: [IPC_LOCK, cap_sys_admin]": artifact.AllowPrivileged,
		"security_opt: [seccomp=unconfined]": artifact.AllowPrivileged,
		"network_mode: host":                 artifact.AllowHostNetwork,
		"volumes: [./docker.sock:/s]":        artifact.AllowDockerSocket,
		"use_api_socket: true":               artifact.AllowDockerSocket,
	} {
		source := sourceOf(t, repoFiles{"c.yml": apiService + "    " + line})
		if _, problems := Load(t.Context(), source); len(problems) != 1 || problems[0].Line != 4 || !strings.HasSuffix(problems[0].Remedy, "--allow "+optIn) {
			t.Errorf("%s: got %v", line, problems)
		}
		source.Allow = []string{optIn}
		loadValid(t, source)
	}
}

func TestAllFaultsAreReportedAtOnce(t *testing.T) {
	wantProblems(t, sourceOf(t, repoFiles{"c.yml": `services:
  api:
    image: app:$TAG
    prots: [80]
    depends_on: [dbb]
  db:
    image: ${DB:?name the database}
    restart: [always]
    privileged: true
    env_file: absent.env
`}),
		`c.yml:3: the image name "app:" is incomplete; TAG is not set`,
		`c.yml:4: unknown key "prots"; did you mean "ports"?`,
		`c.yml:5: service "api" depends on undefined service "dbb"; did you mean "db"?`,
		"c.yml:7: required variable DB is missing a value: name the database",
		"c.yml:8: services.db.restart must be a string",
		"c.yml:9: privileged gives access",
		"c.yml:10: env_file setup/absent.env does not exist")
}

func TestOneFaultGetsItsLine(t *testing.T) {
	for text, want := range map[string]string{
		apiService + "    ports:\n    - 80:80\n    - http:80":                       "c.yml:6: ",
		apiService + "    volumes: [data:/d]":                                       `c.yml:2: service "api" refers to undefined volume data`,
		apiService + "    env_file: bad.env":                                        "bad.env:2: not a valid env file",
		apiService + "    secrets: [s]\nsecrets:\n  s: {environment: CI_JOB_TOKEN}": "c.yml:6: CI_JOB_TOKEN is a token",
		apiService + "include: [c.yml]":                                             "c.yml: include cycle",
		apiService + "include: [latin.yml]":                                         "latin.yml: Compose cannot include or extend a file in this encoding",
		"# nothing yet\n":                                                           "c.yml: empty compose file",
		"- api":                                                                     "c.yml:1: this is not a Compose file",
	} {
		t.Run(want, func(t *testing.T) {
			wantProblems(t, sourceOf(t, repoFiles{"c.yml": text, "latin.yml": "# caf\xe9\nservices: {}", "bad.env": "A=1\nB C=2\n"}), want)
		})
	}
}

func TestFilesLoadHoweverTheyWereSaved(t *testing.T) {
	for name, save := range map[string]func(string) string{
		"BOM and CRLF": func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		"Windows-1252": func(s string) string { return "# caf\xe9\n" + s },
		"UTF-16": func(s string) string {
			saved, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return saved
		},
	} {
		t.Run(name, func(t *testing.T) {
			project := loadValid(t, sourceOf(t, repoFiles{
				"c.yml": save("services:\n  api:\n    image: app:$TAG\n    env_file: a.env\n"), ".env": save("TAG=1\n"), "a.env": save("A=b\n"),
			}))
			if api := project.model.Services["api"]; api.Image != "app:1" || api.Environment.ToMapping()["A"] != "b" {
				t.Errorf("got %s, %v", api.Image, api.Environment.ToMapping())
			}
		})
	}
}

func TestIncludeAndExtendsAreFollowed(t *testing.T) {
	source := sourceOf(t, repoFiles{
		"c.yml":       "include: [db/db.yml]\nservices: {api: {extends: {file: db/base.yml, service: base}}}",
		"db/db.yml":   "\ufeffservices: {db: {image: 'db:$VERSION'}}",
		"db/.env":     "VERSION=16",
		"db/base.yml": "services: {base: {image: 'app:${TAG:-1}', volumes: [./data:/data]}}",
	})
	services := loadValid(t, source).model.Services
	got := []any{services["db"].Image, services["api"].Volumes[0].Source, Mentions(source, "TAG"), Mentions(source, "OTHER")}
	if diff := cmp.Diff([]any{"db:16", filepath.Join(source.Root, "setup/db/data"), true, false}, got); diff != "" {
		t.Error(diff)
	}
}

func TestExpand(t *testing.T) {
	variables := map[string]string{"A": "$B", "EMPTY": "", "CI_JOB_TOKEN": "token"}
	for text, want := range map[string]string{"$A ${A}": "$B $B", "$$A $EMPTY": "$A ", "${B:-x}${B-}": "x", "${A:-$B}": "$B"} {
		if got, err := Expand(text, variables); err != nil || got != want {
			t.Errorf("Expand(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
	for _, text := range []string{"$B", "${B:-$C}", "${A", "${CI_JOB_TOKEN}", "${B:?}"} {
		if got, err := Expand(text, variables); err == nil {
			t.Errorf("Expand(%q) = %q", text, got)
		}
	}
}

func FuzzLoadGivesAProjectOrAProblem(f *testing.F) {
	f.Add(apiService + "    ports: [80]\n    extends: {file: c.yml, service: api}")
	f.Add("x-a: &a {image: b}\nservices: {a: *a, 1: {extends: {file: [1]}}}\ninclude: [{path: {}}]\n---\n")
	source := sourceOf(f, repoFiles{"c.yml": ""})
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(source.File, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		if project, problems := Load(t.Context(), source); (project == nil) == (len(problems) == 0) {
			t.Errorf("got %v and %v", project, problems)
		}
	})
}
