package table

import (
	"fmt"
	"math"
	"strings"
)

// A unit is a multiple of its dimension's base unit. The zero value is no unit.
type unit struct {
	dimension string
	size      float64
}

var (
	millisecond = unit{"times", 1}
	perSecond   = unit{"rates", 1}
	percent     = unit{"percentages", 1}
	// share is a percentage written from 0 to 1.
	share = unit{"percentages", 100}
)

// units lists every unit, so that a cell can keep its own in one byte. The first is none.
var units, unitNumbers = func() ([]unit, map[string]uint8) {
	list, numbers := []unit{{}}, map[string]uint8{}
	add := func(u unit, spellings ...string) {
		for _, spelling := range spellings {
			numbers[spelling] = uint8(len(list))
		}
		list = append(list, u)
	}
	add(percent, "%", "pct", "percent")
	add(unit{"times", 1e-6}, "ns", "nanoseconds")
	add(unit{"times", 1e-3}, "us", "µs", "μs", "microseconds")
	add(millisecond, "ms", "msec", "millis", "milliseconds")
	add(unit{"times", 1e3}, "s", "sec", "secs", "second", "seconds")
	add(unit{"times", 60e3}, "min", "mins", "minutes")
	add(unit{"times", 3600e3}, "h", "hours")
	add(perSecond, "/s", "/sec", "rps", "req/s", "reqs/s", "req/sec", "ops/s", "ops/sec", "iter/sec", "requests/s", "qps", "tps")
	add(unit{"rates", 1e3}, "ops/ms")
	add(unit{"rates", 1e6}, "ops/us")
	add(unit{"rates", 1e9}, "ops/ns")
	add(unit{"rates", 1.0 / 60}, "/min", "rpm", "req/min")
	add(unit{"rates", 1.0 / 3600}, "/h", "/hour")
	for prefix, size := range map[string]float64{"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30} {
		add(unit{"sizes", size}, prefix+"b")
		add(unit{"data rates", size}, prefix+"b/s", prefix+"b/sec")
	}
	numbers["bytes"] = numbers["b"]
	return list, numbers
}()

func unitNumber(spelling string) (uint8, bool) {
	number, ok := unitNumbers[strings.ToLower(spelling)]
	return number, ok
}

func convert(value float64, from, to unit) float64 {
	if from == to {
		return value
	}
	value = value * from.size / to.size
	return Tidy(value, value)
}

// Tidy drops the digits that binary arithmetic adds to a result, such as the 2 of
// 1100.0000000000002. magnitude is the size of the operands.
func Tidy(value, magnitude float64) float64 {
	decimals := 13 - math.Floor(math.Log10(math.Abs(magnitude)))
	if !(decimals >= 0 && decimals <= 22) {
		return value
	}
	scale := math.Pow10(int(decimals))
	return math.Round(value*scale) / scale
}

// ValuesLike returns c's values in the unit of other, the same metric in another
// file, or says why the two cannot be compared.
func (c *Column) ValuesLike(other *Column) ([]float64, error) {
	switch unitless := c.unit == (unit{}) || other.unit == (unit{}); {
	case c.maybeShares && other.percentSigns, c.percentSigns && other.maybeShares:
		return nil, fmt.Errorf("%q has percent signs in one file, and in the other only numbers up to 1, which may be shares or percentages", other.Header)
	case unitless && (c.converted || other.converted):
		return nil, fmt.Errorf("%q has units in one file and none in the other", other.Header)
	case unitless, c.unit == other.unit:
		return c.Values, nil
	case c.unit.dimension != other.unit.dimension:
		return nil, fmt.Errorf("%q holds %s in one file and %s in the other", other.Header, c.unit.dimension, other.unit.dimension)
	}
	values := make([]float64, len(c.Values))
	for i, value := range c.Values {
		values[i] = convert(value, c.unit, other.unit)
	}
	return values, nil
}
