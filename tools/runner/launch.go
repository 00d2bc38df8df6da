package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/k6"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/compare"
	"gitlab.com/cperf/cperf/tools/runner/internal/target"
)

// hookAllowance is the time for setup() and teardown() before k6 counts as hung.
const hookAllowance = 10 * time.Minute

// job says what a launch runs. The zero value, but for round, is the script as written.
type job struct {
	// round is the script's CPERF_ROUND. folder, if set, names the launch's files in its place.
	round  int
	folder string
	// partial marks a launch that is not the whole of the test.
	partial bool
	cores   []int
	// loads replaces the script's scenarios, and scenarios then describes those that k6 ends itself.
	loads     map[string]*k6.Load
	scenarios []artifact.Scenario
	// paced is set for a launch whose iterations wait for permits.
	paced *load
}

var errEnough = errors.New("the launch has run long enough")

// runJob runs one job against several sides at once. It returns the launches that
// began, whether or not they ended well.
func (t *testRun) runJob(ctx context.Context, j job, sides ...*side) ([]artifact.Launch, error) {
	launches, costs := make([]artifact.Launch, len(sides)), make([]cost, len(sides))
	gauge := startGauge(ctx, j.cores)
	var settingUp sync.WaitGroup
	settingUp.Add(len(sides))
	err := t.each(sides, func(i int, side *side) (err error) {
		setUp := sync.OnceFunc(settingUp.Done)
		defer setUp()
		launches[i], costs[i], err = t.launch(ctx, j, side, func() {
			setUp()
			settingUp.Wait()
		})
		return err
	})
	busy := containersBusy(costs)
	if t.containers == nil {
		busy = gauge.busy(ctx, costs)
	}
	for i := range launches {
		launches[i].GeneratorBusy = busy
	}
	return slices.DeleteFunc(launches, func(l artifact.Launch) bool { return l.Began.IsZero() }), err
}

// describe returns the record of a launch that is yet to run.
func (t *testRun) describe(j job, side *side) artifact.Launch {
	folder := path.Join(t.folder, side.variant.Name+"-"+cmp.Or(j.folder, strconv.Itoa(j.round)))
	launch := artifact.Launch{
		Variant: side.variant.Name, Round: j.round, Start: side.start, Paced: j.paced != nil, Scenarios: j.scenarios,
		BaseURL: t.Secrets.Mask(side.instance.Address().BaseURL), Log: path.Join(folder, logFile),
	}
	for _, name := range sampleFiles(t.segments) {
		launch.Samples = append(launch.Samples, path.Join(folder, name))
	}
	if t.Plan.Target.Kind != artifact.TargetURL {
		launch.Resources = path.Join(folder, resourcesFile)
	}
	return launch
}

// variables returns all that a script sees in __ENV.
func (t *testRun) variables(side *side, round int) map[string]string {
	address := side.instance.Address()
	return k6.ScriptVariables(side.variant.With(t.Secrets.Variables(), side.seeded), k6.AddressVariables(address.BaseURL, address.Host, round))
}

// spec tells k6 what to run, but not yet where to write.
func (t *testRun) spec(j job, side *side) k6.Launch {
	address := side.instance.Address()
	spec := k6.Launch{
		Root: t.root, Script: t.script, Hosts: address.Hosts, Addresses: hostsOf(address), Variables: t.variables(side, j.round),
		Scenarios: j.loads, Partial: j.partial, OwnRate: t.test.TargetRPS != nil, Cores: j.cores,
	}
	if t.live != "" {
		spec.Live, spec.Tags = t.live, map[string]string{"component": t.Plan.Component, "test": t.test.Name, "variant": side.variant.Name}
	}
	if j.loads == nil {
		spec.Stops = map[string]k6.Stop{}
		for _, scenario := range t.test.Scenarios {
			if scenario.Duration > 0 {
				spec.Stops[scenario.Name] = k6.Stop{At: scenario.StopsAt, Grace: scenario.Grace}
			}
		}
	}
	return spec
}

// hostsOf lists each name:port under which a script may ask for an instance itself.
func hostsOf(address target.Address) []string {
	parsed, err := url.Parse(address.BaseURL)
	if err != nil {
		return nil
	}
	port := cmp.Or(parsed.Port(), map[string]string{"http": "80", "https": "443"}[parsed.Scheme])
	hosts := []string{net.JoinHostPort(parsed.Hostname(), port)}
	if parsed.Hostname() == "localhost" {
		hosts = append(hosts, "127.0.0.1:"+port, "[::1]:"+port, "0.0.0.0:"+port)
	}
	return hosts
}

