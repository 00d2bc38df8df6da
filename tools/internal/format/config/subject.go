package config

import (
	"cmp"
	"context"
	"path/filepath"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/git"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// Subject says what is being tested, from GitLab's variables or else from git.
// It never fails, so that a run with bad input can still report under its name.
func Subject(ctx context.Context, p entry.Process, flags Flags) artifact.Subject {
	if folder, _ := FindFolder(ctx, p, flags.Folder); folder != nil {
		file, _ := Read(folder)
		return SubjectAt(ctx, p, folder.Root, cmp.Or(flags.Component, file.Component))
	}
	root, ok := git.Toplevel(ctx, ".")
	if !ok {
		root, _ = filepath.Abs(".")
	}
	return SubjectAt(ctx, p, root, flags.Component)
}

// SubjectAt is Subject for a known repository. The component may be empty.
func SubjectAt(ctx context.Context, p entry.Process, root, component string) artifact.Subject {
	subject := artifact.JobSubject(p.Getenv, component)
	subject.Component = cmp.Or(subject.Component, filepath.Base(root))
	if subject.Commit == "" && subject.Branch == "" {
		subject.Branch = git.Branch(ctx, root)
	}
	if !subject.CommitTime.IsZero() {
		return subject
	}
	if sha, when, err := git.Commit(ctx, root, cmp.Or(subject.Commit, "HEAD")); err == nil {
		subject.Commit, subject.CommitTime = sha, when
	}
	return subject
}

// MergeBase returns the commit that a merge request's pipeline differs from by
// just the merge request, or "" in any other pipeline.
func MergeBase(p entry.Process) string {
	diffBase := p.Getenv("CI_MERGE_REQUEST_DIFF_BASE_SHA")
	switch p.Getenv("CI_MERGE_REQUEST_EVENT_TYPE") {
	case "merged_result", "merge_train":
		// Head already holds the target branch, whose changes are not the author's.
		return cmp.Or(p.Getenv("CI_MERGE_REQUEST_TARGET_BRANCH_SHA"), diffBase)
	}
	return diffBase
}
