// Package gitlabtest is a stateful fake of GitLab's REST API on a loopback port.
// It refuses what GitLab refuses, records what a text would set off, and fails
// on demand. It follows GitLab's documentation and source code, and has not
// been compared with a live instance.
package gitlabtest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"
)

// What every new Server holds: one project with one open merge request.
const (
	ProjectID       = 42
	ProjectPath     = "team/shop"
	MergeRequestIID = 7
)

// Server is one GitLab instance. Its methods are safe for concurrent use.
type Server struct {
	// URL is the instance's address; APIURL adds /api/v4.
	URL, APIURL string
	// Bot is a Reporter of Project, with a token of api scope.
	Bot          *User
	Project      *Project
	MergeRequest *MergeRequest

	mux *http.ServeMux

	mu       sync.Mutex
	lastID   int
	users    []*User
	projects []*Project
	faults   []*Fault
	requests []string
	effects  []string

	runners      []Runner
	offers       []string
	groupMembers []*User
	retains      bool
	features     featureStore
}

// New starts a server that stops when the test ends.
func New(t testing.TB) *Server {
	t.Helper()
	s := &Server{mux: http.NewServeMux(), lastID: 100}
	s.userRoutes()
	s.accessRoutes()
	s.noteRoutes()
	s.issueRoutes()
	s.milestoneRoutes()
	s.wikiRoutes()
	s.packageRoutes()
	s.projectRoutes()
	s.mergeRequestRoutes()
	s.repositoryRoutes()
	s.jobRoutes()
	s.lifecycleRoutes()
	s.commitRoutes()
	s.pipelineRoutes()
	s.lintRoutes()
	s.runnerRoutes()
	s.protocolRoutes()
	s.webRoutes()
	s.featureRoutes()
	s.runners = []Runner{{ID: 1, Kind: InstanceRunner, RunUntagged: true}, {ID: 2, Kind: GroupRunner, RunUntagged: true}}
	s.Project = s.AddProject(ProjectID, ProjectPath)
	s.MergeRequest = s.Project.AddMergeRequest(MergeRequestIID)
	s.Bot = s.AddUser("cperf-bot", ScopeAPI)
	s.Bot.Bot = true
	s.Project.AddMember(s.Bot)

	listener := httptest.NewServer(s)
	t.Cleanup(listener.Close)
	s.URL, s.APIURL = listener.URL, listener.URL+"/api/v4"
	return s
}

// Env returns the variables with which a job of MergeRequest's pipeline reaches
// this server as Bot.
func (s *Server) Env() map[string]string {
	return map[string]string{
		"CI_API_V4_URL":               s.APIURL,
		"CI_PROJECT_ID":               strconv.Itoa(ProjectID),
		"CI_PROJECT_PATH":             ProjectPath,
		"CI_PIPELINE_SOURCE":          "merge_request_event",
		"CI_MERGE_REQUEST_PROJECT_ID": strconv.Itoa(ProjectID),
		"CI_MERGE_REQUEST_IID":        strconv.Itoa(MergeRequestIID),
		"CPERF_GITLAB_TOKEN":          s.Bot.Token,
	}
}

// Requests returns the method and path of every request so far, as "GET /api/v4/user".
func (s *Server) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// ServeHTTP answers a request, unless a fault is due.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if fault := s.admit(r); fault != nil {
		fault.serve(w, r, s.mux)
		return
	}
	s.mux.ServeHTTP(w, r)
}

// call is a request whose sender is known.
type call struct {
	*http.Request
	user *User
	// header is the reply's.
	header http.Header
}

// reply is a status and a body to send: bytes as they are, anything else as JSON.
type reply struct {
	status int
	body   any
}

// handler is one route. It runs with the server locked.
type handler func(call) reply

// Whether a route takes CI_JOB_TOKEN.
const (
	accessTokenOnly = false
	jobTokenToo     = true
)

func (s *Server) route(method, path string, jobToken bool, handle handler) {
	s.open(method+" /api/v4"+path, s.authenticated(jobToken, handle))
}

// open adds a route that asks for no access token.
func (s *Server) open(pattern string, handle handler) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		answer := handle(call{Request: r, header: w.Header()})
		w.WriteHeader(answer.status)
		if raw, ok := answer.body.([]byte); ok {
			_, _ = w.Write(raw) // the client may have left
		} else if answer.body != nil {
			_ = json.NewEncoder(w).Encode(answer.body) // the client may have left
		}
	})
}

func refuse(status int, message string) reply {
	return reply{status, map[string]string{"message": strconv.Itoa(status) + " " + message}}
}

// nextID counts across all kinds of record, so that a mixed-up id finds nothing.
func (s *Server) nextID() int {
	s.lastID++
	return s.lastID
}
