package trial

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/format/config"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/textfile"
)

// state is all that a trial remembers.
type state struct {
	artifact.Header
	APIURL    string       `json:"api_url"`
	ProjectID int          `json:"project_id"`
	Plan      config.Trial `json:"trial"`
	// Earlier is there from before the first change until the flags are back.
	Earlier   []earlierFlag `json:"earlier,omitempty"`
	StepsDone int           `json:"steps_done"`
	Windows   []window      `json:"windows,omitempty"`
	Finished  bool          `json:"finished,omitempty"`
	// BackedOut says how the guardrail was broken.
	BackedOut string `json:"backed_out,omitempty"`
}

type earlierFlag struct {
	Name   string `json:"name"`
	Stored bool   `json:"stored"`
	On     bool   `json:"on"`
}

// The kinds of window.
const (
	pilotWindow = "pilot"
	offWindow   = "off"
	onWindow    = "on"
)

type window struct {
	Kind  string    `json:"kind"`
	Start time.Time `json:"start"`
	// Settled is set once the window has run its length. Only from then to End is it compared.
	Settled time.Time `json:"settled,omitzero"`
	End     time.Time `json:"end,omitzero"`
	// Pipelines is keyed by scope, and filled in when the trial ends.
	Pipelines map[string]pipelineFigures `json:"pipelines,omitempty"`
}

func (w window) compared() bool { return w.Kind != pilotWindow && !w.Settled.IsZero() }

func (w window) holds(t time.Time) bool { return !t.Before(w.Settled) && t.Before(w.End) }

func (w window) side() int {
	if w.Kind == offWindow {
		return off
	}
	return on
}

const (
	statePackage  = "cperf-flag-trial"
	stateFile     = "flag-trial.json"
	maxStateBytes = 64 << 20
)

var stateName = regexp.MustCompile(`^\w[\w-]*$`)

// place is where a state is kept: a file, or with a client a generic package.
// A killed job uploads neither artifacts nor cache, so those would not do.
type place struct {
	address string
	client  *gitlab.Client
	pkg     gitlab.Package
	// copy is a file that gets the state too.
	copy string
}

func (i instance) place(p entry.Process, address string) (place, error) {
	name, remote := strings.CutPrefix(address, "gitlab:")
	if !remote {
		return place{address: address}, nil
	}
	if !stateName.MatchString(name) || i.StateProject == "" {
		return place{}, cli.BadInputf("the state %q needs a name of letters, digits, _ and -, and --state-project or CI_PROJECT_ID", address)
	}
	client, err := i.client(p)
	return place{address: address, client: client, pkg: gitlab.Package{Project: i.StateProject, Name: statePackage, Version: name}}, err
}

// load returns nil if nothing was saved.
func (pl place) load(ctx context.Context) (*state, error) {
	data, err := pl.read(ctx)
	if errors.Is(err, fs.ErrNotExist) || gitlab.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	s := &state{}
	problem := cli.Problem{File: pl.address, Cause: "is not the state of a trial", Remedy: "give the file that flag-trial run wrote"}
	if line, err := bounded.CheckJSON(data, bounded.MaxJSONValues); err != nil {
		problem.Line, problem.Cause = line, err.Error()
		return nil, problem.Err()
	}
	switch err := json.Unmarshal(data, s); {
	case s.SchemaVersion > artifact.SchemaVersion:
		problem.Cause, problem.Remedy = fmt.Sprintf("has schema version %d", s.SchemaVersion), "use a newer cperf"
	case err == nil && s.SchemaVersion > 0 && s.ProjectID > 0 && s.Plan.Project != "" && s.StepsDone >= 0:
		return s, nil
	}
	return nil, problem.Err()
}

func (pl place) mustLoad(ctx context.Context) (*state, error) {
	s, err := pl.load(ctx)
	if s == nil && err == nil {
		err = cli.Problem{File: pl.address, Cause: "no trial is saved there", Remedy: "give what flag-trial run had as --state"}.Err()
	}
	return s, err
}

func (pl place) read(ctx context.Context) ([]byte, error) {
	if pl.client != nil {
		return pl.client.Download(ctx, pl.pkg, stateFile)
	}
	data, err := textfile.Read(pl.address, maxStateBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		err = cli.Problem{File: pl.address, Cause: err.Error(), Remedy: "name a file for the trial's state"}.Err()
	}
	return data, err
}

func (pl place) save(ctx context.Context, s *state) error {
	s.SchemaVersion = artifact.SchemaVersion
	data, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return fmt.Errorf("encode the trial's state: %w", err)
	}
	if pl.copy != "" {
		// Nothing reads it back, so a failure must not keep the flags from being restored.
		_ = artifact.WriteText(pl.copy, string(data)+"\n")
	}
	if pl.client != nil {
		// A second upload of the same bytes does no harm: the newest is served.
		return gitlab.Retry(ctx, func() error { return pl.client.Upload(ctx, pl.pkg, stateFile, data) })
	}
	return artifact.WriteText(pl.address, string(data)+"\n")
}
