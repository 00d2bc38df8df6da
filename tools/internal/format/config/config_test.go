package config

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

const everyKey = `component: shop
target:
  build: [go, build, -o, "${OUT:-app}"]
  command: ./app --port $PORT
ready: {path: /healthz, status: 204}
seed: {command: [./seed], outputs: [USER_ID]}
variables: {VERSION: 1.10, EMPTY: ""}
secrets: API_TOKEN
x-tight: &tight {cpu: 2%, errors: 0.1 points}
tests:
  write:
    reset: round
    warmup: 0
    restart: no
    as_written: true
    limits: {success_rate: 99.9%}
    margins: {<<: *tight, p90: 20 %}
    metrics: {queue_ms: {margin: 7%}}
budget: 1m30s
limits: {success_rate: 0.9, cpu_per_request: 500us, memory_peak: 1.5 GiB}
metrics:
  queue_ms: {stat: p95, better: higher}
`

func TestATestInheritsWhatItDoesNotSet(t *testing.T) {
	file, problems := Parse("cperf.yml", []byte(everyKey))
	if len(problems) > 0 {
		t.Fatal(problems.Err())
	}
	all := Settings{
		Pacing: artifact.Pacing{Reset: artifact.ResetNever, Budget: 90 * time.Second},
		Policy: artifact.Policy{
			Limits:  artifact.Limits{SuccessRate: new(0.9), CPUMsPerRequest: new(0.5), MemoryPeakBytes: new(1.5 * (1 << 30))},
			Metrics: []artifact.CustomMetric{{Name: "queue_ms", Stat: "p(95)", HigherIsBetter: true}},
		},
	}
	write := all
	write.Pacing = artifact.Pacing{Reset: artifact.ResetRound, Budget: 90 * time.Second, Warmup: new(time.Duration), NoRestart: true, AsWritten: true}
	write.Policy.Limits.SuccessRate = new(0.999)
	write.Policy.Margins = artifact.Margins{"cpu_pct": 2, "error_points": 0.1, "p90_pct": 20}
	write.Policy.Metrics = []artifact.CustomMetric{{Name: "queue_ms", Stat: "p(95)", HigherIsBetter: true, MarginPct: 7}}
	target := artifact.Target{
		Build:   []string{"go", "build", "-o", "${OUT:-app}"},
		Command: []string{"sh", "-c", "./app --port $$PORT"},
		Ready:   artifact.Ready{Path: "/healthz", Status: 204, Timeout: time.Minute},
		Seed:    &artifact.Seed{Command: []string{"./seed"}, Timeout: 5 * time.Minute},
	}
	want := []any{all, write, target, map[string]string{"VERSION": "1.10", "EMPTY": ""}, []string{"API_TOKEN"}}
	if diff := cmp.Diff(want, []any{file.Settings, file.Tests["write"], file.Target, file.Variables, file.Secrets}); diff != "" {
		t.Error(diff)
	}
}

func TestASeedInAServiceNeedsAShellOnlyForShellSyntax(t *testing.T) {
	for text, want := range map[string][]string{"/seed --users=5": {"/seed", "--users=5"}, "/seed < a.sql": {"sh", "-c", "/seed < a.sql"}} {
		file, _ := Parse("cperf.yml", []byte("seed:\n  service: api\n  command: "+text))
		if diff := cmp.Diff(want, file.Target.Seed.Command); diff != "" {
			t.Error(diff)
		}
	}
}

func TestBadValuesAreRefusedWithLineAndRemedy(t *testing.T) {
	for text, want := range map[string]string{
		"budgte: 1m":                             `did you mean "budget"?`,
		"tests: {a: {limits: {memory-peak: 1}}}": `did you mean "memory_peak"?`,
		"budget: 60":                             "with its unit",
		"budget: 0s":                             "above zero",
		"budget:":                                "is empty",
		"reset: always":                          "use one of never, round, test",
		"restart: sometimes":                     "true or false",
		"limits: {success_rate: 99}":             "such as 99%",
		"limits: {success_rate: 101%}":           "up to 100%",
		"limits: {memory_peak: 256M}":            "256MiB",
		"limits: {memory_peak: '1,000 MB'}":      "256MiB",
		"limits: {cpu_per_request: 500m}":        "such as 5ms",
		"margins: {cpu: 0.05}":                   "such as 5%",
		"margins: 5%":                            "is not a mapping",
		"metrics: {a: {stat: p999}}":             "p(90)",
		"ready: {path: health}":                  "/healthz",
		"target: {port: 70000}":                  "1 to 65535",
		"target: {command: []}":                  "names no program",
		"target: {command: echo $CI_JOB_TOKEN}":  "tests never get",
		"seed: {timeout: 1m}":                    "has no command",
		"variables: {A: }":                       "pass_variables",
		"variables: {K6_VUS: 3}":                 "would replace the scenarios",
		"pass_variables: [CPERF_GITLAB_TOKEN]":   "tests never get",
		"secrets: [A=hunter2]":                   "give the name alone",
		"component: b":                           "keep one of the two",
	} {
		_, problems := Parse("cperf.yml", []byte("component: a\n"+text+"\n"))
		if len(problems) != 1 || problems[0].Line != 2 || !strings.Contains(problems[0].String(), want) {
			t.Errorf("%s: got %v, want %q on line 2", text, problems, want)
		}
	}
}

