package provisioner_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/crypto/ssh"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gce/gcetest"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// expectFields checks a resource by dotted paths. What is absent reads "<nil>".
func (p *project) expectFields(name string, want map[string]string) {
	p.t.Helper()
	var resource any
	if err := json.Unmarshal(p.JSON(name), &resource); err != nil {
		p.t.Fatalf("%s: %v", name, err)
	}
	for path, part := range want {
		value := resource
		for key := range strings.SplitSeq(path, ".") {
			if list, ok := value.([]any); ok {
				value = list[0]
			}
			fields, _ := value.(map[string]any)
			value = fields[key]
		}
		if got := fmt.Sprint(value); !strings.Contains(got, part) {
			p.t.Errorf("%s: %s is %s, want %s", name, path, got, part)
		}
	}
}

func TestHostsHoldTheKeyThatTheVMsAcceptAndTheKeysTheyPublished(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]gcetest.Options{
		"console": {NoGuestAttributes: true, BootDelay: 200 * time.Millisecond}, "guest attributes": {SilentConsole: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var authorized, hostKeys sync.Map
			options.Boot = func(key, address string) gcetest.Machine {
				_, hostKey := testenv.SSHKey(t)
				authorized.Store(address, key)
				hostKeys.Store(address, hostKey)
				return gcetest.Machine{HostKey: hostKey}
			}
			p := newProject(t, options)
			hosts := p.up("--load-hosts", "2", "--docker-socket", "/run/d.sock")
			p.expectLeft(wholeRun + 1)
			signer := readKey(t, filepath.Join(filepath.Dir(p.hosts), hosts.Component.KeyFile))
			for _, host := range append(hosts.Load, *hosts.Component) {
				hostKey, _ := hostKeys.Load(host.Address)
				want := artifact.Host{
					Name: host.Name, Address: host.InternalAddress + ":" + p.SSHPort, InternalAddress: host.InternalAddress, User: "cperf", KeyFile: "hosts.key",
					HostKeys: []string{fmt.Sprint(hostKey)}, DockerSocket: "/run/d.sock", MachineType: "n2-standard-4", CPUPlatform: "Intel Cascade Lake", Zone: "us-east1-b",
				}
				if diff := cmp.Diff(want, host); diff != "" {
					t.Error(diff)
				}
				if key, _ := authorized.Load(host.Address); fmt.Sprintln(key) != string(ssh.MarshalAuthorizedKey(signer.PublicKey())) {
					t.Errorf("%s accepts %v, which is not the run's key", host.Name, key)
				}
			}
		})
	}
}

func readKey(t *testing.T, path string) ssh.Signer {
	t.Helper()
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("want a file of mode 0600: %v, %v", info, err)
	}
	data, _ := os.ReadFile(path)
	signer, err := ssh.ParsePrivateKey(data)
	if err != nil {
		t.Fatal(err)
	}
	return signer
}

func TestVMsAreLockedDownAndOpenOnlyToTheLoad(t *testing.T) {
	t.Parallel()
	p := newProject(t, gcetest.Options{})
	p.env["CPERF_GCP_SSH_SOURCE_RANGES"] = "203.0.113.0/24, 198.51.100.7"
	hosts := p.up()
	prefix := strings.TrimSuffix(hosts.Component.Name, "component")
	component, load := prefix+"component", prefix+"load"
	for name, tag := range map[string]string{hosts.Component.Name: component, hosts.Load[0].Name: load} {
		p.expectFields(name, map[string]string{"serviceAccounts": "<nil>", "disks.autoDelete": "true", "tags.items": "[" + tag + "]"})
		p.expectFields(name, map[string]string{"metadata.items": "key:block-project-ssh-keys value:TRUE"})
		p.expectFields(name, map[string]string{"metadata.items": "key:enable-oslogin value:FALSE"})
	}
	both := "[" + component + " " + load + "]"
	p.expectFields(prefix+"deny", map[string]string{"priority": "2", "denied": "[map[IPProtocol:all]]", "sourceRanges": "[0.0.0.0/0]", "targetTags": both})
	p.expectFields(prefix+"ssh", map[string]string{
		"priority": "1", "allowed": "[map[IPProtocol:tcp ports:[" + p.SSHPort + "]]]", "sourceRanges": "[203.0.113.0/24 198.51.100.7]", "targetTags": both,
	})
	p.expectFields(prefix+"traffic", map[string]string{
		"priority": "1", "allowed": "[map[IPProtocol:all]]", "sourceRanges": "<nil>", "sourceTags": "[" + load + "]", "targetTags": "[" + component + "]",
	})
	for _, call := range p.Calls() {
		if call.Authorization != "" {
			t.Errorf("%s carried credentials to a loopback endpoint", call.Route)
		}
	}
}

