package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
	"gitlab.com/cperf/cperf/tools/internal/adapter/docker"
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
		if len(options.Cores) > 0 && strings.Contains(err.Error(), "Requested CPUs are not available") {
			err = fmt.Errorf("%w: %w", ErrCoresRefused, err)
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

// startup is an instance on its way to being ready. cperf, and not Compose, waits
// for each dependency, since it runs the health checks itself.
type startup struct {
	*composeInstance
	file []byte
	// started holds the services that Compose has been asked for.
	started map[string]bool
	// checks begins the watch of a service's container, and watches has those of each start of one.
	checks  map[string]func() *compose.HealthWatch
	watches map[string]*compose.HealthWatch
	// upFailure is Compose's error, if it failed.
	upFailure error
}

func (c *composeInstance) start(ctx context.Context, cores []int) (err error) {
	s := &startup{composeInstance: c, started: map[string]bool{}, watches: map[string]*compose.HealthWatch{}}
	if s.checks, err = c.healthChecks(ctx); err != nil {
		return err
	}
	if s.file, err = c.isolate(ctx, cores, slices.Collect(maps.Keys(s.checks))); err != nil {
		return err
	}
	ready := c.Plan.Target.Ready
	starting, cancel := readyContext(ctx, ready)
	defer cancel()
	err = await(starting, ready, s.advance)
	if failure := s.upFailure; failure != nil {
		late := errors.Is(failure, errTimeUp)
		if late {
			c.sweepAgain(c.owner)
			failure = fmt.Errorf("the services are not ready after %s (ready.timeout in cperf.yml): %w", ready.Timeout, failure)
		}
		return cmp.Or(context.Cause(ctx), c.blame(ctx, late), failure)
	}
	if _, late := errors.AsType[notYet](err); !late {
		return err
	}
	if len(s.started) == len(c.services) && c.guessedWrong() && s.advance(ctx) == nil {
		return nil
	}
	return fmt.Errorf("service %q is %w%s", cmp.Or(c.awaited.Service, c.main.Name), err, c.quoteLog(ctx, c.awaited))
}

func (b *composeBuild) healthChecks(ctx context.Context) (map[string]func() *compose.HealthWatch, error) {
	checks := map[string]func() *compose.HealthWatch{}
	for _, service := range b.services {
		image, err := b.engine.ImageHealth(ctx, b.images[service.Name])
		if err != nil {
			return nil, err
		}
		check := service.Health.Over(compose.HealthCheck{
			Test: image.Test, Interval: image.Interval, Timeout: image.Timeout, StartPeriod: image.StartPeriod, Retries: image.Retries,
		})
		if check.Command(image.Shell) != nil {
			checks[service.Name] = func() *compose.HealthWatch { return check.Watch(image.Shell, time.Now) }
		}
	}
	return checks, nil
}

// advance starts each service whose dependencies allow it, and passes once all are ready.
func (s *startup) advance(ctx context.Context) error {
	for {
		if err := s.observe(ctx); err != nil {
			return err
		}
		if len(s.started) == len(s.services) {
			return s.readiness(ctx)
		}
		next, err := s.startable()
		if len(next) == 0 {
			return err
		}
		for _, name := range next {
			s.started[name] = true
		}
		if next = slices.DeleteFunc(next, func(name string) bool { return s.service(name).ScaledToZero }); len(next) > 0 {
			if s.upFailure = s.up(ctx, s.file, next); s.upFailure != nil {
				return s.upFailure
			}
		}
	}
}

// observe reads the state of the containers, and fails if one has died or is unhealthy while another waits for it.
func (s *startup) observe(ctx context.Context) error {
	containers, err := s.engine.Containers(ctx, s.owner)
	if err != nil {
		return err
	}
	var polls sync.WaitGroup
	for i, container := range containers {
		begin, key := s.checks[container.Service], container.ID+container.StartedAt
		if begin == nil || !container.Running {
			continue
		}
		if s.watches[key] == nil {
			s.watches[key] = begin()
		}
		watch := s.watches[key]
		polls.Go(func() {
			watch.Poll(ctx, func(ctx context.Context, command []string) (string, error) {
				output := firstBytes(make([]byte, 0, maxCheckOutput))
				err := s.engine.Exec(ctx, container, command, nil, &output, &output)
				return string(output), err
			})
			containers[i].Health, containers[i].HealthOutput = watch.State, watch.Output
		})
	}
	polls.Wait()
	s.containers = containers
	for _, container := range containers {
		if err := s.death(ctx, container); err != nil {
			return err
		}
		if !s.holdsBack(container.Service) {
			continue
		} else if container.Exited {
			return fmt.Errorf("service %q exited before it was healthy%s", container.Service, s.quoteLog(ctx, container))
		} else if container.Health == compose.HealthUnhealthy {
			return fmt.Errorf("service %q did not get ready: %s%s", container.Service, s.describeHealth(container), s.quoteLog(ctx, container))
		}
	}
	return nil
}

// maxCheckOutput is as much of a health check's output as is kept.
const maxCheckOutput = 16 << 10

// firstBytes keeps what fits in its capacity.
type firstBytes []byte

func (b *firstBytes) Write(p []byte) (int, error) {
	*b = append(*b, p[:min(len(p), cap(*b)-len(*b))]...)
	return len(p), nil
}

// holdsBack reports whether another service has yet to start, and waits for this one to be healthy.
func (s *startup) holdsBack(name string) bool {
	return slices.ContainsFunc(s.services, func(other compose.Service) bool {
		return !s.started[other.Name] && other.DependsOn[name] == compose.OnHealthy
	})
}

// startable returns the services that can start now. If there is none, the error says what they wait for.
func (s *startup) startable() (next []string, waiting error) {
	waiting = notYet{errors.New("it waits for another service")}
	for found := true; found; {
		found = false
		for _, service := range s.services {
			free := !s.started[service.Name] && !slices.Contains(next, service.Name)
			for name, condition := range service.DependsOn {
				if !free || !slices.Contains(compose.Names(s.services), name) {
					continue // an optional dependency may be in another profile
				} else if !s.started[name] {
					free = condition == compose.OnStarted && slices.Contains(next, name)
				} else if err := s.meets(name, condition); err != nil {
					free, waiting = false, err
				}
			}
			if free {
				next, found = append(next, service.Name), true
			}
		}
	}
	return next, waiting
}

// meets passes if a service that was started meets a condition of depends_on.
func (s *startup) meets(name, condition string) error {
	for _, container := range s.containers {
		switch {
		case container.Service != name:
		case condition == compose.OnCompleted && !container.Exited:
			s.awaited = container
			return notYet{errors.New("others wait for it to finish")}
		case condition == compose.OnHealthy && !container.Running:
			s.awaited = container
			return notYet{errors.New("others wait for it, and it is not running")}
		case condition == compose.OnHealthy && container.Health != "" && container.Health != compose.HealthHealthy:
			s.awaited = container
			return notYet{errors.New("others wait for it, and " + s.describeHealth(container))}
		}
	}
	return nil
}

// up tries again if the engine chose a host port that another program holds, as it
// then moves on to the next. It does without --wait, which fails on a one-off
// service that finishes, or never returns.
func (c *composeInstance) up(ctx context.Context, file []byte, services []string) (err error) {
	const attempts = 5
	args := append([]string{"up", "--detach", "--no-build", "--no-deps", "--"}, services...)
	for range attempts {
		err = c.compose(ctx, c.name+"-compose", "start the Compose project", file, args...)
		if err == nil || !strings.Contains(err.Error(), "address already in use") {
			break
		}
	}
	if err != nil && c.Remote != nil && strings.Contains(err.Error(), "cannot assign requested address") {
		return fmt.Errorf("%s has no interface with the address %s; set its internal_address to one that it has: %w", c.Remote, c.Remote.Internal, err)
	}
	return err
}

func (c *composeInstance) isolate(ctx context.Context, cores []int, watched []string) ([]byte, error) {
	var writableRoot string
	if paths := c.mounts.Writable; len(paths) > 0 {
		var err error
		if writableRoot, err = c.engine.Upload(ctx, c.owner, c.images[c.main.Name], c.root, paths); err != nil {
			return nil, err
		}
	}
	iso := compose.Isolation{
		Name: c.owner, Labels: map[string]string{docker.OwnerLabel: c.owner}, Images: c.images,
		CPUSet: docker.CPUSet(cores), Watched: watched,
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
func (c *composeInstance) readiness(ctx context.Context) (err error) {
	for _, c.awaited = range c.containers {
		switch container := c.awaited; {
		case container.Exited:
		case c.isOneOff(container.Service):
			return notYet{errors.New("it is a one-off service and has not finished")}
		case !container.Running:
			return notYet{errors.New("it is not running")}
		case container.Health != "" && container.Health != compose.HealthHealthy:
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
	basePath := c.composeTarget.Plan.Target.Path // head's, as its scripts load every variant
	// The service that takes the load comes last, so that its ports win.
	for _, service := range append(slices.Clone(c.services), c.entry) {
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
			for _, name := range service.Addresses(port) {
				address.Hosts[name] = actual
			}
			if service.Name == c.entry.Name {
				address.BaseURL, address.DirectURL = scheme+targetHost+":"+strconv.Itoa(port.Declared)+basePath, scheme+actual
			}
		}
	}
	if address.BaseURL == "" {
		return address, notYet{errors.New("the engine has published none of its ports, as happens on a network that is internal")}
	}
	return address, nil
}
