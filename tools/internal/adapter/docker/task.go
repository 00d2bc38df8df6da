package docker

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
)

// TaskDir is a task's working folder.
const TaskDir = "/cperf"

const (
	// stepTimeout bounds a call that cancelling the run must not cut short.
	stepTimeout      = time.Minute
	maxTaskFileBytes = 256 << 20
)

// TaskSpec describes one run of an image's entrypoint, on the network of the
// engine's machine, or of a Helper.
type TaskSpec struct {
	Owner, Image string
	Args, Env    []string
	// Cores confines it; empty means all.
	Cores []int
	// Writes makes TaskDir writable, whichever user the image has.
	Writes         bool
	Stdout, Stderr io.Writer
	Helper         *Helper
}

// Task is a started container. Its streams pass through this process alone: the
// engine keeps no log of them. The caller must call Remove.
type Task struct {
	engine  *Engine
	id      string
	streams client.HijackedResponse
	copied  chan error
	ended   chan struct{}
}

// StartTask starts a container whose standard input stays open until EndInput.
func (e *Engine) StartTask(ctx context.Context, spec TaskSpec) (*Task, error) {
	// A creation that is abandoned would go on in the engine, with nobody to remove it.
	creating, cancel := context.WithTimeout(context.WithoutCancel(ctx), stepTimeout)
	defer cancel()
	creating, unwatch := e.Watch(creating)
	defer unwatch()
	options := client.ContainerCreateOptions{
		Config: &container.Config{
			Image: spec.Image, Cmd: spec.Args, Env: spec.Env, WorkingDir: TaskDir, Labels: map[string]string{OwnerLabel: spec.Owner},
			OpenStdin: true, StdinOnce: true, AttachStdin: true, AttachStdout: true, AttachStderr: true,
		},
		HostConfig: &container.HostConfig{
			NetworkMode: "host", LogConfig: container.LogConfig{Type: "none"},
			CapDrop: []string{"ALL"}, SecurityOpt: []string{"no-new-privileges"},
			Resources: container.Resources{CpusetCpus: CPUSet(spec.Cores)},
		},
	}
	if spec.Helper != nil {
		spec.Helper.configure(options.Config, options.HostConfig)
	}
	created, err := e.api.ContainerCreate(creating, options)
	if err != nil {
		return nil, fmt.Errorf("create a container of %s: %w", spec.Image, err)
	}
	t := &Task{engine: e, id: created.ID, copied: make(chan error, 1), ended: make(chan struct{})}
	if err := t.start(creating, spec); err != nil {
		t.Remove(ctx)
		return nil, fmt.Errorf("start a container of %s: %w", spec.Image, err)
	}
	go func() {
		_, err := stdcopy.StdCopy(spec.Stdout, spec.Stderr, t.streams.Reader)
		t.copied <- err
		close(t.copied)
		close(t.ended)
	}()
	return t, nil
}

// CPUSet spells cores as Docker and Compose take them.
func CPUSet(cores []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(cores), "[]"), " ", ",")
}

func (t *Task) start(ctx context.Context, spec TaskSpec) error {
	api := t.engine.api
	if spec.Writes {
		var folder bytes.Buffer
		archive := tar.NewWriter(&folder)
		err := errors.Join(archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: TaskDir[1:], Mode: 0o777}), archive.Close())
		if err == nil {
			_, err = api.CopyToContainer(ctx, t.id, client.CopyToContainerOptions{DestinationPath: "/", Content: &folder})
		}
		if err != nil {
			return err
		}
	}
	if spec.Helper != nil {
		if err := spec.Helper.copyFiles(ctx, t); err != nil {
			return err
		}
	}
	attached, err := t.engine.attacher.ContainerAttach(ctx, t.id, client.ContainerAttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true})
	if err != nil {
		return err
	}
	if _, err := api.ContainerStart(ctx, t.id, client.ContainerStartOptions{}); err != nil {
		attached.Close()
		return err
	}
	t.streams = attached.HijackedResponse
	return nil
}