func TestInputsReachTheVMs(t *testing.T) {
	t.Parallel()
	p := newProject(t, gcetest.Options{})
	p.env["CPERF_GCP_SPOT"], p.env["CPERF_GCP_RUN_ID"] = "true", strings.Repeat("a", 40)
	hosts := p.up("--machine-type", "c4-standard-8", "--load-machine-type", "e2-standard-2", "--cpu-platform", "Intel Emerald Rapids",
		"--network", "perf", "--subnetwork", "east", "--internal-only", "--image", "global/images/docker", "--max-run-time", "45m")
	p.expectFields(hosts.Component.Name, map[string]string{
		"machineType": "c4-standard-8", "minCpuPlatform": "Intel Emerald Rapids", "scheduling.provisioningModel": "SPOT",
		"scheduling.maxRunDuration.seconds": "2700", "disks.initializeParams.diskType": "hyperdisk-balanced",
		"disks.initializeParams.sourceImage": "global/images/docker", "networkInterfaces.accessConfigs": "<nil>",
		"networkInterfaces.network": "networks/perf", "networkInterfaces.subnetwork": "regions/us-east1/subnetworks/east",
	})
	p.expectFields(hosts.Load[0].Name, map[string]string{"machineType": "e2-standard-2", "minCpuPlatform": "<nil>", "disks.initializeParams.diskType": "pd-balanced"})
	if !hosts.Component.Spot || !strings.HasPrefix(hosts.Component.Address, "127.") {
		t.Errorf("got %+v", hosts.Component)
	}
	p.expect(0, "deleted", "down")
	p.expectLeft(0)
}

func TestEverythingIsRequestedAtOnce(t *testing.T) {
	t.Parallel()
	p := newProject(t, gcetest.Options{})
	var arrived atomic.Int32
	all := make(chan struct{})
	p.Intercept(func(call gcetest.Call) gcetest.Fault {
		if strings.HasSuffix(call.Route, ".insert") {
			if arrived.Add(1) == wholeRun {
				close(all)
			}
			select {
			case <-all:
			case <-time.After(20 * time.Second):
				return gcetest.Forbidden
			}
		}
		return ""
	})
	p.up()
}

func TestAURLNeedsNoComponentVM(t *testing.T) {
	t.Parallel()
	p := newProject(t, gcetest.Options{})
	p.writePlan(artifact.Plan{Target: artifact.Target{Kind: artifact.TargetURL}})
	if hosts := p.up(); hosts.Component != nil || len(hosts.Load) != 1 {
		t.Errorf("got %+v", hosts)
	}
	p.expectLeft(3)
}

func TestAllVMsMoveToTheNextZoneThatCanHelp(t *testing.T) {
	t.Parallel()
	for fault, want := range map[gcetest.Fault]string{gcetest.Exhausted: "us-east1-c", gcetest.Quota: "europe-west1-b", "": "us-east1-c"} {
		p := newProject(t, gcetest.Options{})
		p.Intercept(func(call gcetest.Call) gcetest.Fault {
			if call.Zone != "us-east1-b" || !strings.HasSuffix(call.Name, "load1") {
				return ""
			}
			switch call.Route {
			case gcetest.GetVM:
				p.Preempt(call.Name)
			case gcetest.InsertVM:
				return fault
			}
			return ""
		})
		if hosts := p.up(); hosts.Component.Zone != want || hosts.Load[0].Zone != want {
			t.Errorf("after %q the VMs are in %s and %s, want %s", fault, hosts.Component.Zone, hosts.Load[0].Zone, want)
		}
		p.expectLeft(wholeRun)
	}
}

