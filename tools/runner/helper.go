package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/docker"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/process"
	"gitlab.com/cperf/cperf/tools/runner/internal/calls"
	"gitlab.com/cperf/cperf/tools/runner/internal/profile"
)

// What this program is called in a helper container says what it does there.
const (
	watcherName  = "cperf-watch-calls"
	detectorName = "cperf-detect-runtime"
	profilerName = "cperf-profile"
	// largestReport bounds what a helper writes.
	largestReport = 16 << 20
)

// Whatever program holds this step can be its helper, so none has to be shipped or found.
func init() {
	switch filepath.Base(os.Args[0]) {
	case watcherName:
		entry.Run(func(_ context.Context, p entry.Process) error { return calls.Watch(p.Stdin, p.Stdout) })
	case detectorName:
		entry.Run(func(_ context.Context, p entry.Process) error {
			found, _, err := profile.Detect(nil)
			return errors.Join(err, json.NewEncoder(p.Stdout).Encode(found))
		})
	case profilerName:
		entry.Run(func(ctx context.Context, p entry.Process) error {
			var request profile.Request
			if err := json.Unmarshal([]byte(p.Args[0]), &request); err != nil {
				return err
			}
			taken, err := profile.Record(ctx, request)
			return errors.Join(err, json.NewEncoder(p.Stdout).Encode(taken))
		})
	}
}

func carrySelf(ctx context.Context, helper *docker.Helper, name string) ([]string, error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("that takes cperf's program for Linux")
	}
	self, err := os.Executable()
	return carry(ctx, helper, name, self), err
}

// sharedLibrary matches a line of ldd's: the name that is asked for, if there is one, and the file.
var sharedLibrary = regexp.MustCompile(`(?m)^\s*(?:(\S+) => )?(/\S+) \(0x`)

// carry adds a program to a helper's files, with the libraries that it needs to run
// in any image, and returns its command there.
func carry(ctx context.Context, helper *docker.Helper, name, file string) []string {
	if helper.Files == nil {
		helper.Files = map[string]string{}
	}
	// A program's own libraries are found from where it really lies.
	if resolved, err := filepath.EvalSymlinks(file); err == nil {
		file = resolved
	}
	helper.Files[name] = file
	args := []string{path.Join(docker.TaskDir, name)}
	var listing strings.Builder
	_ = process.Run(ctx, process.Spec{Args: []string{"ldd", file}, Env: []string{"PATH=/usr/bin:/bin"}, Stdout: &listing}) // it fails for a static program, which needs none
	for _, library := range sharedLibrary.FindAllStringSubmatch(listing.String(), -1) {
		asked := path.Base(cmp.Or(library[1], library[2]))
		if helper.Files[asked] = library[2]; strings.HasPrefix(asked, "ld-") && len(args) == 1 {
			args = append([]string{path.Join(docker.TaskDir, asked), "--library-path", docker.TaskDir}, args...)
		}
	}
	return args
}