// Send writes to standard input. A program that does not take it says why at its exit.
func (t *Task) Send(ctx context.Context, input []byte) {
	ctx, unwatch := t.engine.Watch(ctx)
	defer unwatch()
	defer context.AfterFunc(ctx, func() { _ = t.streams.Conn.SetWriteDeadline(time.Now()) })()
	_, _ = t.streams.Conn.Write(input)
}

// Ended is closed when the task's output has ended.
func (t *Task) Ended() <-chan struct{} { return t.ended }

// EndInput closes standard input.
func (t *Task) EndInput() {
	_ = t.streams.CloseWrite() // Wait reports a broken stream
}

// Wait returns the exit code once all output has arrived. If the context ends
// first, the program gets SIGTERM and some time, and the error is the context's cause.
func (t *Task) Wait(ctx context.Context, grace time.Duration) (code int, err error) {
	ctx, unwatch := t.engine.Watch(ctx)
	defer unwatch()
	select {
	case err = <-t.copied:
	case <-ctx.Done():
		stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
		defer cancel()
		_, _ = t.engine.api.ContainerKill(stopping, t.id, client.ContainerKillOptions{Signal: "TERM"}) // Remove ends it anyway
		select {
		case <-t.copied:
		case <-stopping.Done():
		case <-t.engine.alive.Done():
		}
		return -1, context.Cause(ctx)
	}
	if err != nil {
		return -1, fmt.Errorf("read the container's output: %w", err)
	}
	// A stream that was cut looks like one that has ended, but then the container runs on.
	ending, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	wait := t.engine.api.ContainerWait(ending, t.id, client.ContainerWaitOptions{})
	select {
	case result := <-wait.Result:
		return int(result.StatusCode), nil
	case err := <-wait.Error:
		return -1, cmp.Or(context.Cause(ctx), fmt.Errorf("the container's output broke off: %w", err))
	}
}

// Gauge follows the task's CPU time. The function that it returns stops that, and
// tells how many cores were kept busy, or nil if the task was too short to say.
func (t *Task) Gauge(ctx context.Context) func() *float64 {
	ctx, cancel := context.WithCancel(ctx)
	var first, last artifact.ResourceSample
	var following sync.WaitGroup
	following.Go(func() {
		meter := &Meter{engine: t.engine, container: Container{ID: t.id}}
		_ = meter.receive(ctx, true, func(sample artifact.ResourceSample) { // it ends with the context
			if sample.CPUNs != nil {
				sample.Time = time.Now()
				first, last = cmp.Or(first, sample), sample
			}
		})
	})
	return func() *float64 {
		cancel()
		following.Wait()
		elapsed := last.Time.Sub(first.Time)
		if elapsed < time.Second/2 {
			return nil
		}
		return new(float64(*last.CPUNs-*first.CPUNs) / float64(elapsed))
	}
}

// Files hands over the plain files that the task left directly in TaskDir.
func (t *Task) Files(ctx context.Context, keep func(name string, content []byte) error) error {
	result, err := t.engine.api.CopyFromContainer(transferLimits.apply(ctx), t.id, client.CopyFromContainerOptions{SourcePath: TaskDir})
	if err != nil {
		return err
	}
	defer result.Content.Close()
	for archive := tar.NewReader(bounded.Reader(result.Content, maxTaskFileBytes)); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if name := path.Clean("/" + header.Name); header.Typeflag == tar.TypeReg && path.Dir(name) == TaskDir {
			content, err := io.ReadAll(archive)
			if err == nil {
				err = keep(path.Base(name), content)
			}
			if err != nil {
				return err
			}
		}
	}
}

// Remove ends the task, even if the context is cancelled. Nothing is written to
// its streams afterwards. What it fails to remove still has its owner's label.
func (t *Task) Remove(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stepTimeout)
	defer cancel()
	if t.streams.Conn != nil {
		t.streams.Close()
		<-t.copied
	}
	_, _ = t.engine.api.ContainerRemove(ctx, t.id, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
}
