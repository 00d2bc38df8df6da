package k6

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"gitlab.com/cperf/cperf/tools/internal/adapter/docker"
)

const (
	exitSignalled = 105
	// Docker reports an end by a signal as this plus the signal's number.
	exitKilled = 128
	maxSignal  = 64
)

// errOtherSegment stops the segments beside one that has failed.
var errOtherSegment = errors.New("another segment failed")

var errNoPort = errors.New("no port can be opened for k6's permits")

// segment is one host's share of a launch.
type segment struct {
	host *LoadHost
	// index counts from 0, up to count.
	index, count int
	task         *docker.Task
	out          *output
	// permits is nil unless the launch is paced.
	permits *http.Server
	exit    Exit
}

// Run gives a segment of the script to as many hosts as the launch has Samples.
// Each k6 reads the script from standard input, so none begins before all have it.
func (c *Containers) Run(ctx context.Context, l Launch) (Exit, error) {
	archive, exit, err := c.Packer.pack(ctx, l)
	if err != nil || exit.Code != 0 {
		return exit, err
	}
	segments := make([]*segment, len(l.Samples))
	var logging sync.Mutex
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	for i := range segments {
		segments[i] = &segment{host: c.Hosts[i], index: i, count: len(segments), out: newOutput(l, i, &logging, stop)}
	}
	if err = each(segments, func(s *segment) error { return s.start(ctx, c, l, archive) }); errors.Is(err, errNoPort) {
		return Exit{Code: 1, Error: err.Error(), NoPacer: true}, each(segments, func(s *segment) error { return s.remove(ctx) })
	} else if err == nil {
		l.Ready()
		err = runTogether(ctx, segments, l)
	}
	err = cmp.Or(context.Cause(ctx), err)
	removeErr := each(segments, func(s *segment) error { return s.remove(ctx) })
	return joinExits(segments), cmp.Or(err, removeErr)
}

// runTogether ends all segments once one has failed, as the rest is of no use then.
func runTogether(ctx context.Context, segments []*segment, l Launch) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	return each(segments, func(s *segment) error {
		err := s.run(ctx, l)
		if errors.Is(err, errOtherSegment) {
			s.exit = Exit{}
			return nil
		} else if err != nil || s.exit.Code != 0 {
			stop(errOtherSegment)
		}
		return err
	})
}

// each acts on all segments at once, and returns the first one's error that has one.
func each(segments []*segment, action func(*segment) error) error {
	errs := make([]error, len(segments))
	var actions sync.WaitGroup
	for i, s := range segments {
		actions.Go(func() {
			if err := action(s); err != nil {
				errs[i] = fmt.Errorf("run k6 on %s: %w", s.host.Name, err)
			}
		})
	}
	actions.Wait()
	return cmp.Or(errs...)
}

// joinExits lets the segment that failed speak for the launch.
func joinExits(segments []*segment) (all Exit) {
	for _, s := range segments {
		said := s.exit.Error
		if s.count > 1 && said != "" {
			said += ", on " + s.host.Name
		}
		if all.Code == 0 && s.exit.Code != 0 {
			all.Code, all.Error, all.NoPacer = s.exit.Code, said, s.exit.NoPacer
		}
		all.Error = cmp.Or(all.Error, said)
		all.ClockOffsets = append(all.ClockOffsets, s.host.clockOffset)
		if s.exit.Busy != nil && (all.Busy == nil || *s.exit.Busy > *all.Busy) {
			all.Busy = s.exit.Busy
		}
	}
	return all
}

// pack returns k6's archive of the script, its imports and the files that it
// opens. That holds the options, which may hold secrets, so it stays in memory.
func (b Binary) pack(ctx context.Context, l Launch) ([]byte, Exit, error) {
	module, err := l.prepare()
	if err != nil {
		return nil, Exit{}, err
	}
	var archive, log bytes.Buffer
	err = b.archive(ctx, module, l.Variables, l.Dir, &archive, &log)
	// Init code that fails here fails the launch as it would have in "k6 run".
	if exited, ok := errors.AsType[*exec.ExitError](err); ok {
		var errs errorWatch
		_, err := log.WriteTo(io.MultiWriter(l.Log, &errs))
		return nil, Exit{Code: exited.ExitCode(), Error: errs.first}, err
	} else if err != nil {
		return nil, Exit{}, fmt.Errorf("pack the script: %w", err)
	}
	return archive.Bytes(), Exit{}, nil
}

func (s *segment) start(ctx context.Context, c *Containers, l Launch, archive []byte) (err error) {
	args := l.args(docker.TaskDir)
	if s.count > 1 {
		// A share cannot be held to the limits of the whole, which cperf judges from all samples.
		args = append(args, "--no-thresholds",
			"--execution-segment", fmt.Sprintf("%d/%d:%d/%[2]d", s.index, s.count, s.index+1), "--execution-segment-sequence", sequence(s.count))
	}
	// The image knows where its own programs are.
	env := slices.DeleteFunc(Environment(l.Variables, docker.TaskDir), func(v string) bool { return strings.HasPrefix(v, "PATH=") })
	if l.Pacer != nil {
		listener, err := s.host.listen()
		if err != nil {
			return fmt.Errorf("%w: %w", errNoPort, err)
		}
		var variable string
		variable, s.permits = servePermits(listener, l.Pacer)
		env = append(env, variable)
	}
	s.task, err = s.host.Engine.StartTask(ctx, docker.TaskSpec{
		Owner: c.owner, Image: c.Image, Args: append(args, "-"), Env: env, Cores: s.cores(l), Writes: !l.Partial, Stdout: s.out.stdout, Stderr: s.out.stderr,
	})
	if err == nil {
		s.task.Send(ctx, archive)
	}
	return err
}

func sequence(count int) string {
	bounds := make([]string, count+1)
	for i := range bounds {
		bounds[i] = fmt.Sprintf("%d/%d", i, count)
	}
	return strings.Join(bounds, ",")
}

// cores returns the launch's cores if the host can keep to them.
func (s *segment) cores(l Launch) []int {
	if !s.host.canPin || len(l.Cores) == 0 || slices.Max(l.Cores) >= s.host.cores {
		return nil
	}
	return l.Cores
}

func (s *segment) run(ctx context.Context, l Launch) error {
	s.task.EndInput()
	gauge := s.task.Gauge(ctx)
	code, err := s.task.Wait(ctx, stopGrace)
	if used := gauge(); used != nil {
		s.exit.Busy = new(*used / float64(cmp.Or(len(s.cores(l)), s.host.cores, 1)))
	}
	// Nobody here sent that signal: memory ran out, or the machine is shutting down.
	if code == exitSignalled || code > exitKilled && code <= exitKilled+maxSignal {
		code = -1
	}
	if s.exit.Code = code; err != nil {
		return err
	}
	busy := s.exit.Busy
	s.exit = s.out.exit(code)
	if s.exit.Busy = busy; l.Partial {
		return nil
	}
	return s.task.Files(ctx, func(name string, content []byte) error {
		if s.count > 1 {
			name = fmt.Sprintf("segment-%d-%s", s.index+1, name)
		}
		return os.WriteFile(filepath.Join(l.WorkDir(), name), content, 0o600)
	})
}

func (s *segment) remove(ctx context.Context) error {
	if s.task != nil {
		s.task.Remove(ctx)
	}
	if s.permits != nil {
		_ = s.permits.Close() // a lost host has closed it already
	}
	return s.out.flush()
}
