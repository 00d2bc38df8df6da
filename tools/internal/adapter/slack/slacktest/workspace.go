package slacktest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"
)

// What every new Workspace holds: one public channel, which the app is in, and one user.
const (
	Token    = "fake-slack-token"
	Channel  = "C0FEEDBACK"
	UserID   = "U0REPORTER"
	UserName = "reporter"
)

// Workspace is the reading part of the Web API. Its methods are safe for concurrent use.
type Workspace struct {
	// APIURL ends in /api.
	APIURL string

	mu       sync.Mutex
	messages []*Message
	posted   int
	scopes   []string
	outside  bool
	faults   []Fault
	calls    []string
}

// Message is a message of Channel.
type Message struct {
	Text string
	// User is UserID unless it is set.
	User string
	// Thread is the stamp of the message that this one replies to.
	Thread string
	// Broadcast shows a reply in the channel too.
	Broadcast bool
	Reactions []string
	// Age is how long ago the message was sent.
	Age time.Duration
	// Fields are further members of its JSON.
	Fields map[string]any

	stamp string
}

// Fault befalls the next call of a method, such as conversations.history.
type Fault struct {
	Method string
	// Status or Code, which is Slack's name for a refusal, is sent in place of
	// the reply. With neither, the connection is closed.
	Status int
	Code   string
}

// NewWorkspace starts a workspace that stops when the test ends.
func NewWorkspace(t testing.TB) *Workspace {
	t.Helper()
	w, mux := &Workspace{scopes: []string{"channels:history", "users:read"}}, http.NewServeMux()
	w.route(mux, "auth.test", "", identity)
	w.route(mux, "users.info", "users:read", user)
	w.route(mux, "conversations.history", "channels:history", w.inChannel(w.history))
	w.route(mux, "conversations.replies", "channels:history", w.inChannel(w.replies))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	w.APIURL = server.URL + "/api"
	return w
}

// Post stores a message and returns its stamp.
func (w *Workspace) Post(m Message) string {
	defer w.lock()()
	w.posted++
	m.stamp = fmt.Sprintf("%d.%06d", time.Now().Add(-m.Age).Unix(), w.posted)
	w.messages = append(w.messages, &m)
	return m.stamp
}

// Edit changes a message, as a person would in Slack.
func (w *Workspace) Edit(stamp string, edit func(*Message)) {
	defer w.lock()()
	edit(w.messages[slices.IndexFunc(w.messages, func(m *Message) bool { return m.stamp == stamp })])
}

// Delete removes a message with its replies.
func (w *Workspace) Delete(stamp string) {
	defer w.lock()()
	w.messages = slices.DeleteFunc(w.messages, func(m *Message) bool { return m.stamp == stamp || m.Thread == stamp })
}

// Grant replaces the token's scopes.
func (w *Workspace) Grant(scopes ...string) {
	defer w.lock()()
	w.scopes = scopes
}

// Leave takes the app out of the channel.
func (w *Workspace) Leave() {
	defer w.lock()()
	w.outside = true
}

// Inject queues faults, each for one call.
func (w *Workspace) Inject(faults ...Fault) {
	defer w.lock()()
	w.faults = append(w.faults, faults...)
}

// Calls counts the calls of a method so far.
func (w *Workspace) Calls(method string) int {
	defer w.lock()()
	return len(slices.DeleteFunc(slices.Clone(w.calls), func(called string) bool { return called != method }))
}

func (w *Workspace) lock() (unlock func()) {
	w.mu.Lock()
	return w.mu.Unlock
}
