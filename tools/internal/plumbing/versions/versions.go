// Package versions orders release names, image tags and the names of files that
// hold a version. Any two strings can be compared, and only equal strings tie,
// so the result of a sort does not depend on the order of its input.
package versions

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var (
	// A v or a dot tells the version from other digits, as in 10k_v13-11-0 or k6-1.2.
	markedNumber = regexp.MustCompile(`(?:^|[^a-z0-9])v(\d+(?:(?:\.\d+)+|(?:-\d+)+|(?:_\d+)+)?)|(\d+(?:\.\d+)+)`)
	anyNumber    = regexp.MustCompile(`(?:^|[^a-z0-9])(\d+(?:[-_]\d+)*)(?:$|[^a-z0-9]|rc|alpha|beta|pre)`)
	token        = regexp.MustCompile(`\d+|\pL+`)
	// shortStage is a pre-release as Python writes it: 1.0a1, 1.0b2.
	shortStage = regexp.MustCompile(`^[ab]\d`)
)

// The stages of a release, earliest first.
const (
	development = iota
	alpha
	beta
	preview
	candidate
	released
)

var stages = map[string]int{
	"dev": development, "snapshot": development, "nightly": development, "canary": development,
	"alpha": alpha, "beta": beta, "pre": preview, "preview": preview, "prerelease": preview, "rc": candidate,
}

// The kinds of name, earliest first.
const (
	unrecorded = iota // GPT's "vunknown", from before it could ask for the version
	numbered
	unnumbered // "latest", "main"
)

type key struct {
	kind   int
	number []string
	stage  int
	rest   []string
}

// Compare returns -1 if a is the earlier version, +1 if b is, and 0 if they are
// the same string. Numbers count as numbers (12.9 before 12.10), whatever is
// written in front of them; a pre-release comes before its release; an edition
// such as -ee only breaks ties; a name without a version comes last.
func Compare(a, b string) int {
	x, y := keyOf(a), keyOf(b)
	return cmp.Or(
		cmp.Compare(x.kind, y.kind),
		slices.CompareFunc(x.number, y.number, compareTokens),
		cmp.Compare(x.stage, y.stage),
		slices.CompareFunc(x.rest, y.rest, compareTokens),
		strings.Compare(a, b),
	)
}

// Numbered reports whether a name holds a version or a date, and so whether its
// place in the order says anything about its age.
func Numbered(name string) bool { return keyOf(name).kind != unnumbered }

func keyOf(name string) key {
	name = strings.ToLower(name)
	if _, rest, ok := strings.Cut(name, "_vunknown"); ok {
		return key{kind: unrecorded, rest: token.FindAllString(rest, -1)}
	}
	number, rest := findNumber(name)
	if number == "" {
		return key{kind: unnumbered, rest: token.FindAllString(name, -1)}
	}
	k := key{kind: numbered, number: token.FindAllString(number, -1), stage: released}
	for len(k.number) > 0 && strings.Trim(k.number[len(k.number)-1], "0") == "" {
		k.number = k.number[:len(k.number)-1] // 12.10 is 12.10.0
	}
	if shortStage.MatchString(rest) {
		k.stage = alpha + int(rest[0]-'a')
	}
	rest, _, _ = strings.Cut(rest, "+") // build metadata
	for _, word := range token.FindAllString(rest, -1) {
		if stage, ok := stages[word]; ok && k.stage == released {
			k.stage = stage
		} else if word != "ee" && word != "ce" {
			k.rest = append(k.rest, word)
		}
	}
	return k
}

func findNumber(name string) (number, rest string) {
	for _, pattern := range []*regexp.Regexp{markedNumber, anyNumber} {
		at := pattern.FindStringSubmatchIndex(name)
		for group := 2; group < len(at); group += 2 {
			if at[group] >= 0 {
				return name[at[group]:at[group+1]], name[at[group+1]:]
			}
		}
	}
	return "", name
}

// compareTokens puts numbers, of any length, before words.
func compareTokens(a, b string) int {
	if a[0] > '9' || b[0] > '9' {
		return strings.Compare(a, b)
	}
	a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}
