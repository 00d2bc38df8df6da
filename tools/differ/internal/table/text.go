package table

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/textfile"

	"golang.org/x/text/unicode/norm"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/render/tables"
)

var (
	// Python's csv module ends lines with CR CR LF on Windows.
	lineEndings = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")
	colourCodes = regexp.MustCompile("\x1b\\[[0-9;]*[A-Za-z]")
)

// cleanText returns valid UTF-8 whose lines end in LF.
func cleanText(data []byte) (string, *cli.Problem) {
	switch {
	case bytes.HasPrefix(data, []byte("PK\x03\x04")), bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")):
		return "", problemf(0, "save the sheet as CSV", "this is a workbook or a ZIP archive")
	case bytes.HasPrefix(data, []byte("\x1f\x8b")):
		return "", problemf(0, "unpack it with gunzip", "the file is compressed")
	case bytes.IndexByte(data, 0) >= 0:
		return "", problemf(0, "save the table as CSV in UTF-8 or UTF-16", "the file is not text")
	}
	text := strings.TrimRight(string(textfile.OrWindows1252(data)), "\x1a")
	if strings.Contains(text, "\r") {
		text = lineEndings.Replace(text)
	}
	if strings.Contains(text, "\x1b") {
		text = colourCodes.ReplaceAllString(text, "")
	}
	text = strings.ReplaceAll(text, "\ufeff", "")
	if strings.TrimSpace(text) == "" {
		return "", problemf(0, "check the step that wrote it", "the file is empty")
	}
	return text, nil
}

func checkLineLengths(text string) *cli.Problem {
	number := 0
	for line := range strings.Lines(text) {
		if number++; len(line) > maxLineBytes {
			return problemf(number, "give a table with one test per line", "the line is longer than the limit of %d MiB", maxLineBytes>>20)
		}
	}
	return nil
}

// cleanName makes equal the spellings of a name that look equal.
func cleanName(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r > '~' }) {
		name = norm.NFC.String(strings.Map(func(r rune) rune {
			switch {
			case r == '\u200b':
				return -1
			case unicode.IsControl(r), unicode.IsSpace(r):
				return ' '
			}
			return r
		}, name))
	}
	return strings.TrimSpace(tables.FromSpreadsheet(strings.TrimSpace(name)))
}
