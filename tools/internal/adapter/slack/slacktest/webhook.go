// Package slacktest is a fake of Slack on a loopback port. It follows Slack's
// documentation, and has not been compared with the live service.
package slacktest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// WebhookKey is the secret last part of a Webhook's URL.
const WebhookKey = "fake-webhook-key"

// Webhook is an incoming webhook. Its methods are safe for concurrent use.
type Webhook struct {
	URL string

	mu       sync.Mutex
	messages []string
	refusals []int
}

// NewWebhook starts a webhook that stops when the test ends.
func NewWebhook(t testing.TB) *Webhook {
	t.Helper()
	const path = "/services/T0/B0/" + WebhookKey
	hook, mux := &Webhook{}, http.NewServeMux()
	mux.HandleFunc("POST "+path, hook.post)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	hook.URL = server.URL + path
	return hook
}

// Refuse answers the next requests with these statuses, one each.
func (h *Webhook) Refuse(statuses ...int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.refusals = append(h.refusals, statuses...)
}

// Messages returns the texts that were posted, oldest first.
func (h *Webhook) Messages() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.messages)
}

func (h *Webhook) post(w http.ResponseWriter, r *http.Request) {
	h.mu.Lock()
	defer h.mu.Unlock()
	var message struct{ Text string }
	switch err := json.NewDecoder(r.Body).Decode(&message); {
	case len(h.refusals) > 0:
		w.Header().Set("Retry-After", "0")
		w.Header().Set("Location", h.URL)
		http.Error(w, "refused "+h.URL, h.refusals[0])
		h.refusals = h.refusals[1:]
	case err != nil:
		http.Error(w, "invalid_payload", http.StatusBadRequest)
	case message.Text == "":
		http.Error(w, "no_text", http.StatusBadRequest)
	default:
		h.messages = append(h.messages, message.Text)
		_, _ = w.Write([]byte("ok")) // the client may have left
	}
}
