package gitlabtest

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// MaxNoteCharacters is the longest body that GitLab takes.
const MaxNoteCharacters = 1_000_000

// Note is a note on a merge request or an issue.
type Note struct {
	ID     int    `json:"id"`
	Author *User  `json:"author"`
	Body   string `json:"body"`
	System bool   `json:"system"`
	// Hidden notes take a place on a page but are not sent, which leaves it short.
	Hidden bool `json:"-"`
	Edits  int  `json:"-"`
}

// AddNote stores a note as it is given, under a new id, which it returns.
func (m *MergeRequest) AddNote(note Note) int {
	m.server.mu.Lock()
	defer m.server.mu.Unlock()
	return m.add(note).ID
}

// NotesBy returns a user's comments, oldest first, without system notes.
func (m *MergeRequest) NotesBy(author *User) []Note {
	m.server.mu.Lock()
	defer m.server.mu.Unlock()
	var notes []Note
	for _, note := range m.notes {
		if note.Author == author && !note.System {
			notes = append(notes, *note)
		}
	}
	return notes
}

func (m *MergeRequest) add(note Note) *Note {
	note.ID = m.server.nextID()
	m.notes = append(m.notes, &note)
	return &note
}

func (s *Server) noteRoutes() {
	const notes = "/projects/{project}/merge_requests/{iid}/notes"
	s.route(http.MethodGet, notes, jobTokenToo, s.inMergeRequest((*MergeRequest).listNotes))
	s.route(http.MethodPost, notes, accessTokenOnly, s.inMergeRequest((*MergeRequest).createNote))
	s.route(http.MethodPut, notes+"/{note}", accessTokenOnly, s.inOwnNote((*MergeRequest).updateNote))
	s.route(http.MethodDelete, notes+"/{note}", accessTokenOnly, s.inOwnNote((*MergeRequest).deleteNote))
}

func (m *MergeRequest) listNotes(c call) reply {
	notes := append([]*Note{}, m.notes...)
	if c.URL.Query().Get("sort") != "asc" {
		slices.Reverse(notes)
	}
	return reply{http.StatusOK, slices.DeleteFunc(page(c, notes), func(note *Note) bool { return note.Hidden })}
}

func (m *MergeRequest) createNote(c call) reply {
	body, refusal := noteBody(c)
	if refusal != nil {
		return *refusal
	}
	if body = m.server.interpret(body); body == "" {
		return reply{http.StatusAccepted, map[string]any{"commands_changes": struct{}{}}}
	}
	return reply{http.StatusCreated, m.add(Note{Author: c.user, Body: body})}
}

func (m *MergeRequest) updateNote(c call, note *Note) reply {
	body, refusal := noteBody(c)
	if refusal != nil {
		return *refusal
	}
	note.Body = m.server.interpret(body)
	note.Edits++
	if note.Body == "" {
		m.deleteNote(c, note)
	}
	return reply{http.StatusOK, note}
}

func (m *MergeRequest) deleteNote(_ call, note *Note) reply {
	m.notes = slices.DeleteFunc(m.notes, func(other *Note) bool { return other == note })
	return reply{status: http.StatusNoContent}
}

// inOwnNote resolves a route's {note}, which only its author may change.
func (s *Server) inOwnNote(next func(*MergeRequest, call, *Note) reply) handler {
	return s.inMergeRequest(func(m *MergeRequest, c call) reply {
		i := slices.IndexFunc(m.notes, func(note *Note) bool { return strconv.Itoa(note.ID) == c.PathValue("note") })
		switch {
		case i < 0 || m.notes[i].Hidden:
			return refuse(http.StatusNotFound, "Not found")
		case m.notes[i].Author != c.user || m.notes[i].System:
			return refuse(http.StatusForbidden, "Forbidden")
		}
		return next(m, c, m.notes[i])
	})
}

func noteBody(c call) (string, *reply) {
	var fields struct{ Body string }
	switch err := json.NewDecoder(c.Body).Decode(&fields); {
	case err != nil:
		return "", new(refuse(http.StatusBadRequest, "Bad request - body is missing"))
	case strings.TrimSpace(fields.Body) == "":
		return "", new(refuse(http.StatusBadRequest, "Bad request - Note can't be blank"))
	case utf8.RuneCountInString(fields.Body) > MaxNoteCharacters:
		return "", new(refuse(http.StatusBadRequest, "Bad request - Note is too long (maximum is 1000000 characters)"))
	}
	return fields.Body, nil
}
