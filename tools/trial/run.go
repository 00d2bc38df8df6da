package trial

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/config"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

type runFlags struct {
	Where  restoreFlags `embed:""`
	Step   bool         `help:"Do only the next step (the pilot, or one cycle) and put the flags back. For scheduled pipelines."`
	DryRun bool         `help:"Check the plan and the flags, and change nothing."`
	Plan   string       `arg:"" help:"The trial's plan, a YAML file."`
}

var errBackedOut = errors.New("backed out")

func run(ctx context.Context, p entry.Process, f runFlags) error {
	s, err := f.Where.connect(p)
	if err != nil {
		return err
	}
	if err := s.resume(ctx, f); err != nil {
		return err
	}
	steps := stepsOf(s.Plan.Cycles, f.Step)
	if f.DryRun {
		if _, err := s.switchable(ctx); err != nil {
			return err
		}
		fmt.Fprintf(p.Stdout, "%s can be tried on %s: %d steps, %s in all. Nothing was changed.\n", strings.Join(s.Plan.Flags, ", "),
			s.Plan.Project, len(steps), s.Plan.Pilot+time.Duration(2*s.Plan.Cycles+1)*s.Plan.Window)
		return nil
	}
	if !s.Finished && s.BackedOut == "" {
		if err := s.advance(ctx, steps, f.Step); err != nil {
			return err
		}
	}
	switch {
	case s.BackedOut != "":
		return cli.Gatef("backed out: %s. The flags are as they were; to try again, give another --state", s.BackedOut)
	case s.Finished:
		fmt.Fprintf(p.Stdout, "The trial is complete. Next: flag-trial logs --trial %s SIDEKIQ-LOG...\n", s.place.address)
	default:
		fmt.Fprintf(p.Stdout, "Step %d of %d is done, and the flags are as they were.\n", s.StepsDone, len(steps))
	}
	return nil
}

// resume loads the state or begins one. It puts back what a killed run left
// before it reads the plan, so that a broken plan cannot keep a flag on.
func (s *session) resume(ctx context.Context, f runFlags) (err error) {
	if s.state, err = s.place.load(ctx); err != nil {
		return err
	}
	if s.state != nil {
		if err := s.checkInstance(f.Where.Instance.APIURL); err != nil {
			return err
		}
		if len(s.Earlier) > 0 && !f.DryRun {
			s.progress.Warnf("the last run did not put the flags back; its open window will not be compared")
			if err := s.putBack(ctx); err != nil {
				return err
			}
		}
	}
	plan, problems := config.ReadTrial(f.Plan)
	if err := problems.Err(); err != nil {
		return err
	}
	project, err := s.client.FindProject(ctx, plan.Project)
	if err != nil {
		return err
	}
	if s.state == nil {
		s.state = &state{APIURL: f.Where.Instance.APIURL, ProjectID: project.ID}
	} else if project.ID != s.ProjectID || !slices.Equal(plan.Flags, s.Plan.Flags) {
		return cli.Problem{File: s.place.address, Cause: "belongs to a trial of other flags or another project", Remedy: "give this plan a --state of its own"}.Err()
	}
	plan.Project = project.Path
	s.Plan = plan
	return nil
}

// stepsOf ends with an off window, so that every on window has two neighbours.
// A schedule starts each step at the same minute, so there every other cycle is
// reversed: otherwise an hourly cron job would always fall on one side.
func stepsOf(cycles int, scheduled bool) [][]string {
	steps := [][]string{{pilotWindow}}
	for i := range cycles {
		steps = append(steps, []string{offWindow, onWindow})
		if scheduled && i%2 == 1 {
			slices.Reverse(steps[i+1])
		}
	}
	return append(steps, []string{offWindow})
}

func (s *session) advance(ctx context.Context, steps [][]string, onlyOne bool) error {
	watch, err := s.startWatch(ctx)
	if err != nil {
		return err
	}
	err = s.takeSteps(ctx, watch, steps, onlyOne)
	if err != nil && !errors.Is(err, errBackedOut) {
		return err
	}
	if s.BackedOut == "" && s.StepsDone < len(steps) {
		return nil
	}
	if err := watch.record(ctx, s.Windows); err != nil {
		s.progress.Warnf("the report will lack the pipelines' figures: %v", err)
	}
	s.Finished = true
	return s.place.save(context.WithoutCancel(ctx), s.state)
}

// takeSteps returns errBackedOut only if the flags are back.
func (s *session) takeSteps(ctx context.Context, watch *watch, steps [][]string, onlyOne bool) (err error) {
	// Pipelines of the last step may have failed since.
	if err := s.guard(ctx, watch); err != nil {
		return err
	}
	if s.Earlier, err = s.switchable(ctx); err != nil {
		return err
	}
	if err := s.place.save(ctx, s.state); err != nil {
		return fmt.Errorf("no flag was changed, as the state could not be saved: %w", err)
	}
	defer func() {
		if failure := s.putBack(ctx); failure != nil && err != nil {
			err = fmt.Errorf("%s; and %w", err.Error(), failure)
		} else if failure != nil {
			err = failure
		}
	}()
	for s.StepsDone < len(steps) {
		for _, kind := range steps[s.StepsDone] {
			s.progress.Infof("step %d of %d: %s", s.StepsDone+1, len(steps), kind)
			if err := s.hold(ctx, watch, kind); err != nil {
				return err
			}
		}
		if s.StepsDone++; onlyOne {
			break
		}
	}
	return nil
}

// hold keeps one window open for its length, under the guardrail.
func (s *session) hold(ctx context.Context, watch *watch, kind string) error {
	s.Windows = append(s.Windows, window{Kind: kind, Start: time.Now().UTC()})
	w := &s.Windows[len(s.Windows)-1]
	if err := s.place.save(ctx, s.state); err != nil {
		return err
	}
	for _, name := range s.Plan.Flags {
		if err := s.client.SetProjectFeature(ctx, name, s.Plan.Project, kind != offWindow); err != nil {
			return err
		}
	}
	switched, length := time.Now().UTC(), s.Plan.Window
	if kind == pilotWindow {
		length = s.Plan.Pilot
	}
	for left := length; left > 0; {
		s.progress.Statusf("%s, %s left", kind, left.Round(time.Second))
		select {
		case <-ctx.Done():
			return fmt.Errorf("the trial was interrupted; the same command resumes it: %w", context.Cause(ctx))
		case <-time.After(min(left, s.Plan.Guardrail.CheckEvery)):
		}
		left = length - time.Since(switched)
		if err := s.guard(ctx, watch); err != nil {
			return err
		}
	}
	// A flag that someone turned on for everyone meanwhile has spoilt the window.
	if _, err := s.switchable(ctx); err != nil {
		return err
	}
	w.Settled, w.End = switched.Add(min(s.Plan.Settle, length)), time.Now().UTC()
	return nil
}

// guard ends the run if the guardrail is broken, or cannot be checked.
func (s *session) guard(ctx context.Context, watch *watch) error {
	if err := watch.refresh(ctx); err != nil {
		return fmt.Errorf("the trial stops, as its guardrail cannot be checked: %w", err)
	}
	if s.BackedOut = watch.breach(s.Plan.Guardrail, s.Windows); s.BackedOut != "" {
		return errBackedOut
	}
	return nil
}
