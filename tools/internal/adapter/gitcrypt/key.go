// Package gitcrypt unlocks a repository's git-crypt files with the git-crypt
// program. It needs no .git folder and never writes into the repository. The key
// stays off the disk, and whatever is unlocked is masked from then on.
package gitcrypt

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/process"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/secret"
)

const (
	keyHeader = "\x00GITCRYPTKEY"
	// maxKeyBytes is what any pipe takes without a reader. A key has 148 bytes.
	maxKeyBytes = 4096
	exportKey   = "set it to the output of: git-crypt export-key - | base64 -w0"
)

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,127}$`)

// Key is an exported symmetric key.
type Key struct {
	variable string
	content  []byte
	secrets  *secret.Set
	env      []string
}

// CheckName refuses what is no variable's name, without repeating it: it may be the key.
func CheckName(variable string) cli.Problems {
	if variableName.MatchString(variable) {
		return nil
	}
	return cli.Problems{{Cause: "--git-crypt-key is not a variable's name", Remedy: "give the name of the variable that holds the key, with no $ before it"}}
}

// ReadKey reads a key in base64 from a variable. The key, and all that it
// unlocks later, is added to what secrets masks.
func ReadKey(p entry.Process, variable string, secrets *secret.Set) (*Key, cli.Problems) {
	if problems := CheckName(variable); problems != nil {
		return nil, problems
	}
	fail := func(cause, remedy string) (*Key, cli.Problems) {
		return nil, cli.Problems{{Cause: "the git-crypt key in " + variable + " " + cause, Remedy: remedy}}
	}
	value := p.Getenv(variable)
	compact := strings.Join(strings.Fields(value), "")
	secrets.Hide(value, compact)
	content, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(compact, "="))
	switch {
	case compact == "":
		return fail("is not set, or is empty", "export it, or add it as a CI/CD variable (a protected one is absent from merge request pipelines)")
	case err != nil || !bytes.HasPrefix(content, []byte(keyHeader)) || len(content) > maxKeyBytes:
		return fail("is not an exported key in base64", exportKey+", in a variable that is not of the type File")
	}
	for name, passed := range secrets.Variables() {
		if strings.Contains(strings.Join(strings.Fields(passed), ""), compact) {
			return fail("would reach the tests as the secret "+name, "remove it from the secrets")
		}
	}
	return &Key{variable: variable, content: content, secrets: secrets, env: []string{"PATH=" + p.Getenv("PATH"), "LC_ALL=C"}}, nil
}

// errOtherKey is git-crypt's refusal of a file. It cannot tell another key from damage.
var errOtherKey = errors.New("git-crypt refused the file")

// smudge decrypts. After an error, what was written is garbage.
func (k *Key) smudge(ctx context.Context, locked io.Reader, plain io.Writer) error {
	if _, err := process.Find("git-crypt", "", k.env); err != nil {
		return fmt.Errorf("encrypted files need the program git-crypt; install it: %w", err)
	}
	keyPipe, feed, err := os.Pipe()
	if err != nil {
		return err
	}
	defer keyPipe.Close()
	_, err = feed.Write(k.content)
	if err = errors.Join(err, feed.Close()); err != nil {
		return err
	}
	var stderr strings.Builder
	err = process.Run(ctx, process.Spec{
		Args: []string{"git-crypt", "smudge", "--key-file=/dev/fd/3"}, Env: k.env,
		Stdin: locked, Stdout: plain, Stderr: &stderr, ExtraFiles: []*os.File{keyPipe},
	})
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case !exited || ctx.Err() != nil || exit.ExitCode() < 0:
		return err
	case strings.Contains(stderr.String(), "key file"):
		return cli.Problem{Cause: "the git-crypt key in " + k.variable + " is damaged or cut short", Remedy: exportKey}.Err()
	}
	return fmt.Errorf("%w: %s", errOtherKey, strings.TrimSpace(stderr.String()))
}
