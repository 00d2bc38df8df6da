package compose

import "context"

// Use is a file or folder of the repository that a project refers to. It need not exist.
type Use struct {
	// Path is absolute.
	Path         string
	BuildContext bool
}

// Uses returns all that must be present for a project to load and start: its own
// files, includes, env files, build contexts, mounts, secrets and configs. It reads
// no service's env_file, and of a faulty project it returns what it can make out.
func Uses(ctx context.Context, source Source) []Use {
	source.KeyLater = true
	l, content := survey(source)
	if len(l.problems) > len(l.uninterpolated) {
		return l.uses
	}
	if model, err := l.build(ctx, content, true); err != nil {
		l.diagnose(ctx, err)
	} else {
		l.checkModel(model)
	}
	return l.uses
}
