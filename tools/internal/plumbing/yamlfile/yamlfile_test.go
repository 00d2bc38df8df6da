package yamlfile

import (
	"testing"

	"gopkg.in/yaml.v3"
)

func TestProblemsNameTheLine(t *testing.T) {
	for text, want := range map[string]int{
		"a: 1\nb:\n\tc: 2\n":           3,
		"a: 1\nb: 2\na: 3\n":           3,
		"a: 1\nb: [1, 2\n":             2,
		"a: 1\nb: c: d\n":              2,
		"a: 1\n\nb: *nowhere\n":        3,
		"a: 1\nb: \"open\nc: 2\n":      2,
		"a: 1\nb:\n  c: 1\n  - d\n":    3, // where the mapping begins
		"# note\na: 1\nb: @reserved\n": 3,
	} {
		err := yaml.Unmarshal([]byte(text), new(any))
		if err == nil {
			t.Fatalf("%q parsed", text)
		}
		if got := Problems("f.yml", []byte(text), err); len(got) != 1 || got[0].Line != want {
			t.Errorf("%q: got %v, want line %d", text, got, want)
		}
	}
}
