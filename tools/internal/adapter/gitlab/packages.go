package gitlab

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"

	api "github.com/xanzy/go-gitlab"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
)

const maxPackageFileBytes = 64 << 20

// Package is one version of a generic package. A job token may make every call
// on it. An upload needs no ID, and creates the package.
type Package struct {
	Project, Name, Version string
	ID                     int
}

func (p Package) String() string {
	return fmt.Sprintf("package %s/%s of project %s", p.Name, p.Version, p.Project)
}

// PackageFile is one upload. Several can share a name, and the newest is served.
type PackageFile struct {
	ID   int
	Name string
}

// Packages returns every version of a generic package. A project without it
// gives none, whereas a project that the token may not see is an error. A
// download cannot tell the two apart.
func (c *Client) Packages(ctx context.Context, project, name string) ([]Package, error) {
	all, err := readAll(ctx, c, "list the packages of project "+project,
		func(page api.ListOptions, option api.RequestOptionFunc) ([]*api.Package, *api.Response, error) {
			query := &api.ListProjectPackagesOptions{ListOptions: page, PackageType: new("generic"), PackageName: &name}
			return c.api.Packages.ListProjectPackages(project, query, option)
		})
	var packages []Package
	for _, found := range all {
		if found != nil && found.Name == name { // GitLab's filter is fuzzy
			packages = append(packages, Package{Project: project, Name: name, Version: found.Version, ID: found.ID})
		}
	}
	return packages, registryRemedy(err, "Reporter")
}

// PackageFiles returns one page of a package's files, last upload first, and
// the number of the next page, or 0. Pages count from 1. An old GitLab ignores
// the order and lists the first upload first.
func (c *Client) PackageFiles(ctx context.Context, pkg Package, page int) (files []PackageFile, next int, err error) {
	files, err = read(ctx, c, "list the files of "+pkg.String(), func(option api.RequestOptionFunc) ([]PackageFile, *api.Response, error) {
		query := &api.ListPackageFilesOptions{Page: page, PerPage: pageSize, OrderBy: "id", Sort: "desc"}
		listed, response, err := c.api.Packages.ListPackageFiles(pkg.Project, pkg.ID, query, option)
		if err != nil {
			return nil, response, err
		}
		if next = nextPage(response); next <= page {
			next = 0
		} else if next > maxPages {
			return nil, response, errTooManyPages
		}
		var files []PackageFile
		for _, file := range listed {
			if file != nil {
				files = append(files, PackageFile{ID: file.ID, Name: file.FileName})
			}
		}
		return files, response, nil
	})
	return files, next, registryRemedy(err, "Reporter")
}

// Download returns the newest file of a name.
func (c *Client) Download(ctx context.Context, pkg Package, name string) ([]byte, error) {
	data, err := read(ctx, c, fmt.Sprintf("download %s from %s", name, pkg), func(option api.RequestOptionFunc) ([]byte, *api.Response, error) {
		path, err := c.api.GenericPackages.FormatPackageURL(pkg.Project, pkg.Name, pkg.Version, name)
		if err != nil {
			return nil, nil, err
		}
		request, err := c.api.NewRequest(http.MethodGet, path, nil, []api.RequestOptionFunc{option})
		if err != nil {
			return nil, nil, err
		}
		content := bounded.Buffer{Limit: maxPackageFileBytes}
		response, err := c.api.Do(request, &content)
		return content.Bytes(), response, err
	})
	return data, registryRemedy(err, "Reporter")
}

// Upload adds a file. After an error the file may exist all the same.
func (c *Client) Upload(ctx context.Context, pkg Package, name string, data []byte) error {
	_, err := write(ctx, c, fmt.Sprintf("upload %s to %s", name, pkg), func(option api.RequestOptionFunc) (*api.GenericPackagesFile, *api.Response, error) {
		return c.api.GenericPackages.PublishPackageFile(pkg.Project, pkg.Name, pkg.Version, name, bytes.NewReader(data), nil, option)
	})
	return registryRemedy(err, "Developer")
}

// DeletePackageFile removes one upload, unless it is gone already.
func (c *Client) DeletePackageFile(ctx context.Context, pkg Package, file PackageFile) error {
	_, err := read(ctx, c, fmt.Sprintf("delete %s from %s", file.Name, pkg), func(option api.RequestOptionFunc) (any, *api.Response, error) {
		response, err := c.api.Packages.DeletePackageFile(pkg.Project, pkg.ID, file.ID, option)
		return nil, response, err
	})
	if IsNotFound(err) {
		return nil
	}
	return registryRemedy(err, "Maintainer")
}

// registryRemedy replaces the advice that was written for the bot's token.
func registryRemedy(err error, role string) error {
	if failure, ok := errors.AsType[*Error](err); ok {
		switch failure.Status {
		case http.StatusUnauthorized:
			failure.remedy = "use the token of a job that is still running, or set " + TokenVariable + " to a valid access token"
		case http.StatusForbidden, http.StatusNotFound:
			failure.remedy = "check that the project exists with its package registry on, that the token's user is at least a " + role +
				" there, and that it allows job tokens from the job's project"
		}
	}
	return err
}
