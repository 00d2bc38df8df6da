package compose

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/compose-spec/compose-go/v2/template"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/secret"
)

var (
	anyReference   = regexp.MustCompile(`\$\$|\$\{?([A-Za-z_]\w*)`)
	plainReference = regexp.MustCompile(`\$\$|\$[A-Za-z_]\w*|\$\{[A-Za-z_]\w*\}`)
	unsetMark      = regexp.MustCompile("\x00(\\w+)\x00")
)

// Expand replaces $NAME, ${NAME} and ${NAME:-default} as Compose does, and $$
// with $. Unlike in Compose, a variable with no value and no default is an error.
func Expand(text string, variables map[string]string) (string, error) {
	for _, name := range References(text) {
		if secret.Reserved(name) {
			return "", fmt.Errorf("%s is a token of cperf or GitLab, which tests never get", name)
		}
	}
	if _, err := new(growth).add(text, func(name string) int { return len(variables[name]) }); err != nil {
		return "", err
	}
	expanded, unset, err := substitute(text, variables)
	if err == nil && len(unset) > 0 {
		return "", fmt.Errorf("the variable %s is not set", unset[0])
	}
	return expanded, err
}

// References returns the names of the variables that a text refers to.
func References(text string) []string {
	var names []string
	for _, match := range anyReference.FindAllStringSubmatch(text, -1) {
		if match[1] != "" {
			names = append(names, match[1])
		}
	}
	return names
}

// substitute also returns the variables that came out blank for want of a value.
// compose-go only logs those, so they are marked first: a mark that survives
// was not in an unused default.
func substitute(text string, variables map[string]string) (expanded string, unset []string, err error) {
	if !strings.Contains(text, "$") {
		return text, nil, nil
	}
	lookup := func(name string) (string, bool) {
		value, ok := variables[name]
		return value, ok
	}
	marked := plainReference.ReplaceAllStringFunc(text, func(reference string) string {
		name := strings.Trim(reference, "${}")
		if _, ok := lookup(name); ok || name == "" {
			return reference
		}
		return "\x00" + name + "\x00"
	})
	if expanded, err = template.Substitute(text, lookup); err != nil {
		if _, invalid := errors.AsType[*template.InvalidTemplateError](err); invalid {
			err = fmt.Errorf("%q has a malformed ${...}", text)
		}
		return "", nil, err
	}
	marked, _ = template.Substitute(marked, lookup) // marks add no syntax
	for _, match := range unsetMark.FindAllStringSubmatch(marked, -1) {
		unset = append(unset, match[1])
	}
	return expanded, unset, nil
}
