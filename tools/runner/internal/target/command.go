package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/process"
)

// stopGrace lets a command flush its log and remove its own files.
const stopGrace = 2 * time.Second

// commandTarget runs the component as a process on this machine.
type commandTarget struct{ Setting }

// Machine counts the job's quota, which a command shares and an engine's containers do not.
func (commandTarget) Machine(ctx context.Context) Machine {
	m := thisMachine(ctx)
	if quota := process.ReadQuota().Cores; quota > 0 && quota < float64(m.Cores) {
		m.Cores, m.CPUQuota = int(math.Ceil(quota)), quota
	}
	return m
}

func (commandTarget) Close(context.Context) error { return nil }

func (t commandTarget) Prepare(ctx context.Context, variant artifact.Variant, root string) (Build, error) {
	t.Plan = t.planOf(variant)
	if err := t.runBuild(ctx, variant, root); err != nil {
		return nil, err
	}
	return &commandBuild{t.Setting, variant, filepath.Join(root, t.Plan.Target.Dir)}, nil
}

type commandBuild struct {
	Setting
	variant artifact.Variant
	dir     string
}

func (b *commandBuild) Source() string { return "the command, from " + describeFiles(b.variant) }

func (b *commandBuild) Fingerprint() (string, error) {
	config := b.Plan.Target
	return fmt.Sprintf("%q %q %q %q", b.variant.With(), config.Build, config.Command, config.Dir), nil
}

func (b *commandBuild) Exclusive() string {
	if b.Plan.Target.Port != 0 {
		return "the command listens on a fixed port"
	}
	return ""
}

func (b *commandBuild) Start(ctx context.Context, options Options) (Instance, error) {
	config := b.Plan.Target
	port, err := freePort(config.Port)
	if err != nil {
		return nil, err
	}
	variables := b.variablesOf(b.variant)
	maps.Copy(variables, map[string]string{"PORT": port})
	spec, err := b.hostCommand(config.Command, b.dir, variables)
	if err != nil {
		return nil, fmt.Errorf("target.command: %w", err)
	}
	log, err := b.openLog(options.Name)
	if err != nil {
		return nil, err
	}
	spec.Stdout, spec.Stderr, spec.Cores, spec.Supervised = log, log, options.Cores, true
	started, err := process.Start(spec)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start target.command: %w", err), log.Close())
	}

	location := cmp.Or(config.Scheme, "http") + "://localhost:" + port
	instance := &commandInstance{
		service: config.Service, process: started, log: log, closeLog: sync.OnceValue(log.Close),
		address: Address{BaseURL: location, DirectURL: location, Host: "localhost"},
	}
	if err := instance.await(ctx, config.Ready); err != nil {
		return nil, errors.Join(err, instance.Stop(ctx))
	}
	return instance, nil
}

// freePort checks a fixed port, so that a stray server is not measured in the
// component's place, or picks one if there is none.
func freePort(fixed int) (string, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(fixed)))
	if err != nil {
		return "", fmt.Errorf("find a port for the command: %w; stop what listens there, or have the command listen on $PORT", err)
	}
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, errors.Join(err, listener.Close())
}

type commandInstance struct {
	service   string
	process   *process.Process
	log       *logFile
	closeLog  func() error
	address   Address
	hadMemory atomic.Bool
}

func (c *commandInstance) await(ctx context.Context, ready artifact.Ready) error {
	ctx, cancel := readyContext(ctx, ready)
	defer cancel()
	err := await(ctx, ready, func(ctx context.Context) error {
		if err := c.Check(ctx); err != nil {
			return err
		}
		return probe(ctx, ready, c.address)
	})
	if _, late := errors.AsType[notYet](err); late {
		_ = c.Stop(ctx) // flushes the log; the caller's Stop reports
		return fmt.Errorf("the command, which should listen at %s ($PORT), is %w%s", c.address.BaseURL, err, c.log.tail.Quote())
	}
	return err
}

func (c *commandInstance) Address() Address { return c.address }

func (c *commandInstance) Sample(ctx context.Context) []artifact.ResourceSample {
	cpu, memory, err := c.process.Usage(ctx)
	// A program that has just died holds no memory, a moment before its supervisor ends too.
	if err != nil || cpu == 0 || memory == 0 && c.hadMemory.Load() {
		return nil
	}
	c.hadMemory.Store(memory > 0)
	return []artifact.ResourceSample{{Time: time.Now(), Service: c.service, CPUNs: new(uint64(cpu)), MemoryBytes: &memory}}
}

func (c *commandInstance) Check(context.Context) error {
	state := c.process.State()
	if state == nil {
		return nil
	}
	_ = c.closeLog() // flushes the log; Stop reports
	return fmt.Errorf("the command ended (%s)%s", state, c.log.tail.Quote())
}

func (c *commandInstance) Exec(context.Context, string, []string, map[string]string, io.Writer, io.Writer) error {
	return errNoServices
}

func (c *commandInstance) Stop(context.Context) error {
	c.process.Stop(stopGrace)
	return c.closeLog()
}
