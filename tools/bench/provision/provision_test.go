// Package provision_test times a whole run on VMs. Compute Engine is the fake;
// its VMs are real SSH servers in front of the tests' Docker engine.
package provision_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gce/gcetest"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

const folder = "examples/search/performance-test"

var (
	bin   = flag.String("bin", "", "the folder of the built binaries")
	boot  = flag.Duration("boot", 20*time.Second, "how long a VM takes to boot")
	limit = flag.Duration("limit", 30*time.Second, "the most that a run may take beyond its scripts' duration")
)

// BenchmarkRunOnVMs counts as overhead all but the duration that the scripts
// ask for: the boot, the image's build and k6's own start are part of it.
func BenchmarkRunOnVMs(b *testing.B) {
	if *bin == "" {
		b.Skip("run it with make bench-provision")
	}
	cloud := gcetest.StartWithSSHD(b, gcetest.Options{BootDelay: *boot, OperationDelay: 500 * time.Millisecond})
	dir := b.TempDir()
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "CPERF_K6_IMAGE=" + testenv.K6Image(b)}
	for name, value := range cloud.Env() {
		env = append(env, name+"="+value)
	}
	timed := func(program string, args ...string) time.Duration {
		cmd := exec.CommandContext(b.Context(), filepath.Join(*bin, program), args...)
		cmd.Dir, cmd.Env = testenv.Root(b), env
		start := time.Now()
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%s: %v\n%s", cmd, err, out)
		} else if testing.Verbose() {
			b.Logf("%s", out)
		}
		return time.Since(start)
	}
	plan, hosts := filepath.Join(dir, artifact.PlanFile), filepath.Join(dir, artifact.HostsFile)
	timed("validator", "--out", plan, folder)
	load := scriptsDuration(b, plan)

	var up, run, down time.Duration
	for i := 0; b.Loop(); i++ {
		up += timed("gcp-provisioner", "up", "--endpoint", cloud.URL, "--out", hosts, plan)
		run += timed("load-runner", "--hosts", hosts, "--out", filepath.Join(dir, fmt.Sprint("run", i)), plan) - load
		down += timed("gcp-provisioner", "down", "--endpoint", cloud.URL, hosts)
	}
	if left := cloud.Leftovers(); len(left) > 0 {
		b.Errorf("left behind: %v", left)
	}
	overhead := up + run + down
	for unit, total := range map[string]time.Duration{"up-s": up, "run-s": run, "down-s": down, "overhead-s": overhead} {
		b.ReportMetric(total.Seconds()/float64(b.N), unit)
	}
	if n := time.Duration(b.N); overhead/n > *limit {
		b.Errorf("the overhead of %s (up %s, run %s, down %s) is above %s", overhead/n, up/n, run/n, down/n, *limit)
	}
}

func scriptsDuration(b *testing.B, path string) (total time.Duration) {
	var plan artifact.Plan
	if err := artifact.Read(path, &plan); err != nil {
		b.Fatal(err)
	}
	for _, test := range plan.Tests {
		var longest time.Duration
		for _, scenario := range test.Scenarios {
			longest = max(longest, scenario.StartTime+scenario.Duration)
		}
		total += longest
	}
	return total
}
