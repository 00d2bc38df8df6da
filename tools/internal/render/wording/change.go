package wording

import (
	"math"
	"strconv"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/compare"
	"gitlab.com/cperf/cperf/tools/internal/measure/evidence"
	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
)

// ChangeUnit is the unit in which a finding was judged.
type ChangeUnit struct {
	suffix   string
	decimals int
}

var (
	InPercent      = ChangeUnit{"%", 1}
	InWholePercent = ChangeUnit{"%", 0}
	inPoints       = ChangeUnit{" points", 2}
	// inOwnUnit is for a metric that rose from zero, and so has no percentage.
	inOwnUnit = ChangeUnit{"", 2}
)

func (u ChangeUnit) Signed(value float64) string {
	text := strconv.FormatFloat(math.Abs(value), 'f', u.decimals, 64)
	switch {
	case strings.Trim(text, "0.") == "":
		return text + u.suffix
	case value < 0:
		return "-" + text + u.suffix
	}
	return "+" + text + u.suffix
}

func (u ChangeUnit) Size(value float64) string {
	scale := math.Pow10(u.decimals)
	text := Significant(math.Round(math.Abs(value)*scale)/scale, 3)
	if text == "1" {
		return text + strings.TrimSuffix(u.suffix, "s")
	}
	return text + u.suffix
}

// JudgedChange is a finding in the one unit in which it was judged.
type JudgedChange struct {
	artifact.Finding
	Unit                        ChangeUnit
	Estimate                    float64
	Low, High, RulesOut, Margin *float64
}

func ChangeOf(f artifact.Finding) JudgedChange {
	a, unit := compare.AmountsOf(f), inOwnUnit
	if a.InPoints {
		unit = inPoints
	} else if a.Relative {
		unit = InPercent
	}
	return JudgedChange{f, unit, a.Change, a.Low, a.High, a.RulesOut, a.Margin}
}

// Leading returns the change that stands for an outcome.
func Leading(outcome artifact.Outcome, findings []artifact.Finding) (JudgedChange, bool) {
	f, found := compare.Leading(outcome, findings)
	return ChangeOf(f), found
}

func ChangesOf(findings []artifact.Finding, keep func(JudgedChange) bool) []JudgedChange {
	var kept []JudgedChange
	for _, finding := range findings {
		if c := ChangeOf(finding); keep(c) {
			kept = append(kept, c)
		}
	}
	return kept
}

func AnyChange(JudgedChange) bool { return true }

func Judged(outcome artifact.Outcome) func(JudgedChange) bool {
	return func(c JudgedChange) bool { return c.Verdict == outcome }
}

func OfTest(name string) func(JudgedChange) bool {
	return func(c JudgedChange) bool { return c.Test == name }
}

func (c JudgedChange) Worsening() float64 { return compare.AmountsOf(c.Finding).Worsening }

func (c JudgedChange) Suspect() bool { return compare.Suspect(c.Finding) }

// Shown leaves out the request names that did not change, of which there are many.
func (c JudgedChange) Shown() bool {
	return c.Request == "" || c.Suspect() || c.Verdict == artifact.Regressed || c.Verdict == artifact.Improved
}

// boundless is the change, in percent, from which a bound only says that rounds were few.
const boundless = 1000

// Interval gives the bounds that the verdict rests on. For "unchanged" that is the
// one-sided bound: the interval at an alarm's confidence may well cross the margin.
func (c JudgedChange) Interval() string {
	if c.Verdict == artifact.Unchanged && c.RulesOut != nil {
		if c.HigherIsBetter {
			return c.Unit.Signed(-*c.RulesOut) + " at worst"
		}
		return c.Unit.Signed(*c.RulesOut) + " at worst"
	}
	if c.Low == nil || c.High == nil {
		return NoFigure
	}
	low := c.Unit.Signed(*c.Low)
	if c.Unit == inPoints {
		low = strings.TrimSuffix(low, c.Unit.suffix)
	}
	switch {
	case c.Unit == inPoints && *c.High-*c.Low >= 100:
		return "too wide to tell"
	case c.Unit != InPercent || *c.High < boundless:
		return low + " to " + c.Unit.Signed(*c.High)
	case *c.Low <= 0:
		return "too wide to tell"
	}
	return low + " or more"
}

