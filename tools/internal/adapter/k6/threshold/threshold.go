// Package threshold parses the two halves of a k6 threshold by k6's rules: the
// selector, as in http_req_duration{name:login}, and the expression, as in p(95)<200.
package threshold

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Selector names a metric, or those of its samples that carry certain tags.
type Selector struct {
	Metric string
	Tags   []Tag
}

// Tag is one condition of a selector.
type Tag struct{ Key, Value string }

// ParseSelector splits a threshold's key. Spaces and quotes around a tag's key
// or value are dropped, and a value may hold colons and braces.
func ParseSelector(text string) Selector {
	metric, tags, found := strings.Cut(text, "{")
	selector := Selector{Metric: strings.TrimSpace(metric)}
	if !found {
		return selector
	}
	unquote := func(s string) string { return strings.Trim(strings.TrimSpace(s), `"'`) }
	for pair := range strings.SplitSeq(strings.TrimSuffix(strings.TrimSpace(tags), "}"), ",") {
		if key, value, _ := strings.Cut(pair, ":"); unquote(key) != "" {
			selector.Tags = append(selector.Tags, Tag{unquote(key), unquote(value)})
		}
	}
	return selector
}

// Tag returns the value that the selector demands of a tag, or "".
func (s Selector) Tag(key string) string {
	for _, tag := range s.Tags {
		if tag.Key == key {
			return tag.Value
		}
	}
	return ""
}

// Expression is a limit on one statistic.
type Expression struct {
	// Stat is spelt as ParseStat returns it.
	Stat     string
	Operator string
	Limit    float64
}

// Longer operators come before the ones they begin with.
var operators = []string{"<=", "<", ">=", ">", "===", "==", "!="}

// ParseExpression reads an expression such as "p(95) < 200".
func ParseExpression(text string) (Expression, error) {
	for _, operator := range operators {
		left, right, found := strings.Cut(text, operator)
		if !found {
			continue
		}
		stat, known := ParseStat(left)
		limit, err := strconv.ParseFloat(strings.TrimSpace(right), 64)
		if known && err == nil && !math.IsNaN(limit) {
			return Expression{Stat: stat, Operator: operator, Limit: limit}, nil
		}
	}
	return Expression{}, fmt.Errorf("%q is not a statistic, an operator and a number, as in p(95)<200", text)
}

// Holds reports whether a value keeps the limit.
func (e Expression) Holds(value float64) bool {
	switch e.Operator {
	case "<":
		return value < e.Limit
	case "<=":
		return value <= e.Limit
	case ">":
		return value > e.Limit
	case ">=":
		return value >= e.Limit
	case "!=":
		return value != e.Limit
	}
	return value == e.Limit
}

// ParseStat returns a statistic's name in one spelling, so that p(90.0) is p(90).
func ParseStat(text string) (stat string, ok bool) {
	switch text = strings.TrimSpace(text); text {
	case "avg", "min", "med", "max", "count", "rate", "value":
		return text, true
	}
	percent, ok := Percentile(text)
	return "p(" + strconv.FormatFloat(percent, 'f', -1, 64) + ")", ok
}

// Percentile returns the number, from 0 to 100, in a statistic such as p(99.9).
func Percentile(stat string) (percent float64, ok bool) {
	inner, opened := strings.CutPrefix(stat, "p(")
	inner, closed := strings.CutSuffix(inner, ")")
	percent, err := strconv.ParseFloat(strings.TrimSpace(inner), 64)
	return percent, opened && closed && err == nil && percent >= 0 && percent <= 100
}
