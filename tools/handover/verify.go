package handover

import (
	"cmp"
	"context"
	"crypto/rand"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/adapter/git"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

var (
	// GitLab lets no branch or tag have such a name.
	mergeRequestRef = regexp.MustCompile(`^refs/merge-requests/(\d{1,9})/(head|merge|train)$`)
	fullSHA         = regexp.MustCompile(`^[0-9a-f]{40}$`)
)

// upstream is the job that asked for the test, as GitLab describes it.
type upstream struct {
	client  *gitlab.Client
	project gitlab.Project
	job     gitlab.Job
	// proposals are its merge requests, which belong to target.
	proposals []gitlab.Proposal
	target    gitlab.Project
}

// verify takes nothing from the trigger but two numbers.
func (j *job) verify(ctx context.Context) (u upstream, err error) {
	projectID, _ := strconv.Atoi(j.Getenv(projectVariable)) // 0 is refused below
	jobID, _ := strconv.Atoi(j.Getenv(jobVariable))
	if projectID < 1 || jobID < 1 {
		return u, cli.BadInputf("%s and %s must be numbers; the trigger job has to forward both, and list dotenv-vars under needs", projectVariable, jobVariable)
	}
	if j.Getenv(gitlab.TokenVariable) == "" {
		return u, cli.BadInputf("%s is not set; add it to the central project's variables with the environment scope cperf/bot", gitlab.TokenVariable)
	}
	if u.client, err = j.client(false); err != nil {
		return u, err
	}
	if u.project, err = u.client.Project(ctx, projectID); err != nil {
		return u, err
	}
	if _, err := j.policy.grantFor(u.project.Path); err != nil {
		return u, err
	}
	if u.job, err = u.client.Job(ctx, projectID, jobID); err != nil {
		return u, err
	}
	if err := u.findProposals(ctx); err != nil {
		return u, err
	}
	_, err = j.policy.grantFor(u.target.Path)
	return u, err
}

func (u *upstream) findProposals(ctx context.Context) (err error) {
	u.target = u.project
	if match := mergeRequestRef.FindStringSubmatch(u.job.Ref); match != nil {
		iid, _ := strconv.Atoi(match[1]) // the pattern allows only digits
		return u.findProposal(ctx, iid)
	}
	if !u.job.Tag && u.job.Ref != u.project.DefaultBranch {
		u.proposals, err = u.client.OpenProposals(ctx, u.project.ID, u.job.Ref)
		u.proposals = slices.DeleteFunc(u.proposals, func(mr gitlab.Proposal) bool { return mr.SourceProjectID != u.project.ID })
	}
	return err
}

// findProposal looks in the parent too, since a fork's pipeline runs in the fork.
// Where both have a merge request of that number, the commit tells them apart.
func (u *upstream) findProposal(ctx context.Context, iid int) error {
	own, ownErr := u.client.Proposal(ctx, u.project.ID, iid)
	tested := own.SHA == u.job.Commit.SHA || slices.Contains(u.job.Commit.Parents, own.SHA)
	if parent := u.project.ForkOf; parent != nil && (gitlab.IsNotFound(ownErr) || ownErr == nil && !tested) {
		theirs, err := u.client.Proposal(ctx, parent.ID, iid)
		if err == nil && theirs.SourceProjectID == u.project.ID && (ownErr != nil || theirs.SHA == u.job.Commit.SHA) {
			u.proposals, u.target = []gitlab.Proposal{theirs}, *parent
			return nil
		} else if err != nil && !gitlab.IsNotFound(err) {
			return err
		}
	}
	u.proposals = []gitlab.Proposal{own}
	return ownErr
}

func (u *upstream) record() record {
	r := record{
		Subject: artifact.Subject{
			Component: path.Base(u.project.Path), Project: u.project.Path,
			Commit: u.job.Commit.SHA, CommitTime: u.job.Commit.Time.UTC(),
			PipelineID: u.job.Pipeline.ID, JobID: int64(u.job.ID),
		},
		ProjectID: u.project.ID, DefaultBranch: u.project.DefaultBranch, RegistryImage: u.project.RegistryImage,
		Target: u.target.Path, TargetID: u.target.ID,
		RunID: strings.ToLower(rand.Text()[:16]),
	}
	for _, mr := range u.proposals {
		r.MergeRequests = append(r.MergeRequests, mr.IID)
	}
	switch {
	case len(u.proposals) > 0:
		r.MergeRequest, r.Branch, r.Labels = int64(u.proposals[0].IID), u.proposals[0].SourceBranch, u.proposals[0].Labels
	case u.job.Tag:
		r.Tag = u.job.Ref
	default:
		r.Branch = u.job.Ref
	}
	return r
}

// locate fills in the merge base, and the line of the commit that head is compared with.
func (u *upstream) locate(ctx context.Context, r *record, packedBase string) error {
	switch parents := u.job.Commit.Parents; {
	case len(u.proposals) == 0:
	case mergeRequestRef.MatchString(u.job.Ref) && path.Base(u.job.Ref) != "head" && len(parents) > 0:
		// A merged result already holds the target branch, its first parent.
		r.MergeBase = parents[0]
	case packedBase != "":
	default:
		base, err := u.client.MergeBase(ctx, u.target.ID, u.proposals[0].TargetBranch, r.Commit)
		if err != nil {
			return err
		}
		r.MergeBase = base.SHA
	}
	at := cmp.Or(packedBase, r.MergeBase, r.Commit)
	if !fullSHA.MatchString(at) {
		return cli.BadInputf("the base %.80q is not a commit's SHA", at)
	}
	line, err := u.client.FirstParents(ctx, u.target.ID, at)
	if err != nil {
		return err
	}
	if len(line) == 0 || line[0].SHA != at {
		return cli.BadInputf("%s has no commit %.8s to compare with; push it, or set base_ref to another", u.target.Path, at)
	}
	for _, commit := range line {
		r.Line = append(r.Line, git.Stub{SHA: commit.SHA, Time: commit.Time.UTC()})
	}
	return nil
}
