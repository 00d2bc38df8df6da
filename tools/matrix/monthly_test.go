package matrix

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

func (tr *trial) says(file string, parts ...string) {
	tr.t.Helper()
	(&audience{t: tr.t}).says(tr.read(file), parts...)
}

func steadily(factor float64, versions int) (builds []build) {
	for ms := 100.0; len(builds) < versions; ms *= factor {
		builds = append(builds, build{"search": ms})
	}
	return builds
}

func TestASteadyGainIsMeasuredAndTold(t *testing.T) {
	t.Parallel()
	for _, settings := range []string{"", "extra_pairs: [[v1, v5]]"} {
		tr := newTrial(t, settings, steadily(0.96, 5)...)
		tr.call(0, "v1_to_v2 v2_to_v3 v3_to_v4 v4_to_v5 v1_to_v5", "run")
		tr.says("out/post.md", "| `search` | `v5` | `v1` | 15.1% lower median TTFB (-16.1% to -14.1%) |", "compared directly")
		tr.says("out/site/index.html", "15.1% lower median TTFB")
		tr.call(0, "", "finish")
	}
}

func TestASumThatCannotBeConfirmedIsGivenAsAnEstimate(t *testing.T) {
	t.Parallel()
	for factor, want := range map[float64]string{0.96: "small gains add up", 1.04: "small losses seem to add up"} {
		tr := newTrial(t, "", steadily(factor, 3)...)
		tr.fail("prepared/v1_to_v3", "no Docker engine answers")
		tr.call(3, "v1_to_v2 v2_to_v3 v1_to_v3", "run")
		tr.says("out/post.md", want, "| `search` | `v1` | `v3` | about ", "estimated from the steps")
	}
}

func TestASteadyLossOpensOneIssueThatItsFixCloses(t *testing.T) {
	t.Parallel()
	a, builds := newAudience(t), append(steadily(1.04, 4), build{"search": 100})
	month := func(versions int, measured string) {
		t.Helper()
		tr, releases := newTrial(t, "", builds[:versions]...), &artifact.Releases{}
		tr.call(0, measured, "run")
		if err := artifact.Read(tr.dir+"/out/releases.json", releases); err != nil {
			t.Fatal(err)
		}
		releases.Component = "shop"
		a.publish(0, releases)
	}
	month(3, "v1_to_v2 v2_to_v3 v1_to_v3")
	month(4, "v1_to_v2 v2_to_v3 v3_to_v4 v1_to_v4")
	a.holds("opened", 1)
	issue := a.gitlab.Project.Issues()[0]
	a.says(issue.Title, "Performance of search in shop degraded gradually from v1 to v3")
	a.says(issue.Description, "cperf bisect --good v1 --bad v3 --test search performance-test")
	a.says(a.file(postDraft), "| `search` | `v1` | `v4` | 12.5% higher median TTFB", "Users of `v2` to `v4` (in full from `v4`)")
	month(5, "v1_to_v2 v2_to_v3 v3_to_v4 v4_to_v5 v1_to_v4 v1_to_v5")
	a.holds("closed+", 2)
}

func TestPublishingAgainNeverLosesAnEdit(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, "", fastBuild, fastBuild, slowBuild)
	list := func(versions string) { tr.write("performance-test/versions.yml", "variable: TAG\nversions: "+versions) }
	list("[v1, v2]")
	tr.call(0, "v1_to_v2", "run")
	edited := strings.ReplaceAll(tr.read("out/post.md")+"Our plans.\n", "\n", "\r\n")
	tr.write("out/post.md", edited)
	tr.call(0, "", "finish")
	if tr.read("out/post.md") != edited {
		t.Errorf("the same draft replaced the edit:\n%s", tr.read("out/post.md"))
	}

	list("[v1, v2, v3]")
	if result := tr.call(0, "v1_to_v2 v2_to_v3", "run"); !strings.Contains(result.Stderr, "yours is now") {
		t.Errorf("no warning:\n%s", result.Stderr)
	}
	tr.says("out/post.md", "from `v1` to `v3`")
	tr.write("out/post.md", "Written anew.")
	tr.call(0, "", "finish")
	list("[v2, v3]")
	tr.call(0, "", "finish")
	if tr.read("out/post.edited-1.md") != edited || tr.read("out/post.edited-2.md") != "Written anew." || tr.read("out/post.edited-3.md") != "" {
		t.Error("want each edit kept once, and no copy of an untouched draft")
	}
}

