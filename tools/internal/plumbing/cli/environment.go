package cli

import (
	"strings"

	"github.com/alecthomas/kong"

	"gitlab.com/cperf/cperf/tools/entry"
)

// environmentDefaults stands in for kong's env tag, which reads the real
// environment and takes an empty variable for a value. CI templates pass an
// input that was left out as an empty variable.
func environmentDefaults(p entry.Process) kong.ResolverFunc {
	return func(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
		for _, name := range variablesOf(flag.Value) {
			if value := p.Getenv(name); value != "" {
				return value, nil
			}
		}
		return nil, nil
	}
}

func helpWithVariables(value *kong.Value) string {
	names := variablesOf(value)
	if len(names) == 0 {
		return value.Help
	}
	return value.Help + " ($" + strings.Join(names, ", $") + ")"
}

func variablesOf(value *kong.Value) []string {
	return strings.FieldsFunc(value.Tag.Get("from"), func(r rune) bool { return r == ',' })
}
