package stream

import (
	"errors"
	"fmt"
	"strings"
)

// The types of metric.
const (
	Counter = "counter"
	Gauge   = "gauge"
	Rate    = "rate"
	Trend   = "trend"
)

// Metric is what a stream says of one metric.
type Metric struct {
	Name string
	// Index numbers a stream's metrics from 0, for tables quicker than a map.
	Index int
	// Type is empty for a custom metric that was not declared, as in all CSV.
	Type string
	// Contains is "time", "data" or anything else for a plain number.
	Contains   string
	Thresholds []string
	// Submetrics names the sub-metrics. A stream does not record their thresholds.
	Submetrics []string
}

// Builtin returns the type and contents of one of k6's own metrics, or nothing.
func Builtin(name string) (metricType, contains string) {
	switch name {
	case "http_reqs", "iterations", "dropped_iterations", "ws_sessions", "ws_msgs_sent", "ws_msgs_received",
		"grpc_streams", "grpc_streams_msgs_sent", "grpc_streams_msgs_received":
		return Counter, ""
	case "data_sent", "data_received", "browser_data_sent", "browser_data_received":
		return Counter, "data"
	case "vus", "vus_max":
		return Gauge, ""
	case "checks", "http_req_failed", "browser_http_req_failed":
		return Rate, ""
	case "http_req_blocked", "http_req_connecting", "http_req_tls_handshaking", "http_req_sending",
		"http_req_waiting", "http_req_receiving", "http_req_duration", "grpc_req_duration", "iteration_duration",
		"group_duration", "ws_connecting", "ws_session_duration", "ws_ping", "browser_http_req_duration":
		return Trend, "time"
	}
	return "", ""
}

// registry holds a stream's metrics by name.
type registry map[string]*Metric

func (r registry) metric(name []byte) (*Metric, error) {
	if metric := r[string(name)]; metric != nil {
		return metric, nil
	}
	const maxNameBytes = 1024
	switch {
	case strings.TrimSpace(string(name)) == "":
		return nil, errors.New("no metric is named")
	case len(name) > maxNameBytes:
		return nil, fmt.Errorf("a metric's name is longer than the limit of %d bytes", maxNameBytes)
	case len(r) == maxMetrics:
		return nil, fmt.Errorf("more than the limit of %d metrics", maxMetrics)
	}
	metric := &Metric{Name: string(name), Index: len(r)}
	metric.Type, metric.Contains = Builtin(metric.Name)
	r[metric.Name] = metric
	return metric, nil
}
