package target

import (
	"context"
	"errors"

	"gitlab.com/cperf/cperf/tools/internal/adapter/docker"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/process"
)

// Containers is an Instance whose services a helper can look at.
type Containers interface {
	// Peers names the other running services, by their addresses.
	Peers() map[string]string
	// StartHelper starts a task beside the main service. It goes with the instance, at the latest.
	StartHelper(ctx context.Context, spec docker.TaskSpec) (*docker.Task, error)
}

// Pinned is an Instance that was started on cores of its own.
type Pinned interface {
	// Widen lets the main service use more cores than those, until undo is called.
	// It leaves alone one whose cores the Compose file chose.
	Widen(ctx context.Context, own, more []int) (undo func() error, err error)
}

// Processes is an Instance that runs on this machine.
type Processes interface {
	PIDs() []int
}

func (c *commandInstance) PIDs() []int { return c.process.PIDs() }

func (c *composeInstance) Peers() map[string]string {
	peers := map[string]string{}
	for _, container := range c.containers {
		for _, address := range container.Addresses {
			if container.Running && container.Service != c.main.Name {
				peers[address] = container.Service
			}
		}
	}
	return peers
}

func (c *composeInstance) StartHelper(ctx context.Context, spec docker.TaskSpec) (*docker.Task, error) {
	main, _ := c.containerOf(c.main.Name)
	if len(main.Addresses) == 0 {
		return nil, errors.New("the main service has no network of its own, so other programs' packets would be seen too")
	}
	spec.Owner, spec.Image, spec.Helper.Beside = c.owner, c.images[c.main.Name], main
	return c.engine.StartTask(ctx, spec)
}

func (c *composeInstance) Widen(ctx context.Context, own, more []int) (undo func() error, err error) {
	main, _ := c.containerOf(c.main.Name)
	if main.CPUSet != docker.CPUSet(own) {
		return func() error { return nil }, nil
	}
	return func() error { return c.engine.Pin(context.WithoutCancel(ctx), main, own) }, c.engine.Pin(ctx, main, more)
}

func (c *commandInstance) Widen(_ context.Context, own, more []int) (undo func() error, err error) {
	return func() error { return process.Pin(c.PIDs(), own) }, process.Pin(c.PIDs(), more)
}