// Phrase gives "12.3% more CPU per request".
func (c JudgedChange) Phrase(quote usertext.Quoter) string {
	if isLogTime(c.Metric) && c.Unit == InPercent {
		return c.timePhrase(quote)
	}
	return c.phraseFor(c.Estimate, quote)
}

func (c JudgedChange) phraseFor(amount float64, quote usertext.Quoter) string {
	words := VocabularyOf(c.Metric, quote)
	direction := words.up
	if amount < 0 {
		direction = words.down
	}
	return c.Unit.Size(amount) + " " + direction + " " + words.Noun
}

// Where gives " in GET /books/{id} (browse)", or " in browse".
func (c JudgedChange) Where(quote usertext.Quoter, nameTest bool) string {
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
	c := ChangeOf(f)
	return c.Phrase(usertext.Bare) + c.Where(usertext.Bare, false)
}

// bound says how large a worsening is still possible. It rounds up, so that it
// never claims more than was shown.
func (c JudgedChange) bound(quote usertext.Quoter) string {
	noun, verb := VocabularyOf(c.Metric, quote).Noun, "rose"
	if c.HigherIsBetter {
		verb = "fell"
	}
	scale := math.Pow10(c.Unit.decimals)
	switch {
	case *c.RulesOut <= 0:
		return noun + " is no worse"
	case c.Unit == InPercent && *c.RulesOut >= boundless:
		return "the rounds do not bound " + noun
	case *c.RulesOut >= 10:
		scale = 1
	}
	return noun + " " + verb + " by " + c.Unit.Size(math.Ceil(*c.RulesOut*scale-1e-9)/scale) + " at most"
}

var ChangeColumns = []string{"Test", "Metric", "Base", "Head", "Change", "Interval", "Margin", "Verdict"}

// Cells follows changeColumns.
func (c JudgedChange) Cells(quote usertext.Quoter) []string {
	label := MetricLabel(c.Metric, quote)
	if c.Request != "" {
		label += " of " + quote(c.Request)
	}
	return []string{
		quote(c.Test), label, Figure(c.Metric, c.Base), Figure(c.Metric, c.Head),
		c.Unit.Signed(c.Estimate), c.Interval(), IfMeasured(c.Margin, c.Unit.Size), OutcomeWords(c.Verdict),
	}
}

var LimitColumns = []string{"Test", "Metric", "Limit", "Measured", "Set by"}

// LimitCells follows limitColumns.
func LimitCells(limit artifact.BrokenLimit, quote usertext.Quoter) []string {
	source := "the script"
	switch limit.Source {
	case "":
	case evidence.Source:
		source = "base, where it holds"
	default:
		source = quote(limit.Source)
	}
	return []string{quote(limit.Test), MetricLabel(limit.Metric, quote), quote(limit.Expression), limitValue(limit.Threshold), source}
}

func limitValue(t artifact.Threshold) string {
	switch _, known := metric.Find(t.Metric); {
	case t.NoData:
		return "no data"
	case t.Value == nil:
		return NoFigure
	case t.Source == evidence.Source:
		return SuccessShare(*t.Value) + " passed"
	case known:
		return Figure(t.Metric, *t.Value)
	}
	return Significant(*t.Value, 5)
}

// LimitPhrase gives "http_req_duration p(95)<200 (measured 250)".
func LimitPhrase(t artifact.Threshold, quote usertext.Quoter) string {
	text := VocabularyOf(t.Metric, quote).Noun + " " + quote(t.Expression)
	switch {
	case t.NoData:
		return text + " (no data)"
	case t.Value == nil:
		return text
	}
	return text + " (measured " + limitValue(t) + ")"
}
