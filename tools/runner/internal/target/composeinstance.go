package target

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
	"gitlab.com/cperf/cperf/tools/internal/adapter/docker"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/process"
)

const (
	// endLogLines is how much is kept of the end of a log that is too long to read through.
	endLogLines    = 2000
	quotedLogLines = 20
	// shortJob is how long a service may run and still pass for a job that nothing declares.
	shortJob = 2 * time.Second
)

// composeInstance is one started copy of a Compose project.
type composeInstance struct {
	*composeBuild
	name, owner string
	// containers is their state when the instance became ready.
	containers []docker.Container
	// awaited is the container that start-up last waited for.
	awaited docker.Container
	address Address
	meters  []*docker.Meter
}

func (c *composeInstance) Address() Address { return c.address }

func (c *composeInstance) containerOf(service string) (docker.Container, bool) {
	at := slices.IndexFunc(c.containers, func(found docker.Container) bool { return found.Service == service })
	if at < 0 {
		return docker.Container{}, false
	}
	return c.containers[at], true
}

// headName returns what head calls the main service, if it has renamed it, and else
// the service's own name. Samples and the seed go by head's names.
func (c *composeInstance) headName() string {
	name := c.Setting.Plan.Target.Service
	if _, taken := c.containerOf(name); taken {
		return c.main.Name
	}
	return name
}

// Sample adds up a service's replicas.
func (c *composeInstance) Sample(ctx context.Context) []artifact.ResourceSample {
	readings, errs := make([]artifact.ResourceSample, len(c.meters)), make([]error, len(c.meters))
	var reads sync.WaitGroup
	for i, meter := range c.meters {
		reads.Go(func() { readings[i], errs[i] = meter.Read(ctx) })
	}
	reads.Wait()

	var samples []artifact.ResourceSample
	for i, reading := range readings {
		if errs[i] != nil {
			reading = artifact.ResourceSample{Service: reading.Service}
		}
		if reading.Service == c.main.Name {
			reading.Service = c.headName()
		}
		if last := len(samples) - 1; last >= 0 && samples[last].Service == reading.Service {
			addReplica(&samples[last], reading)
		} else {
			samples = append(samples, reading)
		}
	}
	return slices.DeleteFunc(samples, func(s artifact.ResourceSample) bool { return s.CPUNs == nil })
}

func addReplica(total *artifact.ResourceSample, more artifact.ResourceSample) {
	sum := func(a, b *uint64) *uint64 {
		if a == nil || b == nil {
			return nil
		}
		return new(*a + *b)
	}
	total.CPUNs, total.MemoryBytes = sum(total.CPUNs, more.CPUNs), sum(total.MemoryBytes, more.MemoryBytes)
	total.NetRxBytes, total.NetTxBytes = sum(total.NetRxBytes, more.NetRxBytes), sum(total.NetTxBytes, more.NetTxBytes)
	total.DiskReadBytes, total.DiskWriteBytes = sum(total.DiskReadBytes, more.DiskReadBytes), sum(total.DiskWriteBytes, more.DiskWriteBytes)
}

func (c *composeInstance) Check(ctx context.Context) error {
	now, err := c.engine.Containers(ctx, c.owner)
	if err != nil {
		return err
	}
	for _, before := range c.containers {
		at := slices.IndexFunc(now, func(found docker.Container) bool { return found.ID == before.ID })
		if at < 0 {
			return fmt.Errorf("the container of service %q was removed", before.Service)
		}
		container := now[at]
		if err := c.death(ctx, container); err != nil {
			return err
		}
		if container.StartedAt != before.StartedAt || !container.Running && !container.Exited {
			return fmt.Errorf("service %q died and was restarted%s", container.Service, c.quoteLog(ctx, container))
		}
		if before.Running && container.Exited && !c.wasJob(before, container.Lasted) {
			return fmt.Errorf("service %q exited with code 0 after the component was ready (if it is meant to finish, list it under one_off in cperf.yml)%s",
				container.Service, c.quoteLog(ctx, container))
		}
	}
	return nil
}

