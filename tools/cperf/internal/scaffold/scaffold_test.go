package scaffold

import (
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
	"pgregory.net/rapid"
)

var dockerfilePorts = map[string]int{
	"FROM a\nEXPOSE 3000": 3000,
	"from a\r\n  expose 53/udp 9229 \\\r\n # why\r\n 9000/tcp\r\n":             9000,
	"FROM a\nEXPOSE 9090 8080":                                                 8080,
	"FROM a\nENV PORT 7000\nEXPOSE 8080 $PORT":                                 7000,
	"ARG P=7001\nFROM a\nARG P\nEXPOSE ${P:-1234}":                             7001,
	"FROM a AS dev\nEXPOSE 5173\nFROM scratch\nCOPY --from=dev /a /a":          0,
	"FROM a AS Base\nEXPOSE 81\nFROM b\nEXPOSE 82\nFROM --platform=x base":     81,
	"FROM a\nEXPOSE 83\nRUN python <<EOF\nfrom os import path\nEOF\nCMD [app]": 83,
	"FROM a\nCMD [\"uvicorn\", \"app:app\", \"--port\", \"8001\"]":             8001,
	"FROM a\nCMD gunicorn -b 0.0.0.0:8002 app:app":                             8002,
	"FROM a\nHEALTHCHECK CMD wget -q http://127.0.0.1:8003/up":                 8003,
	"FROM node:22\nFROM docker.io/library/nginx:1.27":                          80,
	"FROM a\n# EXPOSE 84\nEXPOSE $UNSET":                                       0,
}

func TestTheLastStageGivesThePort(t *testing.T) {
	for text, want := range dockerfilePorts {
		if got := new(readStage(text, "")).port(); got != want {
			t.Errorf("%q: port %d, want %d", text, got, want)
		}
	}
	if got := new(readStage("FROM a AS dev\nEXPOSE 5173\nFROM b\nEXPOSE 80", "dev")).port(); got != 5173 {
		t.Errorf("the stage dev has port %d, want 5173", got)
	}
}

func FuzzADockerfileGivesAPortOrNone(f *testing.F) {
	for text := range dockerfilePorts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if port := new(readStage(text, "")).port(); port < 0 || port > 65535 {
			t.Errorf("port %d", port)
		}
	})
}

func TestSourceCodeGivesAwayItsPort(t *testing.T) {
	for text, want := range map[string]int{
		`http.ListenAndServe(":9001", nil)`:                 9001,
		`const port = process.env.PORT || 9002`:             9002,
		`int(os.environ.get("PORT", "9003"))`:               9003,
		`app.run(host="0.0.0.0", port=9004)`:                9004,
		`HTTPServer(("", 9005), Handler)`:                   9005,
		`server.port=9006`:                                  9006,
		`dial("db:5432"); DB_PORT = 7777; f(x[:1024], ":")`: 0,
	} {
		if got := portIn(portInSource, text); got != want {
			t.Errorf("%s: port %d, want %d", text, got, want)
		}
	}
}

func TestAnyTextStaysOneYAMLString(t *testing.T) {
	tricky := rapid.SampledFrom([]string{"no", "null", "1.10", "<<", "a: b", " #", "- ", "\n", "*a", "\u0085", "'", `"`, `\`, "{", ""})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.OneOf(tricky, rapid.String()), 0, 3).Draw(t, "parts"), "")
		var read map[string][]any
		written := "key:\n  - " + yamlText(text) + " # comment\n"
		if err := yaml.Unmarshal([]byte(written), &read); err != nil || !slices.Equal(read["key"], []any{text}) {
			t.Fatalf("%q was written as %q and read as %q (%v)", text, written, read, err)
		}
	})
}
