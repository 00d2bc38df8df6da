package matrix

import (
	"net/url"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// issueMarker is the hidden line by which cperf knows its issues and comments
// again. It counts only in what the token's own user wrote.
type issueMarker struct {
	kind            string
	component, test string
	// good and bad are the two sides of the step that regressed. latest is the
	// newest version that the text reports on.
	good, bad, latest string
	metrics           []string
}

// The kinds of issueMarker.
const (
	markDegradation = gitlab.MarkDegradation
	markWorsened    = "worsened"
	markRecovery    = "recovery"
)

func degradationMarker(component string, d artifact.Degradation) issueMarker {
	mark := issueMarker{markDegradation, component, d.Test, d.LastGood(), d.Since.New, d.Since.New, d.Metrics}
	if len(d.Worsened) > 0 {
		mark.latest = d.Worsened[len(d.Worsened)-1].New
	}
	return mark
}

// on puts the marker before a text.
func (m issueMarker) on(text string) string {
	fields := url.Values{"metric": m.metrics}
	for key, value := range map[string]string{"component": m.component, "test": m.test, "good": m.good, "bad": m.bad, "latest": m.latest} {
		if value != "" {
			fields.Set(key, value)
		}
	}
	return gitlab.Marker{Kind: m.kind, Values: fields}.On(text)
}

// issueMarkerIn returns the zero value for a text without a marker.
func issueMarkerIn(text string) issueMarker {
	fields := gitlab.MarkerIn(text)
	return issueMarker{
		fields.Kind, fields.Get("component"), fields.Get("test"), fields.Get("good"), fields.Get("bad"), fields.Get("latest"), fields.Values["metric"],
	}
}

// covers reports whether the marked step leads into the versions that a
// degradation affects. Names alone would not do: when a version starts in one
// run and is a gap in the next, the same degradation has other ends.
func (m issueMarker) covers(r *artifact.Releases, d artifact.Degradation) bool {
	first := r.Index(m.good) + 1
	last := m.newestVersion(r)
	return m.test == d.Test && last > r.Index(d.LastGood()) && (d.Open() || first < r.Index(d.Recovery.New))
}

// newestVersion is the place of the newest version that the marked text reports on.
func (m issueMarker) newestVersion(r *artifact.Releases) int {
	newest := max(r.Index(m.bad), r.Index(m.latest))
	if good := r.Index(m.good); good >= 0 {
		return max(newest, good+1) // the next version stands in for one that was taken out
	}
	return newest
}

// recoveryIn finds a direct comparison that ends the marked degradation. It
// serves an issue whose own step this run did not confirm.
func (m issueMarker) recoveryIn(r *artifact.Releases) *artifact.Pair {
	for _, version := range r.Versions[max(r.Index(m.bad), r.Index(m.latest))+1:] {
		pair := r.Pair(m.good, version.Name)
		if pair == nil || r.Index(version.Name) < r.Index(m.good) {
			continue
		}
		if len(m.metrics) > 0 && pair.Clears(m.test, m.metrics) {
			return pair
		}
	}
	return nil
}
