package k6script

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

func load(t *testing.T, archive string) Script {
	t.Helper()
	root := t.TempDir()
	if err := txtar.Write(txtar.Parse([]byte("-- k6/a.js --\n"+archive)), root); err != nil {
		t.Fatal(err)
	}
	return Load(root, "k6/a.js")
}

func TestTheAddressesOfAScript(t *testing.T) {
	for text, want := range map[string]string{
		`const u = __ENV.BASE_URL || 'http://localhost:8000/api'; // or https://old.example`:    "BASE_URL=localhost:8000",
		"const u = (\n  __ENV.API ||\n  __ENV['BASE_URL'] ??\n  \"https://shop.example\"\n)":    "BASE_URL=shop.example:443",
		"const u = __ENV.TARGET ? __ENV.TARGET : `ws://app:81/${room}`":                         "TARGET=app:81",
		`client.connect(__ENV.ADDR || 'localhost:50051')`:                                       "ADDR=localhost:50051",
		"get(`${__ENV.API_URL}/a`, __ENV.TOKEN); get('http://a/1'); get('http://a/2')":          "API_URL= =a:80",
		"import { x } from 'https://jslib.k6.io/x.js';\n/*\n'http://a'\n*/\n// get('http://b')": "",
		"import { u } from '../c.ts';\n-- c.ts --\nexport const u: string = 'http://c:1';":      "=c:1",
	} {
		var got []string
		for _, a := range load(t, text).Addresses() {
			got = append(got, fmt.Sprintf("%s=%s", a.Variable, a.HostPort()))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestWhichModulesRun(t *testing.T) {
	for text, want := range map[string]bool{
		"export default async function () {}": true,
		"export default () => {}":             true,
		"export { main as default };":         true,
		"export const options = {scenarios: {a: {exec: 'buy'}}};\nexport function buy() {}": true,
		"export const options = {scenarios: {a: {exec: 'buy'}}};":                           false,
		"export default { url: 1 };":                                                        false,
		"// export default function () {}\nexport function login() {}":                      false,
	} {
		if got := load(t, text)[0].Runs(); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
}

func TestImportsAreFollowedInsideTheRepositoryOnly(t *testing.T) {
	script := load(t, "import './b.js';\n-- k6/b.js --\nimport type { T } from './types';\nimport a from './a.js';\n-- k6/types.ts --\n")
	if len(script) != 3 || !script.Imports("k6/types.ts") || script.Imports("k6/a.js") {
		t.Errorf("got %v", script)
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "out.js"), []byte("import 'k6'"), 0o644); err != nil {
		t.Fatal(err)
	}
	if root := filepath.Join(dir, "repo"); os.Mkdir(root, 0o755) != nil || Read(root, "../out.js").UsesK6() {
		t.Error("a file outside was read")
	}
}
