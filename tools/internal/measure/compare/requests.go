package compare

import (
	"maps"
	"math"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

const (
	// requestShare is the most of a test's false-alarm rate that its request names take.
	requestShare = 0.4
	// requestMargins widens the margins for one name of several. A small change in
	// all of them shows in the test's own metrics.
	requestMargins = 2
	// From fewestPeers names on, each is also compared with the others. peerStartSpread
	// is what is assumed of that between starts, in percent.
	fewestPeers     = 4
	peerStartSpread = 2
	// suspectRequestAlpha is the chance that any request name of the same code is suspect at a look.
	suspectRequestAlpha = 0.05
)

// requestChanges estimates each request name's changes, in order of name.
func requestChanges(head *artifact.Test, pairs []pair, paced bool) (changes []change) {
	byName := pairsByName(pairs)
	changes = make([]change, 0, 3*len(byName))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		for _, r := range builtinRules(head, byName[name]) {
			if r.Weight = r.RequestWeight; len(byName) > 1 {
				r.Margin *= requestMargins
			}
			if r.Weight == 0 {
				continue
			}
			if c, ok := measure(r, byName[name], paced); ok && c.rounds >= MinRounds {
				c.request, c.ofSeveral = name, len(byName) > 1
				if r.Median && len(byName) >= fewestPeers && c.margins() >= 1 {
					c.againstPeers = c.peerEstimate(pairs, paced)
				}
				changes = append(changes, c)
			}
		}
	}
	return changes
}

// peerEstimate estimates by how much more a request name changed than the test's
// other names did in the same rounds (difference in differences). That cancels what
// background load, or a start, does to all of them, which is most of the noise. It may return nil.
func (c change) peerEstimate(pairs []pair, paced bool) *estimate {
	var contrasts []float64
	var starts []int
	var inverseRequests float64
	for _, p := range pairs {
		own, found := p.ratioOf(c.request, c.Name)
		var peers []float64
		for name := range p.head.Names {
			if ratio, ok := p.ratioOf(name, c.Name); ok && name != c.request {
				peers = append(peers, ratio)
			}
		}
		if found && len(peers) >= fewestPeers-1 {
			contrasts, starts = append(contrasts, own-median(peers)), append(starts, p.head.Start)
			inverseRequests += 1 / float64(max(p.head.Names[c.request].Requests, 1))
		}
	}
	if len(contrasts) < MinRounds {
		return nil
	}
	return new(estimateMean(huberValues(contrasts), starts, noiseModel{
		startSpread: c.scale.inner(peerStartSpread), adjacent: paced,
		roundVariance: c.RequestSpread * c.RequestSpread / 1e4 * inverseRequests / float64(len(contrasts)),
	}))
}

// usePeers takes a request name's uncertainty from the comparison with its peers, where
// that is smaller. Each of the two tests gets half of alpha (Bonferroni).
func (c *change) usePeers() {
	if c.againstPeers == nil {
		return
	}
	c.alpha, c.suspectAlpha = c.alpha/2, c.suspectAlpha/2
	// Only what the name lost by itself counts, and only as far as it lost at all.
	peers := *c.againstPeers
	if proven := min(peers.mean, c.mean); proven > 0 && peers.df > 0 && peers.stdErr/proven < c.stdErr/c.mean {
		c.stdErr, c.df = peers.stdErr*c.mean/proven, peers.df
	}
}

// ratioOf returns the log ratio of a figure of one request name, if both sides have it.
func (p pair) ratioOf(name, figure string) (float64, bool) {
	before, after := p.base.Names[name].Figures[figure], p.head.Names[name].Figures[figure]
	return math.Log(after / before), before > 0 && after > 0
}

// pairsByName takes rounds apart, as if each name that both sides served were a test.
func pairsByName(pairs []pair) map[string][]pair {
	byName := map[string][]pair{}
	for _, p := range pairs {
		for name, head := range p.head.Names {
			if base, ok := p.base.Names[name]; ok {
				if byName[name] == nil {
					byName[name] = make([]pair, 0, len(pairs))
				}
				byName[name] = append(byName[name], pair{
					&artifact.Round{Start: p.base.Start, Requests: base.Requests, Figures: base.Figures},
					&artifact.Round{Start: p.head.Start, Requests: head.Requests, Figures: head.Figures},
				})
			}
		}
	}
	return byName
}

// ratioByName returns the mean log ratio of a figure over a round's request
// names, weighted by their requests. It reports false if no name has the figure.
func (p pair) ratioByName(figure string) (float64, bool) {
	var sum, weights float64
	for _, name := range slices.Sorted(maps.Keys(p.head.Names)) {
		if ratio, ok := p.ratioOf(name, figure); ok {
			weight := float64(min(p.base.Names[name].Requests, p.head.Names[name].Requests))
			sum, weights = sum+weight*ratio, weights+weight
		}
	}
	return sum / weights, weights > 0
}
