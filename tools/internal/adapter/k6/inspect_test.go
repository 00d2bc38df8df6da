package k6

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

const emptyTest = "\nexport default function () {}\n"

func inspectText(t *testing.T, name, text string, timeout time.Duration) Inspection {
	t.Helper()
	root := t.TempDir()
	for name, text := range map[string]string{name: text, "lib.js": "export function fail() {\n  throw new Error(__ENV.TOKEN);\n}", "data.json": "7"} {
		if err := os.WriteFile(filepath.Join(root, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	inspections, err := Inspector{
		Binary: Binary(testenv.Tool(t, "k6")), Root: root, Timeout: timeout,
		Variables: map[string]string{"TOKEN": "hunter2"},
		Mask:      strings.NewReplacer("hunter2", "[MASKED]").Replace,
	}.Inspect(t.Context(), []string{name})
	if err != nil {
		t.Fatal(err)
	}
	return inspections[0]
}

func TestInspectReadsShapeAndExports(t *testing.T) {
	const name = `it's "50%" #1?.js`
	got := inspectText(t, name, `
export const TEST_NAME = "search", RPS_THRESHOLD = "2", TTFB_THRESHOLD = 25;
export const options = {
  scenarios: {
    load: {executor: "constant-arrival-rate", rate: 90, timeUnit: "1m", duration: "5s", startTime: "2s", preAllocatedVUs: 3, exec: "load"},
    "Warm-Up": {executor: "ramping-vus", stages: [{duration: 1500, target: 4}, {duration: "0.5s", target: 0}], exec: "load"},
  },
  thresholds: {"http_req_waiting{scenario:load}": ["p(90)<25", {threshold: "max<99", abortOnFail: true}]},
};
export function load() {}`, 0)
	want := Inspection{Files: map[string][32]byte{}, Test: artifact.PlanTest{
		Name: "search", Script: name, ScriptHash: got.Test.ScriptHash, TargetRPS: new(2.0), TTFBLimitMs: new(25.0), MaxDuration: 37 * time.Second,
		Thresholds: map[string][]string{"http_req_waiting{scenario:load}": {"p(90)<25", "max<99"}},
		Scenarios: []artifact.Scenario{
			{Name: "Warm-Up", Executor: "ramping-vus", Warmup: true, Duration: 2 * time.Second, VUs: 4, Level: 2.9, MeanLevel: 2.375, StopsAt: 1500 * time.Millisecond, Grace: defaultGrace},
			{Name: "load", Executor: artifact.ConstantArrivalRate, StartTime: 2 * time.Second, Duration: 5 * time.Second, VUs: 3, Rate: 1.5,
				Level: 1.5, MeanLevel: 1.5, PreAllocatedVUs: 3, StopsAt: 5 * time.Second, Grace: defaultGrace},
		},
	}}
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0.01, 0)); diff != "" || len(got.Test.ScriptHash) != 64 {
		t.Error(diff, got.Test.ScriptHash)
	}
}

func TestInspectAcceptsWhatK6RunAccepts(t *testing.T) {
	for text, want := range map[string]artifact.Scenario{
		"export const options = {iterations: 3};" + emptyTest:                                       {Executor: "shared-iterations", VUs: 1, Iterations: 3},
		"\ufeffexport const options = Object.freeze({duration: '1d'});\r" + emptyTest:               {Executor: artifact.ConstantVUs, VUs: 1, Duration: 24 * time.Hour},
		"exports.options = {vus: +open('./data.json'), duration: '1s'}; exports.default = () => {}": {Executor: artifact.ConstantVUs, VUs: 7, Duration: time.Second},
		"console.error('noise');" + emptyTest:                                                       {Executor: "per-vu-iterations", VUs: 1, Iterations: 1},
	} {
		want.Name, want.Level, want.MeanLevel, want.StopsAt, want.Grace = "default", float64(want.VUs), float64(want.VUs), want.Duration, defaultGrace
		if got := inspectText(t, "a.js", text, 0); len(got.Problems) > 0 || got.Test.Name != "a" || !cmp.Equal(got.Test.Scenarios, []artifact.Scenario{want}) {
			t.Errorf("%s: got %+v", text, got)
		}
	}
}

func TestInspectNamesTheUsersFileAndLine(t *testing.T) {
	for text, want := range map[string]string{
		"\nlet x = ;": "a b.js:2: syntax error",
		"import {fail} from './lib.js';\nfail();":                                                "lib.js:2: Error: [MASKED] (imported by a b.js)",
		"\nimport './absent.js';":                                                                `a b.js:2: cannot load the module "./absent.js"`,
		"\nimport 'k6/x/absent';":                                                                `a b.js:2: this k6 has no module "k6/x/absent"`,
		"export const options = {\nthreshold: {}};":                                              `a b.js:2: k6 has no option "threshold", and would ignore it; did you mean "thresholds"?`,
		"export const options = {thresholds: {\nchecks: ['rate']}};":                             `a b.js:2: failed parsing threshold expression "rate"`,
		"export const options = {scenarios: {a: {executor: 'shared-iterations',\nexec: 'go'}}};": `a b.js:2: the scenario "a" runs go()`,
		"export const options = {scenarios: {warmup: {executor: 'shared-iterations'}}};":         "a b.js:1: every scenario is a warm-up",
		"\nexport const RPS_THRESHOLD = __ENV.UNSET * 2;":                                        `a b.js:2: RPS_THRESHOLD is "NaN"`,
		"\xff\xfe/\x00/\x00":                                                                     "a b.js: is saved as UTF-16",
	} {
		if got := inspectText(t, "a b.js", text+emptyTest, 0).Problems; len(got) != 1 || !strings.HasPrefix(got[0].String(), want) {
			t.Errorf("%q: got %v, want %s", text, got, want)
		}
	}
}

func TestInspectEndsInitCodeThatNeverFinishes(t *testing.T) {
	got := inspectText(t, "a.js", "import {sleep} from 'k6'; sleep(120);"+emptyTest, 300*time.Millisecond).Problems
	if len(got) != 1 || !strings.Contains(got[0].Cause, "did not finish") {
		t.Errorf("got %v", got)
	}
}
