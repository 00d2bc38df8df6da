package artifact

import (
	"path"
	"strconv"
	"strings"
)

// Calls is what the main service asked of others, over a short load after the rounds.
type Calls struct {
	// Requests is how many k6 sent meanwhile.
	Requests int64 `json:"requests"`
	// Alone counts, for each endpoint, the requests that overlapped no other. Only
	// their calls can be tied to an endpoint.
	Alone  map[string]int64 `json:"alone,omitempty"`
	Shapes []Call           `json:"shapes"`
}

// Call sums up the calls of one shape to one service.
type Call struct {
	Service string `json:"service"`
	Kind    string `json:"kind"`
	// Name is a statement without its literals, a Redis command, or a method and route.
	Name  string `json:"name"`
	Count int64  `json:"count"`
	// Occasions counts a run of such calls as one, if no request came in between.
	Occasions int64   `json:"occasions"`
	TotalMs   float64 `json:"total_ms"`
	// QuartilesMs describes the time of one.
	QuartilesMs [3]float64 `json:"quartiles_ms"`
	Packets     int64      `json:"packets"`
	Bytes       int64      `json:"bytes"`
	// ByEndpoint counts those that were made during one of Calls.Alone.
	ByEndpoint map[string]int64 `json:"by_endpoint,omitempty"`
}

// The kinds of a Cause. A Call is one of the first two.
const (
	KindQuery    = "query"
	KindCall     = "call"
	KindService  = "service"
	KindFunction = "function"
)

// The names of calls that have no shape of their own.
const (
	CallUnread     = "(TLS, or a protocol that cperf does not read)"
	CallPrepared   = "(a statement that was prepared earlier)"
	CallConnection = "(a new connection)"
	CallOther      = "(other)"
)

// The metrics of a Notice, and the units of a Cause.
const (
	MetricCalls        = "calls_per_request"
	MetricResponseSize = "response_bytes"
	MetricStartup      = "startup_s"
	MetricMemoryGrowth = "memory_growth_bytes_per_request"
	MetricCallTime     = "ms_per_call"
)

// Cause is what made a test slower.
type Cause struct {
	Test    string  `json:"test"`
	Kind    string  `json:"kind"`
	Service string  `json:"service"`
	Name    string  `json:"name"`
	Base    float64 `json:"base"`
	Head    float64 `json:"head"`
	Unit    string  `json:"unit"`
	// Request is the endpoint that makes most of these calls, and RequestBase and
	// RequestHead how many it makes each time.
	Request     string  `json:"request,omitempty"`
	RequestBase float64 `json:"request_base,omitempty"`
	RequestHead float64 `json:"request_head,omitempty"`
	// File, Line and Changed are those of a Function.
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Changed bool   `json:"changed,omitempty"`
	// SharePct is a service's part of the added CPU.
	SharePct float64 `json:"share_pct,omitempty"`
}

// Notice is a sure change for the worse that fails the gate only where cperf.yml asks.
type Notice struct {
	Test    string  `json:"test"`
	Metric  string  `json:"metric"`
	Service string  `json:"service,omitempty"`
	Base    float64 `json:"base"`
	Head    float64 `json:"head"`
}

// RuntimeJVM is the Runtime of a Java process's Profile.
const RuntimeJVM = "jvm"

// Profile is where the main service spent its CPU time, over a short load after the rounds.
type Profile struct {
	Runtime   string     `json:"runtime"`
	Functions []Function `json:"functions"`
	Stacks    []Stack    `json:"stacks"`
}

// Function is one of a Profile's. File and Line are set where they are known.
type Function struct {
	Name string `json:"name"`
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Library is true for a function of the runtime or of a dependency, and Changed
	// for one in a file that differs from base's.
	Library bool `json:"library,omitempty"`
	Changed bool `json:"changed,omitempty"`
}

// Key is the same for a function on both sides, wherever each was built.
func (f Function) Key() string { return f.Name + " " + path.Base(f.File) }

// Stack is a chain of calls, and how many samples met it.
type Stack struct {
	// Frames lists indexes in Profile.Functions, the outermost first, with spaces between.
	Frames  string `json:"frames"`
	Samples int64  `json:"samples"`
}

// Of returns a stack's functions. It leaves out an index that the profile does not have.
func (p *Profile) Of(s Stack) (functions []Function) {
	for field := range strings.FieldsSeq(s.Frames) {
		if i, err := strconv.Atoi(field); err == nil && i >= 0 && i < len(p.Functions) {
			functions = append(functions, p.Functions[i])
		}
	}
	return functions
}
