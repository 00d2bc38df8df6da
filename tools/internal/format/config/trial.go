package config

import (
	"errors"
	"regexp"
	"slices"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/yamlfile"
)

// Trial is the plan of a feature-flag trial, with its defaults filled in.
type Trial struct {
	Project string   `json:"project"`
	Flags   []string `json:"flags"`
	// Cycles is the number of on windows after the pilot.
	Cycles int           `json:"cycles"`
	Pilot  time.Duration `json:"pilot_ns"`
	Window time.Duration `json:"window_ns"`
	// Settle is the start of each window, which is not compared.
	Settle    time.Duration `json:"settle_ns"`
	Guardrail Guardrail     `json:"guardrail"`
	Workers   []string      `json:"workers,omitempty"`
	MarginPct float64       `json:"margin_pct,omitempty"`
	Goals     []Goal        `json:"goals,omitempty"`
}

// Guardrail says when a trial backs out.
type Guardrail struct {
	MaxDropPoints float64 `json:"max_drop_points"`
	// MinSuccessRate is from 0 to 1.
	MinSuccessRate float64       `json:"min_success_rate,omitempty"`
	MinPipelines   int           `json:"min_pipelines"`
	Lookback       time.Duration `json:"lookback_ns"`
	CheckEvery     time.Duration `json:"check_every_ns"`
}

// Goal is a saving that a trial is to prove.
type Goal struct {
	Worker  string  `json:"worker"`
	Metric  string  `json:"metric"`
	LessPct float64 `json:"less_pct,omitempty"`
}

// longestWindow keeps a window's neighbours near enough to share its load.
const longestWindow = 3 * time.Hour

var (
	projectPath = regexp.MustCompile(`^[\w.][\w.+-]*(/[\w.][\w.+-]*)+$`)
	featureName = regexp.MustCompile(`^\w[\w-]*$`)
)

// ReadTrial reads a trial's plan.
func ReadTrial(path string) (Trial, cli.Problems) {
	content, err := yamlfile.Read(path)
	if err != nil {
		return Trial{}, cli.Problems{{File: path, Cause: "cannot be read: " + err.Error(), Remedy: "give the trial's plan"}}
	}
	t := Trial{
		Cycles: 12, Pilot: 15 * time.Minute, Window: time.Hour, Settle: 2 * time.Minute,
		Guardrail: Guardrail{MaxDropPoints: 10, MinPipelines: 20, Lookback: 24 * time.Hour, CheckEvery: time.Minute},
	}
	file := &File{path: path, lines: map[string]int{}}
	problems := file.parse(content, t.decode)
	if file.Unreadable {
		return t, problems
	}
	if !file.Has("project") {
		problems = append(problems, file.Problem("", "names no project", `add "project: group/name"; a trial is never instance-wide`))
	}
	if !file.Has("flags") {
		problems = append(problems, file.Problem("", "names no flags", `add "flags: [name_of_the_flag]"`))
	}
	if t.Window > longestWindow {
		problems = append(problems, file.Problem("window", "a window of over 3h would compare one time of day with another", "shorten it, and add cycles"))
	}
	if t.Window > 0 && t.Settle >= t.Window {
		problems = append(problems, file.Problem("window", "nothing of a window is left after "+t.Settle.String()+" of settling", "lengthen window, or shorten settle"))
	}
	return t, problems
}

func (t *Trial) decode(root value) {
	root.fields(keys{
		"project": func(v value) {
			t.Project = v.matching(projectPath, "write one project's full path, such as group/name")
		},
		"flags":     t.decodeFlags,
		"pilot":     func(v value) { t.Pilot = v.duration() },
		"window":    func(v value) { t.Window = v.duration() },
		"settle":    func(v value) { t.Settle = parsed(v, parseDuration) },
		"cycles":    func(v value) { t.Cycles = v.integer(1, 1000) },
		"guardrail": t.Guardrail.decode,
		"workers":   func(v value) { t.Workers = texts(v.items()) },
		"margin":    func(v value) { t.MarginPct = parsed(v, parseMargin) },
		"success":   t.decodeGoals,
	})
}

func (v value) matching(pattern *regexp.Regexp, remedy string) string {
	return parsed(v, func(text string) (string, error) {
		if !pattern.MatchString(text) {
			return "", errors.New(remedy)
		}
		return text, nil
	})
}

func (t *Trial) decodeFlags(flags value) {
	items := flags.items()
	if len(items) == 0 {
		flags.fail("is empty", "list the flags to try")
	}
	for _, item := range items {
		t.Flags = append(t.Flags, item.matching(featureName, "write one flag's name, such as ci_fast_status"))
	}
	slices.Sort(t.Flags)
	t.Flags = slices.Compact(t.Flags)
}

func (g *Guardrail) decode(root value) {
	root.fields(keys{
		"max_drop":         func(v value) { g.MaxDropPoints = parsed(v, parsePoints) },
		"min_success_rate": func(v value) { g.MinSuccessRate = parsed(v, parseShare) },
		"min_pipelines":    func(v value) { g.MinPipelines = v.integer(1, 100000) },
		"lookback":         func(v value) { g.Lookback = v.duration() },
		"check_every":      func(v value) { g.CheckEvery = v.duration() },
	})
}

func (t *Trial) decodeGoals(goals value) {
	for _, item := range goals.items() {
		goal, named := Goal{Metric: artifact.MetricTime}, false
		item.fields(keys{
			"worker": func(v value) { goal.Worker, named = v.text(), true },
			"metric": func(v value) {
				goal.Metric = v.oneOf(artifact.MetricTime, artifact.MetricDBTime, artifact.MetricCPUTime)
			},
			"less": func(v value) {
				if goal.LessPct = parsed(v, parseMargin); goal.LessPct >= 100 {
					v.fail("cannot be 100% or more", "write the share of the time that is saved: twice as fast is 50%")
				}
			},
		})
		if !named && item.isMapping() {
			item.fail("names no worker", `add "worker: PipelineProcessWorker"`)
		}
		t.Goals = append(t.Goals, goal)
	}
}
