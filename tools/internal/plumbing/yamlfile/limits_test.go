package yamlfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// lines fills a format with each number from 1 to n, and the number before it.
func lines(n int, format string) string {
	var all strings.Builder
	for i := range n {
		fmt.Fprintf(&all, format+"\n", i+1, i)
	}
	return all.String()
}

func TestAFileIsReadUpToEachLimitAndNoFurther(t *testing.T) {
	nested := func(n int) string { return strings.Repeat("[", n) + "x" + strings.Repeat("]", n) }
	for _, c := range []struct{ text, want string }{
		{nested(maxDepth), ""},
		{nested(maxDepth + 1), "at line 1, it is nested deeper than the limit of 100 levels; flatten it"},
		{strings.Repeat("[", 100_000), "100 levels"},
		{"a0: &a0 x\n" + lines(200, "a%d: &a%[1]d [*a%d]"), "at line 101, it is nested deeper"},
		{"a0: &a0 x\n" + lines(60, "a%d: &a%[1]d [*a%d, *a%[2]d]"), "500000 values"},
		{"a0: &a0 {a: 1}\n" + lines(40, "a%d: &a%[1]d {<<: [*a%d, *a%[2]d]}"), "500000 values"},
		{"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 16) + "]", "at line 2, it expands to more than the limit of 16 MiB"},
		{lines(maxKeys, "k%d: %d"), ""},
		{lines(maxKeys+1, "k%d: %d"), "5000 keys"},
		{strings.Repeat("k: 1\n", 4000), "at line 102, more than the limit of 100 keys are repeated"},
		{strings.Repeat("---\na: 1\n", maxDocuments), ""},
		{strings.Repeat("---\na: 1\n", maxDocuments+1), "100 documents"},
		{strings.Repeat("x", maxBytes+1), "4 MiB"},
	} {
		path := filepath.Join(t.TempDir(), "file.yml")
		if err := os.WriteFile(path, []byte(c.text), 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(path); (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%.40q: got %v, want %q", c.text, err, c.want)
		}
	}
}
