package metric

// The names of the metrics that other code singles out.
const (
	CPU         = "cpu_ms_per_request"
	TotalCPU    = "total_cpu_ms_per_request"
	TTFBMed     = "ttfb_med_ms"
	TTFBP90     = "ttfb_p90_ms"
	DurationMed = "duration_med_ms"
	DurationP90 = "duration_p90_ms"
	Burst       = "burst_avg_ms"
	RPS         = "rps"
	Errors      = "error_pct"
	Memory      = "memory_peak_bytes"

	Time    = "duration_s"
	DBTime  = "db_duration_s"
	CPUTime = "cpu_s"
	Success = "success_pct"

	TimeMed = "duration_med_s"
	TimeP99 = "duration_p99_s"

	// The totals are a worker's, for each unit of traffic.
	TotalTime    = "total_duration_s"
	TotalDBTime  = "total_db_duration_s"
	TotalCPUTime = "total_cpu_s"
)

// The default margins that several metrics share, in percent.
const (
	cpuMargin    = 3
	medianMargin = 5
	p90Margin    = 10
)

func withSlowBody(c Conditions) bool { return c.SlowBody }

// All lists the metrics of load tests, and then those of logs.
var All = []Def{
	{
		Name: CPU, Label: "CPU per request", Unit: Milliseconds, Amount: true,
		MarginKey: "cpu", Margin: cpuMargin, StartSpread: 2, RequestSpread: 25, Weight: 8, Bounded: true,
		Value: func(m Measured) *float64 { return m.CPUMs },
	},
	{
		Name: TotalCPU, Label: "total CPU per request", Unit: Milliseconds, Amount: true,
		MarginKey: "cpu", Margin: cpuMargin, StartSpread: 2, RequestSpread: 25, Weight: 3, Robust: true, Bounded: true,
		Value: func(m Measured) *float64 { return m.TotalCPUMs },
	},
	{
		Name: TTFBMed, Label: "median TTFB", Unit: Milliseconds,
		MarginKey: "median", Margin: medianMargin, StartSpread: 3, RequestSpread: 50, Weight: 4, RequestWeight: 6, Robust: true, Median: true, Bounded: true,
		Value: func(m Measured) *float64 { return m.TTFB.Med },
	},
	{
		Name: TTFBP90, Label: "p90 TTFB", Unit: Milliseconds,
		MarginKey: "p90", Margin: p90Margin, StartSpread: 4, RequestSpread: 100, Weight: 2, RequestWeight: 1, Robust: true,
		Value: func(m Measured) *float64 { return m.TTFB.P90 },
	},
	{
		Name: Errors, Label: "error rate", Unit: Percent,
		MarginKey: "errors", Margin: 0.5, StartSpread: 0.1, Weight: 1, RequestWeight: 1, Bounded: true,
		Value: func(m Measured) *float64 { return m.ErrorPct },
	},
	{
		Name: Memory, Label: "peak memory", Unit: Bytes, Amount: true,
		MarginKey: "memory", Margin: 10, StartSpread: 5, Weight: 1,
		Value: func(m Measured) *float64 { return m.MemoryBytes },
	},
	{
		Name: RPS, Label: "throughput", Unit: PerSecond, Amount: true, HigherIsBetter: true,
		MarginKey: "throughput", Margin: 5, StartSpread: 2, Weight: 4,
		Judged: func(c Conditions) bool { return !c.FixedRate },
		Value:  func(m Measured) *float64 { return m.RPS },
	},
	{
		Name: DurationMed, Label: "median duration", Unit: Milliseconds,
		MarginKey: "median", Margin: medianMargin, StartSpread: 3, RequestSpread: 50, Weight: 2, RequestWeight: 3, Robust: true, Median: true, Bounded: true,
		Judged: withSlowBody, Value: func(m Measured) *float64 { return m.Duration.Med },
	},
	{
		Name: DurationP90, Label: "p90 duration", Unit: Milliseconds,
		MarginKey: "p90", Margin: p90Margin, StartSpread: 4, RequestSpread: 100, Weight: 1, RequestWeight: 1, Robust: true,
		Judged: withSlowBody, Value: func(m Measured) *float64 { return m.Duration.P90 },
	},
	{
		Name: "duration_p99_ms", Label: "p99 latency", Unit: Milliseconds,
		MarginKey: "p99", StartSpread: 6, RequestSpread: 300, Weight: 4, RequestWeight: 1, TailRequests: 100,
		Value: func(m Measured) *float64 { return m.Duration.P99 },
	},
	{
		Name: Burst, Label: "latency in bursts", Unit: Milliseconds,
		MarginKey: "p90", Margin: p90Margin, StartSpread: 4, RequestSpread: 50, RequestWeight: 2, Robust: true,
		Value: func(m Measured) *float64 { return m.Burst.Avg },
	},

	{Name: Time, Label: "time", Unit: Seconds, Amount: true},
	{Name: DBTime, Label: "database time", Unit: Seconds, Amount: true},
	{Name: CPUTime, Label: "CPU time", Unit: Seconds, Amount: true},
	{Name: TimeMed, Label: "median time", Unit: Seconds},
	{Name: TimeP99, Label: "p99 time", Unit: Seconds, Margin: 10},
	{Name: TotalTime, Label: "total time", Unit: Seconds, Amount: true, Margin: 10},
	{Name: TotalDBTime, Label: "total database time", Unit: Seconds, Amount: true, Margin: 10},
	{Name: TotalCPUTime, Label: "total CPU time", Unit: Seconds, Amount: true, Margin: 10},
	{Name: Success, Label: "success rate", Unit: Percent, HigherIsBetter: true},
}
