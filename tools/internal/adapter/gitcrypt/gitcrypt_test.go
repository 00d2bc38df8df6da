package gitcrypt

import (
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/secret"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func gitCrypt(t *testing.T, input string, args ...string) string {
	t.Helper()
	cmd := exec.Command(testenv.Tool(t, "git-crypt"), args...)
	cmd.Stdin = strings.NewReader(input)
	return string(must(cmd.Output()))
}

// newKey returns a key's file and its base64.
func newKey(t *testing.T) (file, encoded string) {
	t.Helper()
	file = filepath.Join(t.TempDir(), "key")
	gitCrypt(t, "", "keygen", file)
	return file, base64.StdEncoding.EncodeToString(must(os.ReadFile(file)))
}

func encrypt(t *testing.T, keyFile, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(gitCrypt(t, text, "clean", "--key-file="+keyFile)), 0o644); err != nil {
		t.Fatal(err)
	}
}

func readKey(value string, passed ...string) (*Key, *secret.Set, error) {
	env := map[string]string{"KEY": value, "PATH": os.Getenv("PATH")}
	p := entry.Process{LookupEnv: func(name string) (string, bool) { return env[name], env[name] != "" }}
	secrets := must(secret.Read(passed, p.LookupEnv))
	key, problems := ReadKey(p, "KEY", secrets)
	return key, secrets, problems.Err()
}

func TestOpenUnlocksACopyHoweverTheFilesAndTheKeyWereSaved(t *testing.T) {
	file, encoded := newKey(t)
	other, _ := newKey(t)
	root := must(filepath.EvalSymlinks(t.TempDir()))
	files := map[string]string{
		"bom.env":   "\xef\xbb\xbfA=first-value\r\n",
		"utf16.env": "\xff\xfe" + strings.Join(strings.Split("B=second-value\r\n", ""), "\x00") + "\x00",
		"empty":     "",
	}
	for name, text := range files {
		encrypt(t, file, filepath.Join(root, name), text)
	}
	encrypt(t, other, filepath.Join(root, "production.env"), "C=not-for-tests")
	if err := os.Symlink(filepath.Join(root, "bom.env"), filepath.Join(root, "link")); err != nil {
		t.Fatal(err)
	}
	key, secrets, err := readKey(encoded[:76] + "\r\n" + encoded[76:] + "\n")
	if err != nil {
		t.Fatal(err)
	}
	open, warnings, err := key.Open(t.Context(), root, ".", t.TempDir())
	if err != nil || len(warnings) != 1 || !strings.HasPrefix(warnings[0], "production.env: ") {
		t.Fatalf("got %q, %v", warnings, err)
	}
	files["link"] = files["bom.env"]
	for name, text := range files {
		if got := string(must(os.ReadFile(filepath.Join(open, name)))); got != text || !IsLocked(filepath.Join(root, name)) {
			t.Errorf("%s is %q in the copy, or was unlocked in the repository", name, got)
		}
	}
	if !IsLocked(filepath.Join(open, "production.env")) {
		t.Error("another key's file became garbage")
	}
	if got := secrets.Mask("first-value second-value " + encoded); got != "[MASKED] [MASKED] [MASKED]" {
		t.Errorf("got %q", got)
	}
	if _, _, err := key.Open(t.Context(), root, ".", root); err == nil || !strings.Contains(err.Error(), "TMPDIR") {
		t.Errorf("a scratch folder in the project gives %v", err)
	}
}

