package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/docker"
	"gitlab.com/cperf/cperf/tools/internal/adapter/git"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/process"
	"gitlab.com/cperf/cperf/tools/runner/internal/profile"
	"gitlab.com/cperf/cperf/tools/runner/internal/target"
)

const (
	// A profiler samples about once in a millisecond of CPU time, and it takes some
	// hundreds of samples a side to tell that a function grew by a fifth of the whole.
	profiledCPU                     = time.Second
	shortestProfile, longestProfile = 5 * time.Second, 10 * time.Second
	// profileTimeout allows for a profiler's own start and end.
	profileTimeout = 30 * time.Second
)

// profilerRights are what each runtime's profiler needs, to reach the processes of any user.
var profilerRights = map[string][]string{
	profile.Native: {"SYS_PTRACE", "DAC_OVERRIDE", "IPC_LOCK"},
	profile.Node:   {"SYS_PTRACE", "KILL"},
	profile.Python: {"SYS_PTRACE", "DAC_OVERRIDE"},
	profile.Ruby:   {"SYS_PTRACE", "DAC_OVERRIDE"},
	profile.JVM:    {"SYS_PTRACE", "DAC_OVERRIDE", "KILL"},
}

// profileLength is how long a service that keeps some cores busy is profiled, once
// other ways to explain have spent some time. A whole number of seconds suits every profiler.
func profileLength(busyCores float64, spent time.Duration) time.Duration {
	seconds := min(profiledCPU.Seconds()/busyCores, (longestProfile - spent).Seconds())
	return max(time.Duration(math.Round(seconds))*time.Second, shortestProfile)
}

