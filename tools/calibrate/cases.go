package main

import (
	"strconv"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// A trial is one comparison to repeat: the service's variable knob has one value
// for base and one for head.
type trial struct {
	name, service string
	// quiet and noisy are the numbers of runs without and with CPU hogs.
	quiet, noisy int
	knob         string
	base, head   float64
	// both is a setting that the variants share.
	both string
	// coreShare, if set, is how much of a core base must need at the script's rate.
	coreShare float64
	// effect is the metric by which the slowdown is sized.
	effect string
	// request, if set, is the one endpoint that slows down. The effect is then its own.
	request string
	// cause, if set, is a part of the name of what the first cause should be.
	cause string
	// withinS, if set, is the wall time in which the slowdown should be reported.
	withinS float64
}

const (
	cpu    = artifact.MetricCPU
	median = artifact.MetricTTFBMed
	p90    = artifact.MetricTTFBP90
)

// trials holds every knob's value. HTTP dilutes extra work in a handler, so each
// is set to make the report's measured effect match the trial's name.
var trials = []trial{
	{name: "same-go", service: "go", quiet: 25, noisy: 25, knob: "EXTRA_WORK_PCT", effect: cpu},
	{name: "same-node", service: "node", quiet: 25, noisy: 25, knob: "EXTRA_WORK_PCT", effect: cpu},
	{name: "same-shop", service: bookshop, quiet: 25, noisy: 25, knob: "EXTRA_WORK", effect: cpu},
	{name: "same-jvm", service: jvm, quiet: 10, knob: "RECHECK_PCT", effect: cpu},

	{name: "cpu10-go", service: "go", noisy: 10, knob: "EXTRA_WORK_PCT", head: 12, effect: cpu},
	{name: "cpu10-node", service: "node", noisy: 10, knob: "EXTRA_WORK_PCT", head: 21, effect: cpu},
	{name: "cpu5-go", service: "go", noisy: 10, knob: "EXTRA_WORK_PCT", head: 6, effect: cpu},
	{name: "cpu5-node", service: "node", noisy: 10, knob: "EXTRA_WORK_PCT", head: 11, effect: cpu},
	{name: "sleep10", service: "go", noisy: 10, knob: "SLEEP_MS", base: 18, head: 21, effect: median},
	{name: "tail15", service: "go", noisy: 10, knob: "SLOW_PCT", head: 15, both: "SLEEP_MS=18", effect: p90},
	{name: "errors2", service: "go", quiet: 10, noisy: 10, knob: "ERROR_PCT", head: 2, effect: artifact.MetricErrors, withinS: 30},
	{name: "throughput10", service: "go", quiet: 10, noisy: 10, knob: "EXTRA_WORK_PCT", head: 13, both: "LOAD=saturating", effect: cpu},
	{name: "cpu25-go", service: "go", quiet: 10, knob: "EXTRA_WORK_PCT", head: 30, effect: cpu, withinS: 10},
	{name: "cpu25-ramp", service: "go", quiet: 10, knob: "EXTRA_WORK_PCT", head: 30, both: "LOAD=ramp", effect: cpu, withinS: 15},
	{name: "cpu25-busy", service: "go", quiet: 10, knob: "EXTRA_WORK_PCT", head: 26, coreShare: 0.8, effect: cpu, withinS: 25},
	{name: "cpu50-jvm", service: jvm, quiet: 10, knob: "RECHECK_PCT", head: 68, effect: cpu},

	{name: "new-go", service: "go", quiet: 10, knob: "AUDIT_PCT", head: 24, effect: cpu, cause: "audit"},
	{name: "new-node", service: "node", quiet: 10, knob: "AUDIT_PCT", head: 36, effect: cpu, cause: "audit"},
	{name: "new-jvm", service: jvm, quiet: 10, knob: "RECHECK_PCT", head: 36, effect: cpu, cause: "recheck"},
	{name: "new-python", service: scripted, quiet: 10, knob: "AUDIT_PCT", head: 25, both: "COMPOSE_PROFILES=python", effect: cpu, cause: "audit"},
	{name: "new-ruby", service: scripted, quiet: 10, knob: "AUDIT_PCT", head: 25, both: "COMPOSE_PROFILES=ruby", effect: cpu, cause: "audit"},
	{name: "grown-go", service: "go", quiet: 10, knob: "AUDIT_PCT", base: 12, head: 39, effect: cpu, cause: "audit"},
	{name: "grown-node", service: "node", quiet: 10, knob: "AUDIT_PCT", base: 18, head: 58, effect: cpu, cause: "audit"},
	{name: "grown-jvm", service: jvm, quiet: 10, knob: "RECHECK_PCT", base: 18, head: 58, effect: cpu, cause: "recheck"},
	{name: "grown-python", service: scripted, quiet: 10, knob: "AUDIT_PCT", base: 12, head: 40, both: "COMPOSE_PROFILES=python", effect: cpu, cause: "audit"},
	{name: "grown-ruby", service: scripted, quiet: 10, knob: "AUDIT_PCT", base: 12, head: 40, both: "COMPOSE_PROFILES=ruby", effect: cpu, cause: "audit"},

	{name: "notice-size", service: "go", quiet: 10, knob: "PADDING_BYTES", base: 800, head: 1100, effect: cpu},
	{name: "notice-start", service: "go", quiet: 10, knob: "START_S", head: 10, effect: cpu},
	{name: "notice-leak", service: "go", quiet: 10, knob: "LEAK_BYTES", head: 4000, effect: artifact.MetricMemory},

	{name: "mariadb-n-plus-one", service: orders, quiet: 10, knob: "N_PLUS_ONE", head: 1, effect: median, request: "GET /orders/{id}", cause: "FROM products WHERE", withinS: 90},

	shopFault("shop-n-plus-one", "N_PLUS_ONE", 1, "GET /api/categories/{id}/books", "FROM shop_author WHERE"),
	shopFault("shop-index", "DROP_INDEX", 1, "GET /api/books/{id}/reviews", "FROM shop_review WHERE"),
	shopFault("shop-cache", "CACHE_MISS", 1, "GET /api/categories/{id}/bestsellers", "SUM(shop_order.quantity)"),
	shopFault("shop-slow30", "EXTRA_WORK", 32, "GET /api/books/{id}", ""),
	shopFault("shop-lock", "GLOBAL_LOCK", 1, "POST /api/books/{id}/orders", ""),
}

func shopFault(name, knob string, value float64, request, cause string) trial {
	return trial{name: name, service: bookshop, quiet: 10, noisy: 10, knob: knob, head: value, effect: median, request: request, cause: cause, withinS: 90}
}

func (t trial) sameCode() bool { return t.base == t.head }

// flags returns the trial's flags for cperf run. All else stays at its default.
func (t trial) flags() []string {
	setting := func(value float64) string { return t.knob + "=" + strconv.FormatFloat(value, 'f', -1, 64) }
	flags := []string{"--set", setting(t.head), "--base-set", setting(t.base)}
	if t.both != "" {
		flags = append(flags, "--set", t.both)
	}
	return flags
}
