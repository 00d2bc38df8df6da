package validator

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitcrypt"
	"gitlab.com/cperf/cperf/tools/internal/adapter/k6"
	"gitlab.com/cperf/cperf/tools/internal/format/k6script"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// unlock points v.files at a private copy with the encrypted files in the clear.
// It reports false if the key is at fault, as all later problems would be its echo.
func (v *validation) unlock(ctx context.Context) (bool, error) {
	variable := v.flags.GitCryptKey
	v.files = v.plan.Root
	v.keyLater = v.flags.GitCryptLater && (variable == "" || gitcrypt.CheckName(variable) == nil && v.process.Getenv(variable) == "")
	v.plan.GitCrypt.KeyVariable = variable
	if variable == "" || v.keyLater {
		return true, nil
	}
	key, problems := gitcrypt.ReadKey(v.process, variable, v.secrets)
	if v.report(problems...); key == nil {
		return false, nil
	}
	var err error
	if v.scratch, err = os.MkdirTemp(v.process.Getenv("TMPDIR"), "cperf-"); err != nil {
		return false, fmt.Errorf("create a scratch folder: %w", err)
	}
	var warnings []string
	v.files, warnings, err = key.Open(ctx, v.plan.Root, v.plan.Folder, v.scratch)
	v.warn(warnings...)
	if err != nil && entry.ExitCode(err) == entry.ExitBadInput {
		v.report(cli.Problem{Cause: err.Error()})
		return false, nil
	}
	return err == nil, err
}

// postpone turns the problems of encrypted files into warnings if the key comes
// later, and returns the others.
func (v *validation) postpone(problems cli.Problems) cli.Problems {
	return slices.DeleteFunc(problems, func(problem cli.Problem) bool {
		if !v.keyLater || problem.Remedy != gitcrypt.Remedy {
			return false
		}
		problem.Cause, problem.Remedy = problem.Cause+", so what needs it is not checked until the key is there", ""
		v.warn(problem.String())
		v.plan.GitCrypt.Unchecked = true
		return true
	})
}

// awaitsKey handles a script that needs a file which is still encrypted. What
// k6 made of such a script rests on garbage.
func (v *validation) awaitsKey(inspection k6.Inspection) bool {
	script := inspection.Test.Script
	locked := v.lockedFileOf(filepath.Join(v.files, script), map[string]bool{})
	if locked == "" {
		return false
	}
	name, _ := filepath.Rel(v.files, locked) // both are absolute
	v.report(v.postpone(cli.Problems{{File: script, Cause: name + " " + gitcrypt.Cause, Remedy: gitcrypt.Remedy}})...)
	v.plan.Tests = append(v.plan.Tests, inspection.Test)
	return true
}

var (
	pathLiteral = regexp.MustCompile("['\"`]([^'\"`\\s]*[./][^'\"`\\s]+)['\"`]")
	lineComment = regexp.MustCompile(`(?m)^\s*//.*$`)
)

// lockedFileOf returns an encrypted file that a script is, or that it or its modules name.
func (v *validation) lockedFileOf(path string, seen map[string]bool) string {
	if seen[path] || !compose.Inside(v.files, path) {
		return ""
	}
	seen[path] = true
	if gitcrypt.IsLocked(path) {
		return path
	}
	if !k6script.HasExtension(path) {
		return ""
	}
	text, _ := bounded.ReadFile(path, bounded.MaxScriptBytes) // a literal need not be a path
	for _, match := range pathLiteral.FindAllSubmatch(lineComment.ReplaceAll(text, nil), -1) {
		if locked := v.lockedFileOf(filepath.Join(filepath.Dir(path), string(match[1])), seen); locked != "" {
			return locked
		}
	}
	return ""
}
