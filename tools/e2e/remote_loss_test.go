package e2e_test

import (
	"context"
	"strings"
	"syscall"
	"testing"

	"github.com/moby/moby/client"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/docker"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// owners returns the label values of the containers that bear the trial's mark, in a label or a variable.
func (f *fleet) owners(ctx context.Context) (owners []string) {
	f.t.Helper()
	list, err := f.engine.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: client.Filters{}.Add("label", docker.OwnerLabel)})
	if err != nil {
		f.t.Fatal(err)
	}
	for _, item := range list.Items {
		// Another test's container may be gone by now.
		if found, err := f.engine.ContainerInspect(ctx, item.ID, client.ContainerInspectOptions{}); err == nil && strings.Contains(string(found.Raw), f.mark) {
			owners = append(owners, item.Labels[docker.OwnerLabel])
		}
	}
	return owners
}

// bury removes what would have gone with a real machine.
func (f *fleet) bury() {
	f.t.Helper()
	ctx := f.t.Context()
	engine, err := docker.Connect(ctx, func(name string) string { return map[string]string{"DOCKER_HOST": testenv.Docker(f.t)}[name] })
	if err != nil {
		f.t.Fatal(err)
	}
	defer engine.Close()
	for _, owner := range f.owners(ctx) {
		// The second is the owner of a variant's read-only files.
		for _, owner := range []string{owner, owner[:strings.LastIndex(owner, "-")]} {
			if err := engine.Remove(ctx, owner); err != nil {
				f.t.Error(err)
			}
		}
	}
}

func TestALostHostIsNeverBlamedOnTheComponent(t *testing.T) {
	t.Parallel()
	for i, name := range []string{"the component host vm0", "the load host vm1"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t, 1)
			f.hosts.Component.Spot, f.hosts.Load[0].Spot = true, true
			f.write(cperfYML, "budget: 10m\nwarmup: 0s\n")
			f.script("long", "iterations: 1", "show(get('/env?VERSION')); sleep(300);")
			run := f.start(f.flags("--set", "VERSION=new", "--base-set", "VERSION=old", "--set", "MARK="+f.mark)...)
			run.await("run/tests/*/head-1/k6.log", "<<new>>")
			f.servers[i].Stop()
			<-run.ended
			f.bury()

			run.wait(entry.ExitNotMeasured).wantNotMeasured(name, "was lost during the run", "preempted")
			run.wantNowhere("reported alone")
			for _, variant := range run.results.Variants {
				if variant.Failure != "" {
					t.Errorf("%s is blamed: %s", variant.Name, variant.Failure)
				}
			}
			if head := run.results.Find("long", artifact.Head); head.NotMeasured == "" {
				t.Errorf("the test counts as measured: %+v", head)
			}
		})
	}
}

func TestAStoppedRemoteRunLeavesNoContainer(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 2)
	f.script("long", "vus: 2, duration: '5m'", "show(get('/env?VERSION')); sleep(1);")
	run := f.start(f.flags("--set", "MARK="+f.mark)...)
	run.await("run/tests/*/head-1/k6.log", "<<1>>")
	if owners := f.owners(t.Context()); len(owners) != 3 {
		t.Errorf("containers of %q, want the component and two of k6", owners)
	}
	if err := run.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	run.wait(entry.ExitNotMeasured).wantNotMeasured("stopped before it finished")
	if owners := f.owners(t.Context()); len(owners) > 0 {
		t.Errorf("containers of %q are left", owners)
	}
}
