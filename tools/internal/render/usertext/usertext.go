// Package usertext keeps what users wrote inert: on one line, of bounded length, and unable to steer a terminal.
package usertext

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"unicode"
)

func Sentence(text string) string { return SingleLine(text, MaxSentenceRunes) }

// InertText is for titles and Slack, where code spans cannot be relied on. Signs
// that could begin a mention, a reference or markup become their full-width twins.
func InertText(text string, maxRunes int) string {
	const fullWidth = '！' - '!'
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("@#!$%&~^*[]<>|:`\\", r) {
			return r + fullWidth
		}
		return r
	}, SingleLine(text, maxRunes))
}

// The most characters shown of users' text.
const (
	MaxNameRunes     = 120
	MaxSentenceRunes = 600
	maxURLBytes      = 2000
)

// A long reason keeps its beginning, which says what failed, and its end, where
// a log says why.
const (
	reasonHeadLines = 20
	reasonTailLines = 30
)

// Quoter makes a user's name safe for one format.
type Quoter func(name string) string

// Bare is the quoter for plain text, and for formats that escape by themselves.
func Bare(name string) string { return SingleLine(name, MaxNameRunes) }

// SingleLine removes what could break a line, steer a terminal or reorder its
// neighbours, and shortens the rest.
func SingleLine(text string, maxRunes int) string {
	return strings.TrimSpace(VisibleText(text, maxRunes))
}

func VisibleText(text string, maxRunes int) string {
	var out strings.Builder
	for _, r := range text {
		if maxRunes--; maxRunes < 0 {
			out.WriteRune('…')
			break
		}
		if unicode.IsControl(r) || unicode.IsSpace(r) || unicode.Is(unicode.Bidi_Control, r) {
			r = ' '
		}
		out.WriteRune(r)
	}
	return strings.TrimRight(out.String(), " ")
}

func ReasonLines(reason string) []string {
	lines := strings.Split(strings.TrimSpace(reason), "\n")
	if extra := len(lines) - reasonHeadLines - reasonTailLines; extra > 1 {
		tail := lines[len(lines)-reasonTailLines:]
		lines = append(append(lines[:reasonHeadLines], "… "+strconv.Itoa(extra)+" lines left out"), tail...)
	}
	for i, line := range lines {
		lines[i] = VisibleText(line, MaxSentenceRunes)
	}
	return lines
}

// WebAddress returns an http or https URL in which nothing can end a link, or
// "" for any other text.
func WebAddress(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == "" {
		return ""
	}
	parsed.User = nil
	var out strings.Builder
	for _, b := range []byte(parsed.String()) {
		if b <= ' ' || b > '~' || strings.IndexByte("\"'()<>\\`{|}$", b) >= 0 {
			fmt.Fprintf(&out, "%%%02X", b)
		} else {
			out.WriteByte(b)
		}
	}
	if out.Len() > maxURLBytes {
		return ""
	}
	return out.String()
}
