package timer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/format/jsonlog"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

type logsFlags struct {
	Target   time.Duration `placeholder:"TIME" help:"The most that the p99 may be, in all and in each project. Default: none."`
	Project  string        `placeholder:"ID-OR-PATH" help:"Read one project's creations only."`
	Projects int           `placeholder:"N" default:"100" help:"How many of the busiest projects get figures of their own. Default: 100."`
	Before   []string      `placeholder:"LOG" xor:"periods" sep:"none" help:"A log of an earlier period to compare with. May be repeated."`
	Split    time.Time     `placeholder:"RFC3339" xor:"periods" help:"Compare the creations from this time on with those before it."`
	TimeZone jsonlog.Zone  `placeholder:"NAME" help:"The zone of times that name none, as in Kibana's CSV, such as Europe/Berlin."`
	Logs     []string      `arg:"" name:"log" sep:"none" help:"Logs or their exports from Kibana or Elasticsearch, plain or gzipped; - is standard input."`
}

func (f *logsFlags) paths() []string { return slices.Concat(f.Before, f.Logs) }

func (f *logsFlags) compared() bool { return len(f.Before) > 0 || !f.Split.IsZero() }

func (f *logsFlags) check(all flags) error {
	if f.Target < 0 || f.Projects < 0 {
		return cli.BadInputf("--target and --projects cannot be negative")
	}
	paths := f.paths()
	for i, path := range paths {
		if slices.ContainsFunc(paths[:i], func(earlier string) bool { return earlier == path || artifact.SameFile(earlier, path) }) {
			return cli.Problem{File: jsonlog.Name(path), Cause: "given twice", Remedy: "name each log once, or its creations count double"}.Err()
		}
	}
	return all.checkGain(f.compared(), "--before or --split")
}

// logReader sorts lines into periods, and counts what it leaves out.
type logReader struct {
	*logsFlags
	before, after *period
	line          logLine
	clock         jsonlog.Clock

	lint, unsaved, otherClass, otherProject, broken int
	// byService counts creations without a total, and untimed those without a time.
	byService, untimed int
	exported           bool
}

func (f *logsFlags) measure(ctx context.Context, p entry.Process, results *artifact.Results) error {
	r := &logReader{logsFlags: f, before: newPeriod(), after: newPeriod(), clock: jsonlog.Clock{Zone: f.TimeZone}}
	progress := cli.NewProgress(p)
	var read []jsonlog.Counts
	for i, path := range f.paths() {
		into := r.after
		if i < len(f.Before) {
			into = r.before
		}
		counts, err := jsonlog.ReadFile(ctx, path, p.Stdin, func(object jsonlog.Object) bool { return r.take(object, into) })
		if err != nil {
			return err
		}
		if counts.Broken > 0 && counts.Broken == counts.Lines {
			return cli.Problem{
				File: jsonlog.Name(path), Line: counts.FirstBroken, Cause: fmt.Sprintf("every line is broken (%d in all)", counts.Lines),
				Remedy: "give application_json.log, which holds one JSON object a line, or an export of it with " + totalKey,
			}.Err()
		}
		r.broken, r.exported, read = r.broken+counts.Broken, r.exported || counts.Exported, append(read, counts)
	}
	if err := r.clock.NeedZone("--split"); err != nil && !f.Split.IsZero() {
		return err
	}
	// Two periods' searches may have the same total, and are no pages of one.
	results.Warnings = slices.Concat(jsonlog.Warnings(f.Before, read[:len(f.Before)]), jsonlog.Warnings(f.Logs, read[len(f.Before):]))
	progress.Infof("Read %.0f creations. %s", r.before.total.Count()+r.after.total.Count(), r.leftOut())
	if err := r.checkPeriods(); err != nil {
		return err
	}
	r.report(results)
	return nil
}

// take reports false for a creation that cannot be read.
func (r *logReader) take(object jsonlog.Object, into *period) bool {
	line := &r.line
	line.fill(object)
	switch {
	case !line.fromLogger():
		r.otherClass++
	case r.Project != "" && r.Project != string(line.projectID.Text()) && r.Project != string(line.projectPath.Text()):
		r.otherProject++
	case string(line.caller.Text()) == lintCaller:
		r.lint++
	case string(line.persisted.Text()) == "false":
		r.unsaved++
	default:
		return r.takeCreation(line, into)
	}
	return true
}

func (r *logReader) takeCreation(line *logLine, into *period) bool {
	moment, timed := r.clock.Time(line.time)
	if !r.Split.IsZero() && !timed {
		r.untimed++
		return true
	}
	seconds, ok := secondsOf(line.total)
	if !ok {
		if seconds, ok = secondsOf(line.service); !ok {
			return false
		}
		r.byService++
	}
	if !r.Split.IsZero() && moment.Before(r.Split) {
		into = r.before
	}
	into.add(line, seconds)
	if minute := moment.Unix() / 60; r.compared() && timed {
		into.minutes[minute] = append(into.minutes[minute], float32(seconds))
	} else if r.compared() {
		r.untimed++
	}
	return true
}

func (r *logReader) leftOut() string {
	text := fmt.Sprintf("Lines left out: %d lint, %d dry-run or unsaved, %d of other classes, %d broken", r.lint, r.unsaved, r.otherClass, r.broken)
	if r.Project != "" {
		text += fmt.Sprintf(", %d of other projects", r.otherProject)
	}
	return text + "."
}

func (r *logReader) checkPeriods() error {
	var where string
	switch neither := r.after.total.Count() == 0 && r.before.total.Count() == 0; {
	case neither && r.untimed > 0:
		return cli.BadInputf("--split needs each line's time, and none has one in RFC 3339 form; give the periods as two files, with --before")
	case neither && r.exported && r.otherClass > 0:
		return cli.BadInputf("no hit of the export is a pipeline creation; search for the class %s, and export the field %s", loggerClass, totalKey)
	case neither:
		where = "the logs hold"
	case r.after.total.Count() == 0:
		where = "the later period holds"
	case r.before.total.Count() == 0 && r.compared():
		where = "the earlier period holds"
	default:
		return nil
	}
	return errors.New(where + " no pipeline creation; GitLab logs only slow ones, and only with the flag ci_pipeline_creation_logger on, " +
		"so time a fast project with pipeline-timer probe")
}
