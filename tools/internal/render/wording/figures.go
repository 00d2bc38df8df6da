package wording

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
)

// NoFigure stands for what was not measured.
const NoFigure = "-"

// vocabulary is how people speak of one metric.
type vocabulary struct {
	Noun     string
	up, down string
	Format   func(float64) string
}

var unitFormats = map[metric.Unit]func(float64) string{
	metric.Number: PlainNumber, metric.Milliseconds: Millis, metric.Seconds: inSeconds,
	metric.PerSecond: PerSecond, metric.Percent: Percentage, metric.Bytes: ByteSize,
}

// VocabularyOf quotes a custom metric's name, which is the user's text.
func VocabularyOf(name string, quote usertext.Quoter) vocabulary {
	def, known := metric.Find(name)
	if !known {
		def.Label = quote(name)
	}
	if def.Amount {
		return vocabulary{def.Label, "more", "less", unitFormats[def.Unit]}
	}
	return vocabulary{def.Label, "higher", "lower", unitFormats[def.Unit]}
}

// MetricLabel names a metric at the start of a line or a cell.
func MetricLabel(name string, quote usertext.Quoter) string {
	if def, known := metric.Find(name); known && !isLogTime(name) {
		return Capitalised(def.Label)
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
	return VocabularyOf(name, usertext.Bare).Format(value)
}

// Significant keeps that many digits, all of the whole part, and no trailing zeros.
func Significant(value float64, digits int) string {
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

func PlainNumber(value float64) string { return Significant(value, 3) }

func Millis(value float64) string { return PlainNumber(value) + " ms" }

func inSeconds(value float64) string { return PlainNumber(value) + " s" }

func PerSecond(value float64) string { return PlainNumber(value) + "/s" }

func Percentage(value float64) string { return PlainNumber(value) + "%" }

func wallTime(seconds float64) string { return PlainNumber(math.Round(seconds*10)/10) + " s" }

func ByteSize(value float64) string {
	units := []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for math.Abs(value) >= 1024 && len(units) > 1 {
		value, units = value/1024, units[1:]
	}
	return PlainNumber(value) + " " + units[0]
}

// SuccessShare rounds down, so that 100% means that nothing failed.
func SuccessShare(rate float64) string {
	return Significant(math.Floor(rate*1e4+1e-9)/100, 4) + "%"
}

func WholeNumber(n int64) string { return strconv.FormatInt(n, 10) }

func IfMeasured[T any](value *T, format func(T) string) string {
	if value == nil {
		return NoFigure
	}
	return format(*value)
}

// Counted gives "1 test" or "2 tests".
func Counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Capitalised is for cperf's own words, which are ASCII.
func Capitalised(text string) string {
	return strings.ToUpper(text[:1]) + text[1:]
}

func OutcomeWords(outcome artifact.Outcome) string {
	switch outcome {
	case artifact.Regressed, artifact.Improved, artifact.Unchanged, artifact.Inconclusive:
		return string(outcome)
	case artifact.NoBaseline:
		return "no baseline"
	default:
		return "not measured"
	}
}

func FullStop(sentence string) string { return strings.TrimSuffix(sentence, ".") + "." }

func JoinPresent(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
