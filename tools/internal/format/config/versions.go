package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/spelling"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/versions"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/yamlfile"
)

// Versions is versions.yml with its defaults filled in.
type Versions struct {
	// Variable carries a version into the Compose file, the command or the URL.
	Variable string
	// Names is oldest first. Each is safe in a file name and in a job name, also
	// when two are joined by "_to_".
	Names []string
	// Details has an entry for each version that is written as a mapping.
	Details    map[string]artifact.VersionDetails
	ExtraPairs []VersionPair
	PerJob     int
	InTurn     bool
	Publishing artifact.Publishing
	Warnings   []string
	// TextFile is where Publishing.Text is read from, relative to the list.
	TextFile string
}

// VersionPair is an earlier version and a later one.
type VersionPair struct{ Old, New string }

// Two such names and their suffixes fit the 255 bytes of a file name or a job name.
const longestVersion = 100

var (
	versionName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.+-]*$`)
	pairJoint   = regexp.MustCompile(`(?i)(^|_)to(_|$)`)
	userOrGroup = regexp.MustCompile(`^\w([\w.-]*[\w-])?(/\w([\w.-]*[\w-])?)*$`)
)

// ReadVersions reads a versions.yml, and the text that it names. That must be
// inside root, or beside a list that is not.
func ReadVersions(root, path string) (*Versions, cli.Problems) {
	content, err := yamlfile.Read(path)
	if err != nil {
		return nil, cli.Problems{{File: path, Cause: "cannot be read: " + err.Error(), Remedy: "give the file that lists the versions"}}
	}
	file := &File{path: path, lines: map[string]int{}}
	list, problems := parseVersions(file, content)
	if list.TextFile != "" && len(problems) == 0 {
		list.Publishing.Text, problems = readText(root, file, list.TextFile)
	}
	return list, problems
}

// ParseVersions reads a list's content, and no file. The path is for messages.
func ParseVersions(path string, content []byte) (*Versions, cli.Problems) {
	return parseVersions(&File{path: path, lines: map[string]int{}}, content)
}

func parseVersions(file *File, content []byte) (*Versions, cli.Problems) {
	list := &Versions{PerJob: 2}
	problems := file.parse(content, list.decode)
	if !file.Unreadable && !file.Has("variable") {
		problems = append(problems, file.Problem("", "names no variable", `add "variable: IMAGE_TAG", with the variable that the Compose file takes the version from`))
	}
	if !file.Unreadable && !file.Has("versions") {
		problems = append(problems, file.Problem("", "lists no versions", `add "versions: [1.9, 1.10]", oldest first`))
	}
	return list, problems
}

func (l *Versions) decode(root value) {
	var versions, extra, advisories []value
	root.fields(keys{
		"variable":         l.decodeVariable,
		"versions":         func(v value) { versions = append(versions, v) },
		"extra_pairs":      func(v value) { extra = v.items() },
		"versions_per_job": func(v value) { l.PerJob = v.integer(2, 1000) },
		"in_turn":          func(v value) { l.InTurn = v.boolean() },
		"stakeholders":     func(v value) { l.Publishing.Stakeholders = v.stakeholders() },
		"labels":           l.decodeLabels,
		"tests":            l.decodeTests,
		"degradations":     func(v value) { advisories = v.items() },
		"text":             func(v value) { l.TextFile = v.text() },
	})
	// In this order, wherever they are in the file, as each refers to what came before.
	for _, names := range versions {
		l.decodeNames(names)
	}
	for _, advisory := range advisories {
		l.decodeAdvisory(advisory)
	}
	for _, pair := range extra {
		l.decodePair(pair)
	}
}

func (l *Versions) decodeVariable(v value) {
	l.Variable = v.text()
	if cause, remedy := NameFault(l.Variable); cause != "" && l.Variable != "" {
		v.report(cause, remedy)
	}
}

func (l *Versions) decodeNames(names value) {
	items := names.items()
	if len(items) == 0 {
		names.fail("is empty", "list the versions, oldest first")
	}
	lines := map[string]int{}
	for _, item := range items {
		name := l.decodeVersion(item)
		// Some file systems take two spellings for one name.
		first, repeated := lines[strings.ToLower(name)]
		switch {
		case name == "":
		case strings.ContainsAny(name, ", "):
			item.report(fmt.Sprintf("%q is not one version", name), `write each on a line of its own, after "- "`)
		case !versionName.MatchString(name) || len(name) > longestVersion:
			item.report(fmt.Sprintf("the version %q cannot be a file's name", name),
				fmt.Sprintf("give the tag alone: a letter or digit, then letters, digits and . _ + -, %d in all at the most; "+
					"for any other value write {name: 1.0, value: ...}", longestVersion))
		case pairJoint.MatchString(name):
			item.report(fmt.Sprintf(`the version %q could be mistaken for a part of OLD_to_NEW`, name), `use a tag without the word "to" between underscores`)
		case repeated:
			item.report(fmt.Sprintf("the version %s is already listed on line %d", name, first), "keep one of the two")
		default:
			l.checkOrder(item, name)
			l.Names, lines[strings.ToLower(name)] = append(l.Names, name), item.line
		}
	}
}

func (l *Versions) checkOrder(item value, name string) {
	if len(l.Names) == 0 {
		return
	}
	if last := l.Names[len(l.Names)-1]; versions.Numbered(last) && versions.Numbered(name) && versions.Compare(last, name) > 0 {
		l.Warnings = append(l.Warnings, cli.Problem{
			File: item.file.path, Line: item.line, Cause: fmt.Sprintf("%s looks older than %s, but is compared as the newer of the two", name, last),
			Remedy: "list the versions oldest first",
		}.String())
	}
}

func (l *Versions) decodePair(v value) {
	if v.node.Kind != yaml.SequenceNode || len(v.node.Content) != 2 {
		v.report("this extra pair is not a list of two versions", `write each as "- [1.8, 1.11]"`)
		return
	}
	names := texts(v.items())
	for _, name := range names {
		if !slices.Contains(l.Names, name) {
			v.report(fmt.Sprintf("the extra pair names %q, which is not among the versions", name), spelling.Remedy(name, l.Names))
			return
		}
	}
	if len(names) < 2 {
		return
	}
	pair := VersionPair{Old: names[0], New: names[1]}
	switch distance := slices.Index(l.Names, pair.New) - slices.Index(l.Names, pair.Old); {
	case distance < 1:
		v.report(fmt.Sprintf("in this extra pair %s does not come before %s", pair.Old, pair.New), "name two versions, the older first")
	case distance > 1 && !slices.Contains(l.ExtraPairs, pair): // neighbours are compared anyway
		l.ExtraPairs = append(l.ExtraPairs, pair)
	}
}

func (l *Versions) decodeLabels(labels value) {
	for _, item := range labels.items() {
		if label := item.text(); strings.ContainsAny(label, ",\n") {
			item.report(fmt.Sprintf("%q is not one label", label), "write a list: [performance, bug]")
		} else if label != "" {
			l.Publishing.Labels = append(l.Publishing.Labels, label)
		}
	}
}

func (l *Versions) decodeTests(tests value) {
	l.Publishing.TestStakeholders = map[string][]string{}
	for _, test := range tests.entries() {
		test.fields(keys{
			"stakeholders": func(v value) { l.Publishing.TestStakeholders[test.name] = v.stakeholders() },
			"description":  func(v value) { put(&l.Publishing.TestDescriptions, test.name, v.remark()) },
		})
	}
}

func (v value) stakeholders() []string {
	var names []string
	for _, item := range v.items() {
		text := item.text()
		if name := strings.TrimPrefix(text, "@"); userOrGroup.MatchString(name) {
			names = append(names, name)
		} else if text != "" {
			item.report(fmt.Sprintf("%q is not the name of a GitLab user or group", text), "write a list such as [username, group/subgroup]")
		}
	}
	return names
}
