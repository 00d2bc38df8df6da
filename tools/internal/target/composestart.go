package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/compose"
	"gitlab.com/cperf/cperf/tools/internal/docker"
)

// targetHost is the name under which scripts find every declared host port.
// Services that check the Host header accept it, and a script that was written
// against "docker compose up" uses it already.
const targetHost = "localhost"

func (b *composeBuild) Start(ctx context.Context, options Options) (Instance, error) {
	c := &composeInstance{composeBuild: b, name: options.Name, owner: b.id + "-" + options.Name}
	if err := c.start(ctx, options.Cores); err != nil {
		if ctx.Err() != nil {
			c.sweepAgain(c.owner)
		}
		return nil, errors.Join(err, c.Stop(ctx))
	}
	for _, container := range c.containers {
		if container.Running {
			c.meters = append(c.meters, c.engine.Meter(container))
		}
	}
	return c, nil
}

func (c *composeInstance) start(ctx context.Context, cores []int) error {
	file, err := c.isolate(ctx, cores)
	if err != nil {
		return err
	}
	ready := c.Plan.Target.Ready
	starting, cancel := readyContext(ctx, ready)
	defer cancel()
	if err := c.up(starting, file); err != nil {
		late := errors.Is(err, errTimeUp)
		if late {
			c.sweepAgain(c.owner)
			err = fmt.Errorf("the services are not ready after %s (ready.timeout in cperf.yml): %w", ready.Timeout, err)
		}
		return cmp.Or(context.Cause(ctx), c.blame(ctx, late), err)
	}
	err = await(starting, ready, c.readiness)
	if _, late := errors.AsType[notYet](err); !late {
		return err
	}
	if c.guessedWrong() && c.readiness(ctx) == nil {
		return nil
	}
	return fmt.Errorf("service %q is %w%s", cmp.Or(c.awaited.Service, c.main.Name), err, c.quoteLog(ctx, c.awaited))
}

// up tries again if the engine chose a host port that another program holds, as it
// then moves on to the next. It does without --wait, which fails on a one-off
// service that finishes, or never returns.
func (c *composeInstance) up(ctx context.Context, file []byte) (err error) {
	const attempts = 5
	for range attempts {
		err = c.compose(ctx, c.name+"-compose", "start the Compose project", file, "up", "--detach", "--no-build")
		if err == nil || !strings.Contains(err.Error(), "address already in use") {
			break
		}
	}
	if err != nil && c.Remote != nil && strings.Contains(err.Error(), "cannot assign requested address") {
		return fmt.Errorf("%s has no interface with the address %s; set its internal_address to one that it has: %w", c.Remote, c.Remote.Internal, err)
	}
	return err
}

func (c *composeInstance) isolate(ctx context.Context, cores []int) ([]byte, error) {
	var writableRoot string
	if paths := c.mounts.Writable; len(paths) > 0 {
		var err error
		if writableRoot, err = c.engine.Upload(ctx, c.owner, c.images[c.main.Name], c.root, paths); err != nil {
			return nil, err
		}
	}
	iso := compose.Isolation{
		Name: c.owner, Labels: map[string]string{docker.OwnerLabel: c.owner}, Images: c.images,
		CPUSet: docker.CPUSet(cores),
		Mount: func(relative string) string {
			if c.mounts.Writes(relative) {
				return path.Join(writableRoot, relative)
			}
			return path.Join(c.readOnlyRoot, relative)
		},
	}
	if c.engine.Local || c.Remote != nil {
		iso.HostIP = c.engine.Address.String()
	}
	return c.project.Isolated(iso)
}

// readiness passes once each service has finished or runs, healthy if it has a
// health check, and the main one answers.
func (c *composeInstance) readiness(ctx context.Context) error {
	var err error
	if c.containers, err = c.engine.Containers(ctx, c.owner); err != nil {
		return err
	}
	for _, container := range c.containers {
		if err := c.death(ctx, container); err != nil {
			return err
		}
	}
	for _, c.awaited = range c.containers {
		switch container := c.awaited; {
		case container.Exited:
		case c.isOneOff(container.Service):
			return notYet{errors.New("it is a one-off service and has not finished")}
		case !container.Running:
			return notYet{errors.New("it is not running")}
		case container.Health != "" && container.Health != "healthy":
			return notYet{errors.New(c.describeHealth(container))}
		}
	}
	c.awaited, _ = c.containerOf(c.main.Name)
	if c.address, err = c.locate(); err != nil {
		return err
	}
	return probe(ctx, c.Plan.Target.Ready, c.address)
}

func (b *composeBuild) isOneOff(name string) bool {
	return b.declaredOneOff(name) || !b.persistent[name] && b.service(name).LooksOneOff
}

func (b *composeBuild) declaredOneOff(name string) bool {
	return b.service(name).Awaited || slices.Contains(b.Plan.Target.OneOff, name)
}

func (b *composeBuild) service(name string) compose.Service {
	if at := slices.IndexFunc(b.services, func(s compose.Service) bool { return s.Name == name }); at >= 0 {
		return b.services[at]
	}
	return compose.Service{Name: name}
}

// guessedWrong stops waiting for services that only looked one-off, and reports whether there were any.
func (c *composeInstance) guessedWrong() (found bool) {
	for _, container := range c.containers {
		if name := container.Service; container.Running && c.isOneOff(name) && !c.declaredOneOff(name) {
			c.Progress.Warnf("service %q looks like a one-off service but keeps running; give it \"restart: unless-stopped\" to save the wait", name)
			c.persistent[name], found = true, true
		}
	}
	return found
}

// locate maps each port that the file declares, under each name that a script
// may use for it, to where the engine has published it.
func (c *composeInstance) locate() (Address, error) {
	address := Address{Host: targetHost, Hosts: map[string]string{}, via: c.Remote}
	scheme := cmp.Or(c.Plan.Target.Scheme, "http") + "://"
	// The main service comes last, so that its ports win.
	for _, service := range append(slices.Clone(c.services), c.main) {
		container, _ := c.containerOf(service.Name)
		for _, port := range slices.Backward(service.Ports) {
			published := container.Ports[port.Inside]
			if service.HostNetwork {
				published = port.Inside
			}
			if published == 0 {
				continue
			}
			actual := netip.AddrPortFrom(c.engine.Address, uint16(published)).String()
			declared := ":" + strconv.Itoa(port.Declared)
			address.Hosts[targetHost+declared], address.Hosts["127.0.0.1"+declared] = actual, actual
			for _, name := range append([]string{service.Name}, service.Aliases...) {
				if hostName.MatchString(name) {
					address.Hosts[name+declared], address.Hosts[name+":"+strconv.Itoa(port.Inside)] = actual, actual
				}
			}
			if service.Name == c.main.Name {
				address.BaseURL, address.DirectURL = scheme+targetHost+declared, scheme+actual
			}
		}
	}
	if address.BaseURL == "" {
		return address, notYet{errors.New("the engine has published none of its ports, as happens on a network that is internal")}
	}
	return address, nil
}

// hostName matches the names that k6 accepts in its hosts option.
var hostName = regexp.MustCompile(`^[a-zA-Z]([a-zA-Z0-9-]*[a-zA-Z0-9])?(\.[a-zA-Z]([a-zA-Z0-9-]*[a-zA-Z0-9])?)*$`)