func TestAFailedUpExplainsItselfAndLeavesNothing(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		args        []string
		options     gcetest.Options
		route, text string
		fault       gcetest.Fault
		code        int
	}{
		{route: gcetest.InsertVM, fault: gcetest.Exhausted, code: 3, text: "no zone could provide the VMs; add zones"},
		{route: gcetest.InsertVM, fault: gcetest.Quota, code: 3, text: "raise the quota"},
		{route: "firewalls.", fault: gcetest.Forbidden, code: 3, text: "docs/central.md#credentials lists the permissions"},
		{args: []string{"--machine-type", "z9-huge"}, code: 2, text: "z9-huge"},
		{args: []string{"--zones", "us-east1-z"}, code: 2, text: "us-east1-z"},
		{args: []string{"--project", "unknown"}, code: 2, text: "projects/unknown"},
		{args: []string{"--timeout", "1s"}, options: gcetest.Options{SilentConsole: true, NoGuestAttributes: true}, code: 3, text: "--timeout of 1s is over"},
	} {
		t.Run(c.text, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, c.options)
			p.failAlways(c.route, c.fault)
			if result := p.expect(c.code, c.text, "up", c.args...); strings.Contains(result.Stderr, "clean-up failed") {
				t.Error(result.Stderr)
			}
			p.expectLeft(0)
			if files, _ := os.ReadDir(filepath.Dir(p.hosts)); len(files) > 0 {
				t.Errorf("it left %v", files)
			}
		})
	}
}

func TestMistakesAreRefusedBeforeAnyCall(t *testing.T) {
	t.Parallel()
	p := newProject(t, gcetest.Options{})
	for _, arg := range []string{
		"--zones=us/east", "--load-hosts=0", "--max-run-time=10s", "--ssh-user=a'b", "--ssh-source-ranges=::/0",
		"--network=projects/host/global/networks/shared", "--run-id=My_Run", "--project=My Project", "--disk-gb=1", "--ssh-port=0",
	} {
		flag, _, _ := strings.Cut(arg, "=")
		p.expect(2, flag, "up", arg)
	}
	p.writePlan(artifact.Plan{Target: artifact.Target{Kind: artifact.TargetCommand}})
	p.expect(2, "plan.json: only a Compose project or a URL", "up")
	if calls := p.Calls(); len(calls) > 0 {
		t.Errorf("called %v", calls)
	}
}

func TestTestsLongerThanTheVMsLiveAreWarnedOf(t *testing.T) {
	t.Parallel()
	p := newProject(t, gcetest.Options{})
	p.writePlan(artifact.Plan{Target: artifact.Target{Kind: artifact.TargetURL}, Tests: []artifact.PlanTest{{MaxDuration: 3 * time.Hour}}})
	p.expect(0, "raise --max-run-time", "up")
}

func TestARetriedUpReplacesTheEarlierAttempt(t *testing.T) {
	t.Parallel()
	p := newProject(t, gcetest.Options{})
	first, second := p.up(), p.up()
	p.expectLeft(wholeRun)
	if p.JSON(first.Component.Name) != nil || p.JSON(second.Component.Name) == nil {
		t.Errorf("want only %s in %v", second.Component.Name, p.Leftovers())
	}
}

func TestDownFindsItsRunAndNoOther(t *testing.T) {
	t.Parallel()
	p := newProject(t, gcetest.Options{})
	delete(p.env, "CPERF_GCP_RUN_ID")
	p.expect(2, "no run to delete", "down")
	p.expect(2, "no such file", "down", p.hosts)
	picked := regexp.MustCompile(`^run id: (\S+)`).FindStringSubmatch(p.expect(0, "run id: ", "up").Stdout)[1]
	p.env["CI_PROJECT_ID"], p.env["CI_PIPELINE_ID"] = "7", "42"
	p.up("--component", "Search API")
	p.up("--component", "orders")
	p.up("--run-id", "by-file")
	p.expectLeft(4 * wholeRun)

	for i, args := range [][]string{{p.hosts}, {"--run-id", picked}, {"--component", "orders"}, {"--component", "Search API", p.hosts + ".lost"}} {
		p.expect(0, "deleted VM", "down", args...)
		p.expect(0, "nothing is left", "down", args...)
		p.expectLeft((3 - i) * wholeRun)
	}
}

func TestSweepDeletesOnlyWhatHasExpired(t *testing.T) {
	t.Parallel()
	p := newProject(t, gcetest.Options{})
	p.up("--run-id", "short", "--max-run-time", "1h")
	long := p.up("--run-id", "long", "--max-run-time", "3h")
	p.expect(0, "nothing has expired", "sweep")
	p.Age(2 * time.Hour)
	p.expect(0, "would delete VM cperf-short-", "sweep", "--dry-run")
	p.expectLeft(2 * wholeRun)
	p.expect(0, "deleted firewall rule cperf-short-", "sweep")
	p.expectLeft(wholeRun)
	if p.JSON(long.Component.Name) == nil {
		t.Errorf("the wrong run is left: %v", p.Leftovers())
	}
}
