// Package target starts the component under test: as a Compose project, as a
// local command, or not at all for a URL. The runner sees the same three steps
// for each: a Target prepares a variant once, a Build starts it any number of
// times, and an Instance is ready to be loaded.
//
// Whatever is started is removed again, also when starting fails or the context
// is cancelled. Files written here have the secrets masked; errors may not.
package target

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/secret"
	"gitlab.com/cperf/cperf/tools/runner/internal/remote"
)

const (
	// cleanupTimeout bounds a clean-up, which cancelling the run must not cut short.
	cleanupTimeout = time.Minute
	// buildTimeout ends a build or a pull that hangs.
	buildTimeout = 30 * time.Minute
)

// Target is one way of starting components.
type Target interface {
	// Prepare builds or fetches a variant whose files are in root.
	Prepare(ctx context.Context, variant artifact.Variant, root string) (Build, error)
	// Machine describes where components run, as far as that is known.
	Machine(ctx context.Context) Machine
	// Close removes what Prepare made. Every instance must be stopped by then.
	Close(ctx context.Context) error
}

// Machine is where components run.
type Machine struct {
	artifact.Hardware
	// Pinnable lists the cores that an instance can be confined to.
	Pinnable []int
}

// Build is a variant that is ready to start.
type Build interface {
	// Source says what will be started, as a phrase for people.
	Source() string
	// Fingerprint is equal for builds that start the same thing, apart from
	// files in the repository that only a command reads.
	Fingerprint() (string, error)
	// Exclusive says why two instances cannot run side by side, or "" if they can.
	Exclusive() string
	// Start returns when the component answers.
	Start(ctx context.Context, options Options) (Instance, error)
}

// ErrCoresRefused fails a start on an engine that has other cores than the job.
var ErrCoresRefused = errors.New("the engine does not have the job's cores")

// Options concern one start.
type Options struct {
	// Name is unique within the run, and names the instance's logs.
	Name  string
	Cores []int
}

// Instance is a started component.
type Instance interface {
	Address() Address
	// Sample reads the services' resource counters. It leaves out a service
	// whose CPU cannot be read; whether that one has died is for Check to say.
	Sample(ctx context.Context) []artifact.ResourceSample
	// Check fails, quoting the log, if the component or one of its services has ended
	// or restarted since it was ready. It fails with docker.ErrNoAnswer if the engine is lost.
	Check(ctx context.Context) error
	// Exec runs a command inside one of the component's services.
	Exec(ctx context.Context, service string, command []string, variables map[string]string, stdout, stderr io.Writer) error
	// Stop keeps the logs and removes the instance, even if the context is cancelled.
	Stop(ctx context.Context) error
}

// Address says how an instance is reached.
type Address struct {
	// BaseURL and Host are for scripts. They work in k6 together with Hosts,
	// which maps name:port to where that really is.
	BaseURL, Host string
	Hosts         map[string]string
	// DirectURL works for any program on this machine, or on via if that is set.
	DirectURL string
	via       *remote.Host
	proxy     *url.URL
}

// Setting is what all targets share.
type Setting struct {
	Plan     *artifact.Plan
	Secrets  *secret.Set
	Progress *cli.Progress
	Getenv   func(string) string
	// LogDir takes the logs, and Scratch is a private folder that the caller removes.
	LogDir, Scratch string
	// Repository is where git is asked. Plan.Root may be an unlocked copy, without .git.
	Repository string
	// Remote, if set, is the machine that runs a Compose project, or from which a URL is probed.
	Remote *remote.Host
}

// New returns the target that the plan asks for.
func New(ctx context.Context, s Setting) (Target, error) {
	switch s.Plan.Target.Kind {
	case artifact.TargetCompose:
		return newComposeTarget(ctx, s)
	case artifact.TargetCommand:
		return commandTarget{s}, nil
	case artifact.TargetURL:
		return urlTarget{s}, nil
	}
	return nil, cli.BadInputf("the plan has the unknown target %q; write it again with validator", s.Plan.Target.Kind)
}

// planOf returns the plan as it holds for one variant.
func (s Setting) planOf(variant artifact.Variant) *artifact.Plan {
	if variant.Target == nil {
		return s.Plan
	}
	plan := *s.Plan
	plan.Target = *variant.Target
	return &plan
}

// variablesOf returns all that a variant's files and commands may see.
func (s Setting) variablesOf(variant artifact.Variant) map[string]string {
	return variant.With(s.Secrets.Variables())
}

func cleanupContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
}

func buildContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, buildTimeout, fmt.Errorf("not finished after %s", buildTimeout))
}

// ShortSHA abbreviates a commit as GitLab does.
func ShortSHA(sha string) string { return artifact.ImageTag{Short: true}.Of(sha) }

// describeFiles names the files that a variant starts from.
func describeFiles(variant artifact.Variant) string {
	if variant.Ref == "" {
		return "the working tree"
	}
	return "commit " + ShortSHA(variant.Ref)
}

func (s Setting) logPath(name string) (string, error) {
	if err := os.MkdirAll(s.LogDir, 0o755); err != nil {
		return "", fmt.Errorf("create the folder for logs: %w", err)
	}
	return filepath.Join(s.LogDir, name+".log"), nil
}
