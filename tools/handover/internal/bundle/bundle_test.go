package bundle_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/handover/internal/bundle"
	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
)

var limits = bundle.Limits{Bytes: 1 << 20, Files: 40}

type item struct {
	name, content string
	mode          fs.FileMode
}

func zipOf(t testing.TB, items ...item) []byte {
	t.Helper()
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, item := range items {
		header := &zip.FileHeader{Name: item.name, Method: zip.Deflate}
		header.SetMode(item.mode | 0o644)
		w, err := archive.CreateHeader(header)
		if err == nil {
			_, err = w.Write([]byte(item.content))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

// unpack fails the test if anything but the archive's folder appears, or if a refusal leaves that.
func unpack(t *testing.T, data []byte) (dir string, err error) {
	t.Helper()
	around := t.TempDir()
	file, dir := filepath.Join(around, "a.zip"), filepath.Join(around, "in")
	if err := os.WriteFile(file, data, 0o644); err != nil {
		t.Fatal(err)
	}
	err = bundle.Unpack(file, dir, limits)
	if left, _ := os.ReadDir(around); err != nil && len(left) != 1 || err == nil && len(left) != 2 {
		t.Errorf("after %v there is %v", err, left)
	}
	return dir, err
}

func TestAnArchiveThatLeavesItsFolderOrItsLimitsIsRefused(t *testing.T) {
	const link = fs.ModeSymlink
	for name, c := range map[string]struct {
		want  string
		items []item
	}{
		"parent":            {"outside its folder", []item{{name: "a/../../b"}}},
		"absolute":          {"outside its folder", []item{{name: filepath.Join(t.TempDir(), "b")}}},
		"link up":           {"link leads outside", []item{{"a", "../a.zip", link}}},
		"absolute link":     {"link leads outside", []item{{"a", t.TempDir(), link}}},
		"two links":         {"link leads outside", []item{{"out", "sub/up/..", link}, {"sub/up", "..", link}}},
		"link loop":         {"link leads outside", []item{{"a", "b", link}, {"b", "a", link}}},
		"file through link": {"exists", []item{{"a", "..", link}, {name: "a/b"}}},
		"the same name":     {"exists", []item{{name: "a"}, {name: "./a"}}},
		"git's folder":      {".git folder", []item{{name: "head/.GIT/config"}}},
		"pipe":              {"not a file", []item{{name: "a", mode: fs.ModeNamedPipe}}},
		"too many bytes":    {"more than 1 MB", []item{{name: "a", content: strings.Repeat("0", 1<<20)}, {name: "b", content: "0"}}},
		"too many folders":  {"more than 40 files", []item{{name: strings.Repeat("d/", 40) + "a"}}},
	} {
		_, err := unpack(t, zipOf(t, c.items...))
		if entry.ExitCode(err) != entry.ExitBadInput || !strings.Contains(err.Error(), c.want) || errors.Is(err, bundle.ErrLimit) != strings.HasPrefix(name, "too") {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestAnEntryLargerThanItDeclaresIsRefused(t *testing.T) {
	data := zipOf(t, item{name: "a", content: strings.Repeat("0", 2<<20)})
	copy(data[bytes.LastIndex(data, []byte("PK\x01\x02"))+24:], []byte{1, 0, 0, 0})
	if _, err := unpack(t, data); err == nil || errors.Is(err, bundle.ErrLimit) {
		t.Errorf("got %v, want a broken entry", err)
	}
}

func FuzzUnpack(f *testing.F) {
	f.Add("a/b", "../c", "c", true)
	f.Add("a", "..", "a/b", true)
	f.Fuzz(func(t *testing.T, first, target, second string, bothLinks bool) {
		if strings.HasSuffix(first, "/") || strings.HasSuffix(second, "/") || len(first)+len(second) > 1000 {
			t.Skip()
		}
		items := []item{{first, target, fs.ModeSymlink}, {second, target, 0}}
		if bothLinks {
			items[1].mode = fs.ModeSymlink
		}
		if dir, err := unpack(t, zipOf(t, items...)); err == nil && !compose.Inside(dir, filepath.Join(dir, first)) {
			t.Errorf("%q leads outside", first)
		}
	})
}

func TestWhatATestRefersToTravelsAndNothingElse(t *testing.T) {
	travels := map[string]string{
		"test/setup/compose.yml": "include: [../../shared/db.yml]\nservices:\n  api:\n    build: {context: ../../api, dockerfile: ../docker/Api}\n" +
			"    env_file: ../../env/api.env\n    volumes: [../../current:/etc/api]\n",
		"test/k6/a.js":      "import '../../lib/a.js';\nopen(`../../data/${__ENV.SET}.csv`);\nhttp.get('/unrelated');",
		"shared/db.yml":     "services:\n  db: {image: db, volumes: [./seed.sql:/seed.sql]}\n",
		"shared/seed.sql":   "",
		"docker/Api":        "FROM scratch",
		"api/.dockerignore": "cache\n!cache/keep\n",
		"api/run.sh":        "#!/bin/sh",
		"api/cache/keep":    "",
		"env/api.env":       "A=1",
		"conf/v2/api.toml":  "",
		"lib/a.js":          `require("./b.js"); open('users.json')`,
		"lib/b.js":          "import './a.js'",
		"lib/users.json":    "[]",
		"data/small.csv":    "",
	}
	stays := []string{"api/cache/big", "api/.git/config", "env/prod.env", "conf/v1/api.toml", "lib/unused.js", "unrelated"}
	root, err := filepath.EvalSymlinks(t.TempDir())
	must := func(more ...error) {
		t.Helper()
		if err = errors.Join(append(more, err)...); err != nil {
			t.Fatal(err)
		}
	}
	write := func(name, content string) {
		must(os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755), os.WriteFile(filepath.Join(root, name), []byte(content), 0o644))
	}
	for name, content := range travels {
		write(name, content)
	}
	for _, name := range stays {
		write(name, "")
	}
	must(os.Chmod(filepath.Join(root, "api/run.sh"), 0o700), os.Symlink("conf/v2", filepath.Join(root, "current")), os.Symlink("../..", filepath.Join(root, "test/out")))

	s := bundle.Select(root)
	must(s.Add(filepath.Join(root, "test")), s.AddScript(filepath.Join(root, "test/k6/a.js")),
		s.AddProject(t.Context(), compose.Source{Root: root, File: filepath.Join(root, "test/setup/compose.yml")}))
	file, dir := filepath.Join(t.TempDir(), "b.zip"), filepath.Join(t.TempDir(), "b")
	must(bundle.Write(file, bundle.Manifest{Folder: "test", Variables: map[string]string{"A": "$B %C%"}}, map[string]*bundle.Selection{bundle.Head: s}))
	manifest, err := bundle.Open(file, dir, limits)
	must()

	head, got := os.DirFS(filepath.Join(dir, bundle.Head)), map[string]string{}
	must(fs.WalkDir(head, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := fs.ReadFile(head, name)
			got[name] = string(content)
		}
		return err
	}))
	if diff := cmp.Diff(travels, got); diff != "" {
		t.Error(diff)
	}
	script, _ := fs.Stat(head, "api/run.sh")
	if _, err := fs.Stat(head, "current/api.toml"); err != nil || script.Mode()&0o100 == 0 || manifest.Variables["A"] != "$B %C%" {
		t.Errorf("the link: %v; the script's mode: %v; the manifest: %+v", err, script.Mode(), manifest)
	}
	if len(s.Warnings) != 1 || !strings.HasPrefix(s.Warnings[0], "test/out ") {
		t.Errorf("want a warning of the link that leads out, got %q", s.Warnings)
	}
}
