package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

const everyVersionsKey = `extra_pairs:
  - [12.9, 13.0]
  - [12.9, 12.10]
variable: TAG
degradations:
  - {test: search, since: 12.10, affects: Large shops, workaround: Turn it off, fixed_in: 12.10.1}
text: monthly.md
versions:
  - 12.9
  - 12.10
  - name: 13.0
    value: sha256:0a1b
    ref: v13.0.0
    variables: {PG: 16.10}
    date: 2026-01-31
    link: https://example.com/13.0
    note: >
      Needs a newer
      database.
  - 1e3
versions_per_job: 3
in_turn: true
stakeholders: ["@release", org/quality]
labels: performance
tests:
  search: {stakeholders: [search.team], description: Finds books.}
`

func TestVersionsStayAsTheyWereWritten(t *testing.T) {
	got, problems := ParseVersions("versions.yml", []byte(everyVersionsKey))
	got.Warnings = nil
	want := &Versions{
		Variable: "TAG", Names: []string{"12.9", "12.10", "13.0", "1e3"}, ExtraPairs: []VersionPair{{"12.9", "13.0"}}, PerJob: 3, InTurn: true,
		TextFile: "monthly.md", Details: map[string]artifact.VersionDetails{"13.0": {
			Value: "sha256:0a1b", Ref: "v13.0.0", Variables: map[string]string{"PG": "16.10"},
			Date: time.Date(2026, 1, 31, 0, 0, 0, 0, time.UTC), Link: "https://example.com/13.0", Note: "Needs a newer database.",
		}},
		Publishing: artifact.Publishing{
			TestDescriptions: map[string]string{"search": "Finds books."},
			Advisories:       []artifact.Advisory{{Test: "search", Since: "12.10", Affects: "Large shops", Workaround: "Turn it off", FixedIn: "12.10.1"}},
			Stakeholders:     []string{"release", "org/quality"}, Labels: []string{"performance"},
			TestStakeholders: map[string][]string{"search": {"search.team"}},
		},
	}
	if diff := cmp.Diff(want, got); diff != "" || len(problems) > 0 {
		t.Errorf("%v\n%s", problems, diff)
	}
}

func TestVersionsOutOfOrderAreKeptWithAWarning(t *testing.T) {
	got, problems := ParseVersions("versions.yml", []byte("variable: TAG\nversions:\n- 12.10\n- 12.9\n- nightly\n"))
	if len(problems) > 0 || got.Names[0] != "12.10" || len(got.Warnings) != 1 || !strings.HasPrefix(got.Warnings[0], "versions.yml:4: 12.9 looks older than 12.10") {
		t.Errorf("%v\n%+v", problems, got)
	}
}

func TestFaultsInVersionsAreNamedWithTheirLine(t *testing.T) {
	const start = "variable: TAG\nversions:\n- 1.0\n- 2.0\n"
	for text, want := range map[string]string{
		"versions: [1]":                         "v.yml: names no variable",
		"variable: TAG":                         "v.yml: lists no versions",
		"variable: TAG\nversions: []":           "v.yml:2: versions is empty",
		"variable: $TAG\nversions: [1]":         `v.yml:1: "$TAG" is not a variable's name`,
		"variable: TAG\nversions: 1.0, 2.0":     `v.yml:2: "1.0, 2.0" is not one version`,
		"variable: TAG\nversions: [v1, V1]":     "v.yml:2: the version V1 is already listed",
		start + `- "1.0"`:                       "v.yml:5: the version 1.0 is already listed on line 3",
		start + "- ../3":                        `v.yml:5: the version "../3" cannot be a file's name`,
		start + "- " + strings.Repeat("9", 101): "cannot be a file's name",
		start + "- 1.0_to_2.0":                  "v.yml:5: the version \"1.0_to_2.0\" could be mistaken",
		start + "-":                             "v.yml:5: versions is empty",
		start + "extra_pairs: [[1.0, 3.0]]":     `v.yml:5: the extra pair names "3.0"`,
		start + "extra_pairs: [[2.0, 1.0]]":     "v.yml:5: in this extra pair 2.0 does not come before 1.0",
		start + "extra_pairs: [1.0]":            "v.yml:5: this extra pair is not a list of two",
		start + "versions_per_job: 1":           "v.yml:5: versions_per_job cannot be",
		start + "stakeholders: [two words]":     `v.yml:5: "two words" is not the name of a GitLab user`,
		start + "labels: a,b":                   `v.yml:5: "a,b" is not one label`,
		start + "in-turn: true":                 `v.yml:5: unknown key "in-turn"; did you mean "in_turn"?`,
	} {
		_, problems := ParseVersions("v.yml", []byte(text))
		if len(problems) != 1 || !strings.Contains(problems[0].String(), want) || problems[0].Remedy == "" {
			t.Errorf("%q gives %v, want %s", text, problems, want)
		}
	}
}

