package artifact

import (
	"cmp"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// JobSubject is the subject as GitLab's variables give it. An empty component means the project's name.
func JobSubject(getenv func(string) string, component string) Subject {
	number := func(name string) int64 {
		n, _ := strconv.ParseInt(getenv(name), 10, 64) // 0 means unknown
		return n
	}
	subject := Subject{
		Component:    cmp.Or(component, getenv("CI_PROJECT_NAME")),
		Project:      getenv("CI_PROJECT_PATH"),
		Commit:       getenv("CI_COMMIT_SHA"),
		Branch:       cmp.Or(getenv("CI_COMMIT_BRANCH"), getenv("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME")),
		Tag:          getenv("CI_COMMIT_TAG"),
		MergeRequest: number("CI_MERGE_REQUEST_IID"),
		PipelineID:   number("CI_PIPELINE_ID"),
		JobID:        number("CI_JOB_ID"),
		JobURL:       getenv("CI_JOB_URL"),
	}
	if when, err := time.Parse(time.RFC3339, getenv("CI_COMMIT_TIMESTAMP")); err == nil && subject.Commit != "" {
		subject.CommitTime = when.UTC()
	}
	return subject
}

// JobFileURL is where GitLab will serve a file of this job. It is "" outside
// a job, and for a file outside the project's folder, which cannot be an artifact.
func JobFileURL(getenv func(string) string, file string) string {
	job, project := getenv("CI_JOB_URL"), getenv("CI_PROJECT_DIR")
	absolute, err := filepath.Abs(file)
	if job == "" || project == "" || err != nil {
		return ""
	}
	relative, err := filepath.Rel(project, absolute)
	if err != nil || !filepath.IsLocal(relative) {
		return ""
	}
	path := url.URL{Path: "/artifacts/file/" + filepath.ToSlash(relative)}
	return strings.TrimSuffix(job, "/") + path.EscapedPath()
}
