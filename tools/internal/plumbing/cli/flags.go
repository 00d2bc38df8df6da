// Package cli holds what all binaries share on the command line: flag parsing
// with --help and --version, the classes of errors, and progress output.
package cli

import (
	"fmt"
	"runtime/debug"

	"github.com/alecthomas/kong"

	"gitlab.com/cperf/cperf/tools/entry"
)

// version is set by the linker in release builds.
var version string

// Version returns the release that this binary belongs to.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

// Command describes a binary for --help.
type Command struct {
	Name    string
	Summary string
	// Example is one or more command lines, indented by two spaces.
	Example string
}

// Invocation is the outcome of parsing a command line.
type Invocation struct {
	// Done is true when --help or --version was answered and nothing is left to do.
	Done bool
	// Subcommand is the name of the chosen subcommand, if the binary has any.
	Subcommand string
}

// Parse fills flags, a pointer to a struct with kong tags, from the process's
// arguments. A flag tagged from:"NAME" defaults to that environment variable;
// with from:"A,B" the first that is not empty wins. Errors are bad input.
func (c Command) Parse(p entry.Process, flags any) (Invocation, error) {
	var done bool
	parser, err := c.parser(p, flags, func(int) { done = true })
	if err != nil {
		return Invocation{}, err
	}
	parsed, err := parser.Parse(p.Args)
	switch {
	case done:
		return Invocation{Done: true}, nil
	case err != nil:
		return Invocation{}, BadInputf("%w; see %s --help", err, c.Name)
	case parsed.Selected() != nil:
		return Invocation{Subcommand: parsed.Selected().Name}, nil
	}
	return Invocation{}, nil
}

func (c Command) parser(p entry.Process, flags any, exit func(int)) (*kong.Kong, error) {
	var common struct {
		Version kong.VersionFlag `help:"Print the version."`
	}
	parser, err := kong.New(flags,
		kong.Name(c.Name),
		kong.Description(c.Summary+"\n\nExample:\n\n"+c.Example),
		kong.Embed(&common),
		kong.Vars{"version": c.Name + " " + Version()},
		kong.Writers(p.Stdout, p.Stderr),
		kong.Exit(exit),
		kong.Resolvers(environmentDefaults(p)),
		kong.ValueFormatter(helpWithVariables),
	)
	if err != nil {
		return nil, fmt.Errorf("define the flags of %s: %w", c.Name, err)
	}
	return parser, nil
}
