package writer

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

// releasesTimeline has a point for each finding of each pair, and an event for each version with a date.
func releasesTimeline(r *artifact.Releases, f flags, progress *cli.Progress) (*timeline, error) {
	t := newTimeline(r.Subject, f.Component)
	for _, pair := range r.Pairs {
		at := cmp.Or(pair.Time, r.Time, f.Time)
		if at.IsZero() {
			return nil, cli.Problem{File: f.Results, Cause: "does not say when it was measured", Remedy: "give --time"}.Err()
		}
		for _, finding := range pair.Findings {
			t.add("cperf_pair", at, tags{"old": pair.Old, "new": pair.New, "test": finding.Test, "metric": finding.Metric},
				withText(findingFields(finding), tags{"kind": string(pair.Kind), "cpu_model": pair.Hardware.CPUModel, "job_url": pair.JobURL}))
		}
	}
	var dated, undated []string
	for _, version := range r.Versions {
		if version.Date.IsZero() {
			undated = append(undated, version.Name)
			continue
		}
		dated = append(dated, version.Name)
		t.addEvent(releaseEvent, version.Date, tags{"release": version.Name}, "Release "+version.Name,
			wording.JoinPresent(" ", version.Note, releaseNews(r, version.Name)), fields{"url": usertext.WebAddress(version.Link)})
	}
	if len(undated) > 0 {
		progress.Warnf("there is no release event for %s; give each a date in versions.yml", usertext.Sentence(strings.Join(undated, ", ")))
	}
	t.covers = func(event tags, _ time.Time) bool {
		return event["kind"] == releaseEvent && slices.Contains(dated, event["release"])
	}
	return t, nil
}

// releaseNews says what a version changed against the one before it.
func releaseNews(r *artifact.Releases, version string) string {
	var news []string
	for _, step := range r.Chain() {
		for _, test := range step.Tests {
			proven := test.Verdict == artifact.Regressed || test.Verdict == artifact.Improved
			if c, found := wording.Leading(test.Verdict, step.FindingsOf(test.Name)); step.New == version && proven && found {
				news = append(news, c.Phrase(usertext.Bare)+c.Where(usertext.Bare, true)+" than "+step.Old+".")
			}
		}
	}
	return strings.Join(news, " ")
}

// historyTimeline has an event for each change point and break, at the time of its run.
func historyTimeline(b *artifact.Baseline, f flags) (*timeline, error) {
	t := newTimeline(b.Subject, f.Component)
	var times []time.Time
	for _, run := range b.Runs {
		times = append(times, cmp.Or(run.Time, run.CommitTime))
	}
	var damaged bool
	timeOf := func(run int) time.Time {
		if run < 0 || run >= len(times) || times[run].IsZero() {
			damaged = true
			return time.Time{}
		}
		return times[run]
	}
	breaks := map[string]bool{}
	for _, trend := range b.Trends {
		for _, p := range trend.ChangePoints {
			t.addEvent(changePointEvent, timeOf(p.Run), tags{"test": trend.Test, "metric": trend.Metric},
				wording.MetricLabel(trend.Metric, usertext.Bare)+" of "+trend.Test, wording.ChangePoint(trend.Metric, p), fields{
					"before": p.Before, "after": p.After, "change_pct": p.ChangePct, "worse": p.Worse, "gradual": p.Gradual,
					"last_before": p.LastBefore, "commit": p.FirstAfter,
				})
		}
		for _, cut := range trend.Breaks {
			// Every metric of a test has the same breaks.
			if key := strings.Join([]string{trend.Test, cut.Cause, timeOf(cut.Run).String()}, "\n"); !breaks[key] {
				breaks[key] = true
				t.addEvent(breakEvent, timeOf(cut.Run), tags{"test": trend.Test, "cause": cut.Cause},
					"Break in "+trend.Test, wording.BreakWords(cut, usertext.Bare), fields{"commit": cut.Commit})
			}
		}
	}
	if damaged {
		return nil, cli.Problem{File: f.Results, Cause: "names a run that it lacks, or one without a time", Remedy: "write it again with baseline-keeper get"}.Err()
	}
	if len(times) == 0 {
		return t, nil
	}
	// As the window moves on, an old change point loses the runs that showed it. That does not make it untrue.
	slices.SortFunc(times, time.Time.Compare)
	first, last := times[len(times)/5], times[len(times)-1]
	t.covers = func(event tags, at time.Time) bool {
		return (event["kind"] == changePointEvent || event["kind"] == breakEvent) && at.After(first) && !at.After(last)
	}
	return t, nil
}

// nextWindow is how soon a window follows another of the same step. After a longer pause, the flags had been put back.
const nextWindow = time.Minute

// trialTimeline has an event for each time that the flags were set or put back.
func trialTimeline(s *artifact.TrialState, f flags) *timeline {
	// flag-trial logs has the same default.
	t := newTimeline(artifact.Subject{Project: s.Trial.Project}, cmp.Or(f.Component, "sidekiq"))
	names := strings.Join(s.Trial.Flags, ", ")
	switched := func(at time.Time, state, title string) {
		t.addEvent(flagSwitchEvent, at, tags{"flags": names}, title, names+" in "+s.Trial.Project, fields{"state": state})
	}
	for i, window := range s.Windows {
		if window.Kind == "off" {
			switched(window.Start, "off", "Flags off")
		} else {
			switched(window.Start, "on", "Flags on")
		}
		if !window.End.IsZero() && (i+1 == len(s.Windows) || s.Windows[i+1].Start.Sub(window.End) > nextWindow) {
			switched(window.End, "restored", "Flags put back")
		}
	}
	return t
}
