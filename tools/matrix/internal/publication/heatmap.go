package publication

import (
	"cmp"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

// heatCell is how one test changed on the way to one version.
type heatCell struct {
	// Text is the change, or the reason why there is none; Detail is its metric.
	Text, Detail, Interval, Description string
	Outcome                             artifact.Outcome
	// Depth grades a proven change from 1 to 3.
	Depth int
	Gap   bool
}

// The sizes, in percent, from which a change is shaded more deeply.
const largeChange, hugeChange = 15, 40

func (r Report) heatCell(test string, version artifact.Release, quote usertext.Quoter) heatCell {
	step := r.stepTo(version.Name)
	switch {
	case version.Failure != "":
		return heatCell{Text: "gap", Description: "The version could not start", Gap: true}
	case step == nil:
		return heatCell{Text: wording.NoFigure, Description: "Not compared"}
	case slices.Contains(step.Added, test):
		return heatCell{Text: "added"}
	case slices.Contains(step.Removed, test):
		return heatCell{Text: "removed"}
	}
	c, ok := leadingFinding(step, test)
	if !ok {
		return heatCell{Text: wording.NoFigure, Description: usertext.SingleLine(cmp.Or(testIn(step, test).Reason, step.Reason, "Not measured"), usertext.MaxSentenceRunes)}
	}
	cell := heatCell{
		Text: c.Unit.Signed(c.Estimate), Detail: wording.VocabularyOf(c.Metric, quote).Noun, Outcome: c.Verdict,
		Description: wording.Capitalised(wording.OutcomeWords(c.Verdict)) + " against " + quote(step.Old) + ": " + sizeIn(step, test, quote),
	}
	if c.Interval() != wording.NoFigure {
		cell.Interval = c.Interval()
	}
	switch size := max(c.Estimate, -c.Estimate); {
	case c.Verdict != artifact.Regressed && c.Verdict != artifact.Improved:
	case size >= hugeChange || c.Unit != wording.InPercent:
		cell.Depth = 3
	case size >= largeChange:
		cell.Depth = 2
	default:
		cell.Depth = 1
	}
	return cell
}

// laterVersions are those that can have a change, newest first: all but the oldest, unless it is a gap.
func (r Report) laterVersions() []artifact.Release {
	versions := slices.Clone(r.Versions)
	if len(versions) > 0 && versions[0].Failure == "" {
		versions = versions[1:]
	}
	slices.Reverse(versions)
	return versions
}
