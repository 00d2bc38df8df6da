package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"gitlab.com/cperf/cperf/tools/internal/adapter/k6"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/runner/internal/remote"
	"gitlab.com/cperf/cperf/tools/runner/internal/target"
)

// hostSilence is how long a host may not answer before it counts as lost. One that
// a test saturates still answers well within it.
const hostSilence = 30 * time.Second

// connect logs in to the machines of --hosts, if given. The loss of one ends the run through lost.
func (s *session) connect(ctx context.Context, f flags, lost context.CancelCauseFunc) error {
	if f.Hosts == "" {
		return nil
	}
	file, err := remote.Read(f.Hosts, s.Getenv("HOME"))
	if err != nil {
		return err
	}
	entries := slices.Clone(file.Load)
	switch kind := s.Plan.Target.Kind; {
	case kind == artifact.TargetCommand:
		return cli.Problem{File: f.Hosts, Cause: "target.command starts the component on this machine only", Remedy: "give it a Compose file, or leave out --hosts"}.Err()
	case kind == artifact.TargetCompose && file.Component == nil:
		return cli.Problem{File: f.Hosts, Cause: "no machine is named to run the Compose project", Remedy: `add "component_host"`}.Err()
	case kind == artifact.TargetCompose:
		entries = append(entries, file.Component)
	}

	defer s.Progress.Section("Connecting to the hosts")()
	options := remote.Options{
		BootTimeout: f.HostsWait, Silence: hostSilence,
		Waiting: func(reason error) { s.Progress.Statusf("waiting for %v", reason) },
		Lost:    func(loss remote.LostError) { lost(loss) },
	}
	hosts := make([]*remote.Host, len(entries))
	group, ctx := errgroup.WithContext(ctx)
	for i, entry := range entries {
		group.Go(func() (err error) {
			hosts[i], err = entry.Connect(ctx, options)
			return err
		})
	}
	err = group.Wait()
	if s.hosts = slices.DeleteFunc(hosts, func(h *remote.Host) bool { return h == nil }); err != nil {
		return err
	}
	s.loadHosts, s.Remote = s.hosts[:len(file.Load)], s.hosts[len(s.hosts)-1]
	return nil
}

func (s *session) disconnect() {
	for _, host := range s.hosts {
		host.Close()
	}
}

// confirmHosts comes before any blame on the component: if a failure is due to a
// lost host, the run's context has ended by the time that it returns.
func (s *session) confirmHosts(ctx context.Context, failure error) {
	if failure == nil || ctx.Err() != nil {
		return
	}
	var checks sync.WaitGroup
	for _, host := range s.hosts {
		checks.Go(func() { host.Confirm(ctx) })
	}
	checks.Wait()
}

// prepareGenerator moves k6 into containers, if hosts or an image ask for that.
func (s *session) prepareGenerator(ctx context.Context) error {
	if s.generator = s.k6; s.image == "" && len(s.loadHosts) == 0 {
		return nil
	}
	s.containers = &k6.Containers{Packer: s.k6, Image: cmp.Or(s.image, k6.DefaultImage)}
	s.generator = s.containers
	hosts := s.loadHosts
	if len(hosts) == 0 {
		hosts = []*remote.Host{nil}
	}
	for _, host := range hosts {
		engine, err := target.Connect(ctx, s.Getenv, host)
		if err != nil {
			return err
		}
		load := &k6.LoadHost{Name: "the Docker engine", Engine: engine}
		if host != nil {
			load.Name, load.Listen = host.String(), host.Listen
		}
		s.containers.Hosts = append(s.containers.Hosts, load)
		if s.Plan.Target.Kind == artifact.TargetCommand && !engine.Local {
			return errors.New("k6 cannot reach target.command from a container on another machine; leave out --k6-image")
		}
	}
	return s.containers.Prepare(ctx, s.Getenv, func(host *k6.LoadHost) {
		s.Progress.Infof("Pulling %s on %s", s.containers.Image, host.Name)
	})
}

// segmentsFor returns among how many hosts a test can be split. k6 deals out whole
// VUs: a host without one has nothing to do, and its share of an arrival rate is lost.
func segmentsFor(test *artifact.PlanTest, hosts int) int {
	most := 1
	for _, scenario := range test.Scenarios {
		most = max(most, scenario.VUs)
		if scenario.ArrivalRate() {
			hosts = min(hosts, max(scenario.VUs, 1))
		}
	}
	return min(hosts, most)
}
