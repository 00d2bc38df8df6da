package target

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/process"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/textfile"
)

var outputLine = regexp.MustCompile(`^(?:export )?([A-Za-z_][A-Za-z0-9_]*)=(?:"([^"]*)"|'([^']*)'|(.*))$`)

const maxSeedOutputBytes = 64 << 20

// Seed runs the plan's seed command, if any, against a started instance, and
// returns its outputs. Like the scripts, the command is head's for every variant.
func (s Setting) Seed(ctx context.Context, variant artifact.Variant, instance Instance, name string) (map[string]string, error) {
	seed := s.Plan.Target.Seed
	if seed == nil {
		return nil, nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, seed.Timeout, fmt.Errorf("not finished after %s (seed.timeout in cperf.yml)", seed.Timeout))
	defer cancel()

	// Outputs are often logins, so standard output is parsed and never kept.
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout := bounded.Buffer{Limit: maxSeedOutputBytes, Full: stop}
	err := s.logged(name+"-seed", "run the seed command", func(stderr io.Writer) error {
		return s.runSeed(ctx, variant, instance, &stdout, stderr)
	})
	if limit, passed := errors.AsType[bounded.Error](context.Cause(ctx)); passed {
		return nil, fmt.Errorf("the seed command's output is %w; send all but its NAME=value lines to standard error", limit)
	} else if err != nil {
		return nil, err
	}
	return seedOutputs(bytes.NewReader(stdout.Bytes()))
}

// seedOutputs decodes what it reads, because a seed may just print a saved file.
func seedOutputs(stdout io.Reader) (map[string]string, error) {
	text, err := io.ReadAll(textfile.Decode(stdout))
	if err != nil {
		return nil, fmt.Errorf("read the seed command's output: %w", err)
	}
	outputs := map[string]string{}
	for line := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if match := outputLine.FindStringSubmatch(strings.TrimSpace(line)); match != nil && !strings.HasPrefix(match[1], "K6_") {
			outputs[match[1]] = match[2] + match[3] + match[4]
		}
	}
	return outputs, nil
}

func (s Setting) runSeed(ctx context.Context, variant artifact.Variant, instance Instance, stdout, stderr io.Writer) error {
	seed, variables := s.Plan.Target.Seed, s.variablesOf(variant)
	if seed.Service != "" {
		command, err := expandAll(seed.Command, variables)
		if err != nil {
			return err
		}
		return instance.Exec(ctx, seed.Service, command, variables, stdout, stderr)
	}
	direct, err := url.Parse(instance.Address().DirectURL)
	if err != nil {
		return err
	}
	// A URL keeps its own name, which a certificate or a virtual host may need.
	if via := instance.Address().via; via != nil && s.Plan.Target.Kind == artifact.TargetCompose {
		port, err := via.Forward(direct.Host)
		if err != nil {
			return err
		}
		defer port.Close()
		direct.Host = port.Addr().String()
	}
	maps.Copy(variables, map[string]string{"BASE_URL": direct.String(), "TARGET_HOST": direct.Hostname()})
	spec, err := s.hostCommand(seed.Command, filepath.Join(s.Plan.Root, s.Plan.Folder), variables)
	if err != nil {
		return err
	}
	spec.Stdout, spec.Stderr = stdout, stderr
	return process.Run(ctx, spec)
}
