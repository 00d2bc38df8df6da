package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
)

// rule is a JSON Schema, and rules are those of a mapping's keys.
type (
	rule  map[string]any
	rules map[string]rule
)

// The pieces of patterns, in the syntax that JavaScript and Go share.
const (
	numberPattern   = `(\d+(\.\d*)?|\.\d+)`
	positivePattern = `(\d*[1-9]\d*(\.\d*)?|\d*\.\d*[1-9]\d*)`
	upTo100Pattern  = `(0*100(\.0*)?|0*\d\d?(\.\d*)?|\.\d+)`
	timeUnitPattern = ` *(ns|us|µs|μs|ms|s|m|h) *`
	timePattern     = `^(` + numberPattern + timeUnitPattern + `)+$`
	zeroPattern     = `^[^1-9]*$`
)

// Schema returns the JSON Schema of cperf.yml, for editors. It knows each key by
// itself; what depends on other keys and files is left to the validator.
func Schema() []byte {
	all := rules{
		"component":      textRule("The name in the note and the artifacts. By default the project's."),
		"service":        textRule("The main service of the Compose file."),
		"target":         targetRule(),
		"one_off":        listRule("Services that must exit with 0 before the tests begin.", textRule("")),
		"scripts":        listRule("More k6 scripts: files, folders or patterns, relative to the test folder.", textRule("")),
		"ready":          readyRule(),
		"seed":           seedRule(),
		"variables":      variablesRule("Variables for the Compose file, the commands and the scripts."),
		"pass_variables": listRule("Variables to read from the job's environment.", nameRule()),
		"secrets":        listRule("Variables to read from the job's environment, and mask.", nameRule()),
		"accept_label":   textRule("The merge-request label that accepts a regression."),
		"tests":          namedRule("Settings for one test, by its name or its file's.", mappingRule("", settingsRules())),
	}
	maps.Copy(all, settingsRules())
	schema := mappingRule("Settings of a cperf test folder. Every key has a default.", all).with(rule{
		"$schema": "http://json-schema.org/draft-07/schema#", "title": "cperf.yml",
		"patternProperties": rules{"^x-": {"description": "Ignored; a place for YAML anchors."}},
	})
	text, _ := json.MarshalIndent(schema, "", "  ") // it holds only plain values
	return append(text, '\n')
}

func targetRule() rule {
	return mappingRule("How the component starts, if not from a Compose file.", rules{
		"command": commandRule("Starts the component on this machine. It should listen on $PORT."),
		"build":   commandRule("Runs once for each variant, before the command."),
		"dir":     textRule("Where both run, relative to the test folder. By default, .."),
		"port":    integerRule("The port of a command that ignores $PORT.", 1, 65535),
		"url":     textRule("Something that is already running. It may hold ${NAME}."),
		"scheme":  choiceRule("https if the command or the main service speaks TLS.", "http", "https"),
		"path":    patternRule("A path at the end of the scripts' BASE_URL, for a Compose file.", `^/`),
	})
}

func readyRule() rule {
	return mappingRule("When the component is ready.", rules{
		"path":    patternRule("The path that is polled. By default, /.", `^/`),
		"status":  integerRule("The one status that means ready. By default, any below 500.", 200, 599),
		"timeout": timeRule("How long to wait. By default, 60s, or what the health checks allow."),
	})
}

func seedRule() rule {
	outputs := "Outputs that a script's init code reads: names, or names with values that stand in during validation."
	full := mappingRule("", rules{
		"command": commandRule("The command. Each NAME=value line that it prints becomes a variable of the scripts."),
		"service": textRule("The Compose service to run it in. By default it runs on this machine."),
		"timeout": timeRule("How long it may take. By default, 5m."),
		"outputs": described(outputs, rule{"anyOf": []rule{listRule("", nameRule()), variablesRule("")}}),
	})
	return described("Runs once the component is ready.", rule{"anyOf": []rule{full.with(rule{"required": []string{"command"}}), commandRule("")}})
}

