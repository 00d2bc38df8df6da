package markdown

import (
	"regexp"
	"strings"
)

// handle is a GitLab user, group or subgroup.
var handle = regexp.MustCompile(`^\w(?:[\w.-]*[\w-])?(?:/\w(?:[\w.-]*[\w-])?)*$`)

// Mentionable reports whether an issue may mention a name, given without the @.
// "all" is refused, as it would notify every member of the project.
func Mentionable(name string) bool {
	return handle.MatchString(name) && !strings.EqualFold(name, "all")
}
