package config

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/spelling"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/textfile"
)

const (
	longestRemark = 600
	maxTextBytes  = 256 << 10
)

// decodeVersion returns the name of a version, which is written alone or in a mapping.
func (l *Versions) decodeVersion(item value) (name string) {
	if !item.isMapping() {
		return item.text()
	}
	var details artifact.VersionDetails
	named, faults := false, len(item.problems)
	item.fields(keys{
		"name":  func(v value) { name, named = v.text(), true },
		"value": func(v value) { details.Value = parsed(v, parseWord) },
		"ref":   func(v value) { details.Ref = parsed(v, parseWord) },
		"date":  func(v value) { details.Date = parsed(v, parseDate) },
		"link":  func(v value) { details.Link = parsed(v, parseLink) },
		"note":  func(v value) { details.Note = v.remark() },
		"variables": func(v value) {
			details.Variables = v.variables()
			if _, ok := details.Variables[l.Variable]; ok {
				v.fail("sets "+l.Variable+", which carries the version", `give that as "value", beside the name`)
			}
		},
	})
	if !named {
		// Its keys are then beside the point: "- 1.1: {...}" would get "unknown key".
		item.problems = item.problems[:faults]
		item.report("this version has no name", `write "- name: 1.1", with the other keys below it`)
	}
	put(&l.Details, name, details)
	return name
}

func put[V any](entries *map[string]V, key string, value V) {
	if *entries == nil {
		*entries = map[string]V{}
	}
	(*entries)[key] = value
}

func parseWord(text string) (string, error) {
	if strings.ContainsFunc(text, unicode.IsSpace) || strings.HasPrefix(text, "-") {
		return "", errors.New("write one word that does not begin with -")
	}
	return text, nil
}

func parseDate(text string) (time.Time, error) {
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		// InfluxDB's clock ends in 2262.
		if date, err := time.Parse(layout, text); err == nil && date.Year() >= 1970 && date.Year() < 2262 {
			return date, nil
		}
	}
	return time.Time{}, errors.New("write the year first, as in 2026-01-31 or 2026-01-31T09:30:00Z")
}

func parseLink(text string) (string, error) {
	if link, err := url.Parse(text); err != nil || link.Host == "" || link.User != nil || link.Scheme != "https" && link.Scheme != "http" {
		return "", errors.New("give an address that begins with https://, without a password")
	}
	return text, nil
}

// remark reads a sentence or two for the site and the post.
func (v value) remark() string {
	text := strings.Join(strings.Fields(v.text()), " ")
	if utf8.RuneCountInString(text) > longestRemark {
		v.fail(fmt.Sprintf("is longer than %d characters", longestRemark), `shorten it, and put the rest in the file that "text" names`)
	}
	return text
}

func (l *Versions) decodeAdvisory(item value) {
	var a artifact.Advisory
	faults := len(item.problems)
	item.fields(keys{
		"test":       func(v value) { a.Test = v.text() },
		"since":      func(v value) { a.Since = v.text() },
		"affects":    func(v value) { a.Affects = v.remark() },
		"workaround": func(v value) { a.Workaround = v.remark() },
		"fixed_in":   func(v value) { a.FixedIn = parsed(v, parseWord) },
	})
	switch since, fixed := slices.Index(l.Names, a.Since), slices.Index(l.Names, a.FixedIn); {
	case len(item.problems) > faults:
	case a.Test == "" || a.Since == "":
		item.report("this degradation lacks its test or its version", `write "- test: search" and "since: 1.10", as the site names them`)
	case since < 0:
		item.report(fmt.Sprintf("this degradation is since %q, which is not among the versions", a.Since), spelling.Remedy(a.Since, l.Names))
	case fixed >= 0 && fixed <= since:
		item.report(fmt.Sprintf("this degradation is fixed in %s, which does not come after %s", a.FixedIn, a.Since), "name the first release with the fix")
	case slices.ContainsFunc(l.Publishing.Advisories, func(b artifact.Advisory) bool { return b.Test == a.Test && b.Since == a.Since }):
		item.report(fmt.Sprintf("the degradation of %q since %s is already listed", a.Test, a.Since), "keep one of the two")
	default:
		l.Publishing.Advisories = append(l.Publishing.Advisories, a)
	}
}

// readText reads the file that a list names. It will be published, so no link may lead it out of the repository.
func readText(root string, list *File, name string) (string, cli.Problems) {
	dir, _ := filepath.Abs(filepath.Dir(list.path)) // the list was just read from there
	if real, err := filepath.EvalSymlinks(dir); err == nil {
		dir = real
	}
	if !compose.Inside(root, dir) {
		root = dir
	}
	const remedy = "name a Markdown file of the repository, from the folder of this list"
	if filepath.IsAbs(name) || !compose.Inside(root, filepath.Join(dir, name)) {
		return "", cli.Problems{list.Problem("text", fmt.Sprintf("the text %q is outside the repository", name), remedy)}
	}
	text, err := textfile.Read(filepath.Join(dir, name), maxTextBytes)
	if err != nil {
		return "", cli.Problems{list.Problem("text", fmt.Sprintf("the text %q cannot be read: %v", name, err), remedy)}
	}
	return strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))), nil
}
