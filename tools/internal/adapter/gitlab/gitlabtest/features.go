package gitlabtest

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
)

// Feature is a feature flag. One that is not Stored has its default.
type Feature struct {
	DefaultOn, Stored, On bool
	PercentOfActors       int
	// Actors are written as "Project:42".
	Actors []string
}

type featureStore struct {
	flags  map[string]Feature
	admins []*User
}

// MakeAdministrator lets a user read and set feature flags.
func (s *Server) MakeAdministrator(user *User) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.features.admins = append(s.features.admins, user)
}

// SetFeature defines a flag, or replaces its state.
func (s *Server) SetFeature(name string, feature Feature) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.features.flags[name] = feature
}

// Feature returns a flag's state.
func (s *Server) Feature(name string) Feature {
	s.mu.Lock()
	defer s.mu.Unlock()
	feature := s.features.flags[name]
	feature.Actors = slices.Clone(feature.Actors)
	return feature
}

func (s *Server) featureRoutes() {
	s.features.flags = map[string]Feature{}
	route := func(method, path string, handle handler) {
		s.route(method, path, accessTokenOnly, func(c call) reply {
			if !slices.Contains(s.features.admins, c.user) {
				return refuse(http.StatusForbidden, "Forbidden")
			}
			return handle(c)
		})
	}
	route(http.MethodGet, "/features", s.listFeatures)
	route(http.MethodGet, "/features/definitions", s.listFeatureDefinitions)
	route(http.MethodPost, "/features/{name}", s.setFeature)
	route(http.MethodDelete, "/features/{name}", s.deleteFeature)
}

func (f Feature) describe(name string) map[string]any {
	state, gates := "off", []map[string]any{{"key": "boolean", "value": f.On}}
	if len(f.Actors) > 0 {
		state, gates = "conditional", append(gates, map[string]any{"key": "actors", "value": f.Actors})
	}
	if f.PercentOfActors > 0 {
		state, gates = "conditional", append(gates, map[string]any{"key": "percentage_of_actors", "value": f.PercentOfActors})
	}
	if f.On {
		state = "on"
	}
	return map[string]any{"name": name, "state": state, "gates": gates}
}

func (s *Server) listFeatures(call) reply {
	list := []map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(s.features.flags)) {
		if feature := s.features.flags[name]; feature.Stored {
			list = append(list, feature.describe(name))
		}
	}
	return reply{http.StatusOK, list}
}

func (s *Server) listFeatureDefinitions(call) reply {
	list := []map[string]any{}
	for name, feature := range s.features.flags {
		list = append(list, map[string]any{"name": name, "default_enabled": feature.DefaultOn})
	}
	return reply{http.StatusOK, list}
}

// setFeature changes the whole instance when no project is named, as GitLab does.
func (s *Server) setFeature(c call) reply {
	var body struct {
		Value   any
		Project string
	}
	name := c.PathValue("name")
	feature, defined := s.features.flags[name]
	if json.NewDecoder(c.Body).Decode(&body) != nil || body.Value == nil || !defined {
		return refuse(http.StatusBadRequest, "Bad request")
	}
	on := body.Value == true || body.Value == "true"
	at := slices.IndexFunc(s.projects, func(p *Project) bool { return p.Path == body.Project })
	switch {
	case body.Project == "":
		feature = Feature{DefaultOn: feature.DefaultOn, On: on}
	case at < 0:
		return refuse(http.StatusBadRequest, body.Project+" is not found!")
	default:
		actor := "Project:" + strconv.Itoa(s.projects[at].ID)
		feature.Actors = slices.DeleteFunc(slices.Clone(feature.Actors), func(other string) bool { return other == actor })
		if on {
			feature.Actors = append(feature.Actors, actor)
		}
	}
	feature.Stored = true
	s.features.flags[name] = feature
	return reply{http.StatusCreated, feature.describe(name)}
}

func (s *Server) deleteFeature(c call) reply {
	if feature, defined := s.features.flags[c.PathValue("name")]; defined {
		s.features.flags[c.PathValue("name")] = Feature{DefaultOn: feature.DefaultOn}
	}
	return reply{status: http.StatusNoContent}
}
