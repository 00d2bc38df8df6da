package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// submodules returns the commit of each submodule in the output of ls-files --stage, by path.
func submodules(listing string) map[string]string {
	commits := map[string]string{}
	for _, line := range splitNames(listing) {
		if link, ok := strings.CutPrefix(line, "160000 "); ok {
			entry, path, _ := strings.Cut(link, "\t")
			commits[path], _, _ = strings.Cut(entry, " ")
		}
	}
	return commits
}

func (e export) isCheckedOut(path string) bool {
	return exists(filepath.Join(e.workTree, path, ".git"))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (e export) writeSubmodules(ctx context.Context) error {
	listing, err := e.inDest(ctx, "ls-files", "--stage", "-z")
	wanted := submodules(listing)
	if err != nil || len(wanted) == 0 {
		return err
	}
	listing, _ = run(ctx, e.workTree, "ls-files", "--stage", "-z") // without a work tree, there are none
	inHead := submodules(listing)
	// A job that checks out none of its submodules has no use for one that head has dropped.
	used := len(inHead) == 0
	for path := range inHead {
		used = used || e.isCheckedOut(path)
	}
	for path, commit := range wanted {
		module := export{workTree: filepath.Join(e.workTree, path), sha: commit, dest: filepath.Join(e.dest, path)}
		switch {
		case e.isCheckedOut(path):
			module.repository = module.workTree
			if _, err = Fetch(ctx, module.repository, commit); err != nil && !IsTemporary(err) {
				// Head may have pointed it at another repository.
				module.repository, err = e.fetchSubmodule(ctx, path, commit)
			}
		case used && inHead[path] == "":
			module.repository, err = e.fetchSubmodule(ctx, path, commit)
		default:
			continue
		}
		if err == nil && module.repository != "" {
			err = module.write(ctx)
		}
		if err != nil {
			return fmt.Errorf("submodule %s: %w", path, err)
		}
	}
	return nil
}

// fetchSubmodule brings a commit into a scratch repository: from what the clone has
// kept of the submodule, else from the address in the exported .gitmodules. It
// returns "" for a submodule without an address, which no checkout would fill either.
func (e export) fetchSubmodule(ctx context.Context, path, commit string) (repository string, err error) {
	name, address := e.describeSubmodule(ctx, path)
	if address == "" && e.isCheckedOut(path) {
		return "", fmt.Errorf("it lacks the commit %s, and .gitmodules gives no address for it", commit)
	} else if address == "" {
		return "", nil
	}
	if repository, err = os.MkdirTemp(e.scratch, "submodule-"); err != nil {
		return "", err
	}
	_, initErr := run(ctx, repository, "init", "--quiet", "--template=")
	_, originErr := run(ctx, repository, "config", "--", "remote.origin.url", address)
	common, commonErr := e.commonDir(ctx)
	if err := errors.Join(initErr, originErr, commonErr); err != nil {
		return "", err
	}
	if kept := filepath.Join(common, "modules", name); filepath.IsLocal(name) && exists(kept) {
		_, storageErr := run(ctx, repository, "config", "lfs.storage", filepath.Join(kept, "lfs"))
		if err := errors.Join(storageErr, writeIn(repository, ".git/objects/info/alternates", filepath.Join(kept, "objects")+"\n")); err != nil {
			return "", err
		}
		if _, err := resolve(ctx, repository, commit); err == nil {
			return repository, nil
		}
	}
	// The address is a file's word, so it gets only the protocols that git submodule allows.
	download := fetchCall(repository, commit, "--depth=1")
	download.env = []string{"GIT_PROTOCOL_FROM_USER=0"}
	if err := runWithRetries(ctx, download); err != nil {
		return "", fmt.Errorf("fetch %s from %s: %w", commit, credentials.ReplaceAllString(address, "://"), err)
	}
	return repository, nil
}

// describeSubmodule reads the exported .gitmodules.
func (e export) describeSubmodule(ctx context.Context, path string) (name, address string) {
	listing, _ := run(ctx, e.repository, "config", "-z", "--blob", e.sha+":.gitmodules", "--list") // without the file, there is no address
	settings := splitNames(listing)
	at := slices.IndexFunc(settings, func(setting string) bool { return strings.HasSuffix(setting, ".path\n"+path) })
	if at < 0 {
		return "", ""
	}
	section := strings.TrimSuffix(settings[at], ".path\n"+path)
	for _, setting := range settings {
		if value, ok := strings.CutPrefix(setting, section+".url\n"); ok {
			address = value
		}
	}
	if strings.HasPrefix(address, "./") || strings.HasPrefix(address, "../") {
		origin, err := run(ctx, e.repository, "config", "remote.origin.url")
		if err != nil {
			origin = e.repository
		}
		address = relativeAddress(origin, address)
	}
	return strings.TrimPrefix(section, "submodule."), address
}

// relativeAddress resolves an address such as ../lib.git as git does, also against host:path.
func relativeAddress(origin, address string) string {
	origin = strings.TrimSuffix(origin, "/") + "/"
	for {
		if rest, ok := strings.CutPrefix(address, "./"); ok {
			address = rest
		} else if rest, ok := strings.CutPrefix(address, "../"); ok && origin != "" {
			origin, address = origin[:strings.LastIndexAny(origin[:len(origin)-1], "/:")+1], rest
		} else {
			return origin + address
		}
	}
}
