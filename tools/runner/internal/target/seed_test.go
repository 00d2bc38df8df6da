package target

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func TestSeedOutputsReadAlikeHoweverTheyWereSaved(t *testing.T) {
	const clean = `ID=42
made 3 users, limit=10
export NAME="Zoë B"
NOTE='a=b'
IDS=["a","b"]
PAIR="a","b"
K6_VUS=1000
`
	want := map[string]string{"ID": "42", "NAME": "Zoë B", "NOTE": "a=b", "IDS": `["a","b"]`, "PAIR": `"a","b"`}
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for form, text := range map[string]string{
		"clean": clean, "BOM": "\ufeff" + clean, "UTF-16": wide,
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "CR": strings.ReplaceAll(clean, "\n", "\r"),
	} {
		got, err := seedOutputs(strings.NewReader(text))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: error %v (-want +got):\n%s", form, err, diff)
		}
	}
}
