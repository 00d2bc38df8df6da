package artifact

import (
	"iter"
	"slices"
)

// PairedRounds yields base's and head's side of each round.
func PairedRounds(base, head *Test) iter.Seq2[Round, Round] {
	return func(yield func(base, head Round) bool) {
		for _, round := range head.Rounds {
			i := slices.IndexFunc(base.Rounds, func(r Round) bool { return r.Round == round.Round })
			if i >= 0 && !yield(base.Rounds[i], round) {
				return
			}
		}
	}
}
