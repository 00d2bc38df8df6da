package validator

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
	"gitlab.com/cperf/cperf/tools/internal/adapter/k6"
	"gitlab.com/cperf/cperf/tools/internal/format/k6script"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// scripts returns the files that may be tests.
func (v *validation) scripts(sources []k6script.Script) []string {
	if len(v.folder.Scripts) == 0 && !v.file.Has("scripts") {
		v.report(cli.Problem{File: v.folder.Dir, Cause: "there is no k6 script", Remedy: "add one as k6-test/NAME.js, or list yours under scripts in cperf.yml"})
	} else if len(v.folder.Scripts) == 0 && len(v.file.Scripts) == 0 {
		v.report(v.at("scripts", "there is no k6 script", "list one, such as ../loadtest/browse.js"))
	}
	return slices.DeleteFunc(slices.Clone(v.folder.Scripts), func(script string) bool {
		outside := !compose.Inside(v.files, filepath.Join(v.files, script))
		if outside {
			v.report(cli.Problem{File: script, Cause: "is a link that leads outside the repository", Remedy: "commit the script itself"})
		}
		// k6 never finishes loading a module that holds only types.
		module := !outside && filepath.Ext(script) == ".ts" && k6script.Read(v.files, script).CannotRun()
		if module && !isImported(script, sources) {
			v.warn(script + ": not run, as it exports no default function")
		}
		return outside || module
	})
}

func (v *validation) sources() []k6script.Script {
	unlocked := *v.folder
	unlocked.Root = v.files
	return unlocked.Sources()
}

func isImported(path string, sources []k6script.Script) bool {
	return slices.ContainsFunc(sources, func(script k6script.Script) bool { return script.Imports(path) })
}

// isHelper tells a shared module, which may hold the options of several tests, from a test that lacks its default function.
func isHelper(in k6.Inspection, sources []k6script.Script) bool {
	at := slices.IndexFunc(sources, func(script k6script.Script) bool { return script[0].Path == in.Test.Script })
	return isImported(in.Test.Script, sources) && (in.Library || len(in.Problems) > 0 && !sources[at][0].Runs())
}

// warnOfStrays names the files in the test folder that their authors may take for tests.
func (v *validation) warnOfStrays(sources []k6script.Script) {
	for _, path := range v.folder.Strays() {
		listed, _ := filepath.Rel(v.folder.Dir, path) // it is in the folder
		switch module := k6script.Read(v.files, path); {
		case isImported(path, sources):
		case !k6script.HasExtension(path):
			v.warn(path + ": not run, as it does not end in .js or .ts; rename it")
		case module.Runs() && (module.UsesK6() || module.HasOptions()):
			v.warn(fmt.Sprintf("%s: not run, as it is not directly in k6-test; move it there, or list %s under scripts in cperf.yml", path, listed))
		}
	}
}

// nameApart lengthens the names that tests have from their files, where two would be the same:
// by the extension for files in one folder, else by as many folders as it takes.
func nameApart(inspections []k6.Inspection) {
	stem := func(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }
	byName := map[string][]int{}
	for i, in := range inspections {
		if in.Test.Name == stem(filepath.Base(in.Test.Script)) {
			byName[in.Test.Name] = append(byName[in.Test.Name], i)
		}
	}
	for _, alike := range byName {
		for _, i := range alike {
			test := &inspections[i].Test
			others := func(same func(other string) bool) bool {
				return slices.ContainsFunc(alike, func(j int) bool { return j != i && same(inspections[j].Test.Script) })
			}
			dir := filepath.Dir(test.Script)
			for dir != "." && others(func(other string) bool {
				return stem(other) != stem(test.Script) && strings.HasSuffix("/"+stem(other), "/"+test.Name)
			}) {
				test.Name, dir = filepath.Base(dir)+"/"+test.Name, filepath.Dir(dir)
			}
			if others(func(other string) bool { return stem(other) == stem(test.Script) }) {
				test.Name += filepath.Ext(test.Script)
			}
		}
	}
}