// launch runs a job against one side. awaitOthers returns when all sides can begin.
func (t *testRun) launch(ctx context.Context, j job, side *side, awaitOthers func()) (artifact.Launch, cost, error) {
	launch, spec := t.describe(j, side), t.spec(j, side)
	scratch, err := os.MkdirTemp(t.Scratch, "k6-")
	if err != nil {
		return launch, cost{}, fmt.Errorf("create a folder for k6: %w", err)
	}
	defer os.RemoveAll(scratch)
	followers := slices.Repeat([]io.Writer{io.Discard}, t.segments)
	recorder := &recorder{instance: side.instance}
	if j.paced != nil {
		for i := range followers {
			followers[i] = j.paced.feed.Samples(t.generator.ClockOffset(i))
		}
		j.paced.attach(&spec, recorder)
	}
	files, err := createLaunchFiles(filepath.Join(t.dir, path.Dir(launch.Log)), followers, t.Secrets)
	if err != nil {
		return launch, cost{}, err
	}
	spec.Dir, spec.Samples, spec.Log = scratch, files.samples, files.log
	recorder.file, recorder.report = files.resources, t.reporter(j, side, files)

	side.loaded = true
	var exit k6.Exit
	err = recorder.around(ctx, func(ctx context.Context) (err error) {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		limit, cause := t.limit(j)
		timer := time.AfterFunc(limit, func() { cancel(cause) })
		defer timer.Stop()
		if j.paced != nil {
			go func() {
				select {
				case <-j.paced.interrupt:
					cancel(errEnough)
				case <-ctx.Done():
				}
			}()
		}
		launch.Began = time.Now()
		if t.containers != nil {
			// Setting containers up is no part of the launch's time.
			timer.Reset(limit + hookAllowance)
			spec.Ready = func() {
				awaitOthers()
				launch.Began = time.Now()
				timer.Reset(limit)
			}
		}
		exit, err = t.generator.Run(ctx, spec)
		launch.Ended = time.Now()
		return err
	})
	if exit.LiveFailed {
		t.liveWarning.Do(func() {
			t.Progress.Warnf("InfluxDB did not get all of k6's live stream, which changes no result; %s says why", launch.Log)
		})
	}
	launch.ClockOffsets = exit.ClockOffsets
	busy := exit.Busy
	// On a busy machine, k6 may have had enough before its first sample.
	enough := errors.Is(err, errEnough)
	if enough {
		err, exit = nil, k6.Exit{}
	}
	launch.ExitCode, launch.Error, launch.Interrupted = exit.Code, t.Secrets.Mask(exit.Error), err != nil
	if exit.NoPacer && err == nil {
		err = noPacerError{launch.Error}
	}
	err = cmp.Or(err, files.close(), files.keepOutputs(spec.WorkDir()))
	if !enough && j.paced == nil || exit.Code != 0 {
		err = cmp.Or(err, crash(exit, files))
	}
	return launch, cost{generator: exit.CPU, component: recorder.cpu(), busy: busy}, err
}

// limit says when k6 is stopped, and why.
func (t *testRun) limit(j job) (time.Duration, error) {
	limit := t.test.MaxDuration + hookAllowance
	if j.paced != nil {
		limit += 2 * (hookAllowance + compare.Overtime*t.test.Pacing.Budget)
	}
	return limit, fmt.Errorf("k6 was still running after %s", limit)
}

// crash reports an end of k6 that is no fault of the script. A script's own
// failures belong to its test, and the other tests still run.
func crash(exit k6.Exit, files *launchFiles) error {
	const crossedThresholds, panicked = 99, 109
	switch {
	case exit.Code < 0 || exit.Code == panicked:
		return fmt.Errorf("k6 crashed or was killed%s", files.tail.Quote())
	case (exit.Code == 0 || exit.Code == crossedThresholds) && files.counter.bytes.Load() == 0:
		return fmt.Errorf("k6 exited with %d but wrote no samples%s", exit.Code, files.tail.Quote())
	}
	return nil
}

// reporter returns what shows a plain run's progress. A comparison shows its own.
func (t *testRun) reporter(j job, side *side, files *launchFiles) func(time.Duration) {
	return func(elapsed time.Duration) {
		if !j.partial {
			t.Progress.Statusf("%s: %.0f s, %d requests", side.variant.Name, elapsed.Seconds(), files.counter.requests.Load())
		}
	}
}
