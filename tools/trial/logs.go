package trial

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sort"
	"strings"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/format/jsonlog"
	"gitlab.com/cperf/cperf/tools/internal/measure/judging"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

type logsFlags struct {
	Out       string       `default:"cperf-out" placeholder:"DIR" help:"Where to write."`
	Off       []string     `sep:"none" placeholder:"LOG" help:"A log from when the flags were off, or its export from Kibana or Elasticsearch: plain, gzipped, or - for standard input. Repeatable."`
	On        []string     `sep:"none" placeholder:"LOG" help:"A log from when they were on. Repeatable."`
	Trial     string       `placeholder:"FILE-OR-gitlab:NAME" help:"In place of --off and --on: the state of a trial, whose windows split the logs."`
	Worker    []string     `placeholder:"CLASS" help:"Compare only these worker classes. Default: the plan's, or all."`
	Traffic   string       `placeholder:"CLASS" help:"The worker that runs once for each unit of traffic, by which totals are divided. Default: CreatePipelineWorker, or a busy one."`
	Project   string       `placeholder:"PATH" help:"Leave out the jobs of other projects. Default: the trial's project, or none."`
	Margin    float64      `placeholder:"PERCENT" help:"The smallest change that matters. Default: the plan's, or 5 for a job and 10 for a total."`
	TimeZone  jsonlog.Zone `placeholder:"NAME" help:"The zone of times that name none, as in Kibana's CSV, such as Europe/Berlin."`
	Component string       `from:"CPERF_COMPONENT" default:"sidekiq" placeholder:"NAME" help:"The name in the report and the history."`
	Instance  instance     `embed:""`
	Logs      []string     `arg:"" optional:"" help:"The logs that --trial splits."`
}

// reading is one pass over the logs.
type reading struct {
	logsFlags
	process entry.Process
	tally   *tally
	clock   jsonlog.Clock
	// trial is nil for --off and --on.
	trial    *state
	warnings []string
	// unplaced counts the jobs that were kept though they name no project.
	unplaced int
}

func logs(ctx context.Context, p entry.Process, f logsFlags) error {
	byFiles := len(f.Off) > 0 && len(f.On) > 0 && f.Trial == "" && len(f.Logs) == 0
	byWindows := len(f.Off)+len(f.On) == 0 && f.Trial != "" && len(f.Logs) > 0
	options := judging.Options{Out: f.Out}
	if !byFiles && !byWindows {
		return judging.Failure(p, cli.BadInputf("give --off LOG and --on LOG, or else --trial STATE and the logs; see flag-trial logs --help"), options)
	}
	if !(f.Margin >= 0 && f.Margin < 100) {
		return judging.Failure(p, cli.BadInputf("--margin is %g; give a percentage above 0 and below 100", f.Margin), options)
	}
	// The tally only grows, so the collector need not leave room for as much again.
	defer debug.SetGCPercent(debug.SetGCPercent(40))
	r := &reading{logsFlags: f, process: p, tally: newTally(), clock: jsonlog.Clock{Zone: f.TimeZone}}
	read := r.readSides
	if byWindows {
		read = r.readWindows
	}
	spans, err := read(ctx)
	if err != nil {
		return judging.Failure(p, err, options)
	}
	results, err := r.results(spans)
	progress := cli.NewProgress(p)
	for _, warning := range r.warnings {
		progress.Warnf("%s", warning)
	}
	if err != nil {
		return judging.Failure(p, err, options)
	}
	return judging.Results(p, results, options)
}

func (r *reading) readSides(ctx context.Context) (spanOf, error) {
	for side, paths := range [][]string{off: r.Off, on: r.On} {
		if err := r.readAll(ctx, paths, func(j job) { r.tally.addByTime(j, side) }); err != nil {
			return nil, err
		}
	}
	return r.tally.intoBlocks(), nil
}

func (r *reading) readWindows(ctx context.Context) (spanOf, error) {
	pl, err := r.Instance.place(r.process, r.Trial)
	if err != nil {
		return nil, err
	}
	if r.trial, err = pl.mustLoad(ctx); err != nil {
		return nil, err
	}
	plan := r.trial.Plan
	r.Project, r.Margin = cmp.Or(r.Project, plan.Project), cmp.Or(r.Margin, plan.MarginPct)
	if len(r.Worker) == 0 && len(plan.Workers) > 0 {
		r.Worker = slices.Clone(plan.Workers)
		for _, goal := range plan.Goals {
			r.Worker = append(r.Worker, goal.Worker)
		}
	}
	windows := slices.DeleteFunc(slices.Clone(r.trial.Windows), func(w window) bool { return !w.compared() })
	err = r.readAll(ctx, r.Logs, func(j job) {
		started := j.started()
		i := sort.Search(len(windows), func(i int) bool { return windows[i].End.After(started) })
		if i < len(windows) && windows[i].holds(started) {
			r.tally.add(j, windows[i].side(), int64(i))
		}
	})
	if err != nil {
		return nil, err
	}
	return func(c cell) span { return windows[c.at].span() }, r.clock.NeedZone("--trial")
}

func (w window) span() span { return span{w.Settled, w.End.Sub(w.Settled)} }

// readAll fails if the logs hold no job at all. One of several may, after a rotation.
func (r *reading) readAll(ctx context.Context, paths []string, take func(job)) error {
	var jobs int
	var names []string
	var read []jsonlog.Counts
	for _, path := range paths {
		counts, err := jsonlog.ReadFile(ctx, path, r.process.Stdin, func(line jsonlog.Object) bool {
			j, kind := parseJob(line, &r.clock)
			if kind == endLine {
				if jobs++; r.wants(j) {
					take(j)
				}
			}
			return kind != brokenLine
		})
		if err != nil {
			return err
		}
		read, names = append(read, counts), append(names, jsonlog.Name(path))
	}
	r.warnings = append(r.warnings, jsonlog.Warnings(paths, read)...)
	if jobs == 0 {
		return cli.Problem{
			File:   strings.Join(names, ", "),
			Cause:  "no line is the end of a Sidekiq job, with class, time and duration_s",
			Remedy: "give Sidekiq's JSON log, such as /var/log/gitlab/sidekiq/current, or an export with those fields",
		}.Err()
	}
	return nil
}

func (r *reading) asksFor(class string) bool {
	return len(r.Worker) == 0 || slices.Contains(r.Worker, class)
}

func (r *reading) wants(j job) bool {
	if !r.asksFor(string(j.class)) && !slices.Contains(r.trafficNames(), string(j.class)) {
		return false
	}
	if r.Project != "" && len(j.project) == 0 {
		r.unplaced++
		return true
	}
	return r.Project == "" || strings.EqualFold(string(j.project), r.Project)
}

func (r *reading) warnf(format string, args ...any) {
	r.warnings = append(r.warnings, fmt.Sprintf(format, args...))
}

func (r *reading) variants() []artifact.VariantInfo {
	what := "the flags"
	if r.trial != nil {
		what = strings.Join(r.trial.Plan.Flags, ", ")
	}
	return []artifact.VariantInfo{{Name: artifact.Base, Source: what + " off"}, {Name: artifact.Head, Source: what + " on"}}
}
