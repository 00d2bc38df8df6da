package gitlabtest

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
)

func (s *Server) protocolRoutes() {
	s.open("POST /api/v4/jobs/request", s.requestJob)
	s.open("PATCH /api/v4/jobs/{job}/trace", func(c call) reply { return s.asJob(c, c.Header.Get("Job-Token"), appendTrace) })
	s.open("POST /api/v4/jobs/{job}/artifacts", func(c call) reply { return s.asJob(c, c.Header.Get("Job-Token"), uploadArtifacts) })
	s.open("PUT /api/v4/jobs/{job}", s.finishJob)
}

func (j *Job) token() string { return fmt.Sprintf("fake-running-job-token-%d", j.ID) }

// requestJob starts the oldest job that the runner may take, whoever created it.
func (s *Server) requestJob(c call) reply {
	var body struct {
		Token string
		Info  struct{ Features map[string]bool }
	}
	if json.NewDecoder(c.Body).Decode(&body) != nil || body.Token == "" {
		return refuse(http.StatusBadRequest, "Bad request - token is missing")
	}
	at := slices.IndexFunc(s.runners, func(r Runner) bool { return r.token == body.Token })
	if at < 0 {
		return refuse(http.StatusForbidden, "Forbidden")
	}
	for _, project := range s.projects {
		for i := range project.jobs {
			job := &project.jobs[i]
			if job.Status != "pending" || !s.runners[at].matches(project, job) {
				continue
			}
			if job.Status = "running"; !body.Info.Features["refspecs"] {
				job.Status = "failed"
			}
			if project.advance(project.pipeline(job.Pipeline)); job.Status == "running" {
				info := map[string]any{"name": job.Name, "stage": job.Stage, "project_id": project.ID}
				return reply{http.StatusCreated, map[string]any{"id": job.ID, "token": job.token(), "job_info": info}}
			}
		}
	}
	return reply{status: http.StatusNoContent}
}

// asJob lets only the token of a running job pass.
func (s *Server) asJob(c call, token string, next func(call, *Project, *Job) reply) reply {
	for _, project := range s.projects {
		if job := project.job(c); job != nil && token == job.token() {
			if c.header.Set("Job-Status", job.Status); job.Status == "running" {
				return next(c, project, job)
			}
		}
	}
	return refuse(http.StatusForbidden, "Forbidden")
}

func appendTrace(c call, _ *Project, job *Job) reply {
	var start, end int
	_, rangeErr := fmt.Sscanf(c.Header.Get("Content-Range"), "%d-%d", &start, &end)
	part, err := io.ReadAll(c.Body)
	if rangeErr != nil || err != nil {
		return refuse(http.StatusBadRequest, "Missing header Content-Range")
	}
	answer := refuse(http.StatusRequestedRangeNotSatisfiable, "Range Not Satisfiable")
	if start == len(job.Trace) {
		job.Trace, answer = append(job.Trace, part...), reply{status: http.StatusAccepted}
	}
	c.header.Set("Range", fmt.Sprintf("0-%d", len(job.Trace)))
	return answer
}

func uploadArtifacts(c call, _ *Project, job *Job) reply {
	file, _, err := c.FormFile("file")
	if err != nil {
		return refuse(http.StatusBadRequest, "Bad request - file is missing")
	}
	defer file.Close()
	archive, err := io.ReadAll(file)
	if err == nil {
		_, err = zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	}
	if err != nil || job.Archive != nil && !bytes.Equal(job.Archive, archive) {
		return refuse(http.StatusBadRequest, "Bad request - not a zip, or another artifact of the same type already exists")
	}
	job.Archive = archive
	return reply{http.StatusCreated, map[string]int{"id": job.ID}}
}

func (s *Server) finishJob(c call) reply {
	var body struct{ Token, State string }
	if json.NewDecoder(c.Body).Decode(&body) != nil || !slices.Contains([]string{"success", "failed", "running"}, body.State) {
		return refuse(http.StatusBadRequest, "Bad request - state is not valid")
	}
	return s.asJob(c, body.Token, func(_ call, project *Project, job *Job) reply {
		job.Status = body.State
		project.advance(project.pipeline(job.Pipeline))
		return reply{status: http.StatusOK}
	})
}
