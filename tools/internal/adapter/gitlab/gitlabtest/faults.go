package gitlabtest

import (
	"net/http"
	"net/http/httptest"
	"strings"
)

// Fault is something that befalls the next matching requests.
type Fault struct {
	// Method and PathSuffix choose the requests; empty matches all.
	Method, PathSuffix string
	// Times is the number of requests that it befalls; 0 means one.
	Times int

	// Before runs while the request is under way, and may call the server
	// itself. It stages a race.
	Before func()
	// Status is sent in place of the reply, with a body that is not JSON.
	Status     int
	RetryAfter string
	// Drop closes the connection in place of the reply.
	Drop bool
	// AfterWrite lets the request take effect before Status or Drop.
	AfterWrite bool
}

// Inject queues a fault. A request meets the earliest one that matches it.
func (s *Server) Inject(fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fault.Times = max(fault.Times, 1)
	s.faults = append(s.faults, &fault)
}

// admit logs a request and returns the fault that is due for it, if any.
func (s *Server) admit(r *http.Request) *Fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r.Method+" "+r.URL.Path)
	for _, fault := range s.faults {
		if fault.Times > 0 && (fault.Method == "" || fault.Method == r.Method) && strings.HasSuffix(r.URL.Path, fault.PathSuffix) {
			fault.Times--
			return fault
		}
	}
	return nil
}

func (f *Fault) serve(w http.ResponseWriter, r *http.Request, routes http.Handler) {
	if f.Before != nil {
		f.Before()
	}
	if f.Status == 0 && !f.Drop {
		routes.ServeHTTP(w, r)
		return
	}
	if f.AfterWrite {
		routes.ServeHTTP(httptest.NewRecorder(), r)
	}
	if f.Drop {
		panic(http.ErrAbortHandler)
	}
	if f.RetryAfter != "" {
		w.Header().Set("Retry-After", f.RetryAfter)
	}
	http.Error(w, http.StatusText(f.Status), f.Status)
}
