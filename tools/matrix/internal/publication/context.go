package publication

import (
	"maps"
	"slices"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/htmlpage"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

func (r Report) details(version string) artifact.VersionDetails {
	return r.Versions[r.Index(version)].VersionDetails
}

// settingsBetween gives "PG from 14 to 16", or "" for two versions with the same variables.
func (r Report) settingsBetween(older, newer string, quote usertext.Quoter) string {
	before, after := r.details(older).Variables, r.details(newer).Variables
	show := func(variables map[string]string, name string) string {
		switch value, set := variables[name]; {
		case !set:
			return "its default"
		case value == "":
			return "empty"
		default:
			return quote(value)
		}
	}
	var changes []string
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))))) {
		was, had := before[name]
		if is, has := after[name]; was != is || had != has {
			changes = append(changes, quote(name)+" from "+show(before, name)+" to "+show(after, name))
		}
	}
	return strings.Join(changes, ", ")
}

// settingsChangedIn compares a version with the one that its step begins at.
func (r Report) settingsChangedIn(version string, quote usertext.Quoter) string {
	if step := r.stepTo(version); step != nil {
		return r.settingsBetween(step.Old, step.New, quote)
	}
	return ""
}

// A versionEntry is what the list says of a version, made safe for one format.
type versionEntry struct{ Name, Date, Link, Note, Settings string }

// versionEntries has the newest first, and leaves out the versions of which nothing is said.
func (r Report) versionEntries(s style) []versionEntry {
	var entries []versionEntry
	for _, v := range slices.Backward(r.Versions) {
		entry := versionEntry{Link: usertext.WebAddress(v.Link), Note: s.prose(v.Note)}
		if !v.Date.IsZero() {
			entry.Date = v.Date.Format(time.DateOnly)
		}
		if v.Value != "" {
			entry.Settings = "Runs as " + s.name(v.Value) + "."
		}
		if changes := r.settingsChangedIn(v.Name, s.name); changes != "" {
			entry.Settings = wording.JoinPresent(" ", entry.Settings, "Settings changed: "+changes+".")
		}
		if entry != (versionEntry{}) {
			entry.Name = s.name(v.Name)
			entries = append(entries, entry)
		}
	}
	return entries
}

// machines names each machine, and its pairs if there are several.
func (r Report) machines(quote usertext.Quoter) []string {
	var names []string
	pairs := map[string][]string{}
	note := func(hardware artifact.Hardware, measured string) {
		if name := wording.Machine(hardware, quote); name != "" {
			if pairs[name] == nil {
				names = append(names, name)
			}
			pairs[name] = append(pairs[name], measured)
		}
	}
	for _, pair := range slices.Backward(r.Pairs) {
		if pair.Measured() {
			note(pair.Hardware, quote(pair.Old)+" to "+quote(pair.New))
		}
	}
	if len(names) == 0 {
		for _, version := range r.Versions {
			note(version.Hardware, quote(version.Name))
		}
	}
	for i := 0; len(names) > 1 && i < len(names); i++ {
		names[i] += " (for " + strings.Join(pairs[names[i]], ", ") + ")"
	}
	return names
}

// load describes a test's newest comparison. Each pair finds the load that its machine can serve.
func (r Report) load(test string, s style) string {
	for _, step := range slices.Backward(r.Chain()) {
		verdict := testIn(step, test)
		if verdict.Rounds == 0 && verdict.Load == "" {
			continue
		}
		load := s.prose(verdict.Load)
		for _, level := range r.Versions[r.Index(step.New)].Tests {
			if rps, ok := level.Figures[artifact.MetricRPS]; ok && level.Name == test {
				load = wording.JoinPresent("; ", wording.PlainNumber(rps)+" requests a second", load)
			}
		}
		return "Load in " + s.name(step.New) + ": " + wording.JoinPresent("; ", load, wording.MethodFacts(verdict)) + "."
	}
	return ""
}

// suiteChanges lists the scripts that were added, changed and removed.
func (r Report) suiteChanges(quote usertext.Quoter) []htmlpage.Fact {
	list := func(label string, paths []string) htmlpage.Fact {
		var quoted []string
		for _, path := range paths {
			quoted = append(quoted, quote(strings.TrimPrefix(path, r.Folder+"/")))
		}
		return htmlpage.Fact{Name: label + " since " + r.Suite.Since.Format(time.DateOnly), Value: strings.Join(quoted, ", ")}
	}
	return present([]htmlpage.Fact{list("Scripts added", r.Suite.Added), list("Scripts changed", r.Suite.Changed), list("Scripts removed", r.Suite.Removed)})
}
