// Package keeper is baseline-keeper. It decides which runs may enter a history,
// and which part of a history is a commit's baseline.
//
// A history that is empty is a result. A store that cannot be read is an error,
// and leaves no earlier output behind to be taken for this one's.
package keeper

import (
	"context"
	"errors"
	"fmt"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/store"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

var command = cli.Command{
	Name:    "baseline-keeper",
	Summary: "Keep the history of a component's runs in a folder, GitLab's package registry or InfluxDB.",
	Example: "  baseline-keeper update --store history cperf-out/results.json\n  baseline-keeper get --store history --at main --out baseline.json",
}

type flags struct {
	Update updateFlags `cmd:"" help:"Record a run of the default branch or of a tag."`
	Get    getFlags    `cmd:"" help:"Write baseline.json: the history up to a commit, and what it shows."`
	Page   pageFlags   `cmd:"" help:"Write the history as one static web page."`
	List   listFlags   `cmd:"" help:"Print the runs, releases and pins."`
	Issues issuesFlags `cmd:"" help:"Open an issue for each change point for the worse, and close those whose level has recovered."`
	Pin    pinFlags    `cmd:"" help:"Measure drift from this release, and keep it for good."`
	Unpin  pinFlags    `cmd:"" help:"Cancel a pin."`
}

// place says where a history is.
type place struct {
	Store     []string `sep:"none" placeholder:"DIR-OR-URL" help:"A folder; gitlab[:PROJECT] or https://HOST/api/v4/projects/ID; influxdb[:BUCKET] or https://HOST?bucket=NAME. Repeatable: writes go to all, reads to the first. ($CPERF_STORE, separated by commas)"`
	Component string   `from:"CPERF_COMPONENT" placeholder:"NAME" help:"The component. Default: that of the results, or the only one in the store."`
	Project   string   `placeholder:"PATH" help:"The project. Default: that of the results or of the job."`
}

// Main runs baseline-keeper.
func Main(ctx context.Context, p entry.Process) error {
	var f flags
	call, err := command.Parse(p, &f)
	if err != nil || call.Done {
		return err
	}
	switch call.Subcommand {
	case "update":
		return update(ctx, p, f.Update)
	case "get":
		return get(ctx, p, f.Get)
	case "page":
		return page(ctx, p, f.Page)
	case "list":
		return list(ctx, p, f.List)
	case "issues":
		return issues(ctx, p, f.Issues)
	case "pin":
		return pin(ctx, p, f.Pin)
	}
	return unpin(ctx, p, f.Unpin)
}

func (f place) addresses(p entry.Process) ([]string, error) {
	addresses := store.Addresses(f.Store, p.Getenv)
	if len(addresses) == 0 {
		return nil, cli.BadInputf("no store; give --store a folder or a URL, or set %s", store.Variable)
	}
	return addresses, nil
}

// inEachStore goes on after a store has failed. The error is bad input only if every failure was.
func (f place) inEachStore(p entry.Process, do func(*store.Store) error) error {
	addresses, err := f.addresses(p)
	if err != nil {
		return err
	}
	var failures []error
	code := entry.ExitOK
	for _, address := range addresses {
		s, err := store.Open(address, p.Getenv)
		if err == nil {
			err = inStore(s, do(s))
		}
		failures, code = append(failures, err), max(code, entry.ExitCode(err))
	}
	return entry.WithExitCode(code, errors.Join(failures...))
}

func inStore(s *store.Store, err error) error {
	if err != nil {
		return fmt.Errorf("the store %s: %w", s, err)
	}
	return nil
}
