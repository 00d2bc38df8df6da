package publication

import (
	"math"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/htmlpage"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

// product is a product of paired ratios. The pairs are measured apart, so their
// errors are taken as independent: on the logarithmic scale, the squared
// distances to their bounds add up.
type product struct {
	log, below, above float64
	// unbounded is set once a factor has no interval.
	unbounded bool
}

func (p product) times(f artifact.Finding) product {
	step := math.Log1p(*f.ChangePct / 100)
	p.log += step
	if f.LowPct == nil || f.HighPct == nil || *f.LowPct <= -100 {
		p.unbounded = true
		return p
	}
	p.below = math.Hypot(p.below, step-math.Log1p(*f.LowPct/100))
	p.above = math.Hypot(p.above, math.Log1p(*f.HighPct/100)-step)
	return p
}

func (p product) link(version, origin string) chainPoint {
	link := chainPoint{Label: version, Ratio: math.Exp(p.log), Class: "head"}
	link.Description = version + " against " + origin + ": " + ratioChange(link.Ratio)
	if !p.unbounded {
		link.Low, link.High = math.Exp(p.log-p.below), math.Exp(p.log+p.above)
		link.Description += " (" + ratioChange(link.Low) + " to " + ratioChange(link.High) + ")"
	}
	return link
}

func ratioChange(ratio float64) string { return wording.InPercent.Signed((ratio - 1) * 100) }

// hasRatio is false for the error rate, which is judged in points, and for a
// change from or to zero.
func hasRatio(f artifact.Finding) bool {
	return f.Metric != artifact.MetricErrors && f.ChangePct != nil && *f.ChangePct > -100
}

func ratioIn(step *artifact.Pair, test, metric string) (artifact.Finding, bool) {
	if step != nil {
		for _, f := range step.Findings {
			if f.Test == test && f.Metric == metric {
				return f, hasRatio(f)
			}
		}
	}
	return artifact.Finding{}, false
}

// chainOf multiplies one metric's ratios along the versions. Where a step has
// none, the line ends, and the next one begins at one again.
func (r Report) chainOf(test, metric string) []chainPoint {
	links := make([]chainPoint, len(r.Versions))
	var total product
	var origin, previous int
	for i, version := range r.Versions {
		name := usertext.Bare(version.Name)
		if version.Failure != "" {
			links[i] = chainPoint{Label: name, Description: name + " could not start", Gap: true}
			continue
		}
		f, ok := ratioIn(r.stepTo(version.Name), test, metric)
		if !ok {
			links[i], total, origin, previous = chainPoint{Label: name}, product{}, i, i
			continue
		}
		if start := &links[origin]; previous == origin {
			start.Ratio, start.Begins, start.Class, start.Description = 1, true, "head", start.Label+": the line begins here"
		}
		total, previous = total.times(f), i
		links[i] = total.link(name, links[origin].Label)
		if f.Verdict != artifact.Unchanged {
			links[i].Class = string(wording.OutcomeSeverity(f.Verdict))
		}
	}
	return links
}

// chainPanels returns a chart for each metric of a test that has a ratio.
func (r Report) chainPanels(test string) []htmlpage.Panel {
	var metrics []string
	var panels []htmlpage.Panel
	for _, step := range r.Chain() {
		for _, f := range step.FindingsOf(test) {
			if !hasRatio(f) || slices.Contains(metrics, f.Metric) {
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
