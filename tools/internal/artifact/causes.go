package artifact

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
	KindQuery   = "query"
	KindCall    = "call"
	KindService = "service"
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
