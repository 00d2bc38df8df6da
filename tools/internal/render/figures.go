package render

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/artifact"
	"gitlab.com/cperf/cperf/tools/internal/metric"
)

// noFigure stands for what was not measured.
const noFigure = "-"

// vocabulary is how people speak of one metric.
type vocabulary struct {
	noun     string
	up, down string
	format   func(float64) string
}

var unitFormats = map[metric.Unit]func(float64) string{
	metric.Number: plainNumber, metric.Milliseconds: millis, metric.Seconds: inSeconds,
	metric.PerSecond: perSecond, metric.Percent: percentage, metric.Bytes: byteSize,
}

// vocabularyOf quotes a custom metric's name, which is the user's text.
func vocabularyOf(name string, quote quoter) vocabulary {
	def, known := metric.Find(name)
	if !known {
		def.Label = quote(name)
	}
	if def.Amount {
		return vocabulary{def.Label, "more", "less", unitFormats[def.Unit]}
	}
	return vocabulary{def.Label, "higher", "lower", unitFormats[def.Unit]}
}

// metricLabel names a metric at the start of a line or a cell.
func metricLabel(name string, quote quoter) string {
	if def, known := metric.Find(name); known && !isLogTime(name) {
		return capitalised(def.Label)
	}
	return quote(name)
}

// isLogTime reports whether a metric is a log's field that holds a time. Tables name those as the log does.
func isLogTime(name string) bool {
	def, _ := metric.Find(name)
	return def.Unit == metric.Seconds
}

// Figure formats a metric's value with its unit, such as "1.58 ms" or "256 MiB".
func Figure(name string, value float64) string {
	return vocabularyOf(name, bare).format(value)
}

// significant keeps that many digits, all of the whole part, and no trailing zeros.
func significant(value float64, digits int) string {
	if value == 0 {
		return "0"
	}
	if size := math.Abs(value); !(size < 1e15 && size > 1e-6) {
		return strconv.FormatFloat(value, 'g', digits, 64)
	}
	decimals := max(0, digits-1-int(math.Floor(math.Log10(math.Abs(value)))))
	text := strconv.FormatFloat(value, 'f', decimals, 64)
	if decimals > 0 {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}

func plainNumber(value float64) string { return significant(value, 3) }
func millis(value float64) string      { return plainNumber(value) + " ms" }
func inSeconds(value float64) string   { return plainNumber(value) + " s" }
func perSecond(value float64) string   { return plainNumber(value) + "/s" }
func percentage(value float64) string  { return plainNumber(value) + "%" }

func wallTime(seconds float64) string { return plainNumber(math.Round(seconds*10)/10) + " s" }

func byteSize(value float64) string {
	units := []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for math.Abs(value) >= 1024 && len(units) > 1 {
		value, units = value/1024, units[1:]
	}
	return plainNumber(value) + " " + units[0]
}

// successShare rounds down, so that 100% means that nothing failed.
func successShare(rate float64) string {
	return significant(math.Floor(rate*1e4+1e-9)/100, 4) + "%"
}

func wholeNumber(n int64) string { return strconv.FormatInt(n, 10) }

func ifMeasured[T any](value *T, format func(T) string) string {
	if value == nil {
		return noFigure
	}
	return format(*value)
}

// counted gives "1 test" or "2 tests".
func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// capitalised is for this package's own words, which are ASCII.
func capitalised(text string) string {
	return strings.ToUpper(text[:1]) + text[1:]
}

func outcomeWords(outcome artifact.Outcome) string {
	switch outcome {
	case artifact.Regressed, artifact.Improved, artifact.Unchanged, artifact.Inconclusive:
		return string(outcome)
	case artifact.NoBaseline:
		return "no baseline"
	default:
		return "not measured"
	}
}
