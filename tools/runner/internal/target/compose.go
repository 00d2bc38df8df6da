package target

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
	"gitlab.com/cperf/cperf/tools/internal/adapter/docker"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/runner/internal/remote"
)

// composeTarget runs the component as a Compose project on one Docker engine.
type composeTarget struct {
	Setting
	engine *docker.Engine
	cli    *compose.CLI
	// id begins the name of all that this run creates in the engine.
	id string

	// mu guards what Close removes, as variants start at the same time.
	mu                  sync.Mutex
	builtImages, owners []string
	// settled is when the engine will have done what an interrupted start asked of it.
	settled time.Time
}

// settleTime is how long an engine may go on creating things for a client that has gone.
const settleTime = 2 * time.Second

// sweepAgain has Close look once more for what belongs to an interrupted start.
func (t *composeTarget) sweepAgain(owner string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.owners, t.settled = append(t.owners, owner), time.Now().Add(settleTime)
}

// Connect reaches a host's Docker engine, or this machine's if the host is nil.
func Connect(ctx context.Context, getenv func(string) string, host *remote.Host) (*docker.Engine, error) {
	if host == nil {
		return docker.Connect(ctx, getenv)
	}
	engine, err := docker.ConnectThrough(ctx, getenv, docker.Tunnel{Socket: host.Socket, Address: host.Internal, Lost: host.Lost})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", host, err)
	}
	return engine, nil
}

func newComposeTarget(ctx context.Context, s Setting) (Target, error) {
	engine, err := Connect(ctx, s.Getenv, s.Remote)
	if err != nil {
		return nil, err
	}
	t := &composeTarget{Setting: s, engine: engine, id: "cperf-" + strings.ToLower(rand.Text()[:10])}
	if err = engine.Login(s.Getenv, s.Scratch); err == nil {
		t.cli, err = compose.FindCLI(ctx, engine.Variables)
	}
	if err != nil {
		return nil, errors.Join(err, engine.Close())
	}
	return t, nil
}

// Machine takes the engine's machine for this one if they are the same size, as
// they are for a local engine and for dind. A remote one has no cores to pin:
// there are none to set aside for k6.
func (t *composeTarget) Machine(ctx context.Context) Machine {
	hardware, canPin, err := t.engine.Machine(ctx)
	if err != nil {
		return Machine{}
	}
	if t.Remote != nil {
		hardware.MachineType, hardware.CPUPlatform = t.Remote.MachineType, t.Remote.CPUPlatform
		return Machine{Hardware: hardware}
	}
	m := thisMachine(ctx)
	if m.Cores != hardware.Cores || m.MemoryBytes != hardware.MemoryBytes {
		return Machine{Hardware: hardware}
	}
	if !canPin {
		m.Pinnable = nil
	}
	return m
}

func (t *composeTarget) Close(ctx context.Context) error {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	if !t.engine.Lost() {
		time.Sleep(time.Until(t.settled))
	}
	var errs []error
	for _, owner := range t.owners {
		errs = append(errs, t.engine.Remove(ctx, owner))
	}
	for _, image := range t.builtImages {
		errs = append(errs, t.engine.RemoveImage(ctx, image))
	}
	return errors.Join(append(errs, t.engine.Close())...)
}

func (t *composeTarget) Prepare(ctx context.Context, variant artifact.Variant, root string) (Build, error) {
	b, err := t.load(ctx, variant, root)
	if err != nil {
		return nil, err
	}
	if variant.Name == artifact.Head {
		t.Progress.Infof("The main service is %s", compose.DescribeMain(b.main.Name, b.entry.Name))
		if tools := b.project.LoadTools(); len(tools) > 0 {
			t.Progress.Infof("Not started, as cperf sends the load: %s", strings.Join(tools, ", "))
		}
	}
	if err := b.getImages(ctx); err != nil {
		if _, missing := errors.AsType[missingImage](err); !missing || variant.ImageTag == nil || variant.Ref == "" {
			return nil, err
		}
		if b, err = t.nearestWithImage(ctx, variant, root, err); err != nil {
			return nil, err
		}
	}
	if paths := b.mounts.ReadOnly; len(paths) > 0 {
		owner := t.id + "-" + variant.Name
		t.owners = append(t.owners, owner)
		if b.readOnlyRoot, err = t.engine.Upload(ctx, owner, b.images[b.main.Name], root, paths); err != nil {
			return nil, err
		}
	}
	return b, nil
}

// composeBuild is one variant's project, with its images in the engine.
type composeBuild struct {
	*composeTarget
	// Plan hides the run's, as a commit starts from its own settings.
	Plan     *artifact.Plan
	variant  artifact.Variant
	root     string
	project  *compose.Project
	services []compose.Service
	// main is the component, and entry takes its load: main itself, or a proxy in front of it.
	main, entry compose.Service
	source      string
	// images names each service's image, and contents digests it.
	images, contents map[string]string
	mounts           compose.Mounts
	// readOnlyRoot is where the engine has the files that no service writes to.
	readOnlyRoot string
	// persistent holds the services that looked one-off, yet never finished.
	persistent map[string]bool
}

func (t *composeTarget) load(ctx context.Context, variant artifact.Variant, root string) (*composeBuild, error) {
	plan := t.planOf(variant)
	config := plan.Target
	project, problems := compose.Load(ctx, compose.Source{
		Root: root, File: filepath.Join(root, config.ComposeFile), Variables: t.variablesOf(variant), Allow: config.Allow, Keep: config.NamedServices(),
	})
	if err := problems.Err(); err != nil {
		return nil, err
	}
	entry, err := project.Open(config.Service)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", config.ComposeFile, err)
	}
	b := &composeBuild{
		composeTarget: t, Plan: plan, variant: variant, root: root, project: project, services: project.Services(), mounts: project.Mounts(),
		images: map[string]string{}, contents: map[string]string{}, persistent: map[string]bool{},
	}
	b.main, b.entry = b.service(config.Service), entry
	return b, nil
}

func (b *composeBuild) Source() string    { return b.source }
func (b *composeBuild) Exclusive() string { return b.project.Exclusive() }

// compose runs a Compose command, and keeps its output in the named log.
func (b *composeBuild) compose(ctx context.Context, log, action string, file []byte, args ...string) error {
	ctx, cancel := b.engine.Watch(ctx)
	defer cancel()
	return b.logged(log, action, func(output io.Writer) error {
		return b.cli.Run(ctx, file, b.project.Provided(), output, args...)
	})
}
