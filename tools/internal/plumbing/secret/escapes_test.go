package secret

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"
)

func TestMaskKnowsTheSpellingsOfOtherLanguages(t *testing.T) {
	set := setOf(t, `a/b+c d'é"#{😀&\z`)
	for library, text := range map[string]string{
		"Python quote":         `a/b%2Bc%20d%27%C3%A9%22%23%7B%F0%9F%98%80%26%5Cz`,
		".NET UrlEncode":       `a%2fb%2bc+d%27%c3%a9%22%23%7b%f0%9f%98%80%26%5cz`,
		"JavaScript escape":    `a/b+c%20d%27%E9%22%23%7B%uD83D%uDE00%26%5Cz`,
		"Python json.dumps":    `a/b+c d'\u00e9\"#{\ud83d\ude00&\\z`,
		"PHP json_encode":      `a\/b+c d'\u00e9\"#{\ud83d\ude00&\\z`,
		"System.Text.Json":     `a/b\u002Bc d\u0027\u00E9\u0022#{\uD83D\uDE00\u0026\\z`,
		"Python ascii":         `a/b+c d\'\xe9"#{\U0001f600&\\z`,
		"Python bytes":         `a/b+c d\'\xc3\xa9"#{\xf0\x9f\x98\x80&\\z`,
		"Ruby dump":            `a/b+c d'\u00E9\"\#{\u{1F600}&\\z`,
		"Perl Data::Dumper":    `a/b+c d'\x{e9}\"#{\x{1f600}&\\z`,
		"C":                    `a/b+c d'\303\251\"#{\360\237\230\200&\\z`,
		"Python html.escape":   `a/b+c d&#x27;é&quot;#{😀&amp;\z`,
		"PHP htmlentities":     `a/b+c d&#039;&eacute;&quot;#{😀&amp;\z`,
		"XML in ASCII":         `a/b+c d&apos;&#233;&quot;#{&#128512;&amp;\z`,
		"Python shlex.quote":   `a/b+c d'"'"'é"#{😀&\z`,
		"bash printf %q":       `a/b+c\ d\'é\"#\{😀\&\\z`,
		"Ruby shellescape":     `a/b+c\ d\'\é\"\#\{\😀\&\\z`,
		"SQL":                  `a/b+c d''é"#{😀&\z`,
		"CSV":                  `a/b+c d'é""#{😀&\z`,
		"hexadecimal":          `612f622b63206427c3a922237bf09f9880265c7a`,
		"base64 in a URL":      `YS9iK2MgZCfDqSIje%2FCfmIAmXHo%3D`,
		"base64 in PHP's JSON": `YS9iK2MgZCfDqSIje\/CfmIAmXHo=`,
	} {
		if got := set.Mask("<" + text + ">"); got != "<"+Masked+">" {
			t.Errorf("%s: got %s", library, got)
		}
	}
}

func inner(quoted string) string { return quoted[1 : len(quoted)-1] }

var escapers = []func(string) string{
	url.PathEscape, html.EscapeString,
	func(s string) string { return inner(strconv.QuoteToASCII(s)) },
	func(s string) string { text, _ := json.Marshal(s); return inner(string(text)) },
	func(s string) (text string) {
		for _, unit := range utf16.Encode([]rune(s)) {
			if unit < 0x80 && isAlphanumeric(byte(unit)) {
				text += string(rune(unit))
			} else {
				text += fmt.Sprintf(`\u%04X`, unit)
			}
		}
		return text
	},
}

func TestASecretIsMaskedUnderAnyThreeLayersOfEscapes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`[!-~é]([ -~\t\né€😀]|\\|%41|&amp;|\\n){6,20}[!-~]`).Draw(t, "secret")
		text := value
		if rapid.Bool().Draw(t, "in a form") {
			text = strings.ReplaceAll(text, " ", "+")
		}
		for _, layer := range rapid.SliceOfN(rapid.IntRange(0, len(escapers)-1), 0, layers).Draw(t, "layers") {
			text = escapers[layer](text)
		}
		if got := stream(setOf(t, value), "→"+text+"←", rapid.IntRange(1, 50).Draw(t, "size")); got != "→"+Masked+"←" {
			t.Fatalf("%s gives %s", text, got)
		}
	})
}

func TestBase64IsMaskedWhereverItsLinesAreWrapped(t *testing.T) {
	const value = "correct-horse-battery-staple"
	set := setOf(t, value)
	for before := range 60 {
		encoded := base64.StdEncoding.EncodeToString([]byte(strings.Repeat("x", before) + value + strings.Repeat("x", 60)))
		for _, lineBreak := range []string{"\n", "\r\n", `\n`} {
			if got := set.Mask(encoded[:76] + lineBreak + encoded[76:]); len(got) > len(encoded)-20 {
				t.Errorf("after %d bytes: %q", before, got)
			}
		}
	}
}

func TestRunsOfEscapesAreLeftAlone(t *testing.T) {
	set := setOf(t, strings.Repeat(`\`, 12)+"%25&amp;end")
	for _, piece := range []string{`\`, "%25", "&amp;", `\u005c`} {
		if text := strings.Repeat(piece, 100); set.Mask(text) != text {
			t.Errorf("a run of %s was changed", piece)
		}
	}
}
