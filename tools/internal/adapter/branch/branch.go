// Package branch finds what a branch pipeline is not told: the open merge requests
// of its branch, their target and their labels.
package branch

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
)

// lookupTimeout keeps a GitLab that is down from holding up the job.
const lookupTimeout = 15 * time.Second

// Review says where a branch is headed.
type Review struct {
	// Target is the branch to compare with, or "" for none.
	Target string
	// Open holds the branch's merge requests in its own project. Labels are the newest one's.
	Open   []int
	Labels []string
	// Warning is set if Target is a guess.
	Warning string
}

// Find asks GitLab only in a branch pipeline whose job has CPERF_COMPARE_BRANCH.
// A branch without a merge request is taken to be headed for the default branch,
// as its pipeline is the one that a later merge request shows. A protected one is not.
func Find(ctx context.Context, getenv func(string) string) Review {
	review := Review{Open: listed(getenv)}
	name, standard := getenv("CI_COMMIT_BRANCH"), getenv("CI_DEFAULT_BRANCH")
	if getenv("CPERF_COMPARE_BRANCH") != "true" || name == "" || name == standard || getenv("CI_MERGE_REQUEST_IID") != "" {
		return review
	}
	proposals, err := ask(ctx, getenv, name)
	if len(proposals) > 0 {
		review = Review{Target: proposals[0].TargetBranch, Labels: proposals[0].Labels}
		for _, proposal := range proposals {
			review.Open = append(review.Open, proposal.IID)
		}
	} else if len(review.Open) > 0 || getenv("CI_COMMIT_REF_PROTECTED") != "true" {
		review.Target = standard
	}
	if err != nil && len(review.Open) > 0 {
		review.Warning = fmt.Sprintf("the merge request is taken to target %s and to have no labels, because it could not be read: %v", standard, err)
	}
	return review
}

// listed reads the merge requests that were open when the pipeline was created, as
// "team/shop!7,team/shop!9". Any in another project are passed over: this is a fork,
// and its token is not meant for them.
func listed(getenv func(string) string) (open []int) {
	for reference := range strings.SplitSeq(getenv("CI_OPEN_MERGE_REQUESTS"), ",") {
		path, number, _ := strings.Cut(strings.TrimSpace(reference), "!")
		if iid, err := strconv.Atoi(number); err == nil && iid > 0 && path == cmp.Or(getenv("CI_PROJECT_PATH"), path) {
			open = append(open, iid)
		}
	}
	return open
}

func ask(ctx context.Context, getenv func(string) string, name string) (own []gitlab.Proposal, err error) {
	config := gitlab.BotConfig(getenv("CI_API_V4_URL"), getenv)
	if config.Token == "" {
		config.Token, config.JobToken = getenv("CI_JOB_TOKEN"), true // recent releases let it read merge requests
	}
	client, err := gitlab.New(config)
	if err != nil {
		return nil, err
	}
	project, err := strconv.Atoi(getenv("CI_PROJECT_ID"))
	if err != nil {
		return nil, fmt.Errorf("CI_PROJECT_ID: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	proposals, err := client.OpenProposals(ctx, project, name)
	for _, proposal := range proposals {
		if proposal.SourceProjectID == project {
			own = append(own, proposal)
		}
	}
	return own, err
}
