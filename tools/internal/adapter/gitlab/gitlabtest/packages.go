package gitlabtest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Role is what a member may do.
type Role int

// A Reporter reads packages, a Developer also uploads, and a Maintainer also deletes.
// Only an Owner deletes pipelines and projects.
const (
	Reporter Role = iota
	Developer
	Maintainer
	Owner
)

// RegistrySettings are a project's, its group's and the instance's.
type RegistrySettings struct {
	Disabled         bool
	ForbidDuplicates bool
	// IgnoreOrder lists files oldest first whatever is asked, as an old GitLab does.
	IgnoreOrder bool
}

// PackageFile is one upload to a generic package.
type PackageFile struct {
	ID      int    `json:"id"`
	Name    string `json:"file_name"`
	Content []byte `json:"-"`
}

type genericPackage struct {
	ID      int    `json:"id"`
	Name    string `json:"name"`
	Version string `json:"version"`
	files   []PackageFile
}

type registry struct {
	RegistrySettings
	packages []*genericPackage
	// objectStore is where downloads are redirected to, if anywhere.
	objectStore string
}

var packageWord = regexp.MustCompile(`^[\w.+-]{1,255}$`)

// SetRole changes the role of a member.
func (p *Project) SetRole(user *User, role Role) {
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	p.roles[user] = role
}

// ConfigureRegistry replaces the settings of the project's package registry.
func (p *Project) ConfigureRegistry(settings RegistrySettings) {
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	p.registry.RegistrySettings = settings
}

// UseObjectStore redirects downloads to another host, and fails the test if a token goes there.
func (p *Project) UseObjectStore(t testing.TB) {
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Job-Token")+r.Header.Get("Private-Token")+r.Header.Get("Authorization") != "" {
			t.Error("a token reached the object store")
		}
		p.server.mu.Lock()
		defer p.server.mu.Unlock()
		for _, pkg := range p.registry.packages {
			if i := pkg.fileWithID(r.URL.Path[1:]); i >= 0 {
				_, _ = w.Write(pkg.files[i].Content) // the client may have left
				return
			}
		}
		http.NotFound(w, r)
	}))
	t.Cleanup(store.Close)
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	p.registry.objectStore = store.URL
}

// AddPackageFile stores a file as an upload would.
func (p *Project) AddPackageFile(name, version, file string, content []byte) {
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	p.addPackageFile(name, version, file, content)
}

// PackageFiles returns the files of one version of a package, oldest first.
func (p *Project) PackageFiles(name, version string) []PackageFile {
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	if pkg := p.registry.find(name, version); pkg != nil {
		return slices.Clone(pkg.files)
	}
	return nil
}

func (p *Project) addPackageFile(name, version, file string, content []byte) {
	pkg := p.registry.find(name, version)
	if pkg == nil {
		pkg = &genericPackage{ID: p.server.nextID(), Name: name, Version: version}
		p.registry.packages = append(p.registry.packages, pkg)
	}
	pkg.files = append(pkg.files, PackageFile{ID: p.server.nextID(), Name: file, Content: content})
}

func (r *registry) find(name, version string) *genericPackage {
	for _, pkg := range r.packages {
		if pkg.Name == name && pkg.Version == version {
			return pkg
		}
	}
	return nil
}

// newest returns the file that a request for a generic package's file names, or nil.
func (r *registry) newest(c call) *PackageFile {
	if pkg := r.find(c.PathValue("name"), c.PathValue("version")); pkg != nil {
		for _, file := range slices.Backward(pkg.files) {
			if file.Name == c.PathValue("file") {
				return &file
			}
		}
	}
	return nil
}

func (g *genericPackage) fileWithID(text string) int {
	id, _ := strconv.Atoi(text) // no file has the id 0
	return slices.IndexFunc(g.files, func(file PackageFile) bool { return file.ID == id })
}

func (s *Server) packageRoutes() {
	const packages = "/projects/{project}/packages"
	const generic = packages + "/generic/{name}/{version}/{file}"
	s.route(http.MethodGet, packages, jobTokenToo, s.inRegistry(Reporter, listPackages))
	s.route(http.MethodGet, generic, jobTokenToo, s.inRegistry(Reporter, downloadPackageFile))
	s.route(http.MethodPut, generic, jobTokenToo, s.inRegistry(Developer, uploadPackageFile))
	s.route(http.MethodGet, packages+"/{id}/package_files", jobTokenToo, s.inPackage(Reporter, listPackageFiles))
	s.route(http.MethodDelete, packages+"/{id}/package_files/{file}", jobTokenToo, s.inPackage(Maintainer, deletePackageFile))
}

func (s *Server) inRegistry(least Role, next func(call, *Project) reply) handler {
	return s.inProject(func(c call, project *Project) reply {
		if project.registry.Disabled || project.roles[c.user] < least {
			return refuse(http.StatusForbidden, "Forbidden")
		}
		return next(c, project)
	})
}

// inPackage resolves a route's {project} and {id}.
func (s *Server) inPackage(least Role, next func(call, *Project, *genericPackage) reply) handler {
	return s.inRegistry(least, func(c call, project *Project) reply {
		for _, pkg := range project.registry.packages {
			if strconv.Itoa(pkg.ID) == c.PathValue("id") {
				return next(c, project, pkg)
			}
		}
		return refuse(http.StatusNotFound, "Package Not Found")
	})
}

func listPackages(c call, project *Project) reply {
	matching := []*genericPackage{}
	for _, pkg := range project.registry.packages {
		if strings.Contains(pkg.Name, c.URL.Query().Get("package_name")) {
			matching = append(matching, pkg)
		}
	}
	return reply{http.StatusOK, page(c, matching)}
}

func listPackageFiles(c call, project *Project, pkg *genericPackage) reply {
	files := append([]PackageFile{}, pkg.files...)
	if c.URL.Query().Get("sort") == "desc" && !project.registry.IgnoreOrder {
		slices.Reverse(files)
	}
	return reply{http.StatusOK, page(c, files)}
}

func deletePackageFile(c call, _ *Project, pkg *genericPackage) reply {
	i := pkg.fileWithID(c.PathValue("file"))
	if i < 0 {
		return refuse(http.StatusNotFound, "Not found")
	}
	pkg.files = slices.Delete(pkg.files, i, i+1)
	return reply{status: http.StatusNoContent}
}

func downloadPackageFile(c call, project *Project) reply {
	switch file := project.registry.newest(c); {
	case file == nil:
		return refuse(http.StatusNotFound, "Not Found")
	case project.registry.objectStore != "":
		c.header.Set("Location", project.registry.objectStore+"/"+strconv.Itoa(file.ID))
		return reply{status: http.StatusFound}
	default:
		return reply{http.StatusOK, file.Content}
	}
}

func uploadPackageFile(c call, project *Project) reply {
	name, version, file := c.PathValue("name"), c.PathValue("version"), c.PathValue("file")
	content, err := io.ReadAll(c.Body)
	switch {
	case err != nil:
		return refuse(http.StatusBadRequest, "Bad request - the upload broke off")
	case !packageWord.MatchString(name), !packageWord.MatchString(version), !packageWord.MatchString(file), strings.Contains(version, ".."):
		return refuse(http.StatusBadRequest, "Bad request - package_name, package_version or file_name is invalid")
	case project.registry.ForbidDuplicates && project.registry.newest(c) != nil:
		return refuse(http.StatusBadRequest, "Bad request - Duplicate package is not allowed")
	}
	project.addPackageFile(name, version, file, content)
	return reply{http.StatusCreated, map[string]string{"message": "201 Created"}}
}
