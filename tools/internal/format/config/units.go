package config

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Each parser's error is the remedy: it says what to write instead.

var quantity = regexp.MustCompile(`^(\d{1,15}(?:\.\d*)?|\.\d+) *(\D*)$`)

// split separates a number from its unit. The unit is "?" if there is no number.
func split(text string) (number float64, unit string) {
	match := quantity.FindStringSubmatch(text)
	if match == nil {
		return 0, "?"
	}
	number, _ = strconv.ParseFloat(match[1], 64) // matched as a decimal
	return number, match[2]
}

func parseDuration(text string) (time.Duration, error) {
	duration, err := time.ParseDuration(strings.ReplaceAll(text, " ", ""))
	if err != nil || duration < 0 {
		return 0, errors.New("write a time with its unit, such as 500ms, 90s or 2m")
	}
	return duration, nil
}

func parsePositiveDuration(text string) (time.Duration, error) {
	duration, err := parseDuration(text)
	if err == nil && duration == 0 {
		return 0, errors.New("write a time above zero")
	}
	return duration, err
}

// parseCPUMs refuses "500m", which is minutes to Go and millicores to Kubernetes.
func parseCPUMs(text string) (float64, error) {
	number, unit := split(text)
	factor := map[string]float64{"s": 1000, "ms": 1, "us": 1e-3, "µs": 1e-3, "μs": 1e-3}[unit]
	if number*factor == 0 {
		return 0, errors.New("write the CPU time of one request in s, ms or us, such as 5ms")
	}
	return number * factor, nil
}

// ParseBytes reads a size above zero. It refuses "256M", which is binary to Docker and decimal to Kubernetes.
func ParseBytes(text string) (float64, error) {
	number, unit := split(text)
	factor := map[string]float64{
		"b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9,
		"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30,
	}[strings.ToLower(unit)]
	if number*factor == 0 {
		return 0, errors.New("write a size with its whole unit, such as 256MiB, 1.5GiB or 300MB")
	}
	return number * factor, nil
}

// parseShare returns a share from 0 to 1.
func parseShare(text string) (float64, error) {
	switch number, unit := split(text); {
	case unit == "%" && number <= 100:
		// Moving the point keeps 99.9% at 0.999, which dividing does not.
		return strconv.ParseFloat(strconv.FormatFloat(number, 'f', -1, 64)+"e-2", 64)
	case unit == "" && number <= 1:
		return number, nil
	}
	return 0, errors.New("write a percentage up to 100%, such as 99%, or a fraction such as 0.99")
}

// parseMargin refuses a bare number: 0.5 could be half, or half a percent.
func parseMargin(text string) (float64, error) {
	if number, unit := split(text); unit == "%" && number > 0 {
		return number, nil
	}
	return 0, errors.New("write a percentage above zero with its sign, such as 5%")
}

func parsePoints(text string) (float64, error) {
	if number, unit := split(text); slices.Contains([]string{"%", "point", "points", "pp"}, unit) && number > 0 && number <= 100 {
		return number, nil
	}
	return 0, errors.New(`write percentage points above zero, such as "0.5 points" or 0.5%`)
}

var percentile = regexp.MustCompile(`^p(?:\((\d\d?(?:\.\d+)?|100)\)|(\d\d?(?:\.\d+)?))$`)

func parseStat(text string) (string, error) {
	if match := percentile.FindStringSubmatch(text); match != nil {
		return "p(" + match[1] + match[2] + ")", nil
	}
	if !slices.Contains([]string{"med", "avg", "min", "max", "count", "rate", "value"}, text) {
		return "", errors.New("use med, avg, min, max, count, rate, value or a percentile such as p(90)")
	}
	return text, nil
}
