package validator

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/format/config"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/secret"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/spelling"
)

func (v *validation) checkFlags() {
	flags := v.flags
	v.checkChoices("--allow", flags.Allowed(), artifact.AllowPrivileged, artifact.AllowHostNetwork, artifact.AllowDockerSocket)
	if flags.ImageTag != "" {
		v.checkChoices("--image-tag", []string{flags.ImageTag}, "full", "short")
	}
	if flags.Pairing != "" {
		v.checkChoices("--pairing", []string{flags.Pairing}, artifact.PairingTogether, artifact.PairingAlternate, artifact.PairingInTurn)
	}
	if flags.Release != "" {
		v.checkName("--release", flags.Release)
	}
	if flags.ImageVariable != "" {
		v.checkName("--image-variable", flags.ImageVariable)
	}
	if flags.Budget != nil && *flags.Budget <= 0 {
		v.report(cli.Problem{Cause: fmt.Sprintf("--budget cannot be %s", *flags.Budget), Remedy: "give a time above zero, such as 60s"})
	}
	_, problems := flags.ParseShard()
	v.report(problems...)
	if flags.JudgingJobs < 1 {
		v.report(cli.Problem{Cause: fmt.Sprintf("--judging-jobs cannot be %d", flags.JudgingJobs), Remedy: "give 1 or more"})
	}
	if strings.ContainsFunc(flags.Component, unicode.IsControl) {
		v.report(cli.Problem{Cause: fmt.Sprintf("--component cannot be %q", flags.Component), Remedy: "give a name on one line"})
	}
}

func (v *validation) checkChoices(flag string, given []string, choices ...string) {
	for _, word := range given {
		if !slices.Contains(choices, word) {
			v.report(cli.Problem{Cause: fmt.Sprintf("%s cannot be %q", flag, word), Remedy: spelling.Remedy(word, choices)})
		}
	}
}

func (v *validation) checkName(flag, name string) bool {
	cause, remedy := config.NameFault(name)
	if cause != "" {
		v.report(cli.Problem{Cause: flag + ": " + cause, Remedy: remedy})
	}
	return cause == ""
}

func (v *validation) readSecrets() {
	names := slices.DeleteFunc(v.flags.Secrets(), func(name string) bool { return !v.checkName("--secret", name) })
	v.plan.Secrets = slices.Compact(slices.Sorted(slices.Values(append(names, v.file.Secrets...))))
	v.secrets, _ = secret.Check(v.plan.Secrets, v.process.LookupEnv)
	// Again one by one, to give each problem the line that names the secret.
	for _, name := range v.plan.Secrets {
		if _, valid := v.secrets.Variables()[name]; !valid {
			_, problems := secret.Check([]string{name}, v.process.LookupEnv)
			v.report(v.at("secrets."+name, problems[0].Cause, problems[0].Remedy))
		}
	}
}

// at places a problem at a key of cperf.yml, if that is where the setting came from.
func (v *validation) at(key, cause, remedy string) cli.Problem {
	if v.file.Has(key) {
		return v.file.Problem(key, cause, remedy)
	}
	return cli.Problem{Cause: cause, Remedy: remedy}
}
