package compare

import (
	"math"

	"gonum.org/v1/gonum/stat/combin"
)

// Count is how often something happened, in how many trials.
type Count struct{ Hits, Of int64 }

// Share is from 0 to 1, and 0 without any trial.
func (c Count) Share() float64 { return float64(c.Hits) / float64(max(c.Of, 1)) }

// Exceeds reports whether the share is larger than another's, by Fisher's exact
// test, one-sided. It assumes independent trials.
func (c Count) Exceeds(other Count, alpha float64) bool {
	if c.Hits > c.Of || other.Hits < 0 || other.Hits > other.Of || other.Of == 0 || c.Share() <= other.Share() {
		return false
	}
	hits, all := float64(c.Hits+other.Hits), float64(c.Of+other.Of)
	tail := 0.0
	for k := float64(c.Hits); k <= min(hits, float64(c.Of)); k++ {
		term := math.Exp(combin.LogGeneralizedBinomial(float64(c.Of), k) +
			combin.LogGeneralizedBinomial(float64(other.Of), hits-k) - combin.LogGeneralizedBinomial(all, hits))
		if tail += term; term <= tail*1e-9 || tail >= alpha {
			break
		}
	}
	return tail < alpha
}