func settingsRules() rules {
	const bytesPattern = `^` + positivePattern + ` *([kKmMgG]?[bB]|[kKmMgG][iI][bB]?)$`
	share := func(description string) rule {
		return described(description, rule{"type": []string{"string", "number"}, "minimum": 0, "maximum": 1, "pattern": `^(` + upTo100Pattern + ` *%|0*1(\.0*)?|0*\.\d+|0+)$`})
	}
	return rules{
		"reset":      choiceRule("When the seeded state is restored. By default, never.", artifact.ResetNever, artifact.ResetTest, artifact.ResetRound),
		"pairing":    choiceRule("How base and head share the machine.", artifact.PairingTogether, artifact.PairingAlternate, artifact.PairingInTurn),
		"budget":     timeRule("The wall time for a test's comparison. By default, 60s."),
		"round":      timeRule("The length of a round. By default it follows from the request rate."),
		"warmup":     described("Unmeasured load after each start in a comparison; 0 for none.", rule{"anyOf": []rule{patternRule("", timePattern), {"enum": []any{0, "0"}}}}),
		"restart":    booleanRule("false keeps one pair of instances for the whole comparison."),
		"as_written": booleanRule("true makes each round of a comparison run the whole script, with its own ramps, rates and counts."),
		"explain":    booleanRule("false counts no calls between services and takes no profile, so it starts no helper container."),
		"profile":    booleanRule("true takes CPU profiles of both sides, even if head is no slower."),
		"contract":   booleanRule("false leaves the limits of performance.yaml unchecked."),
		"limits": mappingRule("What head must keep to, whatever base does.", rules{
			"success_rate":      share("The share of requests that must succeed. By default, 99%."),
			"rps_share":         share("The share of RPS_THRESHOLD that meets it. By default, 80%."),
			"cpu_per_request":   patternRule("The most CPU time for a request, such as 5ms.", `^`+positivePattern+` *(s|ms|us|µs|μs)$`),
			"memory_peak":       patternRule("The most memory, such as 256MiB or 300MB.", bytesPattern),
			"memory_growth":     patternRule("The most that memory may keep growing with each request, such as 1kB.", bytesPattern),
			"calls_per_request": namedRule("The most calls that one endpoint may make to each service.", rule{"type": "integer", "minimum": 0, "maximum": mostCalls}),
		}),
		"margins": marginsRule(),
		"metrics": namedRule("More k6 metrics or sub-metrics to compare.", mappingRule("", rules{
			"stat":   patternRule("med, avg, min, max, count, rate, value, or a percentile such as p(95).", `^(med|avg|min|max|count|rate|value)$|`+percentile.String()),
			"better": choiceRule("Which way is an improvement. By default, lower.", "lower", "higher"),
			"margin": marginRule("this metric. By default, margins.median."),
		})).with(rule{"propertyNames": rule{"pattern": metricName.String()}}),
	}
}

func marginRule(of string) rule {
	return patternRule("The smallest change that matters in "+of, `^`+positivePattern+` *%$`)
}

func marginsRule() rule {
	all := rules{
		"calls":         marginRule("calls for each request. Without it, more calls are only a notice."),
		"response_size": marginRule("the size of responses. Without it, larger ones are only a notice."),
		"startup":       marginRule("the time to start. Without it, a slower start is only a notice."),
	}
	for key, defs := range metric.ByMarginKey() {
		var labels []string
		for _, def := range defs {
			labels = append(labels, def.Label)
		}
		of, def := strings.Join(labels, " and "), defs[0]
		unit, pattern := "%", rule{}
		if def.Unit == metric.Percent {
			unit, pattern = " points", rule{"pattern": `^` + upTo100Pattern + ` *(%|points?|pp)$`, "not": rule{"pattern": zeroPattern}}
		}
		unset := fmt.Sprintf("By default, %g%s.", def.Margin, unit)
		if def.Optional() {
			unset = "Without it, that is not judged."
		}
		all[key] = marginRule(of + ". " + unset).with(pattern)
	}
	return mappingRule("The smallest changes that matter.", all)
}

func (r rule) with(more rule) rule {
	maps.Copy(r, more)
	return r
}

func described(description string, r rule) rule {
	if description != "" {
		r["description"] = description
	}
	return r
}

func mappingRule(description string, known rules) rule {
	return described(description, rule{"type": []string{"object", "null"}, "properties": known, "additionalProperties": false})
}

func namedRule(description string, each rule) rule {
	return described(description, rule{"type": []string{"object", "null"}, "additionalProperties": each})
}

func listRule(description string, item rule) rule {
	return described(description, rule{"anyOf": []rule{{"type": []string{"array", "null"}, "items": item}, item}})
}

func scalarRule() rule { return rule{"type": []string{"string", "number", "boolean"}} }

func textRule(description string) rule {
	return described(description, scalarRule().with(rule{"pattern": `\S`}))
}

func patternRule(description, pattern string) rule {
	return described(description, rule{"type": "string", "pattern": pattern})
}

func timeRule(description string) rule {
	return patternRule(description, timePattern).with(rule{"not": rule{"pattern": zeroPattern}})
}

func integerRule(description string, low, high int) rule {
	return described(description, rule{"type": "integer", "minimum": low, "maximum": high})
}

func choiceRule(description string, choices ...string) rule {
	return described(description, rule{"enum": choices})
}

func booleanRule(description string) rule {
	return described(description, rule{"enum": []any{true, false, "yes", "no", "on", "off"}})
}

func nameRule() rule {
	return rule{"type": []string{"string", "boolean"}, "pattern": variableName.String()}
}

func variablesRule(description string) rule {
	return namedRule(description, scalarRule()).with(rule{"propertyNames": nameRule()})
}

func commandRule(description string) rule {
	return described(description, rule{"anyOf": []rule{textRule(""), {"type": "array", "minItems": 1, "items": scalarRule()}}})
}
