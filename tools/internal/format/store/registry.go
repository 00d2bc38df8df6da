package store

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
)

// packageName is the generic package. Each history is one version of it, and each record a file.
const packageName = "cperf-baselines"

const parallelRequests = 8

// registry is GitLab's generic package registry. The list of files is the truth;
// a snapshot (snapshot.go) only saves requests.
type registry struct {
	client  *gitlab.Client
	project string

	packages []gitlab.Package
	// files and snapshot are those of the last listing.
	files    []gitlab.PackageFile
	snapshot snapshot
}

func (r *registry) histories(ctx context.Context) (histories []string, err error) {
	r.packages, err = r.client.Packages(ctx, r.project, packageName)
	for _, pkg := range r.packages {
		histories = append(histories, pkg.Version)
	}
	return histories, err
}

// packageOf has no ID if the history was not there at the last look.
func (r *registry) packageOf(history string) gitlab.Package {
	for _, pkg := range r.packages {
		if pkg.Version == history {
			return pkg
		}
	}
	return gitlab.Package{Project: r.project, Name: packageName, Version: history}
}

// names reads the files from the last upload back. Unless it must be exact, it
// stops at a page that ends in a record that the newest snapshot lists, since
// that snapshot's writer saw all earlier uploads too.
func (r *registry) names(ctx context.Context, history string, exact bool) ([]string, error) {
	r.files = nil
	if r.packageOf(history).ID == 0 {
		if _, err := r.histories(ctx); err != nil || r.packageOf(history).ID == 0 {
			return nil, err
		}
	}
	for page := 1; page != 0; {
		files, next, err := r.client.PackageFiles(ctx, r.packageOf(history), page)
		if err != nil {
			return nil, err
		}
		r.files, page = append(r.files, files...), next
		newestFirst := len(files) > 1 && files[0].ID > files[1].ID
		if next == 0 || !exact && newestFirst {
			if err := r.loadSnapshot(ctx, history); err != nil {
				return nil, err
			}
			if !exact && next != 0 && r.snapshot.covers(files) {
				return append(r.listed(), r.snapshot.Names...), nil
			}
		}
	}
	return r.listed(), nil
}

// listed returns the names of the records among files, sorted.
func (r *registry) listed() []string {
	var names []string
	for _, file := range r.files {
		if recordName.MatchString(file.Name) {
			names = append(names, file.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (r *registry) read(ctx context.Context, history string, names []string) (map[string][]byte, error) {
	records, refused := map[string][]byte{}, map[string]error{}
	var mu sync.Mutex
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for _, name := range names {
		group.Go(func() (err error) {
			data, held := r.snapshot.Records[name]
			if !held || r.snapshot.history != history {
				data, err = r.client.Download(groupCtx, r.packageOf(history), name)
			}
			mu.Lock()
			defer mu.Unlock()
			if gitlab.IsNotFound(err) {
				refused[name] = err
				return nil
			}
			records[name] = data
			return err
		})
	}
	if err := group.Wait(); err != nil || len(refused) == 0 {
		return records, err
	}
	// A 404 is also how GitLab refuses, so only the list shows that a record is gone.
	present, err := r.names(ctx, history, true)
	for _, name := range slices.Sorted(maps.Keys(refused)) {
		if slices.Contains(present, name) {
			return nil, refused[name]
		}
	}
	return records, err
}

func (r *registry) create(ctx context.Context, history, name string, data []byte) error {
	var tried bool
	attempt := func() error {
		if tried {
			_, err := r.names(ctx, history, true)
			if err != nil || slices.ContainsFunc(r.files, func(file gitlab.PackageFile) bool { return file.Name == name }) {
				return err
			}
		}
		tried = true
		return r.client.Upload(ctx, r.packageOf(history), name, data)
	}
	err := gitlab.Retry(ctx, attempt)
	// Another writer was first, with the package or, where duplicates are forbidden, the file.
	if status := gitlab.Status(err); status == http.StatusBadRequest || status == http.StatusConflict {
		return gitlab.Retry(ctx, attempt)
	}
	return err
}

// remove deletes every upload of the names, as the last exact listing showed them.
func (r *registry) remove(ctx context.Context, history string, names []string) error {
	unwanted := map[string]bool{}
	for _, name := range names {
		unwanted[name] = true
	}
	deleted := map[int]bool{}
	defer func() {
		r.files = slices.DeleteFunc(r.files, func(file gitlab.PackageFile) bool { return deleted[file.ID] })
	}()
	for _, file := range r.files {
		if unwanted[file.Name] {
			if err := r.client.DeletePackageFile(ctx, r.packageOf(history), file); err != nil {
				return err
			}
			deleted[file.ID] = true
		}
	}
	return nil
}
