package rendertest

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// ParseMarkdown returns how many nodes of each kind a note has, and its text outside code.
func ParseMarkdown(note string) (kinds map[string]int, live string) {
	source := []byte(note)
	kinds = map[string]int{}
	var outside strings.Builder
	root := goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(root, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		switch n := n.(type) {
		case *ast.CodeSpan:
			outside.WriteString(" ")
			return ast.WalkSkipChildren, nil
		case *ast.Text:
			if entering {
				outside.Write(n.Value(source))
			}
		default:
			outside.WriteString(" ")
			if entering {
				kinds[n.Kind().String()]++
			}
		}
		return ast.WalkContinue, nil
	})
	return kinds, outside.String()
}

var (
	ActsInGitLab = regexp.MustCompile("[@#!~$&^\\[\\]{}`|*_\\\\]|%[\\w\"]|:\\w+:|[A-Z]+-\\d|[[:xdigit:]]{7}|www\\.")
	QuickAction  = regexp.MustCompile(`(?m)^/|\r`)
)

var HostileTexts = []string{
	"/merge @all |x|", "a\n/close\n", "a\r/approve", "`", "`` ` ```", "```\n/merge\n```", " ```\n@all", "~~~", `\`, `\|`, `\\|`, "|",
	"#1 !2 ~bug %v1 %\"a b\" $3 &4 ABC-12 deadbeef", ":tada:", "<img src=x onerror=alert(1)>", "</details>", "<!--", "]]>",
	"[a](https://example.com) www.example.com a@example.com", "**a** _b_ ~~c~~", "[[_TOC_]]", "{+ a +}", "$`x`$", ">>>", "1. a", "- [ ] a",
	"\x1b[31m", "\u202eabc", "a\u2028/merge", "\xff\x00", " ", "< a", "---",
}
