package publication

import (
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/htmlpage"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
	"gitlab.com/cperf/cperf/tools/matrix/internal/chain"
)

func pointOf(total chain.Sum, version, origin string) chainPoint {
	f := total.Finding()
	point := chainPoint{Label: version, Ratio: 1 + *f.ChangePct/100, Class: "head"}
	point.Description = version + " against " + origin + ": " + ratioChange(point.Ratio)
	if f.LowPct != nil {
		point.Low, point.High = 1+*f.LowPct/100, 1+*f.HighPct/100
		point.Description += " (" + ratioChange(point.Low) + " to " + ratioChange(point.High) + ")"
	}
	return point
}

func ratioChange(ratio float64) string { return wording.InPercent.Signed((ratio - 1) * 100) }

// ratioIn reports false for the error rate, which is judged in points, and for a change from or to zero.
func ratioIn(step *artifact.Pair, test, metric string) (artifact.Finding, bool) {
	f, ok := chain.Key{Test: test, Metric: metric}.In(step)
	return f, ok && wording.ChangeOf(f).Unit == wording.InPercent
}

// chainOf multiplies one metric's ratios along the versions. Where a step has
// none, the line ends, and the next one begins at one again.
func (r Report) chainOf(test, metric string) []chainPoint {
	points := make([]chainPoint, len(r.Versions))
	var total chain.Sum
	var origin, previous int
	for i, version := range r.Versions {
		name := usertext.Bare(version.Name)
		if version.Failure != "" {
			points[i] = chainPoint{Label: name, Description: name + " could not start", Gap: true}
			continue
		}
		f, ok := ratioIn(r.stepTo(version.Name), test, metric)
		if !ok {
			points[i], total, origin, previous = chainPoint{Label: name}, chain.Sum{}, i, i
			continue
		}
		if start := &points[origin]; previous == origin {
			start.Ratio, start.Begins, start.Class, start.Description = 1, true, "head", start.Label+": the line begins here"
		}
		total, previous = total.Plus(f), i
		points[i] = pointOf(total, name, points[origin].Label)
		if f.Verdict != artifact.Unchanged {
			points[i].Class = string(wording.OutcomeSeverity(f.Verdict))
		}
	}
	return points
}

// chainPanels returns a chart for each metric of a test that has a ratio.
func (r Report) chainPanels(test string) []htmlpage.Panel {
	var metrics []string
	var panels []htmlpage.Panel
	for _, step := range r.Chain() {
		for _, f := range step.FindingsOf(test) {
			if _, ok := ratioIn(step, test, f.Metric); !ok || slices.Contains(metrics, f.Metric) {
				continue
			}
			metrics = append(metrics, f.Metric)
			title := wording.MetricLabel(f.Metric, usertext.Bare)
			if f.HigherIsBetter {
				title += " (higher is better)"
			}
			panels = append(panels, htmlpage.Panel{Title: title, Chart: chainChart{
				Description: title + " of " + usertext.Bare(test) + " across versions",
				Format:      func(ratio float64) string { return wording.InWholePercent.Signed((ratio - 1) * 100) },
				Points:      r.chainOf(test, f.Metric),
			}.SVG()})
		}
	}
	return panels
}
