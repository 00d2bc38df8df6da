package publication

import (
	"html/template"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// textHTML renders the maintainer's Markdown. goldmark leaves out raw HTML and links that run scripts.
func textHTML(markdown string) (template.HTML, error) {
	source, converter := []byte(markdown), goldmark.New(goldmark.WithExtensions(extension.GFM))
	root := converter.Parser().Parse(text.NewReader(source))
	fitToPage(root)
	var html strings.Builder
	err := converter.Renderer().Render(&html, source, root)
	return template.HTML(html.String()), err
}

// fitToPage keeps headings below the page's own, and makes a link of each image, as the page loads nothing.
func fitToPage(parent ast.Node) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch own := node.(type) {
		case *ast.Heading:
			own.Level = min(max(own.Level+1, 3), 6)
		case *ast.Image:
			link := ast.NewLink()
			link.Destination = own.Destination
			for own.HasChildren() {
				link.AppendChild(link, own.FirstChild())
			}
			if !link.HasChildren() {
				link.AppendChild(link, ast.NewString([]byte("image")))
			}
			parent.ReplaceChild(parent, own, link)
			node = link
		}
		fitToPage(node)
	}
}
