package trial

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

const restoreTimeout = 2 * time.Minute

// session is one process's hold on a trial.
type session struct {
	*state
	client   *gitlab.Client
	place    place
	progress *cli.Progress
}

type restoreFlags struct {
	Instance instance `embed:""`
	State    string   `default:"flag-trial.json" from:"CPERF_TRIAL_STATE" placeholder:"FILE-OR-gitlab:NAME" help:"Where the trial's state is kept."`
	Copy     string   `from:"CPERF_TRIAL_COPY" placeholder:"FILE" help:"Also write the state to this file, as for influx-writer."`
}

// connect returns a session that has no state yet.
func (f restoreFlags) connect(p entry.Process) (*session, error) {
	client, err := f.Instance.client(p)
	if err != nil {
		return nil, err
	}
	pl, err := f.Instance.place(p, f.State)
	pl.copy = f.Copy
	return &session{client: client, place: pl, progress: cli.NewProgress(p)}, err
}

func restore(ctx context.Context, p entry.Process, f restoreFlags) error {
	s, err := f.connect(p)
	if err != nil {
		return err
	}
	if s.state, err = s.place.mustLoad(ctx); err != nil {
		return err
	}
	if err := s.checkInstance(f.Instance.APIURL); err != nil {
		return err
	}
	if len(s.Earlier) == 0 {
		fmt.Fprintln(p.Stdout, "Nothing to restore: the flags were already put back.")
		return nil
	}
	if err := s.putBack(ctx); err != nil {
		return err
	}
	fmt.Fprintf(p.Stdout, "The flags of %s are as they were before the trial.\n", s.Plan.Project)
	return nil
}

func (s *session) checkInstance(apiURL string) error {
	if strings.TrimRight(apiURL, "/") != strings.TrimRight(s.APIURL, "/") {
		return cli.Problem{File: s.place.address, Cause: "belongs to a trial on " + s.APIURL, Remedy: "give that as --api-url, or another --state"}.Err()
	}
	return nil
}

// switchable returns the plan's flags, unless one cannot be switched for a project alone.
func (s *session) switchable(ctx context.Context) ([]earlierFlag, error) {
	all, err := s.client.Features(ctx)
	if err != nil {
		return nil, err
	}
	var current []earlierFlag
	for _, name := range s.Plan.Flags {
		switch feature, known := all[name]; {
		case !known:
			return nil, cli.BadInputf("this GitLab has no feature flag %s; check its spelling, and that this release has it", name)
		case feature.Global != "":
			return nil, cli.BadInputf("the flag %s is on across the instance (%s), so it cannot be turned off for one project; "+
				"try it where it is off", name, feature.Global)
		default:
			current = append(current, earlierFlag{name, feature.Stored, feature.OnFor(s.ProjectID)})
		}
	}
	return current, nil
}

// putBack restores the flags, also when ctx has ended. It tries every flag, and
// forgets their earlier state only once all are back.
func (s *session) putBack(ctx context.Context) error {
	if len(s.Earlier) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), restoreTimeout)
	defer cancel()
	path := s.Plan.Project
	if project, err := s.client.Project(ctx, s.ProjectID); err == nil {
		path = project.Path // it may have moved; failing that, the old path is worth a try
	}
	var failures []error
	for _, flag := range s.Earlier {
		failures = append(failures, s.client.SetProjectFeature(ctx, flag.Name, path, flag.On))
	}
	for _, flag := range s.Earlier {
		if !flag.Stored {
			failures = append(failures, s.client.ForgetIdleFeature(ctx, flag.Name))
		}
	}
	if err := errors.Join(failures...); err != nil {
		// The saved state must still learn of a back-out, or the next step would go on.
		err = errors.Join(err, s.place.save(ctx, s.state))
		return fmt.Errorf("the flags may still be on; run flag-trial restore --state %s: %w", s.place.address, err)
	}
	if last := len(s.Windows) - 1; last >= 0 && s.Windows[last].End.IsZero() {
		s.Windows[last].End = time.Now().UTC()
	}
	s.Earlier = nil
	s.progress.Infof("put the flags back")
	return s.place.save(ctx, s.state)
}