// takeProfiles keeps up the load for as long as both sides' profilers run.
func (p *pacedRounds) takeProfiles(ctx context.Context, spent time.Duration) error {
	p.Progress.Statusf("profiling")
	length := shortestProfile
	// A test that is only suspect may well pass, and is not kept waiting.
	if p.status.Regressed {
		rates, _ := p.pace.rates()
		length = profileLength(p.efforts[p.base].busiest*sum(rates), spent)
	}
	profiling, cancel := context.WithTimeout(ctx, profileTimeout)
	defer cancel()
	sides, done := p.sides(), make(chan struct{})
	taken := make([]*artifact.Profile, len(sides))
	var profileErr error
	// What the profilers cost is no reason to lower the load.
	moving := p.pace
	p.pace = moving.frozen()
	p.send(ctx, rand.Uint64(), p.loads...)
	p.pace = moving
	go func() {
		defer close(done)
		profileErr = p.each(sides, func(i int, s *side) (err error) {
			taken[i], err = p.profile(profiling, s, length)
			return err
		})
	}()
	loadErr := p.await(ctx, func() bool { return isClosed(done) })
	cancel()
	<-done
	if p.pause(); loadErr == nil {
		loadErr = p.await(ctx, p.drained)
	}
	if err := errors.Join(loadErr, profileErr); err != nil {
		return err
	}
	return p.keepProfiles(ctx, sides, taken)
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (t *testRun) profile(ctx context.Context, s *side, length time.Duration) (taken *artifact.Profile, err error) {
	var runtime string
	local, isLocal := s.instance.(target.Processes)
	if isLocal {
		runtime, _, err = profile.Detect(local.PIDs())
	} else {
		err = runHelper(ctx, s, &docker.Helper{Processes: true, Capabilities: []string{"SYS_PTRACE"}}, &runtime, detectorName)
	}
	if err != nil {
		return nil, err
	}
	tool, err := t.findProfiler(runtime)
	if err != nil {
		return nil, err
	}
	// Node is sampled four times as often, and two commands must take turns at its port.
	if runtime == profile.Node {
		length = shortestProfile
	}
	// These two sample from a thread of their own, which seldom gets a turn on a core that does the work.
	if pinned, is := s.instance.(target.Pinned); is && len(s.cores) > 0 && (runtime == profile.JVM || runtime == profile.Node) {
		undo, widenErr := pinned.Widen(ctx, s.cores, t.machine.Pinnable)
		defer func() { err = errors.Join(err, undo()) }()
		if widenErr != nil {
			return nil, widenErr
		}
	}
	if isLocal {
		return profile.Record(ctx, profile.Request{PIDs: local.PIDs(), Duration: length, Tool: []string{tool}, Scratch: t.Scratch})
	}
	return profileContainer(ctx, s, runtime, tool, length)
}

func profileContainer(ctx context.Context, s *side, runtime, tool string, length time.Duration) (*artifact.Profile, error) {
	request := profile.Request{Duration: length, Scratch: docker.TaskDir}
	helper := &docker.Helper{Processes: true, Capabilities: profilerRights[runtime], PerfEvents: runtime == profile.Native}
	if tool != "" {
		request.Tool = carry(ctx, helper, profile.Tools[runtime], tool)
	}
	spelled, _ := json.Marshal(request) // plain values
	taken := &artifact.Profile{}
	err := runHelper(ctx, s, helper, taken, profilerName, string(spelled))
	// Debian and Ubuntu reserve perf events, even those of one's own processes.
	if err != nil && strings.HasPrefix(err.Error(), profile.NoPerfEvents) {
		helper.Capabilities = append(slices.Clone(helper.Capabilities), "PERFMON")
		if runHelper(ctx, s, helper, taken, profilerName, string(spelled)) == nil {
			return taken, nil
		}
	}
	return taken, err
}

// findProfiler returns "" for a runtime that needs no further program.
func (t *testRun) findProfiler(runtime string) (string, error) {
	name := profile.Tools[runtime]
	if name == "" {
		return "", nil
	}
	tool, err := process.Find(name, "", []string{"PATH=" + t.Getenv("PATH")})
	if err != nil {
		return "", fmt.Errorf("that takes %s, which is not on the PATH", name)
	}
	return tool, nil
}

// runHelper runs this program beside a side's main service, and decodes what it writes.
func runHelper(ctx context.Context, s *side, helper *docker.Helper, result any, name string, args ...string) error {
	containers, is := s.instance.(target.Containers)
	if !is {
		return errors.New("cperf does not run the component")
	}
	command, err := carrySelf(ctx, helper, name)
	if err != nil {
		return err
	}
	stdout, stderr := bounded.Buffer{Limit: largestReport}, bounded.Buffer{Limit: largestReport}
	task, err := containers.StartHelper(ctx, docker.TaskSpec{Args: append(command, args...), Helper: helper, Stdout: &stdout, Stderr: &stderr})
	if err != nil {
		return err
	}
	defer task.Remove(ctx)
	if code, err := task.Wait(ctx, time.Second); err != nil {
		return err
	} else if code != 0 {
		return fmt.Errorf("%.300s", bytes.TrimPrefix(stderr.Bytes(), []byte(name+": ")))
	}
	return json.Unmarshal(stdout.Bytes(), result)
}

// keepProfiles records them, and writes each as VARIANT.pprof beside the test's launches.
func (t *testRun) keepProfiles(ctx context.Context, sides []*side, taken []*artifact.Profile) error {
	var changed []string
	if ref := t.base.variant.Ref; ref != "" {
		changed = git.Changed(ctx, t.Repository, ref, t.head.variant.Ref)
	}
	kept := map[string]*artifact.Profile{}
	for i, s := range sides {
		for k := range taken[i].Functions {
			f := &taken[i].Functions[k]
			f.Changed = !f.Library && slices.ContainsFunc(changed, func(file string) bool { return sameFile(file, f.File) })
			f.File = strings.TrimPrefix(f.File, filepath.Join(t.Scratch, s.variant.Name)+"/")
			f.Name, f.File = t.Secrets.Mask(f.Name), t.Secrets.Mask(strings.TrimPrefix(f.File, t.Plan.Root+"/"))
		}
		var file bytes.Buffer
		if err := errors.Join(profile.WritePprof(&file, taken[i]), os.WriteFile(filepath.Join(t.dir, t.folder, s.variant.Name+".pprof"), file.Bytes(), 0o644)); err != nil {
			return err
		}
		kept[s.variant.Name] = taken[i]
	}
	t.record.Profiles = kept
	return nil
}

// sameFile reports whether a file of a profile is one of the repository, wherever it was copied to.
func sameFile(inRepository, inProfile string) bool {
	return strings.HasSuffix("/"+inProfile, "/"+inRepository) || inProfile != "" && strings.HasSuffix("/"+inRepository, "/"+inProfile)
}
