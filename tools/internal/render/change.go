package render

import (
	"math"
	"strconv"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/artifact"
	"gitlab.com/cperf/cperf/tools/internal/compare"
	"gitlab.com/cperf/cperf/tools/internal/evidence"
	"gitlab.com/cperf/cperf/tools/internal/metric"
)

// changeUnit is the unit in which a finding was judged.
type changeUnit struct {
	suffix   string
	decimals int
}

var (
	inPercent = changeUnit{"%", 1}
	inPoints  = changeUnit{" points", 2}
	// inOwnUnit is for a metric that rose from zero, and so has no percentage.
	inOwnUnit = changeUnit{"", 2}
)

func (u changeUnit) signed(value float64) string {
	text := strconv.FormatFloat(math.Abs(value), 'f', u.decimals, 64)
	switch {
	case strings.Trim(text, "0.") == "":
		return text + u.suffix
	case value < 0:
		return "-" + text + u.suffix
	}
	return "+" + text + u.suffix
}

func (u changeUnit) size(value float64) string {
	scale := math.Pow10(u.decimals)
	return significant(math.Round(math.Abs(value)*scale)/scale, 3) + u.suffix
}

// change is a finding in the one unit in which it was judged.
type change struct {
	artifact.Finding
	unit                        changeUnit
	estimate                    float64
	low, high, rulesOut, margin *float64
}

func changeOf(f artifact.Finding) change {
	a, unit := compare.AmountsOf(f), inOwnUnit
	if a.InPoints {
		unit = inPoints
	} else if a.Relative {
		unit = inPercent
	}
	return change{f, unit, a.Change, a.Low, a.High, a.RulesOut, a.Margin}
}

// leading returns the change that stands for an outcome.
func leading(outcome artifact.Outcome, findings []artifact.Finding) (change, bool) {
	f, found := compare.Leading(outcome, findings)
	return changeOf(f), found
}

func changesOf(findings []artifact.Finding, keep func(change) bool) []change {
	var kept []change
	for _, finding := range findings {
		if c := changeOf(finding); keep(c) {
			kept = append(kept, c)
		}
	}
	return kept
}

func anyChange(change) bool { return true }

func judged(outcome artifact.Outcome) func(change) bool {
	return func(c change) bool { return c.Verdict == outcome }
}

func ofTest(name string) func(change) bool {
	return func(c change) bool { return c.Test == name }
}

func (c change) worsening() float64 { return compare.AmountsOf(c.Finding).Worsening }
func (c change) suspect() bool      { return compare.Suspect(c.Finding) }

// shown leaves out the request names that did not change, of which there are many.
func (c change) shown() bool {
	return c.Request == "" || c.suspect() || c.Verdict == artifact.Regressed || c.Verdict == artifact.Improved
}

// boundless is the change, in percent, from which a bound only says that rounds were few.
const boundless = 1000

// interval gives the bounds that the verdict rests on. For "unchanged" that is the
// one-sided bound: the interval at an alarm's confidence may well cross the margin.
func (c change) interval() string {
	if c.Verdict == artifact.Unchanged && c.rulesOut != nil {
		if c.HigherIsBetter {
			return c.unit.signed(-*c.rulesOut) + " at worst"
		}
		return c.unit.signed(*c.rulesOut) + " at worst"
	}
	if c.low == nil || c.high == nil {
		return noFigure
	}
	low := c.unit.signed(*c.low)
	if c.unit == inPoints {
		low = strings.TrimSuffix(low, c.unit.suffix)
	}
	switch {
	case c.unit == inPoints && *c.high-*c.low >= 100:
		return "too wide to tell"
	case c.unit != inPercent || *c.high < boundless:
		return low + " to " + c.unit.signed(*c.high)
	case *c.low <= 0:
		return "too wide to tell"
	}
	return low + " or more"
}

// phrase gives "12.3% more CPU per request".
func (c change) phrase(quote quoter) string {
	if isLogTime(c.Metric) && c.unit == inPercent {
		return c.timePhrase(quote)
	}
	return c.phraseFor(c.estimate, quote)
}

func (c change) phraseFor(amount float64, quote quoter) string {
	words := vocabularyOf(c.Metric, quote)
	direction := words.up
	if amount < 0 {
		direction = words.down
	}
	return c.unit.size(amount) + " " + direction + " " + words.noun
}

// where gives " in GET /books/{id} (browse)", or " in browse".
func (c change) where(quote quoter, nameTest bool) string {
	switch {
	case c.Request != "" && nameTest:
		return " in " + quote(c.Request) + " (" + quote(c.Test) + ")"
	case c.Request != "":
		return " in " + quote(c.Request)
	case nameTest:
		return " in " + quote(c.Test)
	}
	return ""
}

// Change words a finding's estimate as plain text, without its test.
func Change(f artifact.Finding) string {
	c := changeOf(f)
	return c.phrase(bare) + c.where(bare, false)
}

// bound says how large a worsening is still possible. It rounds up, so that it
// never claims more than was shown.
func (c change) bound(quote quoter) string {
	noun, verb := vocabularyOf(c.Metric, quote).noun, "rose"
	if c.HigherIsBetter {
		verb = "fell"
	}
	scale := math.Pow10(c.unit.decimals)
	switch {
	case *c.rulesOut <= 0:
		return noun + " is no worse"
	case c.unit == inPercent && *c.rulesOut >= boundless:
		return "the rounds do not bound " + noun
	case *c.rulesOut >= 10:
		scale = 1
	}
	return noun + " " + verb + " by " + c.unit.size(math.Ceil(*c.rulesOut*scale-1e-9)/scale) + " at most"
}

var changeColumns = []string{"Test", "Metric", "Base", "Head", "Change", "Interval", "Margin", "Verdict"}

// cells follows changeColumns.
func (c change) cells(quote quoter) []string {
	label := metricLabel(c.Metric, quote)
	if c.Request != "" {
		label += " of " + quote(c.Request)
	}
	return []string{
		quote(c.Test), label, Figure(c.Metric, c.Base), Figure(c.Metric, c.Head),
		c.unit.signed(c.estimate), c.interval(), ifMeasured(c.margin, c.unit.size), outcomeWords(c.Verdict),
	}
}

var limitColumns = []string{"Test", "Metric", "Limit", "Measured", "Set by"}

// limitCells follows limitColumns.
func limitCells(limit artifact.BrokenLimit, quote quoter) []string {
	source := "the script"
	switch limit.Source {
	case "":
	case evidence.Source:
		source = "base, where it holds"
	default:
		source = quote(limit.Source)
	}
	return []string{quote(limit.Test), metricLabel(limit.Metric, quote), quote(limit.Expression), limitValue(limit.Threshold), source}
}

func limitValue(t artifact.Threshold) string {
	switch _, known := metric.Find(t.Metric); {
	case t.NoData:
		return "no data"
	case t.Value == nil:
		return noFigure
	case t.Source == evidence.Source:
		return successShare(*t.Value) + " passed"
	case known:
		return Figure(t.Metric, *t.Value)
	}
	return significant(*t.Value, 5)
}

// limitPhrase gives "http_req_duration p(95)<200 (measured 250)".
func limitPhrase(t artifact.Threshold, quote quoter) string {
	text := vocabularyOf(t.Metric, quote).noun + " " + quote(t.Expression)
	switch {
	case t.NoData:
		return text + " (no data)"
	case t.Value == nil:
		return text
	}
	return text + " (measured " + limitValue(t) + ")"
}
