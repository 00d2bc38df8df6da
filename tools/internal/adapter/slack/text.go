package slack

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	api "github.com/slack-go/slack"
)

// Text returns what a reader sees of a message, with the names of its files.
// It is still a user's text, which must be escaped wherever it is written.
func (c *Client) Text(ctx context.Context, m Message) (string, error) {
	var failed error
	text := readable(markupOf(m.sent), func(id string) (name string) {
		if failed == nil {
			name, failed = c.nameOf(ctx, id)
		}
		return name
	})
	for _, file := range m.sent.Files {
		text += "\n[file: " + cmp.Or(file.Name, file.Title, file.ID) + "]"
	}
	return strings.Trim(text, "\n"), failed
}

// markupOf adds what an app or a forwarded message has in place of text.
func markupOf(sent api.Msg) string {
	parts := []string{sent.Text}
	for _, block := range sent.Blocks.BlockSet {
		if section, ok := block.(*api.SectionBlock); ok {
			for _, text := range append([]*api.TextBlockObject{section.Text}, section.Fields...) {
				if text != nil && !strings.Contains(sent.Text, text.Text) {
					parts = append(parts, text.Text)
				}
			}
		}
	}
	for _, attached := range sent.Attachments {
		if attached.OriginalURL == "" { // else it is the preview of a link
			parts = append(parts, attached.Pretext, attached.Title, cmp.Or(attached.Text, attached.Fallback))
		}
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

var (
	// Slack escapes the three signs that its markup is made of, and no others.
	markup   = regexp.MustCompile(`<[^<>]+>|&(?:amp|lt|gt);`)
	entities = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")
	userID   = regexp.MustCompile(`^@([UW][A-Z0-9]{1,30})$`)
)

// readable works in one pass, so that neither an escaped sign nor a name is taken for markup.
func readable(text string, nameOf func(id string) string) string {
	return markup.ReplaceAllStringFunc(text, func(found string) string {
		if found[0] == '&' {
			return entities.Replace(found)
		}
		target, label, _ := strings.Cut(entities.Replace(found[1:len(found)-1]), "|")
		switch {
		case target == "":
			return label
		case userID.MatchString(target) && label == "":
			return "@" + nameOf(target[1:])
		case target[0] == '@', target[0] == '#':
			return target[:1] + cmp.Or(label, target[1:])
		case target[0] == '!': // here, channel, a user group or a date
			return cmp.Or(label, "@"+strings.TrimPrefix(target[1:], "subteam^"))
		case slices.Contains([]string{"mailto:" + label, "tel:" + label}, target):
			return label
		case slices.Contains([]string{label, "http://" + label, "https://" + label}, target), label == "":
			return target
		}
		return label + " (" + target + ")"
	})
}
