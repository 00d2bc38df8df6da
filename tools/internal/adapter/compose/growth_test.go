package compose

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestVariablesCannotFillTheMemory(t *testing.T) {
	t.Parallel()
	large, doubling := "A="+strings.Repeat("x", 1<<20), "A=x\n"+strings.Repeat("A=$A$A\n", 60)
	const tooMuch = "variables expand to more than the limit of 16 MiB"
	for _, c := range []struct{ more, file, content, want string }{
		{"", ".env", doubling, ".env:22: " + tooMuch},
		{"", ".env", "A=x\n" + strings.Repeat("A=\"\nB=$A$A\"\n", 60), tooMuch},
		{"", ".env", "A=x\n" + strings.Repeat("A='$A$A'\n# A=$A$A\n", 60), ""},
		{"    env_file: app.env", "app.env", doubling, "app.env:22: " + tooMuch},
		{"    label_file: labels", "labels", doubling, tooMuch},
		{"    env_file: [{path: app.env, format: raw}]", "app.env", strings.Repeat(large, 4), "app.env: larger than the limit of 4 MiB"},
		{"x-a: [" + strings.Repeat("$A, ", 17) + "]", ".env", large, "compose.yml:4: " + tooMuch},
		{"x-a: &a $A\nx-b: [" + strings.Repeat("*a, ", 17) + "]", ".env", large, "compose.yml:5: with its variables, it expands"},
		{"x-a: " + strings.Repeat("${A:-", 201), ".env", "", "limit of 200 ${...}"},
		{"x-a: " + strings.Repeat("$A", maxReferences+1), ".env", "", "limit of 50000 times"},
		{"include: [more.yml]", "more.yml", strings.Repeat("[", 100_000), "more.yml: cannot be read: it is nested deeper"},
	} {
		root := t.TempDir()
		for name, content := range map[string]string{"compose.yml": "services:\n  app:\n    image: app\n" + c.more, c.file: c.content} {
			if err := os.WriteFile(filepath.Join(root, name), []byte(content), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		_, problems := Load(t.Context(), Source{Root: root, File: filepath.Join(root, "compose.yml")})
		if got := fmt.Sprint(problems); (len(problems) == 0) != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%.40q with %.40q: got %.300s, want %q", c.more, c.content, got, c.want)
		}
	}
}
