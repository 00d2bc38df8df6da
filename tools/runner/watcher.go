package runner

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/docker"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/process"
	"gitlab.com/cperf/cperf/tools/runner/internal/target"
)

const (
	helperTimeout = 20 * time.Second
	// otherHost stands for what is no service of the Compose file.
	otherHost = "another host"
)

// watcher counts the calls of one instance's main service.
type watcher struct {
	task   *docker.Task
	peers  map[string]string
	pipe   *io.PipeReader
	output *bufio.Reader
	errors process.Tail
}

// hasPeers reports whether a side's main service has others to call.
func hasPeers(s *side) bool {
	containers, is := s.instance.(target.Containers)
	return is && len(containers.Peers()) > 0
}

func startWatcher(ctx context.Context, s *side) (*watcher, error) {
	containers, is := s.instance.(target.Containers)
	if !is {
		return nil, errors.New("the component does not run in containers")
	}
	helper := &docker.Helper{Capabilities: []string{"NET_RAW"}}
	args, err := carrySelf(ctx, helper, watcherName)
	if err != nil {
		return nil, err
	}
	pipe, stdout := io.Pipe()
	w := &watcher{peers: containers.Peers(), pipe: pipe, output: bufio.NewReader(bounded.Reader(pipe, largestReport))}
	if w.task, err = containers.StartHelper(ctx, docker.TaskSpec{Args: args, Helper: helper, Stdout: stdout, Stderr: &w.errors}); err != nil {
		return nil, err
	}
	go func() {
		<-w.task.Ended()
		stdout.CloseWithError(errors.New("the helper ended" + w.errors.Quote()))
	}()
	defer w.limit(ctx)()
	if _, err := w.output.ReadString('\n'); err != nil {
		w.remove(ctx)
		return nil, err
	}
	return w, nil
}

// limit ends a read that takes too long, unless the function that it returns is called first.
func (w *watcher) limit(ctx context.Context) func() {
	ctx, cancel := context.WithTimeout(ctx, helperTimeout)
	stop := context.AfterFunc(ctx, func() { w.pipe.Close() })
	return func() { stop(); cancel() }
}

func (w *watcher) forget(ctx context.Context) { w.task.Send(ctx, []byte("\n")) }

// report ends the count. mask is applied to all its text.
func (w *watcher) report(ctx context.Context, mask func(string) string) (*artifact.Calls, error) {
	defer w.limit(ctx)()
	w.task.EndInput()
	var counted artifact.Calls
	if err := json.NewDecoder(w.output).Decode(&counted); err != nil {
		return nil, fmt.Errorf("read the helper's count: %w", err)
	}
	masked := func(counts map[string]int64) map[string]int64 {
		all := map[string]int64{}
		for endpoint, n := range counts {
			all[mask(endpoint)] += n
		}
		return all
	}
	counted.Alone = masked(counted.Alone)
	for i := range counted.Shapes {
		shape := &counted.Shapes[i]
		shape.Service, shape.Name, shape.ByEndpoint = cmp.Or(w.peers[shape.Service], otherHost), mask(shape.Name), masked(shape.ByEndpoint)
	}
	return &counted, nil
}

func (w *watcher) remove(ctx context.Context) {
	w.pipe.Close()
	w.task.Remove(ctx)
}
