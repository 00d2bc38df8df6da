package scaffold

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/k6script"
)

var (
	// scriptlessFolder holds other people's code, output or samples, but no load test of this component.
	scriptlessFolder = regexp.MustCompile(`^(\.[^k].*|node_modules|vendor|third[_-]party|venv|site-packages|target|dist|build|coverage|cperf-out|examples?|samples?|testdata|fixtures|performance[_-]tests?)$`)
	// likelyPath has a script read before the sources of a large frontend.
	likelyPath = regexp.MustCompile(`(?i)k6|load|perf|stress|bench|smoke`)
	// unusableModule needs a browser, another build of k6, or a bundler.
	unusableModule = regexp.MustCompile(`^k6/((experimental/)?browser|x/)`)
	usableModule   = regexp.MustCompile(`^(k6$|k6/|\.|/|https://)`)
)

// findScripts returns the repository's k6 tests, without the modules that they import.
func (d *Draft) findScripts() []k6script.Script {
	files := explore(d.repo.dir, "", scriptlessFolder).files
	files = append(files, explore(d.Folder, "", scriptlessFolder).files...)
	files = slices.DeleteFunc(files, func(file string) bool { return !k6script.HasExtension(file) })
	unlikely := func(file string) int {
		if likelyPath.MatchString(relativeTo(d.repo.dir, file)) {
			return 0
		}
		return 1
	}
	slices.SortFunc(files, func(a, b string) int { return cmp.Or(unlikely(a)-unlikely(b), cmp.Compare(a, b)) })
	files = slices.Compact(files)

	var scripts []k6script.Script
	for _, file := range files[:min(len(files), maxFilesRead)] {
		// A test with no options of its own imports k6 itself. That spares loading every module of a frontend.
		if module := k6script.Read(d.Root, d.relative(file)); module.Runs() && (module.UsesK6() || module.HasOptions() || unlikely(file) == 0) {
			if script := k6script.Load(d.Root, module.Path); slices.ContainsFunc(script, k6script.Module.UsesK6) {
				scripts = append(scripts, script)
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(scripts), func(script k6script.Script) bool {
		return !script[0].HasOptions() && slices.ContainsFunc(scripts, func(other k6script.Script) bool { return other.Imports(script[0].Path) })
	})
}

// useScripts lists the repository's scripts that can be led to the component.
func (d *Draft) useScripts(c *component) {
	var used []string
	for _, script := range d.scripts {
		path := script[0].Path
		whyNot, r := unusableImport(script), c.read(script)
		if whyNot == "" {
			whyNot = c.lead(r)
		}
		if whyNot != "" {
			d.guessf("%s is left out: %s. Once that is mended, add %s under scripts in cperf.yml",
				path, whyNot, relativeTo(d.Folder, filepath.Join(d.Root, path)))
			continue
		}
		if at := slices.IndexFunc(r.fixed, func(a k6script.Address) bool { return !c.supportsAt(a.HostPort()) }); at >= 0 {
			d.guessf("%s also names %s; make sure that it sends no load there", path, r.fixed[at].HostPort())
		}
		used, c.Scripts = append(used, path), append(c.Scripts, relativeTo(d.Folder, filepath.Join(d.Root, path)))
	}
	if len(used) == 0 {
		return
	}
	d.foundf("The tests are the repository's k6 scripts: %s.", strings.Join(used, ", "))
	for _, name := range slices.Sorted(maps.Keys(c.Variables)) {
		if name != profilesVariable {
			d.guessf("the scripts get %s=%s, so that they load the component", name, c.Variables[name])
		}
	}
	if len(used) > 3 {
		d.guessf("each of the %d scripts adds up to a minute to a comparison; keep those that send different requests under scripts in cperf.yml", len(used))
	}
}

func unusableImport(script k6script.Script) string {
	for _, module := range script {
		for _, name := range module.Imports() {
			if unusableModule.MatchString(name) || !usableModule.MatchString(name) {
				return "it imports " + name + ", which k6 alone cannot run"
			}
		}
	}
	return ""
}
