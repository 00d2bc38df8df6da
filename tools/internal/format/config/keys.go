package config

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
)

func (f *File) decode(root value) {
	var tests []value
	all := keys{
		"component":      func(v value) { f.Component = v.text() },
		"service":        func(v value) { f.Target.Service = v.text() },
		"target":         f.decodeTarget,
		"one_off":        func(v value) { f.Target.OneOff = texts(v.items()) },
		"scripts":        func(v value) { f.Scripts = texts(v.items()) },
		"ready":          f.decodeReady,
		"seed":           f.decodeSeed,
		"variables":      func(v value) { f.Variables = v.variables() },
		"pass_variables": func(v value) { f.PassVariables = v.variableNames() },
		"secrets":        func(v value) { f.Secrets = v.variableNames() },
		"accept_label":   func(v value) { f.AcceptLabel = v.text() },
		"tests":          func(v value) { tests = v.entries() },
	}
	maps.Copy(all, f.Settings.keys())
	root.fields(all)
	// Last, so that a test inherits the keys below it in the file too.
	for _, test := range tests {
		settings := f.Settings
		settings.Policy.Metrics = slices.Clone(settings.Policy.Metrics)
		test.fields(settings.keys())
		f.Tests[test.name] = settings
	}
}

func (f *File) decodeTarget(target value) {
	t := &f.Target
	target.fields(keys{
		"command": func(v value) { t.Command = v.command() },
		"build":   func(v value) { t.Build = v.command() },
		"dir":     func(v value) { t.Dir = v.text() },
		"port":    func(v value) { t.Port = v.integer(1, 65535) },
		"url":     func(v value) { t.URL = v.text() },
		"scheme":  func(v value) { t.Scheme = v.oneOf("http", "https") },
		"path":    func(v value) { t.Path = strings.TrimRight(v.urlPath("/api/v1"), "/") },
	})
}

func (f *File) decodeReady(ready value) {
	r := &f.Target.Ready
	ready.fields(keys{
		"path":    func(v value) { r.Path = v.urlPath("/healthz") },
		"status":  func(v value) { r.Status = v.integer(200, 599) },
		"timeout": func(v value) { r.Timeout = v.duration() },
	})
}

func (f *File) decodeSeed(seed value) {
	if seed.null() {
		return
	}
	s := &artifact.Seed{Timeout: defaultSeedTimeout}
	f.Target.Seed = s
	if !seed.isMapping() {
		s.Command = seed.command()
		return
	}
	seed.fields(keys{
		"command": func(v value) { s.Command = v.command() },
		"service": func(v value) { s.Service = v.text() },
		"timeout": func(v value) { s.Timeout = v.duration() },
		"outputs": func(v value) { f.SeedOutputs = seedOutputs(v) },
	})
	if !f.Has("seed.command") {
		seed.fail("has no command", "add seed.command")
	}
	// Many images have no shell, and a program with plain arguments needs none.
	if s.Service != "" && len(s.Command) == 3 && s.Command[0] == "sh" && s.Command[1] == "-c" && plainCommand.MatchString(s.Command[2]) {
		s.Command = strings.Fields(s.Command[2])
	}
}

var plainCommand = regexp.MustCompile(`^/[\w /.,:=@+-]+$`)

func seedOutputs(outputs value) map[string]string {
	if outputs.isMapping() {
		return outputs.variables()
	}
	placeholders := map[string]string{}
	for _, name := range outputs.variableNames() {
		placeholders[name] = "1" // passes for a text, a number and JSON
	}
	return placeholders
}

