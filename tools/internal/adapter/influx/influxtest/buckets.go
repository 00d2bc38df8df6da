package influxtest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"time"
)

func (s *Server) listOrgs(w http.ResponseWriter, r *http.Request) {
	if name := r.URL.Query().Get("org"); name != Org {
		s.refuse(w, http.StatusNotFound, "organization name %q not found", name)
		return
	}
	reply(w, http.StatusOK, map[string]any{"orgs": []any{map[string]string{"id": orgID, "name": Org}}})
}

func (s *Server) listBuckets(w http.ResponseWriter, r *http.Request) {
	name := r.URL.Query().Get("name")
	if _, exists := s.retention[name]; !exists {
		s.refuse(w, http.StatusNotFound, "bucket %q not found", name)
		return
	}
	reply(w, http.StatusOK, map[string]any{"buckets": []any{map[string]string{"name": name}}})
}

func (s *Server) createBucket(w http.ResponseWriter, r *http.Request) {
	var request struct {
		OrgID, Name    string
		RetentionRules []struct{ EverySeconds int64 }
	}
	err := json.NewDecoder(r.Body).Decode(&request)
	var period time.Duration
	for _, rule := range request.RetentionRules {
		period = time.Duration(rule.EverySeconds) * time.Second
	}
	switch _, exists := s.retention[request.Name]; {
	case err != nil || request.OrgID != orgID:
		s.refuse(w, http.StatusBadRequest, "organization id must be provided")
	case exists:
		s.refuse(w, http.StatusUnprocessableEntity, "bucket with name %s already exists", request.Name)
	case len(request.RetentionRules) > 0 && period < time.Hour:
		s.refuse(w, http.StatusUnprocessableEntity, "retention policy duration must be at least 1h0m0s")
	default:
		s.retention[request.Name] = period
		reply(w, http.StatusCreated, map[string]string{"name": request.Name})
	}
}

func (s *Server) createDatabase(w http.ResponseWriter, r *http.Request) {
	var request map[string]string
	err := json.NewDecoder(r.Body).Decode(&request)
	if s.options.Release != "" && s.options.Release < "3.2" {
		delete(request, "retention_period")
	}
	period, periodErr := time.ParseDuration(cmp.Or(request["retention_period"], "0s"))
	switch _, exists := s.retention[request["db"]]; {
	case err != nil || periodErr != nil || request["db"] == "":
		s.refuse(w, http.StatusBadRequest, "invalid request")
	case exists:
		s.refuse(w, http.StatusConflict, "attempted to create a resource that already exists")
	default:
		s.retention[request["db"]] = period
	}
}