func TestFaultsInAVersionsDetailsAreNamedWithTheirLine(t *testing.T) {
	const start = "variable: TAG\nversions:\n- 1.0\n- name: 2.0\n"
	for text, want := range map[string]string{
		"- 3.0: {date: 2026-01-31}":                                    "this version has no name",
		"- name: 1.0":                                                  "the version 1.0 is already listed",
		"  date: 01/02/2026":                                           `versions.date cannot be "01/02/2026"`,
		"  link: javascript:alert(1)":                                  "versions.link cannot be",
		"  ref: --all":                                                 "versions.ref cannot be",
		"  notes: Faster":                                              `unknown key "versions.notes"; did you mean "note"?`,
		"  note: " + strings.Repeat("a ", 400):                         "versions.note is longer than",
		"  variables: {TAG: 2}":                                        "versions.variables sets TAG",
		"  variables: {CI_JOB_TOKEN: a}":                               "CI_JOB_TOKEN is a token",
		"degradations: [{test: search}]":                               "this degradation lacks",
		"degradations: [{test: search, since: 2.1}]":                   `this degradation is since "2.1"`,
		"degradations: [{test: a, since: 2.0, fixed_in: 1.0}]":         "this degradation is fixed in 1.0",
		"degradations: [{test: a, since: 2.0}, {test: a, since: 2.0}]": `the degradation of "a" since 2.0 is already`,
	} {
		_, problems := ParseVersions("v.yml", []byte(start+text))
		if len(problems) != 1 || !strings.HasPrefix(problems[0].String(), "v.yml:5: "+want) || problems[0].Remedy == "" {
			t.Errorf("%q gives %v, want %s", text, problems, want)
		}
	}
}

func TestTheMaintainersTextComesOnlyFromTheRepository(t *testing.T) {
	outside, root := filepath.Join(t.TempDir(), "secret"), t.TempDir()
	list := filepath.Join(root, "tests", "versions.yml")
	err := errors.Join(artifact.WriteText(outside, "secret"), artifact.WriteText(filepath.Join(root, "plans.md"), "\ufeff# Plans\r\nMore.\r\n"),
		os.Symlink(outside, filepath.Join(root, "link.md")))
	for name, want := range map[string]string{
		"../plans.md": "# Plans\nMore.", "plans.md": `:3: the text "plans.md" cannot be read`, "../link.md": "is outside the repository", outside: "is outside the repository",
	} {
		if err := errors.Join(err, artifact.WriteText(list, "variable: TAG\nversions: [1]\ntext: "+name)); err != nil {
			t.Fatal(err)
		}
		if got, problems := ReadVersions(root, list); got.Publishing.Text != want && !strings.Contains(fmt.Sprint(problems), want) {
			t.Errorf("%s gives %q and %v, want %q", name, got.Publishing.Text, problems, want)
		}
	}
}

func FuzzAcceptedVersionsMakeDistinctLocalFiles(f *testing.F) {
	f.Add(everyVersionsKey)
	f.Add("variable: V\nversions: [a, a_to, to_b, b]")
	f.Fuzz(func(t *testing.T, text string) {
		list, _ := ParseVersions("versions.yml", []byte(text))
		seen := map[string]bool{}
		for _, older := range list.Names {
			for _, newer := range list.Names {
				name := strings.ToLower(older + "_to_" + newer)
				if seen[name] || !filepath.IsLocal(name) || filepath.Base(name) != name {
					t.Fatalf("%q collides or escapes", name)
				}
				seen[name] = true
			}
		}
	})
}
