package k6

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/spelling"
)

// inspectedOptions is the part of k6 inspect's output that cperf reads.
type inspectedOptions struct {
	Scenarios     map[string]inspectedScenario
	Thresholds    map[string][]thresholdExpression
	TotalDuration printedDuration
	RPS           float64
	Ext           struct{ Cperf *scriptExports }
}

// scriptExports is what inspect.js found out.
type scriptExports struct {
	Exec                map[string]string
	Functions           []string
	OptionsType         string
	OptionNames         []string
	TestName, RPS, TTFB *string
}

type printedDuration time.Duration

func (d *printedDuration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = printedDuration(parsed)
	return err
}

// thresholdExpression is printed as a string, or as an object if it can abort the test.
type thresholdExpression string

func (t *thresholdExpression) UnmarshalJSON(data []byte) error {
	var long struct{ Threshold string }
	if json.Unmarshal(data, &long) == nil {
		*t = thresholdExpression(long.Threshold)
		return nil
	}
	return json.Unmarshal(data, (*string)(t))
}

func (s *inspected) interpret(output []byte, log inspectLog) error {
	var options inspectedOptions
	var printed map[string]json.RawMessage
	if err := cmp.Or(json.Unmarshal(output, &options), json.Unmarshal(output, &printed)); err != nil || options.Ext.Cperf == nil {
		return fmt.Errorf("%s inspect did not print the options of %s; use k6 1.0 or newer", s.Binary, s.Test.Script)
	}
	exports := options.Ext.Cperf
	s.Library = exports.OptionsType == "" && !slices.Contains(exports.Functions, "default")
	s.readExports(exports)
	s.readScenarios(options)
	s.readThresholds(options.Thresholds)
	s.Test.MaxRPS, s.Test.ThinkTime, s.Test.Imports = options.RPS, thinkTime(s.text), importsModules(s.text)
	s.Test.NoLoad = !slices.ContainsFunc(exports.OptionNames, func(name string) bool { return slices.Contains(loadOptions, name) })
	s.Test.MaxDuration = time.Duration(options.TotalDuration)
	for _, warning := range log.warnings {
		if strings.Contains(warning.Message, "unknown fields") {
			s.checkOptionNames(exports.OptionNames, slices.Collect(maps.Keys(printed)))
		} else {
			s.warn(0, "k6 warns: "+warning.Message, "")
		}
	}
	return nil
}

func (s *inspected) readExports(exports *scriptExports) {
	if exports.OptionsType != "" && exports.OptionsType != "object" {
		s.problem(s.lineOf("options"), "options is a "+exports.OptionsType, "export an object")
	}
	if name := exports.TestName; name != nil {
		if strings.TrimSpace(*name) == "" {
			s.problem(s.lineOf("TEST_NAME"), "TEST_NAME is empty", "name the test, or remove the export to use the file's name")
		} else {
			s.Test.Name = s.Mask(*name)
		}
	}
	s.Test.TargetRPS = s.positive("RPS_THRESHOLD", exports.RPS, "/s", "requests a second")
	s.Test.TTFBLimitMs = s.positive("TTFB_THRESHOLD", exports.TTFB, "ms", "milliseconds")
}

func (s *inspected) positive(name string, text *string, suffix, unit string) *float64 {
	if text == nil {
		return nil
	}
	value, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(*text, suffix)), 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) || value <= 0 {
		s.problem(s.lineOf(name), fmt.Sprintf("%s is %q", name, *text), "export a number of "+unit+" above 0")
		return nil
	}
	return &value
}

var loadOptions = []string{"scenarios", "vus", "duration", "iterations", "stages"}

var warmupName = regexp.MustCompile(`(?i)^warm[-_]?up$`)

func (s *inspected) readScenarios(options inspectedOptions) {
	exports, measured := options.Ext.Cperf, false
	for _, name := range slices.Sorted(maps.Keys(options.Scenarios)) {
		scenario := options.Scenarios[name].shape(s.Mask(name))
		s.Test.Scenarios = append(s.Test.Scenarios, scenario)
		measured = measured || !scenario.Warmup
		switch function := cmp.Or(exports.Exec[name], "default"); {
		case slices.Contains(exports.Functions, function):
		case function != "default":
			s.problem(s.lineOf(function), fmt.Sprintf("the scenario %q runs %s(), which the script does not export", name, function), "export that function, or correct exec")
		case len(options.Scenarios) > 1:
			s.problem(s.lineOf(name), fmt.Sprintf("the scenario %q has no exec, and the script no default function", name), `add "export default function () {...}"`)
		default:
			s.problem(0, "the script exports no default function", `add "export default function () {...}", or move a shared module into a subfolder`)
		}
	}
	slices.SortStableFunc(s.Test.Scenarios, func(a, b artifact.Scenario) int { return cmp.Compare(a.StartTime, b.StartTime) })
	if !measured {
		s.problem(s.lineOf("scenarios"), "every scenario is a warm-up, so nothing would be measured", "add a scenario with another name")
	}
}

func (s *inspected) readThresholds(thresholds map[string][]thresholdExpression) {
	for metric, expressions := range thresholds {
		for _, expression := range expressions {
			if s.Test.Thresholds == nil {
				s.Test.Thresholds = map[string][]string{}
			}
			s.Test.Thresholds[s.Mask(metric)] = append(s.Test.Thresholds[s.Mask(metric)], string(expression))
		}
	}
}

// checkOptionNames refuses a slip such as "threshold", which k6 would ignore
// and so switch off the test's limits. Any other unknown name is the author's own.
func (s *inspected) checkOptionNames(names, known []string) {
	known = append(known, "cloud") // k6 prints it only when it is set
	for _, name := range names {
		if slices.ContainsFunc(known, func(option string) bool { return strings.EqualFold(option, name) }) {
			continue
		}
		cause := fmt.Sprintf("k6 has no option %q, and would ignore it", name)
		if _, slip := spelling.Closest(name, known); slip {
			s.problem(s.lineOf(name), cause, spelling.Remedy(name, known))
		} else {
			s.warn(s.lineOf(name), cause, "")
		}
	}
}
