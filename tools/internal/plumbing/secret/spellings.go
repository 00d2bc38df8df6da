package secret

import (
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

// minLineLength keeps a key file's braces and short field names from being masked.
const minLineLength = 8

// respellings are the escapes that begin with no mark of their own: a form's
// space, and the quotes of CSV, SQL, YAML and shells.
var respellings = [][2]string{{" ", "+"}, {`"`, `""`}, {`'`, `''`}, {`'`, `'\''`}, {`'`, `'"'"'`}}

// spellings returns the patterns for a value. Each also matches with any of its
// characters escaped, so only what changes a value in other ways is listed here.
func spellings(value string) []string {
	trimmed := strings.TrimSpace(value)
	if len(trimmed) < minLength {
		return nil
	}
	var all []string
	for _, whole := range unique([]string{value, trimmed}) {
		inHex := hex.EncodeToString([]byte(whole))
		all = slices.Concat(all, []string{whole, inHex, strings.ToUpper(inHex)}, inBase64(whole))
		for _, change := range respellings {
			// At either end, a second quote could be the one that encloses the value in JSON.
			if change[0] != `"` || strings.Trim(whole, `"`) == whole {
				all = append(all, strings.ReplaceAll(whole, change[0], change[1]))
			}
		}
		// Basic authentication in browsers and in Python encodes to Latin-1 first.
		if latin, err := charmap.ISO8859_1.NewEncoder().String(whole); err == nil && latin != whole && len(latin) >= minLength {
			all = append(all, inBase64(latin)...)
		}
	}
	for line := range strings.Lines(trimmed) {
		if line = strings.TrimSpace(line); len(line) >= minLineLength {
			all = append(all, line)
		}
	}
	return unique(all)
}

func unique(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

// inBase64 also covers a value inside a longer text, such as user:password,
// where it can begin at any of three offsets and its neighbours blur both ends.
func inBase64(value string) []string {
	var all []string
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		whole := encoding.EncodeToString([]byte(value))
		all = append(all, whole, strings.TrimRight(whole, "="))
		for offset := range 3 {
			shifted := encoding.EncodeToString(append(make([]byte, offset), value...))
			inner := shifted[(offset*8+5)/6 : (offset+len(value))*8/6]
			all = append(all, inner)
			// A line may be wrapped before a match has come far enough to pass over that.
			if rest := inner[keyLength-1:]; len(rest) >= minLineLength {
				all = append(all, rest)
			}
		}
	}
	return all
}
