package validator

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/adapter/git"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitcrypt"
	"gitlab.com/cperf/cperf/tools/internal/adapter/k6"
	"gitlab.com/cperf/cperf/tools/internal/format/k6script"
)

// filesHash sums up a test's modules and data files, the same in every checkout.
// It is empty if they are not known.
func (v *validation) filesHash(ctx context.Context, in k6.Inspection) string {
	if in.Files == nil {
		return ""
	}
	if v.tracked == nil && len(in.Files) > 0 {
		v.tracked = git.Tracked(ctx, v.plan.Root)
	}
	all := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(in.Files)) {
		sum, path := in.Files[name], filepath.Join(filepath.Dir(in.Test.Script), name)
		switch file := filepath.Join(v.plan.Root, path); {
		case strings.HasPrefix(name, "https://"):
		case !filepath.IsLocal(path):
			continue // its name depends on where the checkout is
		case v.tracked[in.Test.Script] && !v.tracked[v.linkTarget(path)] && !k6script.HasExtension(path):
			continue // data that was not committed, such as a token, may be new in each job
		case gitcrypt.IsLocked(file):
			// The hash is published, so it must not let anyone test a guess at the clear text.
			encrypted, _ := os.ReadFile(file) // IsLocked has just read it
			sum = sha256.Sum256(encrypted)
		}
		fmt.Fprintf(all, "%x %q\n", sum, name)
	}
	return hex.EncodeToString(all.Sum(nil))
}

// linkTarget returns a path of the repository without symbolic links.
func (v *validation) linkTarget(path string) string {
	target, _ := filepath.EvalSymlinks(filepath.Join(v.plan.Root, path))
	relative, _ := filepath.Rel(v.plan.Root, target) // empty if it cannot be followed
	return relative
}
