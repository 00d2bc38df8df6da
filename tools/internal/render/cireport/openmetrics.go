package cireport

import (
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"unicode"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

// OpenMetrics returns the lines of GitLab's metrics report: the main figures of
// each test. GitLab shows every difference in the text, so they are rounded.
func OpenMetrics(component string, tests []*artifact.Test) string {
	var out strings.Builder
	figures := make([]artifact.Figures, len(tests))
	names := slices.Clone(reportedFigures)
	for i, test := range tests {
		for _, name := range test.Policy.Margins.SwitchedOn() {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		if figures[i] = test.Figures(); test.SuccessRate != nil {
			figures[i][successRate] = *test.SuccessRate
		}
	}
	for _, name := range names {
		for i, test := range tests {
			if value, ok := figures[i][name]; ok {
				writeSample(&out, name, component, test.Name, value)
			}
		}
	}
	return out.String()
}

const successRate = "success_rate"

var reportedFigures = []string{
	metric.RPS, successRate, metric.TTFBMed, metric.TTFBP90, metric.DurationMed, metric.DurationP90, metric.CPU, metric.Memory,
}

func writeSample(w io.Writer, name, component, test string, value float64) {
	fmt.Fprintf(w, "cperf_%s{component=\"%s\",test=\"%s\"} %s\n", name, LabelValue(component), LabelValue(test), wording.Significant(value, 4))
}

// LabelValue suits GitLab's parser, which cuts a line at "#" and splits it as a
// shell does. A name that had to change gets a checksum, to stay distinct.
func LabelValue(name string) string {
	value := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-./:", r) {
			return r
		}
		return '_'
	}, usertext.Bare(name))
	if value != name {
		value += fmt.Sprintf("_%08x", crc32.ChecksumIEEE([]byte(name)))
	}
	return value
}
