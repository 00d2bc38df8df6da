package artifact

// Contract holds the limits of one of GitLab's performance contracts that cperf enforces.
type Contract struct {
	// File is the contract's path in the repository.
	File   string          `json:"file"`
	Routes []ContractRoute `json:"routes,omitempty"`
	// MemoryPeakBytes and CPUCores bound the main service. CPUCores is its average.
	MemoryPeakBytes *float64 `json:"memory_peak_bytes,omitempty"`
	CPUCores        *float64 `json:"cpu_cores,omitempty"`
	// QueriesPerRequest bounds the SQL queries that any endpoint makes.
	QueriesPerRequest *float64 `json:"queries_per_request,omitempty"`
}

// ContractRoute holds the limits on the requests that match one route.
type ContractRoute struct {
	// Route is a method and a path, such as "GET /books/{id}".
	Route string   `json:"route"`
	P95Ms *float64 `json:"p95_ms,omitempty"`
	P99Ms *float64 `json:"p99_ms,omitempty"`
	// ErrorRate is a share of requests, from 0 to 1.
	ErrorRate *float64 `json:"error_rate,omitempty"`
}

// The metrics of the thresholds that only a Contract sets.
const (
	MetricCPUCores = "cpu_cores"
	MetricQueries  = "queries_per_request"
)
