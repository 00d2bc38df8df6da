package usertext

import (
	"regexp"
	"strings"
)

var plainWord = regexp.MustCompile(`^[\w./=+:-]+$`)

// ShellWord quotes a text for a POSIX shell, unless it needs none.
func ShellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return `'` + strings.ReplaceAll(text, `'`, `'\''`) + `'`
}
