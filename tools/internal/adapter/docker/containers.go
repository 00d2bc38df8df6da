package docker

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
)

// OwnerLabel marks all that cperf creates in an engine. Its value names the
// owner, and Remove takes away what carries it.
const OwnerLabel = "dev.cperf.owner"

const serviceLabel = "com.docker.compose.service"

// Container is the state of one container of a Compose service.
type Container struct {
	ID, Service string
	Running     bool
	// Exited is true once it has ended and no restart is under way.
	Exited    bool
	ExitCode  int
	OOMKilled bool
	// Health is starting, healthy or unhealthy, and empty without a health check.
	Health string
	// HealthOutput is what the latest health check printed.
	HealthOutput string
	// StartedAt changes when the engine restarts it.
	StartedAt string
	// Ports maps TCP ports inside to where they are published.
	Ports map[int]int
	// Exposes is true if its image or its service declares a port.
	Exposes bool
	// Lasted is how long it ran, once it has exited.
	Lasted time.Duration
	// Addresses are those on its own networks.
	Addresses []string
	// CPUSet is the cores that it is confined to.
	CPUSet string

	pid int
	tty bool
	// hostNetwork is set where its network counters would be the whole machine's.
	hostNetwork bool
}

func ownedBy(owner string) client.Filters {
	return client.Filters{}.Add("label", OwnerLabel+"="+owner)
}

// Containers returns an owner's containers, ordered by service.
func (e *Engine) Containers(ctx context.Context, owner string) ([]Container, error) {
	list, err := e.api.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: ownedBy(owner).Add("label", serviceLabel)})
	if err != nil {
		return nil, fmt.Errorf("list containers: %w", plain(err))
	}
	containers := make([]Container, 0, len(list.Items))
	for _, item := range list.Items {
		result, err := e.api.ContainerInspect(ctx, item.ID, client.ContainerInspectOptions{})
		if errdefs.IsNotFound(err) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("inspect the container of service %q: %w", item.Labels[serviceLabel], plain(err))
		}
		containers = append(containers, describe(result.Container))
	}
	slices.SortFunc(containers, func(a, b Container) int {
		return cmp.Or(cmp.Compare(a.Service, b.Service), cmp.Compare(a.ID, b.ID))
	})
	return containers, nil
}

func describe(found container.InspectResponse) Container {
	state := found.State
	c := Container{
		ID: found.ID, Service: found.Config.Labels[serviceLabel],
		Running:  state.Status == container.StateRunning,
		Exited:   state.Status == container.StateExited || state.Status == container.StateDead,
		ExitCode: state.ExitCode, OOMKilled: state.OOMKilled, StartedAt: state.StartedAt,
		Ports: map[int]int{}, pid: state.Pid, tty: found.Config.Tty,
		Exposes: len(found.Config.ExposedPorts) > 0, hostNetwork: found.HostConfig != nil && found.HostConfig.NetworkMode.IsHost(),
	}
	if found.HostConfig != nil {
		c.CPUSet = found.HostConfig.CpusetCpus
	}
	started, _ := time.Parse(time.RFC3339Nano, state.StartedAt) // without it, the container has lasted long
	if finished, err := time.Parse(time.RFC3339Nano, state.FinishedAt); err == nil && c.Exited {
		c.Lasted = finished.Sub(started)
	}
	if state.Health != nil && state.Health.Status != container.NoHealthcheck {
		c.Health = string(state.Health.Status)
		if checks := state.Health.Log; len(checks) > 0 {
			c.HealthOutput = checks[len(checks)-1].Output
		}
	}
	for _, network := range found.NetworkSettings.Networks {
		for _, address := range []netip.Addr{network.IPAddress, network.GlobalIPv6Address} {
			if address.IsValid() {
				c.Addresses = append(c.Addresses, address.String())
			}
		}
	}
	for port, bindings := range found.NetworkSettings.Ports {
		for _, binding := range bindings {
			published, err := strconv.Atoi(binding.HostPort)
			if err == nil && port.Proto() == "tcp" && (binding.HostIP.Is4() || c.Ports[int(port.Num())] == 0) {
				c.Ports[int(port.Num())] = published
			}
		}
	}
	return c
}

// Pin confines a running container to other cores.
func (e *Engine) Pin(ctx context.Context, c Container, cores []int) error {
	if _, err := e.api.ContainerUpdate(ctx, c.ID, client.ContainerUpdateOptions{Resources: &container.Resources{CpusetCpus: CPUSet(cores)}}); err != nil {
		return fmt.Errorf("move the service %q to other cores: %w", c.Service, plain(err))
	}
	return nil
}

// AllLines asks Logs for a log from its start.
const AllLines = -1

// Logs copies the last lines of both of a container's streams to w. It fails with
// a bounded.Error if they are more than the engine may send in one reply.
func (e *Engine) Logs(ctx context.Context, c Container, lines int, timestamps bool, w io.Writer) error {
	tail := strconv.Itoa(lines)
	if lines == AllLines {
		tail = "all"
	}
	logs, err := e.api.ContainerLogs(ctx, c.ID, client.ContainerLogsOptions{
		ShowStdout: true, ShowStderr: true, Tail: tail, Timestamps: timestamps,
	})
	if err == nil {
		defer logs.Close()
		if c.tty {
			_, err = io.Copy(w, logs)
		} else {
			_, err = stdcopy.StdCopy(w, w, logs)
		}
	}
	if err != nil {
		return fmt.Errorf("read the log of service %q: %w", c.Service, plain(err))
	}
	return nil
}

// Exec runs a command in a running container, and fails unless it exits with 0.
func (e *Engine) Exec(ctx context.Context, c Container, command, env []string, stdout, stderr io.Writer) error {
	ctx, cancel := e.Watch(ctx)
	defer cancel()
	created, err := e.api.ExecCreate(ctx, c.ID, client.ExecCreateOptions{Cmd: command, Env: env, AttachStdout: true, AttachStderr: true})
	if err != nil {
		return err
	}
	attaching, stop := context.WithTimeout(ctx, changeLimits.time)
	defer stop()
	attached, err := e.attacher.ExecAttach(attaching, created.ID, client.ExecAttachOptions{})
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer attached.Close()
	defer context.AfterFunc(ctx, attached.Close)()
	if _, err := stdcopy.StdCopy(stdout, stderr, attached.Reader); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	ended, err := e.api.ExecInspect(ctx, created.ID, client.ExecInspectOptions{})
	if err == nil && ended.ExitCode != 0 {
		return fmt.Errorf("exit status %d", ended.ExitCode)
	}
	return err
}
