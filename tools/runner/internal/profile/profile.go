// Package profile takes a CPU profile of running processes from outside, with
// nothing added to their program. It reads /proc, so it needs Linux.
package profile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// The runtimes. Native is any compiled program, Go's too.
const (
	Native = "native"
	Node   = "node"
	Python = "python"
	Ruby   = "ruby"
	JVM    = artifact.RuntimeJVM
)

// NoPerfEvents begins the error that more rights may mend.
const NoPerfEvents = "the kernel allows no perf events"

// Tools names the programs that profile some of the runtimes.
var Tools = map[string]string{Python: "py-spy", Ruby: "rbspy"}

const (
	mostProcesses = 4
	// These bound a profile's size.
	mostStacks   = 2000
	deepestStack = 128
	longestName  = 300
)

// Request says what to profile.
type Request struct {
	// PIDs are the component's processes. Without any, they are all others of this PID namespace.
	PIDs     []int
	Duration time.Duration
	// Tool is the command that runs the runtime's program in Tools.
	Tool []string
	// Scratch is a folder for the profilers' files.
	Scratch string
}

// stack is a chain of calls, the outermost first.
type stack struct {
	frames  []artifact.Function
	samples int64
}

var recorders = map[string]func(context.Context, Request, int) ([]stack, error){
	Native: recordNative, Node: recordNode, Python: recordPython, Ruby: recordRuby, JVM: recordJVM,
}

// Record profiles the processes that have done most of the work so far.
func Record(ctx context.Context, r Request) (*artifact.Profile, error) {
	runtime, pids, err := Detect(r.PIDs)
	if err != nil {
		return nil, err
	}
	if runtime == Node {
		pids = pids[:1] // its inspector has one port
	}
	found := make([][]stack, len(pids))
	group, ctx := errgroup.WithContext(ctx)
	for i, pid := range pids {
		group.Go(func() (err error) {
			found[i], err = recorders[runtime](ctx, r, pid)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	p := assemble(runtime, slices.Concat(found...))
	if len(p.Stacks) == 0 {
		return nil, errors.New("the profiler took no sample")
	}
	return p, nil
}

// signs tells a runtime by the files that its process has mapped.
var signs = []struct {
	runtime string
	file    *regexp.Regexp
}{
	{JVM, regexp.MustCompile(`/libjvm\.so`)},
	{Node, regexp.MustCompile(`(?m)/(node|nodejs|libnode\.so[.\d]*)$`)},
	{Python, regexp.MustCompile(`(?m)/(lib)?python\d[^/]*$`)},
	{Ruby, regexp.MustCompile(`(?m)/(lib)?ruby[^/]*$`)},
}

// Detect returns the runtime of the busiest process, and the busy processes of the same program.
func Detect(pids []int) (runtime string, busy []int, err error) {
	if pids == nil {
		entries, _ := os.ReadDir("/proc") // without it, no process is found
		for _, entry := range entries {
			if pid, err := strconv.Atoi(entry.Name()); err == nil && pid != os.Getpid() {
				pids = append(pids, pid)
			}
		}
	}
	ticks := map[int]int{}
	for _, pid := range pids {
		ticks[pid] = cpuTicks(pid)
	}
	if pids = slices.SortedFunc(maps.Keys(ticks), func(a, b int) int { return cmp.Or(ticks[b]-ticks[a], b-a) }); len(pids) == 0 {
		return "", nil, errors.New("the component has no process")
	}
	mapped, err := os.ReadFile(procFile(pids[0], "maps"))
	if err != nil {
		return "", nil, fmt.Errorf("look into the component's process: %w", err)
	}
	runtime = Native
	for _, sign := range slices.Backward(signs) {
		if sign.file.Match(mapped) {
			runtime = sign.runtime
		}
	}
	program := programOf(pids[0])
	for _, pid := range pids {
		if len(busy) < mostProcesses && 10*ticks[pid] >= ticks[pids[0]] && programOf(pid) == program {
			busy = append(busy, pid)
		}
	}
	return runtime, busy, nil
}

func procFile(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

func programOf(pid int) string {
	program, _ := os.Readlink(procFile(pid, "exe")) // "" for one that has ended
	return program
}

func cpuTicks(pid int) (ticks int) {
	stat, _ := os.ReadFile(procFile(pid, "stat")) // none for one that has ended
	const userTime, systemTime = 11, 12
	if fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])); len(fields) > systemTime {
		user, _ := strconv.Atoi(fields[userTime]) // the kernel wrote both
		system, _ := strconv.Atoi(fields[systemTime])
		ticks = user + system
	}
	return ticks
}

var (
	libraryFile = regexp.MustCompile(`(site|dist)-packages/|/lib/(python\d|ruby/)|/gems/|/rubygems|node_modules/|^node:|^<|/pkg/mod/|@v\d|/vendor/|/go[^/]*/src/[a-z]+/|\.so[.\d]*$`)
	libraryName = regexp.MustCompile(`^(runtime[./]|syscall\.|internal/|net[./]|crypto/|encoding/|(javax?|jakarta|jdk|sun|com\.sun|kotlin|scala|reactor|io\.netty|com\.fasterxml|org\.(springframework|apache|hibernate|eclipse))\.|\(|(std|core|alloc|tokio)::)|\[c function\]`)
)

// assemble gives each function one entry, with the first of its lines that was met, and keeps the commonest stacks.
func assemble(runtime string, stacks []stack) *artifact.Profile {
	p := &artifact.Profile{Runtime: runtime}
	indexes, samples := map[string]int{}, map[string]int64{}
	for _, s := range stacks {
		var frames []string
		for _, f := range s.frames[max(len(s.frames)-deepestStack, 0):] {
			f.Name = strings.ToValidUTF8(f.Name[:min(len(f.Name), longestName)], "")
			i, seen := indexes[f.Key()]
			if !seen {
				f.Library = libraryFile.MatchString(f.File) || libraryName.MatchString(f.Name) || f.File == "" && runtime == Node
				i, indexes[f.Key()], p.Functions = len(p.Functions), len(p.Functions), append(p.Functions, f)
			} else if f.Line > 0 && f.Line < p.Functions[i].Line {
				p.Functions[i].Line = f.Line
			}
			frames = append(frames, strconv.Itoa(i))
		}
		if len(frames) > 0 && s.samples > 0 {
			samples[strings.Join(frames, " ")] += s.samples
		}
	}
	for frames, n := range samples {
		p.Stacks = append(p.Stacks, artifact.Stack{Frames: frames, Samples: n})
	}
	slices.SortFunc(p.Stacks, func(a, b artifact.Stack) int {
		return cmp.Or(cmp.Compare(b.Samples, a.Samples), cmp.Compare(a.Frames, b.Frames))
	})
	p.Stacks = p.Stacks[:min(len(p.Stacks), mostStacks)]
	return p
}