func (s *Settings) keys() keys {
	pacing := &s.Pacing
	return keys{
		"reset": func(v value) { pacing.Reset = v.oneOf(artifact.ResetNever, artifact.ResetTest, artifact.ResetRound) },
		"pairing": func(v value) {
			pacing.Pairing = v.oneOf(artifact.PairingTogether, artifact.PairingAlternate, artifact.PairingInTurn)
		},
		"budget":     func(v value) { pacing.Budget = v.duration() },
		"round":      func(v value) { pacing.Round = v.duration() },
		"warmup":     func(v value) { pacing.Warmup = new(parsed(v, parseDuration)) },
		"restart":    func(v value) { pacing.NoRestart = !v.boolean() },
		"as_written": func(v value) { pacing.AsWritten = v.boolean() },
		"explain":    func(v value) { pacing.NoExplain = !v.boolean() },
		"profile":    func(v value) { pacing.Profile = v.boolean() },
		"contract":   func(v value) { s.NoContract = !v.boolean() },
		"limits":     s.decodeLimits,
		"margins":    s.decodeMargins,
		"metrics":    s.decodeMetrics,
	}
}

func (s *Settings) decodeLimits(limits value) {
	l := &s.Policy.Limits
	limits.fields(keys{
		"success_rate":    func(v value) { l.SuccessRate = new(parsed(v, parseShare)) },
		"rps_share":       func(v value) { l.RPSShare = new(parsed(v, parseShare)) },
		"cpu_per_request": func(v value) { l.CPUMsPerRequest = new(parsed(v, parseCPUMs)) },
		"memory_peak":     func(v value) { l.MemoryPeakBytes = new(parsed(v, ParseBytes)) },
		"memory_growth":   func(v value) { l.MemoryGrowthBytes = new(parsed(v, ParseBytes)) },
		"calls_per_request": func(v value) {
			// A test's limits must not change the ones that it inherits from.
			inherited := l.CallsPerRequest
			l.CallsPerRequest = map[string]float64{}
			maps.Copy(l.CallsPerRequest, inherited)
			for _, service := range v.entries() {
				l.CallsPerRequest[service.name] = float64(service.integer(0, mostCalls))
			}
		},
	})
}

const mostCalls = 100000

func (s *Settings) decodeMargins(margins value) {
	// A test's margins must not change the ones that it inherits from.
	inherited := s.Policy.Margins
	s.Policy.Margins = artifact.Margins{}
	maps.Copy(s.Policy.Margins, inherited)
	into := func(field string, parse func(string) (float64, error)) func(value) {
		return func(v value) { s.Policy.Margins[field] = parsed(v, parse) }
	}
	known := keys{
		"calls":         into(artifact.MarginCalls, parseMargin),
		"response_size": into(artifact.MarginResponseSize, parseMargin),
		"startup":       into(artifact.MarginStartup, parseMargin),
	}
	for key, defs := range metric.ByMarginKey() {
		parse := parseMargin
		if defs[0].Unit == metric.Percent {
			parse = parsePoints
		}
		known[key] = into(artifact.MarginField(defs[0]), parse)
	}
	margins.fields(known)
}

var metricName = regexp.MustCompile(`^[A-Za-z_]\w*(\{[^{}]+\})?$`)

func (s *Settings) decodeMetrics(metrics value) {
	for _, entry := range metrics.entries() {
		if !metricName.MatchString(entry.name) {
			entry.fail("is not the name of a k6 metric", "write it as a threshold does: queue_ms or http_req_duration{name:login}")
		}
		i := slices.IndexFunc(s.Policy.Metrics, func(m artifact.CustomMetric) bool { return m.Name == entry.name })
		if i < 0 {
			i, s.Policy.Metrics = len(s.Policy.Metrics), append(s.Policy.Metrics, artifact.CustomMetric{Name: entry.name})
		}
		custom := &s.Policy.Metrics[i]
		entry.fields(keys{
			"stat":   func(v value) { custom.Stat = parsed(v, parseStat) },
			"better": func(v value) { custom.HigherIsBetter = v.oneOf("lower", "higher") == "higher" },
			"margin": func(v value) { custom.MarginPct = parsed(v, parseMargin) },
		})
	}
}