func TestAPercentageEqualsItsFraction(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(0, 9999).Draw(t, "hundredths of a percent")
		percent, err := parseShare(fmt.Sprintf("%d.%02d%%", n/100, n%100))
		if fraction, _ := parseShare(fmt.Sprintf("0.%04d", n)); err != nil || percent != fraction {
			t.Fatalf("%v and %v, %v", percent, fraction, err)
		}
	})
}

func FuzzEveryProblemNamesTheFile(f *testing.F) {
	f.Add(everyKey)
	f.Add("a: &a [*a]\n---\n<<: 1")
	f.Fuzz(func(t *testing.T, text string) {
		_, problems := Parse("cperf.yml", []byte(text))
		for _, problem := range problems {
			if problem.File != "cperf.yml" || problem.Cause == "" || problem.Remedy == "" {
				t.Errorf("got %#v", problem)
			}
		}
	})
}

func parseFlags(t *testing.T, env map[string]string, args ...string) (flags Flags) {
	t.Helper()
	p := entry.Process{Args: args, Stdout: io.Discard, Stderr: io.Discard, LookupEnv: func(name string) (string, bool) { return env[name], true }}
	if _, err := (cli.Command{Name: "test"}).Parse(p, &flags); err != nil {
		t.Fatal(err)
	}
	return flags
}

func TestArgsGiveTheSameFlags(t *testing.T) {
	env := map[string]string{
		"CPERF_COMPONENT": "-shop", "CPERF_VARIABLES": "A=1\r\n\r\n# note\r\nB=x=y,z\r\n", "CPERF_BASE_VARIABLES": "A=0",
		"CPERF_SECRETS": "S, T\nU", "CPERF_BASE_REF": "main", "CPERF_BUDGET": "90s", "CPERF_IMAGE_VARIABLE": "TAG",
		"CPERF_IMAGE_TAG": "short", "CPERF_ALLOW": "privileged", "CPERF_JUDGING_JOBS": "3", "CPERF_K6": "/bin/k6",
	}
	first := parseFlags(t, env, "--set", "A=2,3", "--base-set", "C=", "--test", "a,b", "folder")
	if diff := cmp.Diff(first, parseFlags(t, nil, first.Args()...)); diff != "" {
		t.Error(diff)
	}
	variables, problems := first.HeadVariables()
	want := []any{map[string]string{"A": "2,3", "B": "x=y,z"}, 0, []string{"S", "T", "U"}, 90 * time.Second}
	if diff := cmp.Diff(want, []any{variables, len(problems), first.Secrets(), *first.Budget}); diff != "" {
		t.Error(diff)
	}
}

func TestSubjectSurvivesBadInput(t *testing.T) {
	env := map[string]string{"CI_PROJECT_NAME": "shop", "CI_COMMIT_SHA": "abc", "CI_COMMIT_TIMESTAMP": "2026-01-02T03:04:05+01:00", "CI_MERGE_REQUEST_IID": "7", "CI_JOB_ID": "x"}
	p := entry.Process{LookupEnv: func(name string) (string, bool) { return env[name], true }}
	want := artifact.Subject{Component: "shop", Commit: "abc", CommitTime: time.Date(2026, 1, 2, 2, 4, 5, 0, time.UTC), MergeRequest: 7}
	if diff := cmp.Diff(want, Subject(t.Context(), p, Flags{Folder: t.TempDir() + "/absent"})); diff != "" {
		t.Error(diff)
	}
}
