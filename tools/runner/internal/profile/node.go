package profile

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/net/websocket"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

const (
	// inspector is where Node listens once it has had SIGUSR1.
	inspector          = "127.0.0.1:9229"
	attachWait         = 3 * time.Second
	largestReply       = 64 << 20
	sampleMicroseconds = 250
	// The inspector would otherwise stay open to every local program. Closed from within
	// one of its own commands, it can crash Node (nodejs/node#18761), hence the timer.
	closeInspector = "void setTimeout(process._debugEnd, 200)"
)

// inspectorPort has two commands of one machine take turns.
var inspectorPort sync.Mutex

// recordNode uses V8's own profiler, through the inspector.
func recordNode(ctx context.Context, r Request, pid int) ([]stack, error) {
	inspectorPort.Lock()
	defer inspectorPort.Unlock()
	// Whatever holds the port already must not be taken for the component.
	if !within(ctx, attachWait, portIsFree) {
		return nil, errors.New("the port of Node's inspector, 9229, is in use")
	}
	if err := syscall.Kill(pid, syscall.SIGUSR1); err != nil {
		return nil, fmt.Errorf("open Node's inspector: %w", err)
	}
	var session *websocket.Conn
	if !within(ctx, attachWait, func() bool { session = dialInspector(); return session != nil }) {
		return nil, errors.New("the inspector of Node did not open")
	}
	defer session.Close()
	session.MaxPayloadBytes = largestReply
	defer context.AfterFunc(ctx, func() { session.Close() })()
	defer func() { _ = command(session, "Runtime.evaluate", map[string]any{"expression": closeInspector}, nil) }()

	var stopped struct{ Profile v8Profile }
	err := cmp.Or(
		command(session, "Profiler.enable", nil, nil),
		command(session, "Profiler.setSamplingInterval", map[string]any{"interval": sampleMicroseconds}, nil),
		command(session, "Profiler.start", nil, nil),
	)
	if err == nil {
		pause(ctx, r.Duration)
		err = command(session, "Profiler.stop", nil, &stopped)
	}
	if err != nil {
		return nil, fmt.Errorf("talk to Node's inspector: %w", err)
	}
	return stopped.Profile.stacks(), nil
}

func within(ctx context.Context, limit time.Duration, met func() bool) bool {
	for deadline := time.Now().Add(limit); !met(); pause(ctx, 50*time.Millisecond) {
		if ctx.Err() != nil || time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func portIsFree() bool {
	listener, err := net.Listen("tcp", inspector)
	return err == nil && listener.Close() == nil
}

// dialInspector returns nil while it does not answer.
func dialInspector() *websocket.Conn {
	client := http.Client{Timeout: attachWait, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get("http://" + inspector + "/json/list")
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	var targets []struct{ ID string }
	if json.NewDecoder(io.LimitReader(response.Body, largestReply)).Decode(&targets) != nil || len(targets) == 0 {
		return nil
	}
	session, _ := websocket.Dial("ws://"+inspector+"/"+targets[0].ID, "", "http://"+inspector) // nil on failure
	return session
}

// command sends one, and skips the events that come before its answer.
func command(session *websocket.Conn, method string, params map[string]any, result any) error {
	err := websocket.JSON.Send(session, struct {
		ID     int            `json:"id"`
		Method string         `json:"method"`
		Params map[string]any `json:"params,omitempty"`
	}{1, method, params})
	for reply := (struct {
		ID     int
		Result any
	}{Result: result}); err == nil && reply.ID == 0; {
		err = websocket.JSON.Receive(session, &reply)
	}
	return err
}

type v8Profile struct {
	Nodes []struct {
		ID        int
		HitCount  int64
		Children  []int
		CallFrame struct {
			FunctionName, URL string
			LineNumber        int
		}
	}
}

// stacks relies on V8 listing a node before its children.
func (p v8Profile) stacks() (stacks []stack) {
	callers := map[int][]artifact.Function{}
	for _, node := range p.Nodes {
		frames, frame := callers[node.ID], node.CallFrame
		// "(program)" is time outside JavaScript, which may be spent waiting.
		if frame.FunctionName == "(idle)" || frame.FunctionName == "(program)" {
			continue
		} else if frame.FunctionName != "(root)" {
			function := artifact.Function{Name: cmp.Or(frame.FunctionName, "anonymous"), File: strings.TrimPrefix(frame.URL, "file://"), Line: frame.LineNumber + 1}
			frames = append(slices.Clip(frames[max(len(frames)-deepestStack, 0):]), function)
		}
		for _, child := range node.Children {
			callers[child] = frames
		}
		stacks = append(stacks, stack{frames, node.HitCount})
	}
	return stacks
}
