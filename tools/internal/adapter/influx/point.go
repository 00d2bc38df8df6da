package influx

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

const maxTagBytes = 600

// Point is one row. Points with the same measurement, tags and time are merged.
type Point struct {
	Measurement string
	// Tags are stored as TagValue spells them. An empty one is left out, and reads as ''.
	Tags map[string]string
	// Fields hold float64, int, int64, bool, string or *float64. A nil pointer, NaN
	// and the infinities are left out, and so is a point with nothing else. A field
	// must keep its type for good. In a string, a line break becomes ␊ or ␍.
	Fields map[string]any
	Time   time.Time
}

// TagValue returns text as a tag stores it, which is what a query must ask for.
// Line protocol cannot carry a control character, nor a backslash at the end or
// before a separator, so look-alikes stand in. A long text ends in its hash.
func TagValue(text string) string {
	if len(text) > maxTagBytes {
		text = fmt.Sprintf("%s…%.6x", text[:maxTagBytes], sha256.Sum256([]byte(text)))
	}
	var stored strings.Builder
	for i, r := range text {
		switch {
		case r < ' ':
			r += '␀'
		case r == '\\' && (i+1 == len(text) || strings.IndexByte(`\,= "`, text[i+1]) >= 0):
			r = '＼'
		}
		stored.WriteRune(r)
	}
	return stored.String()
}

var (
	measurementEscapes = strings.NewReplacer(",", `\,`, " ", `\ `)
	nameEscapes        = strings.NewReplacer(",", `\,`, " ", `\ `, "=", `\=`)
	stringEscapes      = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", "␊", "\r", "␍")
)

// line returns the point in line protocol, or "" if it has no field to store.
// The library's encoder lets a backslash swallow the separator after it.
func (p Point) line() (string, error) {
	if err := p.check(); err != nil {
		return "", err
	}
	var fields []string
	for _, key := range slices.Sorted(maps.Keys(p.Fields)) {
		value, err := fieldValue(p.Fields[key])
		if err != nil {
			return "", fmt.Errorf("the field %q of %q %w", key, p.Measurement, err)
		}
		if value != "" {
			fields = append(fields, nameEscapes.Replace(key)+"="+value)
		}
	}
	if len(fields) == 0 {
		return "", nil
	}
	series := []string{measurementEscapes.Replace(p.Measurement)}
	for _, key := range slices.Sorted(maps.Keys(p.Tags)) {
		if value := p.Tags[key]; value != "" {
			series = append(series, nameEscapes.Replace(key)+"="+nameEscapes.Replace(TagValue(value)))
		}
	}
	return strings.Join(series, ",") + " " + strings.Join(fields, ",") + " " + strconv.FormatInt(p.Time.UnixNano(), 10), nil
}

// check refuses what some version of InfluxDB would refuse or take for a comment.
func (p Point) check() error {
	if !time.Unix(0, p.Time.UnixNano()).Equal(p.Time) {
		return fmt.Errorf("a point of %q has no time that InfluxDB can store: %s", p.Measurement, p.Time)
	}
	keys := slices.AppendSeq([]string{p.Measurement}, maps.Keys(p.Tags))
	for key := range p.Fields {
		if _, both := p.Tags[key]; both {
			return fmt.Errorf("%q is both a tag and a field of %q", key, p.Measurement)
		}
		keys = append(keys, key)
	}
	for _, key := range keys {
		if key == "" || key == "time" || key[0] == '_' || key[0] == '#' || strings.ContainsAny(key, "\\\"\n\r\t") {
			return fmt.Errorf("%q cannot name a measurement, a tag or a field; store it as a tag's value", key)
		}
	}
	return nil
}

func fieldValue(value any) (string, error) {
	switch value := value.(type) {
	case *float64:
		if value == nil {
			return "", nil
		}
		return fieldValue(*value)
	case float64:
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return "", nil
		}
		return strconv.FormatFloat(value, 'f', -1, 64), nil
	case int, int64:
		return fmt.Sprintf("%di", value), nil
	case bool:
		return strconv.FormatBool(value), nil
	case string:
		return `"` + stringEscapes.Replace(strings.ToValidUTF8(value, "\uFFFD")) + `"`, nil
	}
	return "", fmt.Errorf("is a %T, which cannot be stored", value)
}
