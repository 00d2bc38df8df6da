package compose

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/schema"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/spelling"
)

const seeSpecification = "correct it as the Compose specification describes"

// compose-go's errors are text, in which these find the place that is meant.
var (
	schemaPrefix = regexp.MustCompile(`^validating .*?\.ya?ml: +`)
	keyPath      = regexp.MustCompile(`\b(?:services|volumes|networks|secrets|configs|include)(?:[.\[][\w.\[\]-]*[\w\]])`)
	serviceName  = regexp.MustCompile(`service "?([\w.-]+)`)
	unknownKeys  = regexp.MustCompile(`additional propert(?:y|ies) '(.*)' not allowed`)
	lineNumber   = regexp.MustCompile(`^line (\d+): `)
	lastWord     = regexp.MustCompile(`: "?([^\s"]+)"?$`)
)

// explain reports one of compose-go's errors, unless its line has a problem already.
func (l *loading) explain(err error) {
	if bad, ok := errors.AsType[*envFileError](err); ok {
		at := position{file: bad.file}
		if match := lineNumber.FindStringSubmatch(bad.err.Error()); match != nil {
			at.line, _ = strconv.Atoi(match[1])
		}
		if !bad.ofSyntax {
			l.report(at, strings.TrimPrefix(bad.err.Error(), fmt.Sprintf("line %d: ", at.line)), growthRemedy)
			return
		}
		// The parser's message quotes the line, which may hold a password.
		l.report(at, "not a valid env file", "write one NAME=value on each line, close every quote, and give each ${NAME:?} a value")
		return
	}
	message := schemaPrefix.ReplaceAllString(err.Error(), "")
	message = strings.TrimSuffix(strings.Join(strings.Fields(message), " "), ": invalid compose project")
	message = strings.ReplaceAll(message, l.Root+"/", "")
	path := pathIn(message)
	if match := unknownKeys.FindStringSubmatch(message); match != nil {
		l.reportKeys(path, strings.Split(match[1], "', '"))
		return
	}
	if last := len(path) - 1; last > 0 && strings.HasSuffix(message, " false schema") {
		l.reportKeys(path[:last], path[last:])
		return
	}
	at := l.locate(path...)
	if match := lastWord.FindStringSubmatch(message); path == nil && match != nil {
		at = l.locateValue(match[1])
	}
	if !l.knows(at, message) {
		l.report(at, message, seeSpecification)
	}
}

func (l *loading) reportKeys(parent, unknown []string) {
	for _, key := range unknown {
		l.report(l.below(parent...)(key), fmt.Sprintf("unknown key %q", key), keyRemedy(key))
	}
}

func (l *loading) knows(at position, message string) bool {
	return slices.ContainsFunc(l.problems, func(p cli.Problem) bool {
		return p.File == l.relative(at.file) && p.Line == at.line || p.Cause == message
	})
}

func pathIn(message string) []string {
	if path := keyPath.FindString(message); path != "" {
		return strings.FieldsFunc(path, func(r rune) bool { return r == '.' || r == '[' || r == ']' })
	}
	if match := serviceName.FindStringSubmatch(message); match != nil {
		return []string{"services", match[1]}
	}
	return nil
}

// locateValue finds a bad port or mount, whose errors quote the value and no more.
func (l *loading) locateValue(text string) position {
	for _, doc := range l.documents {
		for _, name := range slices.Sorted(maps.Keys(mappingOf(doc.data["services"]))) {
			for _, key := range []string{"ports", "volumes"} {
				for i, item := range stringsOf(mappingOf(mappingOf(doc.data["services"])[name])[key]) {
					if strings.Contains(item, strings.TrimSuffix(text, ":")) {
						at, _ := doc.locate("services", name, key, strconv.Itoa(i))
						return at
					}
				}
			}
		}
	}
	return position{file: l.File}
}

// checkSchema validates each key alone, because compose-go stops at one fault.
// It removes the faulty keys from the documents' data.
func (l *loading) checkSchema() {
	check := func(part, parent map[string]any, key string) {
		if err := schema.Validate(part); err != nil && !strings.HasPrefix(err.Error(), "json:") {
			l.explain(err)
			delete(parent, key)
		}
	}
	for _, doc := range l.documents {
		for section, content := range doc.data {
			if section != "services" {
				check(map[string]any{section: content}, doc.data, section)
				continue
			}
			for name, service := range mappingOf(content) {
				for key, value := range mappingOf(service) {
					check(map[string]any{section: map[string]any{name: map[string]any{key: value}}}, mappingOf(service), key)
				}
			}
		}
	}
}

func keyRemedy(key string) string {
	var specification any
	_ = json.Unmarshal([]byte(schema.Schema), &specification) // embedded, and valid
	switch known, ok := spelling.Closest(key, schemaKeys(specification)); {
	case ok && known == key:
		return "it belongs elsewhere: check its indentation"
	case ok:
		return fmt.Sprintf("did you mean %q?", known)
	}
	return `remove it, or begin its name with "x-"`
}

func schemaKeys(value any) []string {
	keys := slices.Collect(maps.Keys(mappingOf(mappingOf(value)["properties"])))
	items, _ := value.([]any)
	for _, child := range slices.AppendSeq(items, maps.Values(mappingOf(value))) {
		keys = append(keys, schemaKeys(child)...)
	}
	return keys
}
