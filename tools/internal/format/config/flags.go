package config

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"gitlab.com/cperf/cperf/tools/internal/adapter/k6"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/secret"
)

// NoBase as --base-ref turns the comparison off.
const NoBase = "none"

// Flags says what to test. The validator and cperf run both embed it.
type Flags struct {
	Folder        string         `arg:"" optional:"" default:"." help:"The test folder, or the repository that holds it."`
	Component     string         `from:"CPERF_COMPONENT" placeholder:"NAME" help:"The component's name, if it is not the repository's."`
	Set           []string       `sep:"none" placeholder:"K=V" help:"A variable for the Compose file and the scripts. Repeatable."`
	BaseSet       []string       `sep:"none" placeholder:"K=V" help:"A variable for base alone, which makes the run a comparison. Repeatable."`
	HeadSet       []string       `hidden:"" sep:"none" help:"A variable that base does not get, as version-matrix needs for one version's settings."`
	Variables     string         `from:"CPERF_VARIABLES" placeholder:"LINES" help:"Like --set, with one NAME=value on each line."`
	BaseVariables string         `from:"CPERF_BASE_VARIABLES" placeholder:"LINES" help:"Like --base-set, with one NAME=value on each line."`
	Secret        []string       `from:"CPERF_SECRETS" placeholder:"NAME" help:"Variables to read from the environment, pass on and mask."`
	GitCryptKey   string         `from:"CPERF_GIT_CRYPT_KEY_VARIABLE" placeholder:"NAME" help:"The variable that holds a git-crypt key in base64. Encrypted files are unlocked in a private copy, and masked."`
	GitCryptLater bool           `from:"CPERF_GIT_CRYPT_LATER" help:"The git-crypt key comes in a later job: without it, leave unchecked what needs an encrypted file, and warn."`
	BaseRef       string         `from:"CPERF_BASE_REF" placeholder:"REF" help:"The commit to compare with, or 'none' not to compare. In a merge request, the merge base by default."`
	Budget        *time.Duration `from:"CPERF_BUDGET" placeholder:"60s" help:"The wall time for each test's comparison. Wins over cperf.yml."`
	Pairing       string         `placeholder:"HOW" help:"How base and head share the machine: together, alternate or in-turn. Wins over cperf.yml."`
	Release       string         `placeholder:"NAME" help:"The variable that names a release. An image tagged with its value must exist, and is never built."`
	ImageVariable string         `from:"CPERF_IMAGE_VARIABLE" placeholder:"NAME" help:"The variable that carries a commit's SHA into an image tag."`
	ImageTag      string         `from:"CPERF_IMAGE_TAG" placeholder:"full|short" help:"The form of that SHA."`
	Allow         []string       `from:"CPERF_ALLOW" placeholder:"WHAT" help:"Let the Compose file use privileged, host-network or docker-socket."`
	Test          []string       `sep:"none" placeholder:"NAME" help:"Run only this test. Repeatable."`
	Shard         string         `from:"CPERF_SHARD" placeholder:"I/N" help:"Run only the Ith of N shares of the tests. k6-summarizer merges the shards."`
	JudgingJobs   int            `from:"CPERF_JUDGING_JOBS" default:"1" placeholder:"N" help:"How many jobs judge this merge request and share its 1% chance of a false alarm."`
	K6            string         `name:"k6" from:"CPERF_K6" default:"k6" placeholder:"PROGRAM" help:"The k6 program."`
}

// Args returns a command line that gives the same flags. More flags may follow it.
func (f Flags) Args() []string {
	var args []string
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				args = append(args, "--"+flag+"="+value)
			}
		}
	}
	add("component", f.Component)
	add("set", f.Set...)
	add("base-set", f.BaseSet...)
	add("head-set", f.HeadSet...)
	add("variables", f.Variables)
	add("base-variables", f.BaseVariables)
	add("secret", f.Secret...)
	add("git-crypt-key", f.GitCryptKey)
	if f.GitCryptLater {
		add("git-crypt-later", "true")
	}
	add("base-ref", f.BaseRef)
	if f.Budget != nil {
		add("budget", f.Budget.String())
	}
	add("pairing", f.Pairing)
	add("release", f.Release)
	add("image-variable", f.ImageVariable)
	add("image-tag", f.ImageTag)
	add("allow", f.Allow...)
	add("test", f.Test...)
	add("shard", f.Shard)
	add("judging-jobs", strconv.Itoa(f.JudgingJobs))
	add("k6", f.K6)
	if strings.HasPrefix(f.Folder, "-") {
		return append(args, "./"+f.Folder)
	}
	return append(args, f.Folder)
}

// Secrets returns the names that --secret gave.
func (f Flags) Secrets() []string { return words(f.Secret) }

// Allowed returns the opt-ins that --allow gave.
func (f Flags) Allowed() []string { return words(f.Allow) }

func words(lists []string) []string {
	all := strings.FieldsFunc(strings.Join(lists, ","), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

// HeadVariables returns those of --variables and --set, which wins.
func (f Flags) HeadVariables() (map[string]string, cli.Problems) {
	return assignments("--variables", f.Variables, "--set", f.Set)
}

// BaseOverrides returns those of --base-variables and --base-set, which wins.
func (f Flags) BaseOverrides() (map[string]string, cli.Problems) {
	return assignments("--base-variables", f.BaseVariables, "--base-set", f.BaseSet)
}

// HeadOverrides returns those of --head-set.
func (f Flags) HeadOverrides() (map[string]string, cli.Problems) {
	return assignments("", "", "--head-set", f.HeadSet)
}

func assignments(linesFlag, lines, listFlag string, list []string) (map[string]string, cli.Problems) {
	variables := map[string]string{}
	var problems cli.Problems
	assign := func(where, text string) {
		name, value, ok := strings.Cut(text, "=")
		if !ok {
			// The text is left out, as it may be the rest of a password.
			problems = append(problems, cli.Problem{Cause: where + ` has no "="`, Remedy: "write NAME=value"})
		} else if cause, remedy := NameFault(name); cause != "" {
			problems = append(problems, cli.Problem{Cause: where + ": " + cause, Remedy: remedy})
		} else {
			variables[name] = value
		}
	}
	for i, line := range strings.Split(lines, "\n") {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") {
			assign(fmt.Sprintf("line %d of %s", i+1, linesFlag), line)
		}
	}
	for i, text := range list {
		if len(list) == 1 {
			assign(listFlag, text)
		} else {
			assign(fmt.Sprintf("%s number %d", listFlag, i+1), text)
		}
	}
	return variables, problems
}

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// NameFault says why a variable may not have a name, or returns "" if it may.
func NameFault(name string) (cause, remedy string) {
	switch before, _, assigns := strings.Cut(name, "="); {
	case assigns:
		return before + " is given with a value", "give the name alone; the value is read from the environment"
	case !variableName.MatchString(name):
		return fmt.Sprintf("%q is not a variable's name", name), "use letters, digits and _, with no $ before it"
	case secret.Reserved(name):
		return name + " is a token of cperf or GitLab, which tests never get", "give the tests a token of their own, under another name"
	case k6.Overrides(name) != "":
		return name + " would replace " + k6.Overrides(name), "use a name without K6_, and read it from __ENV in the script"
	}
	return "", ""
}
