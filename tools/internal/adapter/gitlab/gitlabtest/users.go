package gitlabtest

import (
	"fmt"
	"net/http"
	"strings"
)

// The scopes of an access token.
const (
	ScopeAPI     = "api"
	ScopeReadAPI = "read_api"
)

// User is an account with one access token, and the token of a running job of theirs.
type User struct {
	ID       int    `json:"id"`
	Username string `json:"username"`
	// Bot is false for a person.
	Bot      bool   `json:"bot"`
	Token    string `json:"-"`
	JobToken string `json:"-"`
	scope    string
	expires  *string
}

// AddUser creates a user who is a member of no project.
func (s *Server) AddUser(name, scope string) *User {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := s.nextID()
	user := &User{
		ID:       id,
		Username: name,
		Token:    fmt.Sprintf("fake-access-token-%d", id),
		JobToken: fmt.Sprintf("fake-job-token-%d", id),
		scope:    scope,
	}
	s.users = append(s.users, user)
	return user
}

func (s *Server) userRoutes() {
	s.route(http.MethodGet, "/user", accessTokenOnly, currentUser)
}

func currentUser(c call) reply { return reply{http.StatusOK, c.user} }

func (s *Server) authenticated(jobToken bool, next handler) handler {
	return func(c call) reply {
		token := c.Header.Get("Private-Token")
		if bearer, ok := strings.CutPrefix(c.Header.Get("Authorization"), "Bearer "); ok {
			token = bearer
		}
		for _, c.user = range s.users {
			switch {
			case token == c.user.Token && c.user.scope != ScopeAPI && c.Method != http.MethodGet:
				return reply{http.StatusForbidden, map[string]string{"error": "insufficient_scope", "scope": ScopeAPI}}
			case token == c.user.Token, jobToken && c.Header.Get("Job-Token") == c.user.JobToken:
				return next(c)
			}
		}
		return refuse(http.StatusUnauthorized, "Unauthorized")
	}
}
