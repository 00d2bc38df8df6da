package feedback

import (
	"context"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
)

// The values of --milestone, beside the default.
const (
	upcomingMilestone = "upcoming"
	noMilestone       = "none"
)

// milestoneToJoin asks GitLab once, when the first issue is due. An ID of 0 means none.
func (s *syncer) milestoneToJoin(ctx context.Context) (gitlab.Milestone, error) {
	if s.Milestone == noMilestone {
		return gitlab.Milestone{}, nil
	} else if s.milestone != nil {
		return *s.milestone, nil
	}
	all, err := s.gitlab.Milestones(ctx, s.Project)
	if err != nil {
		return gitlab.Milestone{}, err
	}
	today := s.now.UTC()
	wanted, from, dayOf := "is due today or later", today, func(m gitlab.Milestone) string { return m.Due }
	if s.Milestone == upcomingMilestone {
		wanted, from, dayOf = "starts after today", today.AddDate(0, 0, 1), func(m gitlab.Milestone) string { return m.Start }
	}
	if s.milestone = new(earliest(all, from.Format(time.DateOnly), dayOf)); s.milestone.ID == 0 {
		s.progress.Warnf("no open milestone of project %s or its groups %s, so new issues join none; create one, or choose the milestone none", s.Project, wanted)
	}
	return *s.milestone, nil
}

// earliest takes the oldest of those with the same day, so that every run picks the same.
func earliest(all []gitlab.Milestone, from string, dayOf func(gitlab.Milestone) string) (first gitlab.Milestone) {
	for _, m := range all {
		if day := dayOf(m); day >= from && (first.ID == 0 || day < dayOf(first) || day == dayOf(first) && m.ID < first.ID) {
			first = m
		}
	}
	return first
}
