package gitlabtest

import (
	"cmp"
	"net/http"
	"slices"
	"time"
)

// Job is a job of a pipeline.
type Job struct {
	ID, Pipeline   int
	Name, Ref, SHA string
	Tag            bool
	// Status is success unless it is set.
	Status, Stage string
	// Tags choose its runner.
	Tags  []string
	Trace []byte
	// Archive is the zip of its artifacts, if it kept any.
	Archive []byte
	// Expires is when they are removed; zero is never.
	Expires time.Time
}

// JobTokenAccess says whether another project's job token gets a project's
// artifacts. It takes both, and a new project has neither.
type JobTokenAccess struct{ Premium, Allowlisted bool }

// AddJob records a job. Its commit must have been pushed.
func (p *Project) AddJob(job Job) {
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	p.jobs = append(p.jobs, job)
}

// ConfigureJobTokens sets the project's tier and allowlist.
func (p *Project) ConfigureJobTokens(access JobTokenAccess) {
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	p.jobTokens = access
}

func (j Job) hasArchive() bool {
	return j.Archive != nil && (j.Expires.IsZero() || time.Now().Before(j.Expires))
}

func (s *Server) jobRoutes() {
	s.route(http.MethodGet, "/projects/{project}/jobs/{job}", accessTokenOnly, s.inJob(describeJob))
	s.route(http.MethodGet, "/projects/{project}/jobs/{job}/trace", accessTokenOnly, s.inJob(func(c call, _ *Project, job Job) reply {
		c.header.Set("Content-Type", "text/plain")
		return reply{http.StatusOK, job.Trace}
	}))
	s.route(http.MethodGet, "/projects/{project}/jobs/{job}/artifacts", jobTokenToo, s.inJob(downloadArtifacts))
}

func (s *Server) inJob(next func(call, *Project, Job) reply) handler {
	return s.inProject(func(c call, project *Project) reply {
		if job := project.job(c); job != nil {
			return next(c, project, *job)
		}
		return refuse(http.StatusNotFound, "Not found")
	})
}

// job resolves a route's {job}.
func (p *Project) job(c call) *Job {
	id := positive(c.PathValue("job"), 0)
	for i := range p.jobs {
		if p.jobs[i].ID == id {
			return &p.jobs[i]
		}
	}
	return nil
}

// Jobs returns copies of all jobs, oldest first.
func (p *Project) Jobs() []Job {
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	return slices.Clone(p.jobs)
}

func describeJob(_ call, project *Project, job Job) reply {
	commit, _ := project.repository.find(job.SHA)
	fields := map[string]any{
		"id": job.ID, "name": job.Name, "ref": job.Ref, "tag": job.Tag, "commit": commit,
		"status": cmp.Or(job.Status, "success"), "stage": job.Stage, "tag_list": job.Tags,
		"pipeline": map[string]any{"id": job.Pipeline, "project_id": project.ID, "ref": job.Ref, "sha": job.SHA},
	}
	if job.hasArchive() {
		fields["artifacts_file"] = map[string]any{"filename": "artifacts.zip", "size": len(job.Archive)}
	}
	if !job.Expires.IsZero() {
		fields["artifacts_expire_at"] = job.Expires
	}
	return reply{http.StatusOK, fields}
}

func downloadArtifacts(c call, project *Project, job Job) reply {
	switch byJob := c.Header.Get("Job-Token") != ""; {
	case byJob && !project.jobTokens.Allowlisted:
		return refuse(http.StatusForbidden, "Forbidden")
	case byJob && !project.jobTokens.Premium, !job.hasArchive():
		return refuse(http.StatusNotFound, "Not found")
	}
	return reply{http.StatusOK, job.Archive}
}
