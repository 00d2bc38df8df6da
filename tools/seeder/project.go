package seeder

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// openProject finds or makes the project, and its one commit.
func (s *seeding) openProject(ctx context.Context, wanted shape) (err error) {
	if s.user, err = s.client.CurrentUserID(ctx); err != nil {
		return err
	}
	path, visibility := s.flags.Place.Project, "private"
	if s.flags.Public {
		visibility = "public"
	}
	var project gitlab.Project
	err = gitlab.Retry(ctx, func() (err error) {
		if project, err = s.client.FindProject(ctx, path); gitlab.IsNotFound(err) {
			fresh := mark{path, tagPrefix + strings.ToLower(rand.Text()), wanted}
			project, err = s.client.CreateIdleProject(ctx, path, fresh.description(), visibility)
		}
		return err
	})
	if err != nil {
		return err
	}
	switch s.mark, err = markOf(project); {
	case err != nil:
		return err
	case project.DeletionDate != "":
		return cli.BadInputf("%s awaits its deletion; give --project another path", path)
	case s.mark.shape != wanted:
		return cli.BadInputf("%s was seeded with %s; ask for the same, or run ci-seeder clean first", path, s.mark.shape)
	case s.flags.Public && project.Visibility != visibility:
		s.progress.Warnf("%s is %s despite --public, so its web pages cannot be tested", path, project.Visibility)
	}
	s.record = artifact.Seeded{
		URL: instanceURL(s.flags.Place.APIURL), ProjectID: project.ID, ProjectPath: project.Path, Public: project.Visibility == "public",
		RunnerTag: s.mark.tag, TraceBytes: wanted.traceBytes, ArtifactBytes: wanted.artifactBytes, Pipelines: []artifact.SeededPipeline{},
	}
	return gitlab.Retry(ctx, func() error { return s.commitConfig(ctx) })
}

func (s *seeding) commitConfig(ctx context.Context) error {
	project, config := s.record.ProjectID, s.mark.config()
	found, err := s.client.File(ctx, project, branch, configFile)
	if gitlab.IsNotFound(err) {
		commit, err := s.client.CommitFiles(ctx, project, branch, "Add the seeded jobs [skip ci]", map[string]string{configFile: config})
		s.sha = commit.SHA
		return err
	} else if err != nil {
		return err
	}
	commits, err := s.client.FirstParents(ctx, project, branch)
	if err != nil {
		return err
	} else if len(commits) != 1 || string(found) != config {
		return s.changed()
	}
	s.sha = commits[0].SHA
	return nil
}

func (s *seeding) changed() error {
	return cli.BadInputf("somebody has committed to %s, so its pipelines could hold real work; run ci-seeder clean, and seed again", s.record.ProjectPath)
}

func clean(ctx context.Context, p entry.Process, f place) error {
	if err := f.check(); err != nil {
		return err
	}
	client, err := f.connect(p)
	if err != nil {
		return err
	}
	// A wrong address answers 404 too, which must not pass for a project that is gone.
	if _, err := client.CurrentUserID(ctx); err != nil {
		return err
	}
	project, err := client.FindProject(ctx, f.Project)
	if gitlab.IsNotFound(err) {
		fmt.Fprintf(p.Stdout, "The token's user sees no project %s. Nothing was deleted.\n", f.Project)
		return nil
	} else if err != nil {
		return err
	}
	m, err := markOf(project)
	if err != nil {
		return err
	}
	if err := client.RemoveRunners(ctx, project.ID, m.tag); err != nil {
		return err
	}
	retained, err := client.DeleteProject(ctx, project.ID)
	switch {
	case err != nil:
		return err
	case retained:
		fmt.Fprintf(p.Stdout, "%s is marked for deletion. This GitLab keeps it until its retention period ends.\n", f.Project)
	default:
		fmt.Fprintf(p.Stdout, "Deleted %s with its pipelines, traces and artifacts.\n", f.Project)
	}
	return nil
}
