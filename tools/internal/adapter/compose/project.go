// Package compose loads and runs Compose projects, and is the only importer of
// compose-go. A Compose file is a merge request's code: it is interpolated from
// the variables it is given and never from cperf's environment, its paths must
// stay inside the repository, and its ways onto the host each need an opt-in.
package compose

import (
	"maps"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"
)

// Source is a Compose file and what it may use.
type Source struct {
	// Root is the repository and File the Compose file. Both are absolute.
	Root, File string
	// Variables and the .env beside File are all that interpolation sees.
	Variables map[string]string
	// Allow lists opt-ins: the Allow constants of package artifact.
	Allow []string
	// KeyLater makes a file that git-crypt has encrypted a warning, where the project loads without it.
	KeyLater bool
	// Keep names the services that are never left out, whatever they look like.
	Keep []string
	// Clues help to choose the main service.
	Clues Clues
}

// Project is a Compose file, fully resolved: paths are absolute, env_file and
// label_file are merged, and load tools and services outside the active profiles are gone.
type Project struct {
	model     *types.Project
	root      string
	warnings  []string
	loadTools []string
	clues     Clues
}

// Warnings returns what is doubtful about the file, each with its place.
func (p *Project) Warnings() []string { return p.warnings }

// ServiceNames returns the names of the services, sorted.
func (p *Project) ServiceNames() []string { return slices.Sorted(maps.Keys(p.model.Services)) }

// LoadTools returns the services that were left out because they send load themselves.
func (p *Project) LoadTools() []string { return p.loadTools }
