package render

import (
	"fmt"
	"hash/crc32"
	"io"
	"strings"
	"unicode"

	"gitlab.com/cperf/cperf/tools/internal/artifact"
	"gitlab.com/cperf/cperf/tools/internal/metric"
)

// OpenMetrics returns the lines of GitLab's metrics report: the main figures of
// each test. GitLab shows every difference in the text, so they are rounded.
func OpenMetrics(component string, tests []*artifact.Test) string {
	var out strings.Builder
	figures := make([]artifact.Figures, len(tests))
	for i, test := range tests {
		if figures[i] = test.Figures(); test.SuccessRate != nil {
			figures[i][successRate] = *test.SuccessRate
		}
	}
	for _, name := range reportedFigures {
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
	fmt.Fprintf(w, "cperf_%s{component=\"%s\",test=\"%s\"} %s\n", name, labelValue(component), labelValue(test), significant(value, 4))
}

// labelValue suits GitLab's parser, which cuts a line at "#" and splits it as a
// shell does. A name that had to change gets a checksum, to stay distinct.
func labelValue(name string) string {
	value := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-./:", r) {
			return r
		}
		return '_'
	}, bare(name))
	if value != name {
		value += fmt.Sprintf("_%08x", crc32.ChecksumIEEE([]byte(name)))
	}
	return value
}