func TestEachVersionRunsWithItsOwnSettings(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, "", fastBuild, slowBuild, slowBuild)
	const list = "variable: TAG\nversions:\n- v1\n- {name: v2, value: 'sha256:ab', ref: rel-2, variables: {PG: 16, NOTE: a b}}\n- v3"
	tr.write("performance-test/versions.yml", list)
	result := tr.call(0, "v1_to_v2 v2_to_v3 v1_to_v3", "run", "--dry-run")
	tr.says("calls", "--set=TAG=sha256:ab --base-set=TAG=v1 --head-set=NOTE=a b --head-set=PG=16 --release",
		"--set=TAG=v3 --base-set=TAG=sha256:ab --base-set=NOTE=a b --base-set=PG=16 --release")
	tr.says("out/site/index.html", "other settings", "may be the cause: NOTE from its default to a b, PG from its default to 16.", "PG from 16 to its default")
	(&audience{t: t}).says(result.Stdout, "cperf bisect --good v1 --bad rel-2 --test search --set 'NOTE=a b' --set PG=16 performance-test")

	tr.write("performance-test/versions.yml", strings.Replace(list, "- v3", "- {name: v3, note: Only words.}", 1))
	tr.call(0, "", "finish")
	tr.write("performance-test/versions.yml", strings.Replace(list, "- v3", "- {name: v3, variables: {PG: 17}}", 1))
	tr.call(0, "v2_to_v3 v1_to_v3", "finish")
}

func TestTheSiteAndThePostSayWhomADegradationAffectsAndWhatFixesIt(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		fixedIn, measured, want string
		last                    build
	}{
		{"", "v1_to_v4", "None yet. If this matters to you, stay on v1.", slowBuild},
		{", fixed_in: v4.1", "v1_to_v4", "The maintainers name v4.1 as the fix; it has not been measured.", slowBuild},
		{", fixed_in: v3", "v1_to_v3 v1_to_v4", "v3 was to fix it, but was not shown to be back at the earlier level. If this", slowBuild},
		{"", "v1_to_v4", "Upgrade to v4, which is back at the level of v1.", fastBuild},
	} {
		tr := newTrial(t, "text: ../plans.md\ntests: {search: {description: Finds books.}}\ndegradations:\n- {test: checkout, since: v2}\n"+
			"- {test: search, since: v2, affects: Large shops., workaround: Turn off hints."+c.fixedIn+"}", fastBuild, slowBuild, slowBuild, c.last)
		tr.write("plans.md", "## Plans\n\nWe will look into *exports*.")
		result := tr.call(0, "v1_to_v2 v2_to_v3 v3_to_v4 "+c.measured, "run")
		a := &audience{t: t}
		for _, text := range []string{strings.ReplaceAll(tr.read("out/post.md"), "`", ""), tr.read("out/site/index.html")} {
			a.says(text, c.want, "Users of v2 to v", "Large shops.", "Turn off hints.", "Finds books.", "We will look into")
		}
		a.says(result.Stderr, `"checkout" shows no degradation in v2`)
	}
}

func TestThePostListsTheScriptsThatChangedSinceTheReleaseBefore(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, "", fastBuild, fastBuild)
	tr.write("performance-test/versions.yml", "variable: TAG\nversions: [{name: v1, date: 2026-02-01}, v2]")
	commit := func(date, script string, files map[string]string) {
		for name, text := range files {
			tr.write("performance-test/k6-test/"+name, text)
		}
		cmd := exec.Command("sh", "-ec", script+"; git add -A; git -c user.name=a -c user.email=a@example.com -c commit.gpgsign=false commit -qm a")
		cmd.Dir, cmd.Env = tr.dir+"/performance-test", append(os.Environ(), "GIT_COMMITTER_DATE="+date+"T12:00:00Z")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	commit("2026-01-10", "git init -q ..", map[string]string{"search.js": "import './lib/a.js'", "lib/a.js": "1", "old.js": "2", "same.js": "3"})
	commit("2026-02-10", "rm k6-test/old.js; mv k6-test/same.js k6-test/moved.js", map[string]string{"lib/a.js": "4", "export.js": "5"})
	tr.call(0, "v1_to_v2", "run")
	tr.says("out/post.md", "- Scripts added since 2026-02-01: `k6-test/export.js`\n- Scripts changed since 2026-02-01: `k6-test/search.js`\n"+
		"- Scripts removed since 2026-02-01: `k6-test/old.js`\n")
}
