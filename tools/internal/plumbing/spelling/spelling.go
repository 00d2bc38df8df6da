// Package spelling finds the name that a user probably meant.
package spelling

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Closest returns the known name that word is a slip for, if there is one.
// Case, hyphens and underscores do not count as differences.
func Closest(word string, known []string) (string, bool) {
	word = fold(word)
	best, limit := "", min(2, (len(word)+1)/3)+1
	for _, name := range slices.Sorted(slices.Values(known)) {
		if distance := distance(word, fold(name)); distance < limit {
			best, limit = name, distance
		}
	}
	return best, best != ""
}

// Remedy returns `did you mean "x"?`, or else lists the choices.
func Remedy(word string, known []string) string {
	if name, ok := Closest(word, known); ok {
		return fmt.Sprintf("did you mean %q?", name)
	}
	return "use one of " + strings.Join(slices.Sorted(slices.Values(known)), ", ")
}

// distance counts two swapped neighbours as one slip, not two.
func distance(a, b string) int {
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] && a[i] == b[i+1] && a[i+1] == b[i] && a[:i] == b[:i] && a[i+2:] == b[i+2:] {
			return 1
		}
	}
	return levenshtein.ComputeDistance(a, b)
}

var separators = strings.NewReplacer("-", "", "_", "")

func fold(word string) string { return separators.Replace(strings.ToLower(word)) }
