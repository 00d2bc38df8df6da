package summary

import (
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"testing"

	"golang.org/x/net/websocket"
	grpcgo "google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"
)

var everyFile = []string{"samples.json.gz", "samples.csv", "export.json"}

func TestRealK6sGRPCRun(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := grpcgo.NewServer()
	grpc_health_v1.RegisterHealthServer(server, health.NewServer())
	reflection.Register(server)
	go func() { _ = server.Serve(listener) }() // until it is stopped
	defer server.Stop()

	f := newFixture(t)
	f.runK6(map[string]any{"vus": 1, "iterations": 20}, fmt.Sprintf(`
		import grpc from 'k6/net/grpc';
		const client = new grpc.Client();
		export default function () {
			if (__ITER === 0) client.connect(%q, {plaintext: true, reflect: true});
			client.invoke('grpc.health.v1.Health/Check', {service: __ITER < 5 ? 'unknown' : ''});
		}`, listener.Addr()))
	for _, name := range everyFile {
		test := f.file(name)
		if test.NotMeasured != "" || test.Duration == nil || test.TTFB != nil {
			t.Errorf("%s: got %+v, want a duration and no TTFB", name, test)
		}
		// A summary counts neither calls nor failed ones, and must say so.
		if name == "export.json" {
			if test.SuccessRate != nil || len(test.Warnings) == 0 {
				t.Errorf("%s: success rate %v, warnings %q", name, test.SuccessRate, test.Warnings)
			}
		} else if *test.Requests != 20 || *test.SuccessRate != 0.75 || test.Passed {
			t.Errorf("%s: %d calls, %v of them good, passed: %v", name, *test.Requests, *test.SuccessRate, test.Passed)
		}
	}
}

func TestRealK6sWebSocketRun(t *testing.T) {
	server := httptest.NewServer(websocket.Server{Handler: func(c *websocket.Conn) { _, _ = io.Copy(c, c) }})
	defer server.Close()

	f := newFixture(t)
	f.runK6(map[string]any{"vus": 1, "iterations": 5}, fmt.Sprintf(`
		import ws from 'k6/ws';
		export default function () {
			ws.connect('ws://%s/', {}, (socket) => {
				socket.on('open', () => socket.send('hello'));
				socket.on('message', () => socket.close());
			});
		}`, server.Listener.Addr()))
	for _, name := range everyFile {
		test := f.file(name)
		if !test.Passed || test.Requests != nil || count(test, "ws_msgs_received") != 5 || test.Metrics["ws_connecting"].Values["max"] <= 0 {
			t.Errorf("%s: got %+v, want five echoes and no HTTP figures", name, test)
		}
	}
}
