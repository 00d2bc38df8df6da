package stream

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// record is either kind of line.
type record struct {
	Type   string `json:"type"`
	Metric string `json:"metric"`
	Data   struct {
		Time  *time.Time        `json:"time"`
		Value *float64          `json:"value"`
		Tags  map[string]string `json:"tags"`

		Type       string           `json:"type"`
		Contains   string           `json:"contains"`
		Thresholds []thresholdEntry `json:"thresholds"`
		Submetrics []struct {
			Name string `json:"name"`
		} `json:"submetrics"`
	} `json:"data"`
}

// thresholdEntry is an expression, alone or in an object with abortOnFail.
type thresholdEntry struct {
	Threshold string `json:"threshold"`
}

func (t *thresholdEntry) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &t.Threshold)
	}
	type plain thresholdEntry
	return json.Unmarshal(data, (*plain)(t))
}

// parseAny reads a line in any layout, with encoding/json.
func (b *batch) parseAny(line []byte) error {
	var r record
	if err := json.Unmarshal(line, &r); err != nil {
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return fmt.Errorf("not a k6 sample: unexpected %s in %q", mismatch.Value, mismatch.Field)
		}
		return fmt.Errorf("not a k6 sample: %w", err)
	}
	e := entry{tags: declares, line: int32(b.lines)}
	switch {
	case r.Type == "Metric":
		b.declarations = append(b.declarations, &r)
	case r.Type != "Point":
		return errors.New(`not a k6 sample: its type is neither "Metric" nor "Point"`)
	case r.Data.Time == nil || r.Data.Value == nil:
		return errors.New("a sample lacks its time or its value")
	default:
		first := len(b.tags)
		for key, value := range r.Data.Tags {
			b.tags = append(b.tags, Tag{[]byte(key), []byte(value)})
		}
		e.time, e.value, e.tags = r.Data.Time.UnixNano(), *r.Data.Value, b.addTagSet(first, nil, -1)
	}
	e.name = b.nameIndex([]byte(r.Metric))
	b.entries = append(b.entries, e)
	return nil
}

func (r *record) declare(metric *Metric) error {
	switch r.Data.Type {
	case Counter, Gauge, Rate, Trend:
	default:
		return fmt.Errorf("metric %q has the unknown type %q", metric.Name, r.Data.Type)
	}
	*metric = Metric{Name: metric.Name, Index: metric.Index, Type: r.Data.Type, Contains: r.Data.Contains}
	for _, entry := range r.Data.Thresholds {
		metric.Thresholds = append(metric.Thresholds, entry.Threshold)
	}
	for _, submetric := range r.Data.Submetrics {
		metric.Submetrics = append(metric.Submetrics, submetric.Name)
	}
	return nil
}
