package gitlabtest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"time"
)

// Pipeline is a pipeline of a project. Creating and cancelling one takes a
// Developer, and deleting one an Owner: see [Project.SetRole].
type Pipeline struct {
	ID                             int
	Name, Status, Source, Ref, SHA string
	// Updated is also when it finished, if it has.
	Created, Updated time.Time
	Duration         time.Duration
	User             *User
	Variables        map[string]string
}

// Creation is how a project answers requests for pipelines.
type Creation struct {
	// Delay is called, never concurrently, for the time that one creation takes.
	// The pipeline appears after it, even if the client has left.
	Delay func() time.Duration
	// Limit is the most creations in a Window for a user and commit; 0 is no limit.
	Limit int
	// Window is a minute unless it is set.
	Window time.Duration
}

// ConfigureCreation sets the delay and the rate limit of creating pipelines.
func (p *Project) ConfigureCreation(creation Creation) {
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	p.creation = creation
}

// AddPipeline records a pipeline without jobs, and returns its id. Unless it
// says otherwise, it is a push to main that succeeded just now.
func (p *Project) AddPipeline(pipeline Pipeline) int {
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	return p.addPipeline(pipeline).ID
}

// Pipelines returns copies of all pipelines, oldest first.
func (p *Project) Pipelines() []Pipeline {
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	var all []Pipeline
	for _, pipeline := range p.pipelines {
		all = append(all, *pipeline)
	}
	return all
}

func (p *Project) addPipeline(made Pipeline) *Pipeline {
	made.ID = p.server.nextID()
	made.Status, made.Source, made.Ref = cmp.Or(made.Status, "success"), cmp.Or(made.Source, "push"), cmp.Or(made.Ref, "main")
	made.Created = cmp.Or(made.Created, made.Updated, time.Now())
	made.Updated = cmp.Or(made.Updated, made.Created.Add(made.Duration))
	p.pipelines = append(p.pipelines, &made)
	return &made
}

// start makes a pipeline from its commit's configuration, and queues its first stage.
func (p *Project) start(draft Pipeline) (*Pipeline, error) {
	config, err := p.config(draft.SHA)
	if err != nil {
		return nil, err
	} else if !config.admits(draft.Source) {
		return nil, errFiltered
	}
	draft.Name = config.Workflow.Name
	pipeline := p.addPipeline(draft)
	for _, job := range config.jobs {
		job.ID, job.Pipeline, job.Ref, job.SHA = p.server.nextID(), pipeline.ID, pipeline.Ref, pipeline.SHA
		p.jobs = append(p.jobs, job)
	}
	p.advance(pipeline)
	return pipeline, nil
}

// advance queues the jobs whose earlier stages are over, and sums up the status.
func (p *Project) advance(pipeline *Pipeline) {
	var stage string
	present := map[string]bool{}
	for _, job := range p.jobsOf(pipeline.ID) {
		if stage == "" && unfinished(job.Status) {
			stage = job.Stage
		}
		if job.Status == "created" && job.Stage == stage {
			job.Status = "pending"
			p.offer(job)
		}
		present[job.Status] = true
	}
	for _, status := range []string{"running", "pending", "failed", "canceled", "success", "manual"} {
		if present[status] {
			pipeline.Status, pipeline.Updated = status, time.Now()
			return
		}
	}
}

func unfinished(status string) bool {
	return status == "created" || status == "pending" || status == "running"
}

func (p *Project) jobsOf(pipeline int) []*Job {
	var jobs []*Job
	for i := range p.jobs {
		if p.jobs[i].Pipeline == pipeline {
			jobs = append(jobs, &p.jobs[i])
		}
	}
	return jobs
}

func (p *Project) pipeline(id int) *Pipeline {
	if i := slices.IndexFunc(p.pipelines, func(pipeline *Pipeline) bool { return pipeline.ID == id }); i >= 0 {
		return p.pipelines[i]
	}
	return nil
}

func (s *Server) pipelineRoutes() {
	const one = "/projects/{project}/pipelines/{pipeline}"
	s.route(http.MethodPost, "/projects/{project}/pipeline", accessTokenOnly, s.inProject(createPipeline))
	s.route(http.MethodGet, "/projects/{project}/pipelines", accessTokenOnly, s.inProject(listPipelines))
	s.route(http.MethodGet, one, accessTokenOnly, s.inPipeline(Reporter, func(_ call, _ *Project, pipeline *Pipeline) reply {
		return reply{http.StatusOK, pipeline.describe()}
	}))
	s.route(http.MethodGet, one+"/jobs", accessTokenOnly, s.inPipeline(Reporter, listPipelineJobs))
	s.route(http.MethodPost, one+"/cancel", accessTokenOnly, s.inPipeline(Developer, cancelPipeline))
	s.route(http.MethodDelete, one, accessTokenOnly, s.inPipeline(Owner, deletePipeline))
}

func (s *Server) inPipeline(role Role, next func(call, *Project, *Pipeline) reply) handler {
	return s.inProject(func(c call, project *Project) reply {
		pipeline := project.pipeline(positive(c.PathValue("pipeline"), 0))
		if pipeline == nil {
			return refuse(http.StatusNotFound, "Not found")
		} else if project.roles[c.user] < role {
			return refuse(http.StatusForbidden, "Forbidden")
		}
		return next(c, project, pipeline)
	})
}

