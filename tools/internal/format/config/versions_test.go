package config

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

const everyVersionsKey = `extra_pairs:
  - [12.9, 13.0]
  - [12.9, 12.10]
variable: TAG
versions: [12.9, 12.10, 13.0, 1e3]
versions_per_job: 3
in_turn: true
stakeholders: ["@release", org/quality]
labels: performance
tests:
  search: {stakeholders: [search.team]}
`

func TestVersionsStayAsTheyWereWritten(t *testing.T) {
	got, problems := ParseVersions("versions.yml", []byte(everyVersionsKey))
	got.Warnings = nil
	want := &Versions{
		Variable: "TAG", Names: []string{"12.9", "12.10", "13.0", "1e3"}, ExtraPairs: []VersionPair{{"12.9", "13.0"}}, PerJob: 3, InTurn: true,
		Publishing: artifact.Publishing{
			Stakeholders: []string{"release", "org/quality"}, Labels: []string{"performance"},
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