// wasJob reports whether a container, as it was at readiness, was meant to finish. A short job that
// nothing declares may end just before readiness or just after, so both must pass.
func (c *composeInstance) wasJob(container docker.Container, lasted time.Duration) bool {
	if c.declaredOneOff(container.Service) || c.service(container.Service).LooksOneOff {
		return true
	}
	needed := slices.ContainsFunc(c.services, func(other compose.Service) bool { return other.DependsOn[container.Service] != "" })
	return lasted < shortJob && !needed && !container.Exposes && container.Health == ""
}

// death says how a container has failed, if it has. A service without ports
// may finish, and so may one that is declared to.
func (c *composeInstance) death(ctx context.Context, container docker.Container) error {
	mustRun := len(c.service(container.Service).Ports) > 0 && !c.declaredOneOff(container.Service)
	switch {
	case container.OOMKilled:
		return fmt.Errorf("service %q ran out of memory and was killed (OOM)%s", container.Service, c.quoteLog(ctx, container))
	case container.Exited && (container.ExitCode != 0 || mustRun):
		return fmt.Errorf("service %q exited with code %d%s", container.Service, container.ExitCode, c.quoteLog(ctx, container))
	}
	return nil
}

// blame looks for the service behind a failure of Compose, whose own message has no
// log lines. One that is still starting is at fault only if time ran out.
func (c *composeInstance) blame(ctx context.Context, late bool) error {
	containers, _ := c.engine.Containers(ctx, c.owner) // without them, Compose's message has to do
	for _, container := range containers {
		if err := c.death(ctx, container); err != nil {
			return err
		}
	}
	for _, container := range containers {
		switch {
		case !container.Running:
		case container.Health == "unhealthy":
			return fmt.Errorf("service %q did not get ready: %s%s", container.Service, c.describeHealth(container), c.quoteLog(ctx, container))
		case late && (container.Health == "starting" || c.declaredOneOff(container.Service)):
			return fmt.Errorf("service %q, which others wait for, is not ready after %s (ready.timeout in cperf.yml)%s",
				container.Service, c.Plan.Target.Ready.Timeout, c.quoteLog(ctx, container))
		}
	}
	return nil
}

// describeHealth masks before it shortens, as half a secret would not be recognised.
func (c *composeInstance) describeHealth(container docker.Container) string {
	text := "its health check says " + container.Health
	if output := strings.Fields(c.Secrets.Mask(container.HealthOutput)); len(output) > 0 {
		text += fmt.Sprintf(" (%.300s)", strings.Join(output, " "))
	}
	return text
}

func (c *composeInstance) quoteLog(ctx context.Context, container docker.Container) string {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	var tail process.Tail
	masked := c.Secrets.Writer(&tail)
	if errors.Join(c.engine.Logs(ctx, container, quotedLogLines, false, masked), masked.Close()) != nil {
		return ""
	}
	return tail.Quote()
}

func (c *composeInstance) Exec(ctx context.Context, service string, command []string, variables map[string]string, stdout, stderr io.Writer) error {
	if service == c.headName() {
		service = c.main.Name
	}
	container, ok := c.containerOf(service)
	if !ok || !container.Running {
		return fmt.Errorf("service %q is not running", service)
	}
	return c.engine.Exec(ctx, container, command, process.Environment(variables), stdout, stderr)
}

func (c *composeInstance) Stop(ctx context.Context) error {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	containers, err := c.engine.Containers(ctx, c.owner)
	for _, container := range containers {
		err = errors.Join(err, c.keepLog(ctx, container))
	}
	if err != nil && !c.engine.Lost() {
		c.Progress.Warnf("%s", c.Secrets.Mask(err.Error()))
	}
	// The removal has its own time, however long the logs took.
	removing, stop := cleanupContext(ctx)
	defer stop()
	return c.engine.Remove(removing, c.owner)
}

func (c *composeInstance) keepLog(ctx context.Context, container docker.Container) error {
	log, err := c.openLog(c.name + "-" + container.Service)
	if err != nil {
		return err
	}
	err = c.engine.Logs(ctx, container, docker.AllLines, true, log)
	if _, tooLong := errors.AsType[bounded.Error](err); tooLong {
		fmt.Fprintln(log) // passes on what the masking holds back
		log.capped.Skip()
		err = c.engine.Logs(ctx, container, endLogLines, true, log)
	}
	return errors.Join(err, log.Close())
}
