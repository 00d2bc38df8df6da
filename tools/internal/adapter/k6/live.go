package k6

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// CheckLive refuses, as bad input, what Launch.Live may not hold. It demands an
// address, since k6 would otherwise contact one of its own choosing.
func CheckLive(output string) error {
	if output == "" {
		return nil
	}
	// No message repeats the value: it may hold a password.
	kind, address, _ := strings.Cut(output, "=")
	parsed, err := url.Parse(address)
	switch {
	case kind != "influxdb" && kind != "xk6-influxdb" || err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https":
		return cli.BadInputf("--k6-out is not an InfluxDB output; write influxdb=http://HOST:8086/DATABASE or xk6-influxdb=http://HOST:8086")
	case parsed.User != nil:
		return cli.BadInputf("--k6-out holds credentials; pass K6_INFLUXDB_USERNAME with --set, and K6_INFLUXDB_PASSWORD or K6_INFLUXDB_TOKEN with --secret")
	}
	return nil
}

// largestBatch bounds one write of k6's, which holds a second of its samples.
const largestBatch = 256 << 20

// relayLive passes a paced launch's live stream on without the permits, which would
// double the requests on a dashboard. It returns the output that leads k6 through it.
func relayLive(l Launch) (output string, server *http.Server, err error) {
	kind, address, _ := strings.Cut(l.Live, "=")
	target, err := url.Parse(address)
	if err != nil {
		return "", nil, CheckLive(l.Live)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, fmt.Errorf("open a port for k6's live stream: %w", err)
	}
	insecure, _ := strconv.ParseBool(l.Variables["K6_INFLUXDB_INSECURE"]) // k6 refuses any other value
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: insecure}, ResponseHeaderTimeout: time.Minute}
	proxy := &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(&url.URL{Scheme: target.Scheme, Host: target.Host}) },
		Transport: transport, ErrorLog: log.New(io.Discard, "", 0),
		// k6 logs the body of a refusal.
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, err.Error(), http.StatusBadGateway)
		},
	}
	server = &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, largestBatch))
		if err != nil {
			proxy.ErrorHandler(w, r, err)
			return
		}
		body = unpacedPoints(body)
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		proxy.ServeHTTP(w, r)
	})}
	go func() { _ = server.Serve(listener) }() // until it is closed
	relayed := *target
	relayed.Scheme, relayed.Host = "http", listener.Addr().String()
	return kind + "=" + relayed.String(), server, nil
}

// unpacedPoints does for InfluxDB's line protocol what appendUnpaced does for JSON.
func unpacedPoints(points []byte) (kept []byte) {
	asTag, asField := []byte(strings.ReplaceAll(permitName, " ", `\ `)), []byte(`"`+permitName+`"`)
	for line := range bytes.Lines(points) {
		if rest, own := bytes.CutPrefix(line, []byte(journeyMetric)); own {
			kept = append(append(kept, "iteration_duration"...), rest...)
		} else if !bytes.HasPrefix(line, []byte("iteration_duration,")) && !bytes.Contains(line, asTag) && !bytes.Contains(line, asField) {
			kept = append(kept, line...)
		}
	}
	return kept
}
