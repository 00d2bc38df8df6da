package report

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/adapter/k6/stream"
	"gitlab.com/cperf/cperf/tools/internal/adapter/k6/threshold"
)

func (r *Report) add(name string, fields map[string]any) error {
	metric, err := readMetric(name, fields)
	if err != nil {
		return fmt.Errorf("not a k6 summary: metric %.80q %w", name, err)
	}
	r.Metrics[name] = metric
	return nil
}

func readMetric(name string, fields map[string]any) (metric Metric, err error) {
	numbers, nested := fields["values"].(map[string]any)
	if !nested {
		numbers = fields
	}
	if metric.Values, err = readValues(numbers); err != nil {
		return metric, err
	}
	metric.Type, metric.Contains = stream.Builtin(threshold.ParseSelector(name).Metric)
	if contains, ok := fields["contains"].(string); ok {
		metric.Contains = contains
	}
	if declared, ok := fields["type"].(string); ok && metric.Type == "" {
		metric.Type = declared
	} else if metric.Type == "" {
		metric.Type = typeOf(metric.Values)
	}
	if err := metric.normalize(); err != nil {
		return metric, err
	}
	metric.Held, err = readVerdicts(fields["thresholds"])
	return metric, err
}

func readValues(fields map[string]any) (map[string]float64, error) {
	values := map[string]float64{}
	for key, field := range fields {
		if stat, ok := threshold.ParseStat(key); ok {
			key = stat
		} else if !slices.Contains([]string{"passes", "fails", "matches", "total"}, key) {
			continue
		}
		if number, ok := field.(float64); ok {
			values[key] = number
		} else if field != nil {
			return nil, fmt.Errorf("has a value for %q that is not a number", key)
		}
	}
	return values, nil
}

// typeOf tells an export's types apart. The order matters: a rate has a "value"
// like a gauge, and a trend may have a "count" like a counter.
func typeOf(values map[string]float64) string {
	switch {
	case has(values, "passes"):
		return stream.Rate
	case has(values, "value"):
		return stream.Gauge
	case has(values, "rate"):
		return stream.Counter
	}
	return stream.Trend
}

func (m *Metric) normalize() error {
	values := m.Values
	switch m.Type {
	case stream.Rate:
		if has(values, "matches") && has(values, "total") {
			values["passes"], values["fails"] = values["matches"], values["total"]-values["matches"]
		}
		passes, fails := values["passes"], values["fails"]
		if !has(values, "passes") || !has(values, "fails") || passes < 0 || fails < 0 {
			return errors.New("lacks its counts of passes and fails")
		}
		// Early versions export a "value" of 0 whatever the counts.
		m.Values = map[string]float64{"passes": passes, "fails": fails}
		if passes+fails > 0 {
			m.Values["rate"] = passes / (passes + fails)
		}
	case stream.Counter:
		if !has(values, "count") {
			return errors.New("lacks its count")
		}
	case stream.Gauge, stream.Trend:
		if len(values) == 0 {
			return errors.New("has no figures")
		}
	default:
		return fmt.Errorf("has the unknown type %.40q", m.Type)
	}
	return nil
}

func readVerdicts(field any) (map[string]bool, error) {
	verdicts, isObject := field.(map[string]any)
	if field != nil && !isObject {
		return nil, errors.New("has thresholds without verdicts")
	}
	held := map[string]bool{}
	for expression, verdict := range verdicts {
		object, _ := verdict.(map[string]any)
		if failed, isExport := verdict.(bool); isExport {
			held[expression] = !failed
		} else if ok, found := object["ok"].(bool); found {
			held[expression] = ok
		} else {
			return nil, fmt.Errorf("has no verdict on %.80q", expression)
		}
	}
	return held, nil
}

func has(values map[string]float64, key string) bool {
	_, ok := values[key]
	return ok
}

// checksIn walks a group and all that it holds.
func checksIn(group any) []Check {
	fields, _ := group.(map[string]any)
	var checks []Check
	for _, member := range members(fields["checks"]) {
		check, _ := member.(map[string]any)
		name, _ := check["name"].(string)
		passes, _ := check["passes"].(float64)
		fails, _ := check["fails"].(float64)
		checks = append(checks, Check{Name: name, Passes: int64(passes), Fails: int64(fails)})
	}
	for _, child := range members(fields["groups"]) {
		checks = append(checks, checksIn(child)...)
	}
	return checks
}

// members lists an array's elements, or an object's, which is what an export has.
func members(collection any) []any {
	list, _ := collection.([]any)
	object, _ := collection.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(object)) {
		list = append(list, object[key])
	}
	return list
}
