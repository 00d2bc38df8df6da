package table

import (
	"regexp"
	"slices"
	"strings"
)

// A meaning is what a header says of its column.
type meaning struct {
	key, metric string
	better      Direction
	// unit is the one that values are given in; written is that of a cell without its own.
	unit, written unit
	// known says that the column must hold numbers; whole that they are counts.
	known, whole bool
}

const (
	keyRequests = "requests"
	keySuccess  = "success_pct"
)

// The metrics with a name of cperf's own, in the order in which they are shown.
var ownMetrics = []string{"rps", "ttfb_avg_ms", "ttfb_p90_ms", "ttfb_p95_ms", keySuccess}

// knownColumns is keyed by a header's words, without its unit.
var knownColumns = func() map[string]meaning {
	known := map[string]meaning{}
	own := func(metric string, better Direction, u unit, headers ...string) {
		for _, header := range headers {
			known[header] = meaning{key: metric, metric: metric, better: better, unit: u, written: u, known: true}
		}
	}
	own("rps", Higher, perSecond, "rps", "rps result", "throughput", "requests / s", "requests / sec", "req / s", "reqs / s",
		"requests per second", "aggregate report rate", "cnt / s", "transactions / s", "mean req / s", "mean requests / sec")
	own("ttfb_avg_ms", Lower, millisecond, "ttfb avg", "avg ttfb", "ttfb average", "ttfb mean")
	own("ttfb_p90_ms", Lower, millisecond, "ttfb p90", "p90 ttfb")
	own("ttfb_p95_ms", Lower, millisecond, "ttfb p95", "p95 ttfb")
	own(keySuccess, Higher, percent, "req status", "request results", "success rate", "success pct", "success %")

	// The others keep their header, spelled as its tool does.
	tools := func(key string, better Direction, u unit, headers ...string) {
		for _, header := range headers {
			stem, _ := splitUnit(header)
			known[stem] = meaning{key: key, metric: header, better: better, unit: u, written: u, known: true, whole: u == unit{}}
		}
	}
	tools(keyRequests, Unknown, unit{}, "Requests", "Request Count", "# requests", "# Samples", "aggregate_report_count")
	tools("failures", Lower, unit{}, "Failure Count", "# failures", "KO")
	tools("failures / s", Lower, perSecond, "Failures/s")
	tools("response avg", Lower, millisecond, "Average Response Time", "REQ AVG")
	tools("response med", Lower, millisecond, "Median Response Time", "Duration Med (ms)", "aggregate_report_median")
	tools("response min", Lower, millisecond, "Min Response Time", "aggregate_report_min")
	tools("response max", Lower, millisecond, "Max Response Time", "aggregate_report_max")
	tools("response p90", Lower, millisecond, "90% Line", "Duration P90 (ms)", "aggregate_report_90%_line")
	tools("response p95", Lower, millisecond, "95% Line", "RESPONSE P95", "REQ P95")
	tools("response p99", Lower, millisecond, "99% Line")
	tools("response stddev", Lower, millisecond, "aggregate_report_stddev")
	tools("ttfb med", Lower, millisecond, "TTFB Med (ms)")
	tools("ttfb p99", Lower, millisecond, "TTFB P99 (ms)")
	tools("cpu per request", Lower, millisecond, "CPU per Request (ms)")
	tools("memory peak", Lower, unit{"sizes", 1}, "Memory Peak (bytes)")
	known["aggregate report error %"] = meaning{key: "error", metric: "aggregate_report_error%", better: Lower, unit: percent, written: share, known: true}
	known["error %"] = meaning{key: "error", metric: "Error %", better: Lower, unit: percent, written: percent, known: true}
	for _, words := range []string{"% ko", "ko %"} {
		known[words] = meaning{key: "error", metric: "% KO", better: Lower, unit: percent, written: percent, known: true}
	}
	return known
}()

// reportTimes are response times in JMeter's and Gatling's reports, and could be anything elsewhere.
var reportTimes = map[string][2]string{
	"mean":    {"avg", "Mean"},
	"average": {"avg", "Average"}, "median": {"med", "Median"}, "min": {"min", "Min"}, "max": {"max", "Max"}, "std dev": {"stddev", "Std. Dev."},
}

// nameHeaders are the headers of a name column, the likeliest first.
var nameHeaders = []string{
	"name", "test name", "test", "label", "sampler label", "transaction", "transaction name", "request name", "endpoint",
	"benchmark", "test case", "request", "url", "path", "route", "scenario", "operation", "metric",
}