func TestAWordOfAK6ScriptOutsideTheTestFolderIsNotMasked(t *testing.T) {
	file, encoded := newKey(t)
	root := must(filepath.EvalSymlinks(t.TempDir()))
	encrypt(t, file, filepath.Join(root, "app.env"), "PAGE=checkout\nOWNER=margaret\n")
	for name, text := range map[string]string{"load.ts": "import 'k6'; const scenarios = {checkout: {}};", "app.js": "const margaret = 1;"} {
		if err := os.WriteFile(filepath.Join(root, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	key, secrets, err := readKey(encoded)
	if err == nil {
		_, _, err = key.Open(t.Context(), root, "performance-test", t.TempDir())
	}
	if got := secrets.Mask("checkout margaret"); err != nil || got != "checkout [MASKED]" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestABadKeyIsExplainedAndNotShown(t *testing.T) {
	file, right := newKey(t)
	_, wrong := newKey(t)
	root := t.TempDir()
	encrypt(t, file, filepath.Join(root, "app.env"), "A=some-value")
	for value, want := range map[string]string{"": "is not set", "/a/key/file": "not an exported key", wrong: "the wrong key", right[:100]: "cut short"} {
		key, _, err := readKey(value)
		if err == nil {
			_, _, err = key.Open(t.Context(), root, ".", t.TempDir())
		}
		if entry.ExitCode(err) != entry.ExitBadInput || !strings.Contains(err.Error(), want) || value != "" && strings.Contains(err.Error(), value) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, _, err := readKey(right, "KEY"); err == nil || !strings.Contains(err.Error(), "would reach the tests") {
		t.Errorf("the key as a secret gives %v", err)
	}
	if err := CheckName(right).Err(); err == nil || strings.Contains(err.Error(), right) {
		t.Errorf("the key in place of its name gives %v", err)
	}
}

func masking(file, content string) *secret.Set {
	secrets := must(secret.Read(nil, func(string) (string, bool) { return "", false }))
	secrets.Hide(secretsIn(file, content, "scenarios: {checkout: {}}; // swordfish")...)
	return secrets
}

func TestValuesAreMaskedAndSamplesAreNot(t *testing.T) {
	const sample = `{"metric":"http_req_duration","type":"Point","data":{"time":"2026-01-02T03:04:05.123456789Z","value":0.123456,` +
		`"tags":{"method":"GET","scenario":"checkout","status":"200","url":"http://localhost:8080/"}}} database: production`
	for file, c := range map[string]struct {
		content string
		hidden  []string
	}{
		".env": {
			"export A='quoted value' # why\nB=bare-value # why\nPIN=123456\nHOST=localhost\nPAGE=checkout\nPASSWORD=swordfish\nDB=pg://u:in-a-url@db/x\nC=\"two\\tparts\"",
			[]string{"quoted value", "bare-value", "123456", "swordfish", "in-a-url", "two\tparts", "HOST=localhost"},
		},
		"a.json":  {"{\n\"method\":\"GET\",\n\"sort\": \"duration\",\n\"users\":[{\"login\":\"caf\\u00e9-owner\",\"pin\":7654321}]}", []string{"café-owner", "7654321"}},
		"a.yml":   {"database:\n  mode: production\n  all: [one-token, {k: 'it''s secret'}]\n---\nb: |\n  block-line\n", []string{"one-token", "it's secret", "block-line"}},
		"a.csv":   {"name;password\nann;\"semi;colon\"\n", []string{"semi;colon"}},
		"key.pem": {"-----BEGIN KEY-----\nMIIEvQIBADANBg==\n", []string{"MIIEvQIBADANBg=="}},
	} {
		secrets := masking(file, c.content)
		for _, text := range c.hidden {
			if got := secrets.Mask(text); got != secret.Masked {
				t.Errorf("%s: %q gives %q", file, text, got)
			}
		}
		if got := secrets.Mask(sample); got != sample {
			t.Errorf("%s spoils a sample: %s", file, got)
		}
	}
}

func FuzzAValueIsMaskedWhateverComesBefore(f *testing.F) {
	f.Add("a.yml", "a: &x [*x]")
	f.Add("a.csv", "a,b\n\"1,2,3")
	f.Fuzz(func(t *testing.T, file, before string) {
		if got := masking(file, strings.ReplaceAll(before, "\x00", "")+"\nTOKEN=t0ken-value\n").Mask("t0ken-value"); got != secret.Masked {
			t.Errorf("got %q", got)
		}
	})
}

func BenchmarkMaskingTenThousandLogins(b *testing.B) {
	var logins strings.Builder
	for i := range 10_000 {
		fmt.Fprintf(&logins, "user%d@example.com,password-%d\n", i, i*7919)
	}
	for b.Loop() {
		masking("users.csv", logins.String())
	}
}
