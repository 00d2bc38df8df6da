// Package influxtest is a fake InfluxDB for what a real 1.8 cannot show: the ways
// of versions 2 and 3, and failures on demand. It keeps lines and answers no query.
package influxtest

import (
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// The credentials that the server demands.
const (
	Token = "influxtest-token"
	Org   = "influxtest-org"
	orgID = "0123456789abcdef"
)

// Options say how a server behaves.
type Options struct {
	// Version is 2 or 3.
	Version int
	// Release is what version 3 calls itself; by default 3.4.0.
	Release string
	// Buckets exist from the start.
	Buckets []string
	// MaxBodyBytes, if set, is the largest write that is not answered with 413.
	MaxBodyBytes int
	// Drop, if set, picks the lines that are lost in a partial write.
	Drop func(line string) bool
}

// Server is a running fake.
type Server struct {
	URL string

	options   Options
	mu        sync.Mutex
	retention map[string]time.Duration
	lines     []string
	faults    []int
	requests  int
}

// Start runs a server until the test ends.
func Start(t testing.TB, options Options) *Server {
	s := &Server{options: options, retention: map[string]time.Duration{}}
	for _, bucket := range options.Buckets {
		s.retention[bucket] = 0
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /ping", s.ping)
	routes.HandleFunc("POST /api/v2/write", s.write)
	if options.Version == 2 {
		routes.HandleFunc("GET /api/v2/orgs", s.listOrgs)
		routes.HandleFunc("GET /api/v2/buckets", s.listBuckets)
		routes.HandleFunc("POST /api/v2/buckets", s.createBucket)
	} else {
		routes.HandleFunc("POST /api/v3/configure/database", s.createDatabase)
	}
	server := httptest.NewServer(s.guard(routes))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Fail answers the next requests with these statuses. A 429 asks for a second's pause.
func (s *Server) Fail(statuses ...int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = statuses
}

// Lines returns every line that was stored, in order of arrival.
func (s *Server) Lines() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.lines)
}

// Requests returns the number of requests so far.
func (s *Server) Requests() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

// Retention returns a bucket's retention period, and whether the bucket exists.
func (s *Server) Retention(bucket string) (time.Duration, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	period, ok := s.retention[bucket]
	return period, ok
}

func (s *Server) guard(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.requests++
		switch {
		case len(s.faults) > 0:
			if s.faults[0] == http.StatusTooManyRequests {
				w.Header().Set("Retry-After", "1")
			}
			s.refuse(w, s.faults[0], "%s", http.StatusText(s.faults[0]))
			s.faults = s.faults[1:]
		case r.Header.Get("Authorization") != "Token "+Token:
			s.refuse(w, http.StatusUnauthorized, "unauthorized access")
		default:
			next.ServeHTTP(w, r)
		}
	}
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client has gone
}

func (s *Server) refuse(w http.ResponseWriter, status int, format string, args ...any) {
	if message := fmt.Sprintf(format, args...); s.options.Version == 2 {
		reply(w, status, map[string]any{"code": strings.ToLower(http.StatusText(status)), "message": message})
	} else {
		reply(w, status, map[string]any{"error": message, "data": nil})
	}
}

func (s *Server) ping(w http.ResponseWriter, _ *http.Request) {
	if s.options.Version == 2 {
		w.Header().Set("X-Influxdb-Version", "v2.7.12")
		w.WriteHeader(http.StatusNoContent)
		return
	}
	reply(w, http.StatusOK, map[string]string{"version": cmp.Or(s.options.Release, "3.4.0")})
}

func (s *Server) write(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	_, exists := s.retention[query.Get("bucket")]
	body, err := unpack(r)
	switch {
	case err != nil:
		s.refuse(w, http.StatusBadRequest, "%v", err)
	case s.options.Version == 2 && query.Get("org") == "":
		s.refuse(w, http.StatusBadRequest, "Please provide either orgID or org")
	case s.options.Version == 2 && query.Get("org") != Org:
		s.refuse(w, http.StatusNotFound, "organization name %q not found", query.Get("org"))
	case s.options.Version == 2 && !exists:
		s.refuse(w, http.StatusNotFound, "bucket %q not found", query.Get("bucket"))
	case s.options.MaxBodyBytes > 0 && len(body) > s.options.MaxBodyBytes:
		s.refuse(w, http.StatusRequestEntityTooLarge, "points batch is too large")
	default:
		// InfluxDB 3 creates a database at its first write.
		if !exists {
			s.retention[query.Get("bucket")] = 0
		}
		s.store(w, strings.Split(strings.TrimSuffix(string(body), "\n"), "\n"))
	}
}

func unpack(r *http.Request) ([]byte, error) {
	if r.Header.Get("Content-Encoding") != "gzip" {
		return io.ReadAll(r.Body)
	}
	unpacked, err := gzip.NewReader(r.Body)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(unpacked)
}

func (s *Server) store(w http.ResponseWriter, lines []string) {
	var dropped []map[string]any
	for i, line := range lines {
		if s.options.Drop != nil && s.options.Drop(line) {
			dropped = append(dropped, map[string]any{"line_number": i + 1, "error_message": "invalid column type"})
		} else {
			s.lines = append(s.lines, line)
		}
	}
	switch {
	case len(dropped) == 0:
		w.WriteHeader(http.StatusNoContent)
	case s.options.Version == 2:
		s.refuse(w, http.StatusUnprocessableEntity, "failure writing points to database: partial write: field type conflict dropped=%d", len(dropped))
	default:
		reply(w, http.StatusBadRequest, map[string]any{"error": "partial write of line protocol occurred", "data": dropped})
	}
}