var (
	camelHump   = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
	word        = regexp.MustCompile(`\d+(?:[.,]\d+)+|[\pL\pN]+|[^\pL\pN\s_.,:()\[\]*'"-]`)
	unitInWords = regexp.MustCompile(`^(.+?)\s*(?:\((.+)\)|\[(.+)\]|[ _,]([^ _,]+))$`)
	percentile  = regexp.MustCompile(`^(\d+(?:\.\d+)?)(?: %(?: line)?| ?(?:st|nd|rd|th) (?:pct|percentile))(?: ms)?$`)

	limitWords    = anyOf(`thresholds?|limits?|target|budget|sla|slo|goal|expected`)
	labelHeaders  = regexp.MustCompile(`^(?:#|no|(?:.* )?id|index|row|version|commit|sha|build|date|time ?stamp|result|status|notes?|comments?|description|unnamed \d+)$`)
	invertedWords = anyOf(`free|available|idle|saved|savings?|remaining|without|between|score|efficiency|think|sleep`)
	lowerWords    = anyOf(`latency|ttfb|duration|elapsed|(?:response|load|wait|run) time|errors?|fail(?:s|ed|ures?)?|timeouts|cpu|memory`)
	higherWords   = anyOf(`throughput|rps|qps|tps|ops / s(?:ec)?|success|apdex|availability`)
	tailWords     = anyOf(`p ?\d\d+(?:\.\d+)?`)
	timeWords     = anyOf(`time|avg|average|mean|med|median|min|max`)
)

func anyOf(words string) *regexp.Regexp { return regexp.MustCompile(`(?:^| )(?:` + words + `)(?: |$)`) }

// wordsOf spells a header in lower-case words, so that "TTFB_Avg" is "ttfb avg".
func wordsOf(header string) string {
	words := strings.Join(word.FindAllString(strings.ToLower(header), -1), " ")
	return strings.ReplaceAll(words, ",", ".")
}

// splitUnit parts "Latency (s)" or "latency_ms" into words and a unit.
func splitUnit(header string) (string, unit) {
	if m := unitInWords.FindStringSubmatch(header); m != nil {
		// Outside brackets, these are more likely a minimum or a variant's letter.
		doubtful := slices.Contains([]string{"min", "b", "h", "us", "rps", "qps", "tps"}, strings.ToLower(m[4]))
		if number, ok := unitNumber(strings.TrimSpace(m[2] + m[3] + m[4])); ok && !doubtful {
			return wordsOf(m[1]), units[number]
		}
	}
	return wordsOf(header), unit{}
}

// lookUp finds a header among those that tools write.
func lookUp(header string) (meaning, bool) {
	if m, ok := knownColumns[wordsOf(header)]; ok {
		return m, true
	}
	spaced := camelHump.ReplaceAllString(header, "$1 $2")
	stem, u := splitUnit(spaced)
	m, ok := knownColumns[stem]
	if !ok && u == percent {
		m, ok = knownColumns[stem+" %"]
	}
	if !ok || u != (unit{}) && u.dimension != m.unit.dimension {
		return meaning{}, false
	}
	if u != (unit{}) && u != m.unit {
		m.written = u
		if !slices.Contains(ownMetrics, m.key) {
			m.metric, m.unit = header, u
		}
	}
	return m, true
}

// meaningOf returns false for a column that is not a measurement.
func meaningOf(header string, from source) (meaning, bool) {
	words := wordsOf(header)
	stem, u := splitUnit(header)
	if words == "" || limitWords.MatchString(words) || labelHeaders.MatchString(words) || stem == "rps" && from == gpt {
		return meaning{}, false
	}
	if m, ok := lookUp(header); ok {
		if toolsOwn := from != anyTool && strings.EqualFold(header, m.metric); !toolsOwn && !slices.Contains(ownMetrics, m.key) {
			m.metric = header
		}
		return m, true
	}
	responseTime := func(statistic, metric string) meaning {
		return meaning{key: "response " + statistic, metric: metric, better: Lower, unit: millisecond, written: millisecond, known: true}
	}
	if key := map[string]string{"total": keyRequests, "ok": "ok"}[words]; key != "" && from == gatling {
		return meaning{key: key, metric: header, known: true, whole: true}, true
	}
	if column, ok := reportTimes[strings.TrimSuffix(words, " ms")]; ok && (from == jmeter || from == gatling) {
		return responseTime(column[0], column[1]), true
	}
	if m := percentile.FindStringSubmatch(words); m != nil && from != anyTool && from != gpt {
		return responseTime("p"+m[1], header), true
	}
	return meaning{key: stem, metric: header, unit: u, written: u}, true
}

// directionOf judges a header that no tool is known to write by its words.
func directionOf(header string, u unit) Direction {
	words := wordsOf(camelHump.ReplaceAllString(header, "$1 $2"))
	lower, higher := lowerWords.MatchString(words), higherWords.MatchString(words)
	switch {
	case invertedWords.MatchString(words), lower && higher:
		return Unknown
	case higher && u.dimension != millisecond.dimension:
		return Higher
	case lower, u.dimension == millisecond.dimension && (timeWords.MatchString(words) || tailWords.MatchString(words)):
		return Lower
	case tailWords.FindString(words) == words:
		return Lower
	}
	return Unknown
}