func createPipeline(c call, project *Project) reply {
	var body struct {
		Ref       string
		Variables []struct{ Key, Value string }
	}
	if json.NewDecoder(c.Body).Decode(&body) != nil || body.Ref == "" {
		return refuse(http.StatusBadRequest, "Bad request - ref is missing")
	}
	sha, known := project.repository.branches[body.Ref]
	switch {
	case project.roles[c.user] < Developer:
		return refuse(http.StatusForbidden, "Forbidden")
	case !known:
		return notCreated("Reference not found")
	case project.overLimit(c.user, sha):
		return notCreated("Too many pipelines created in the last minute. Try again later.")
	}
	project.dawdle()
	draft := Pipeline{Source: "api", Ref: body.Ref, SHA: sha, User: c.user, Variables: map[string]string{}}
	for _, variable := range body.Variables {
		draft.Variables[variable.Key] = variable.Value
	}
	pipeline, err := project.start(draft)
	if err != nil {
		return notCreated(err.Error())
	}
	return reply{http.StatusCreated, pipeline.describe()}
}

func notCreated(reason string) reply {
	return reply{http.StatusBadRequest, map[string]any{"message": map[string][]string{"base": {reason}}}}
}

// overLimit counts one creation, unless the limit has been reached.
func (p *Project) overLimit(user *User, sha string) bool {
	key := user.Username + " " + sha
	recent := slices.DeleteFunc(p.creations[key], func(at time.Time) bool { return time.Since(at) >= cmp.Or(p.creation.Window, time.Minute) })
	over := p.creation.Limit > 0 && len(recent) >= p.creation.Limit
	if !over {
		recent = append(recent, time.Now())
	}
	p.creations[key] = recent
	return over
}

// dawdle waits out the creation delay, and lets other requests pass meanwhile.
func (p *Project) dawdle() {
	if p.creation.Delay != nil {
		delay := p.creation.Delay()
		p.server.mu.Unlock()
		defer p.server.mu.Lock()
		time.Sleep(delay)
	}
}

func listPipelines(c call, project *Project) reply {
	query := c.URL.Query()
	after, afterErr := time.Parse(time.RFC3339, cmp.Or(query.Get("updated_after"), "0001-01-01T00:00:00Z"))
	before, beforeErr := time.Parse(time.RFC3339, cmp.Or(query.Get("updated_before"), "9999-01-01T00:00:00Z"))
	if afterErr != nil || beforeErr != nil {
		return refuse(http.StatusBadRequest, "Bad request - updated_after or updated_before is invalid")
	}
	allows := func(key, value string) bool { return cmp.Or(query.Get(key), value) == value }
	var found []*Pipeline
	for _, p := range slices.Backward(project.pipelines) {
		if allows("status", p.Status) && allows("source", p.Source) && allows("ref", p.Ref) && allows("sha", p.SHA) && allows("name", p.Name) &&
			(p.Source != "parent_pipeline" || query.Has("source")) && !p.Updated.Before(after) && !p.Updated.After(before) {
			found = append(found, p)
		}
	}
	entries := []map[string]any{}
	for _, pipeline := range page(c, found) {
		entries = append(entries, pipeline.entry())
	}
	return reply{http.StatusOK, entries}
}

// entry is the reduced form that a list holds.
func (p *Pipeline) entry() map[string]any {
	return map[string]any{
		"id": p.ID, "name": p.Name, "status": p.Status, "source": p.Source, "ref": p.Ref, "sha": p.SHA,
		"created_at": p.Created, "updated_at": p.Updated,
	}
}

func (p *Pipeline) describe() map[string]any {
	fields := p.entry()
	fields["user"] = p.User
	if !unfinished(p.Status) {
		fields["finished_at"] = p.Updated
	}
	if p.Duration > 0 {
		fields["duration"] = int(p.Duration.Seconds())
	}
	return fields
}

func listPipelineJobs(c call, project *Project, pipeline *Pipeline) reply {
	jobs := project.jobsOf(pipeline.ID)
	slices.Reverse(jobs)
	entries := []any{}
	for _, job := range page(c, jobs) {
		entries = append(entries, describeJob(c, project, *job).body)
	}
	return reply{http.StatusOK, entries}
}

func cancelPipeline(_ call, project *Project, pipeline *Pipeline) reply {
	for _, job := range project.jobsOf(pipeline.ID) {
		if unfinished(job.Status) {
			job.Status = "canceled"
		}
	}
	project.advance(pipeline)
	return reply{http.StatusOK, pipeline.describe()}
}

func deletePipeline(_ call, project *Project, pipeline *Pipeline) reply {
	project.jobs = slices.DeleteFunc(project.jobs, func(job Job) bool { return job.Pipeline == pipeline.ID })
	project.pipelines = slices.DeleteFunc(project.pipelines, func(other *Pipeline) bool { return other == pipeline })
	return reply{status: http.StatusNoContent}
}
