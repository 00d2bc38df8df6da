package tables

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/adapter/k6/threshold"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

const (
	ResultPassed      = "Passed"
	resultFailed      = "FAILED"
	resultNotMeasured = "Not measured"
)

// Row returns a test's line of the results table. The name is as the user wrote
// it: whatever shows the row escapes it.
func Row(t *artifact.Test) artifact.Row {
	c := cellsOf(t)
	with := func(figure, before, limit, after string) string {
		if limit == "" {
			return cmp.Or(figure, "-")
		}
		return cmp.Or(figure, "-") + before + limit + after
	}
	row := artifact.Row{
		Name:      t.Name,
		RPS:       cmp.Or(c.target, "-"),
		RPSResult: with(c.rps, " (> ", c.rpsLimit, "/s)"),
		TTFBAvg:   cmp.Or(c.ttfbAvg, "-"),
		TTFBP90:   with(c.ttfbP90, " (< ", c.ttfbLimit, "ms)"),
		ReqStatus: "-",
		Result:    c.result,
	}
	if c.success != "" {
		row.ReqStatus = c.success + "%"
	}
	if t.NotMeasured != "" {
		row.Result = resultNotMeasured
	}
	return row
}

// resultCells are the figures that the table and the CSV share, without units.
// One that was not measured is empty.
type resultCells struct {
	target, rps, rpsLimit                string
	ttfbAvg, ttfbP90, ttfbLimit, ttfbP95 string
	success, successLimit, result        string
}

func cellsOf(t *artifact.Test) resultCells {
	ttfb := cmp.Or(t.TTFB, &artifact.Stats{})
	c := resultCells{
		target:    decimalCell(t.TargetRPS, -1),
		rps:       decimalCell(t.RPS, 2),
		rpsLimit:  decimalCell(LimitInForce(t, "http_reqs", "rate", ">", t.RPS), 2),
		ttfbAvg:   decimalCell(ttfb.Avg, 2),
		ttfbP90:   decimalCell(ttfb.P90, 2),
		ttfbLimit: decimalCell(LimitInForce(t, "http_req_waiting", "p(90)", "<", ttfb.P90), -1),
		ttfbP95:   decimalCell(ttfb.P95, 2),
		result:    resultFailed,
	}
	if t.SuccessRate != nil {
		c.success = shareCell(*t.SuccessRate)
		if limit := LimitInForce(t, "http_req_failed", "rate", "<", new(1-*t.SuccessRate)); limit != nil {
			c.successLimit = shareCell(1 - *limit)
		}
	}
	if t.Passed {
		c.result = ResultPassed
	}
	return c
}

// LimitInForce returns the strictest limit in one direction on a figure. A limit
// on a sub-metric counts if it was tested on that same figure, as one on the only
// measured scenario is.
func LimitInForce(t *artifact.Test, metric, stat, direction string, figure *float64) *float64 {
	var strictest *float64
	for _, limit := range t.Thresholds {
		selector := threshold.ParseSelector(limit.Metric)
		e, err := threshold.ParseExpression(limit.Expression)
		if err != nil || selector.Metric != metric || e.Stat != stat || !strings.HasPrefix(e.Operator, direction) {
			continue
		}
		same := figure != nil && limit.Value != nil && math.Abs(*figure-*limit.Value) < 1e-9
		if (len(selector.Tags) == 0 || same) && (strictest == nil || !e.Holds(*strictest)) {
			strictest = &e.Limit
		}
	}
	return strictest
}

// decimalCell writes so many decimals, or with -1 as many as the number has.
func decimalCell(value *float64, decimals int) string {
	if value == nil {
		return ""
	}
	return strconv.FormatFloat(*value, 'f', decimals, 64)
}

// shareCell writes a share in percent, rounded down: 100 means that nothing failed.
func shareCell(share float64) string {
	hundredths := math.Floor(share*1e4 + 1e-9)
	if share < 1 {
		hundredths = min(hundredths, 9999)
	}
	return decimalCell(new(hundredths/100), -1)
}
