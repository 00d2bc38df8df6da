package gcetest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// The routes, named as in Compute Engine's reference.
const (
	InsertVM       = "instances.insert"
	GetVM          = "instances.get"
	DeleteVM       = "instances.delete"
	ReadConsole    = "instances.getSerialPortOutput"
	ReadAttributes = "instances.getGuestAttributes"
	ListVMs        = "instances.aggregatedList"
	InsertRule     = "firewalls.insert"
	DeleteRule     = "firewalls.delete"
	ListRules      = "firewalls.list"
	GetOperation   = "operations.get"
)

// Call is one request to the fake.
type Call struct {
	// N counts from 1.
	N     int
	Route string
	// Name is that of the resource or the operation concerned.
	Zone, Name string
	// Authorization is the header's value.
	Authorization string
}

// Fault is a way for one call to go wrong. The empty one is none.
type Fault string

// The faults. The last three fail an insertion's operation; any other call they refuse at once.
const (
	ErrorBefore      Fault = "503 before the effect"
	ErrorAfter       Fault = "500 after the effect"
	LostReply        Fault = "lost reply"
	LateEffect       Fault = "lost reply and a late effect"
	Forbidden        Fault = "missing permission"
	Quota            Fault = "quota"
	Exhausted        Fault = "exhausted zone"
	FailedButCreated Fault = "failure that creates"
)

const lateness = 300 * time.Millisecond

var faultErrors = map[Fault]*apiError{
	ErrorBefore:      {http.StatusServiceUnavailable, "backendError", "The service is currently unavailable."},
	ErrorAfter:       {http.StatusInternalServerError, "internalError", "Internal error."},
	Forbidden:        {http.StatusForbidden, "forbidden", "A required permission is missing."},
	Quota:            {http.StatusForbidden, "quotaExceeded", "Quota exceeded."},
	Exhausted:        {http.StatusServiceUnavailable, "backendError", "The service is currently unavailable."},
	FailedButCreated: {http.StatusInternalServerError, "internalError", "Internal error."},
}

// Intercept has each call decided by a function, which may block or use the
// server. Nil ends the faults.
func (s *Server) Intercept(decide func(Call) Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = decide
}

// Calls returns the calls so far.
func (s *Server) Calls() []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

type request struct {
	Call
	project string
	query   url.Values
	body    []byte
	fault   Fault
}

// A handler runs with the lock held.
type handler func(request) (proto.Message, *apiError)

func (s *Server) serve(route string, handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, raw *http.Request) {
		r := s.admit(route, raw)
		failsLater := (route == InsertVM || route == InsertRule) && operationErrors[r.fault] != nil
		switch {
		case r.fault == LateEffect:
			s.after(lateness, func() { s.apply(r, handle) })
			panic(http.ErrAbortHandler)
		case r.fault == LostReply:
			s.apply(r, handle)
			panic(http.ErrAbortHandler)
		case r.fault == ErrorAfter:
			s.apply(r, handle)
		case r.fault == "" || failsLater:
			status, body := s.apply(r, handle)
			reply(w, status, body)
			return
		}
		reply(w, faultErrors[r.fault].status, faultErrors[r.fault].body())
	}
}

func (s *Server) admit(route string, raw *http.Request) request {
	r := request{project: raw.PathValue("project"), query: raw.URL.Query()}
	r.Call = Call{Route: route, Zone: raw.PathValue("zone"), Name: raw.PathValue("name"), Authorization: raw.Header.Get("Authorization")}
	// A body cut short is refused by the route.
	r.body, _ = io.ReadAll(raw.Body)
	var named struct{ Name string }
	if json.Unmarshal(r.body, &named) == nil {
		r.Name = named.Name
	}
	s.mu.Lock()
	r.N = len(s.calls) + 1
	s.calls = append(s.calls, r.Call)
	decide := s.intercept
	s.mu.Unlock()
	if decide != nil {
		r.fault = decide(r.Call)
	}
	return r
}

func (s *Server) apply(r request, handle handler) (status int, body []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var message proto.Message
	var refusal *apiError
	id := r.query.Get("requestId")
	switch {
	case r.project != Project:
		refusal = notFound("projects/" + r.project)
	case r.Zone != "" && !slices.Contains(Zones, r.Zone):
		refusal = invalid("zone", r.Zone)
	case r.query.Has("requestId") && !validRequestID(id):
		refusal = invalid("requestId", id)
	case s.byRequest[id] != nil:
		message = s.byRequest[id].Operation
	default:
		message, refusal = handle(r)
	}
	if refusal != nil {
		return refusal.status, refusal.body()
	}
	return http.StatusOK, []byte(protojson.Format(message))
}

func reply(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

type apiError struct {
	status          int
	reason, message string
}

func (e *apiError) body() []byte {
	body, _ := json.Marshal(map[string]any{"error": map[string]any{
		"code": e.status, "message": e.message,
		"errors": []map[string]string{{"domain": "global", "reason": e.reason, "message": e.message}},
	}})
	return body
}

func invalid(field string, value any) *apiError {
	return &apiError{http.StatusBadRequest, "invalid", fmt.Sprintf("Invalid value for field '%s': '%v'.", field, value)}
}

func notFound(name string) *apiError {
	return &apiError{http.StatusNotFound, "notFound", fmt.Sprintf("The resource '%s' was not found", name)}
}
