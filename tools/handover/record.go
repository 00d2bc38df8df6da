package handover

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/git"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/textfile"
)

// The files of the fetch job.
const (
	recordFile  = "upstream.json"
	archiveFile = "artifact.zip"
)

const maxRecordBytes = 4 << 20

// The forwarded variables that name the upstream job, as CPT names them.
const (
	projectVariable = "PROJECT_ID"
	jobVariable     = "JOB_WITH_ARTIFACTS_ID"
)

// record is upstream.json: what GitLab says of the job that asked for the test.
// It is private to one release.
type record struct {
	artifact.Header
	// Subject's component is the upstream project's choice.
	artifact.Subject
	ProjectID     int    `json:"project_id"`
	DefaultBranch string `json:"default_branch"`
	RegistryImage string `json:"registry_image,omitempty"`

	// MergeRequests get the note. They belong to Target, which for a fork is its parent.
	MergeRequests []int    `json:"merge_requests,omitempty"`
	Target        string   `json:"target"`
	TargetID      int      `json:"target_id"`
	Labels        []string `json:"labels,omitempty"`
	MergeBase     string   `json:"merge_base,omitempty"`
	// Line is the commit that head is compared with, or else head, and then its ancestors.
	Line []git.Stub `json:"line,omitempty"`

	// RunID names the machines. It is random, so that no run can name another's.
	RunID string `json:"run_id"`
	// Blocking and URLTarget are as the bundle says.
	Blocking  bool `json:"blocking,omitempty"`
	URLTarget bool `json:"url_target,omitempty"`
	// Seal lets the report job tell whether a later job's artifacts replaced this file or the policy.
	Seal []byte `json:"seal,omitempty"`
}

// sealOf covers the forwarded ids too, so that another pipeline's record does not pass.
func (j *job) sealOf(r record) []byte {
	r.Seal = nil
	mac := hmac.New(sha256.New, []byte(j.Getenv(gitlab.TokenVariable)))
	_ = json.NewEncoder(mac).Encode([]any{r, j.policy.text, j.Getenv(projectVariable), j.Getenv(jobVariable)}) // a hash takes every write
	return mac.Sum(nil)
}

func (j *job) writeRecord(r record) error {
	r.SchemaVersion = artifact.SchemaVersion
	r.Seal = j.sealOf(r)
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return artifact.WriteText(j.path(fetchJob, recordFile), string(data)+"\n")
}

var errUnverified = errors.New("no upstream job was verified; see the log of the fetch job")

func (j *job) readRecord() (r record, err error) {
	data, err := textfile.Read(j.path(fetchJob, recordFile), maxRecordBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return r, errUnverified
	} else if err == nil {
		err = json.Unmarshal(data, &r)
	}
	if err != nil {
		return r, fmt.Errorf("read %s: %w", recordFile, err)
	}
	return r, nil
}

// admitted returns the record with what its project may have.
func (j *job) admitted() (record, grant, error) {
	r, err := j.readRecord()
	if err != nil {
		return r, grant{}, err
	}
	g, err := j.policy.grantFor(r.Project)
	return r, g, err
}

// environment is the upstream job's, as far as the validator reads it.
func (r record) environment() variables {
	env := variables{"CI_PROJECT_PATH": r.Project, "CI_COMMIT_SHA": r.Commit, "CI_COMMIT_BRANCH": r.Branch, "CI_COMMIT_TAG": r.Tag}
	env["CI_COMMIT_TIMESTAMP"] = r.CommitTime.Format(time.RFC3339)
	env["CI_MERGE_REQUEST_IID"] = strconv.FormatInt(r.MergeRequest, 10)
	env["CI_PIPELINE_ID"], env["CI_JOB_ID"] = strconv.FormatInt(r.PipelineID, 10), strconv.FormatInt(r.JobID, 10)
	env["CI_REGISTRY"], _, _ = strings.Cut(r.RegistryImage, "/")
	return env
}
