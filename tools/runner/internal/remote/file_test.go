package remote

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

const handWritten = `{
	"load_hosts": [{
		"address": "127.0.0.1",
		"user": "ci",
		"key_file": "key",
		"host_keys": ["<key>"]
	}]
}
`

// folderWithKey holds the private key "key".
func folderWithKey(t testing.TB) (dir, public string) {
	file, public := testenv.SSHKey(t)
	return filepath.Dir(file), public
}

func readText(t testing.TB, dir, text string) (*File, error) {
	t.Helper()
	path := filepath.Join(dir, "hosts.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Read(path, dir)
}

func TestAHandWrittenFileIsReadHoweverItWasSaved(t *testing.T) {
	dir, public := folderWithKey(t)
	clean := strings.Replace(handWritten, "<key>", public, 1)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean": clean, "UTF-16": wide, "BOM and CRLF": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"a key in the home folder": strings.Replace(clean, `"key"`, `"~/key"`, 1),
		"a line of ssh-keyscan":    strings.Replace(clean, public, "127.0.0.1 "+public, 1),
		"a line of a .pub file":    strings.Replace(clean, public, public+" root@vm", 1),
	} {
		file, err := readText(t, dir, text)
		if err != nil || file.Component != nil || file.Load[0].endpoint != "127.0.0.1:22" || len(file.Load[0].pinned) != 1 || file.Load[0].signer == nil {
			t.Errorf("%s: %+v, %v", name, file, err)
		}
	}
}

func TestMistakesNameTheLineAndTheRemedy(t *testing.T) {
	dir, public := folderWithKey(t)
	for _, c := range []struct{ old, new, want string }{
		{`"host_keys"`, `"host_key"`, `hosts.json:6: unknown key "host_key"; did you mean "host_keys"`},
		{`"load_hosts"`, `"load_host"`, `hosts.json:2: unknown key "load_host"`},
		{`"user": "ci"`, `"user": "ci", "user": "x"`, `hosts.json:4: "user" is given twice`},
		{`"user": "ci",`, ``, `hosts.json:2: the load host has no user; set "user"`},
		{`"ci",`, `"ci"`, `hosts.json:5: not valid JSON`},
		{`["<key>"]`, `"<key>"`, `hosts.json:6: unexpected string in "load_hosts.host_keys"; write a list`},
		{`<key>`, `SHA256:abc`, `hosts.json:6: this is not a public key`},
		{`127.0.0.1`, `ci@127.0.0.1`, `hosts.json:3: the load host has the address "ci@127.0.0.1"`},
		{`127.0.0.1`, `127.0.0.1:ssh`, `host or host:port`},
		{`"user"`, `"internal_address": "vm", "user"`, `hosts.json:4: "vm" is not an IP address`},
		{`"key"`, `"absent"`, `absent cannot be read: no such file`},
		{`"key"`, `"hosts.json"`, `hosts.json is not a private key`},
		{`"key"`, `"-----BEGIN OPENSSH PRIVATE KEY-----"`, `hosts.json:5: no key file is named`},
		{`"load_hosts"`, `"schema_version": 99, "load_hosts"`, `upgrade cperf`},
		{handWritten, `{}`, `no machine is named to run k6`},
	} {
		_, err := readText(t, dir, strings.Replace(strings.Replace(handWritten, c.old, c.new, 1), "<key>", public, 1))
		if entry.ExitCode(err) != entry.ExitBadInput || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %s: %v; want bad input with %q", c.new, err, c.want)
		}
	}
}

func FuzzRead(f *testing.F) {
	dir, public := folderWithKey(f)
	f.Add(strings.Replace(handWritten, "<key>", public, 1))
	f.Add(`{"component_host": null, "load_hosts": [null], "": {"/": [[]]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		if file, err := readText(t, dir, text); err != nil && entry.ExitCode(err) != entry.ExitBadInput || err == nil && file.Load[0].signer == nil {
			t.Errorf("%+v, %v; want bad input or a usable host", file, err)
		}
	})
}
