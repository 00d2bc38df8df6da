package slacktest

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// pageSize is the least that Slack cuts a page to, whatever limit is asked for.
const pageSize = 15

type object = map[string]any

// method answers one call. It runs with the workspace locked.
type method func(*http.Request) object

func refuse(code string) object { return object{"ok": false, "error": code} }

func (w *Workspace) route(mux *http.ServeMux, name, scope string, answer method) {
	mux.HandleFunc("/api/"+name, func(out http.ResponseWriter, r *http.Request) {
		defer w.lock()()
		var reply object
		switch fault := w.admit(name); {
		case fault != nil && fault.Status != 0:
			out.Header().Set("Retry-After", "0")
			http.Error(out, http.StatusText(fault.Status), fault.Status)
			return
		case fault != nil && fault.Code == "":
			panic(http.ErrAbortHandler)
		case fault != nil:
			reply = refuse(fault.Code)
		case r.PostFormValue("token") != Token && r.Header.Get("Authorization") != "Bearer "+Token:
			reply = refuse("invalid_auth")
		case scope != "" && !slices.Contains(w.scopes, scope):
			reply = object{"ok": false, "error": "missing_scope", "needed": scope, "provided": strings.Join(w.scopes, ",")}
		default:
			reply = answer(r)
		}
		out.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(out).Encode(reply) // the client may have left
	})
}

// admit logs a call and returns the fault that is due for it, if any.
func (w *Workspace) admit(name string) *Fault {
	w.calls = append(w.calls, name)
	for i, fault := range w.faults {
		if fault.Method == name {
			w.faults = slices.Delete(w.faults, i, i+1)
			return &fault
		}
	}
	return nil
}

func identity(*http.Request) object { return object{"ok": true, "url": "https://chat.example.com/"} }

func user(r *http.Request) object {
	if r.FormValue("user") != UserID {
		return refuse("user_not_found")
	}
	return object{"ok": true, "user": object{"id": UserID, "profile": object{"display_name": UserName}}}
}

func (w *Workspace) inChannel(next method) method {
	return func(r *http.Request) object {
		switch {
		case r.FormValue("channel") != Channel:
			return refuse("channel_not_found")
		case w.outside:
			return refuse("not_in_channel")
		}
		return next(r)
	}
}

// history lists the newest first.
func (w *Workspace) history(r *http.Request) object {
	found := w.where(func(m *Message) bool { return (m.Thread == "" || m.Broadcast) && m.stamp > r.FormValue("oldest") })
	slices.Reverse(found)
	return w.page(r, nil, found)
}

// replies puts the thread's first message on every page.
func (w *Workspace) replies(r *http.Request) object {
	first := w.where(func(m *Message) bool { return m.stamp == r.FormValue("ts") })
	if len(first) == 0 {
		return refuse("thread_not_found")
	}
	return w.page(r, first, w.where(func(m *Message) bool { return m.Thread == first[0].stamp }))
}

func (w *Workspace) where(holds func(*Message) bool) []*Message {
	found := slices.DeleteFunc(slices.Clone(w.messages), func(m *Message) bool { return !holds(m) })
	slices.SortFunc(found, func(a, b *Message) int { return cmp.Compare(a.stamp, b.stamp) })
	return found
}

func (w *Workspace) page(r *http.Request, head, all []*Message) object {
	if cursor := r.FormValue("cursor"); cursor != "" {
		start := slices.IndexFunc(all, func(m *Message) bool { return "next:"+m.stamp == cursor })
		if start < 0 {
			return refuse("invalid_cursor")
		}
		all = all[start:]
	}
	next := ""
	if len(all) > pageSize {
		all, next = all[:pageSize], "next:"+all[pageSize].stamp
	}
	messages := []object{}
	for _, m := range slices.Concat(head, all) {
		messages = append(messages, w.encode(m))
	}
	return object{"ok": true, "messages": messages, "has_more": next != "", "response_metadata": object{"next_cursor": next}}
}

func (w *Workspace) encode(m *Message) object {
	var reactions []object
	for _, name := range m.Reactions {
		reactions = append(reactions, object{"name": name, "count": 1, "users": []string{UserID}})
	}
	encoded := object{"type": "message", "ts": m.stamp, "user": cmp.Or(m.User, UserID), "text": m.Text, "reactions": reactions}
	if replies := w.where(func(other *Message) bool { return other.Thread == m.stamp }); len(replies) > 0 {
		encoded["thread_ts"], encoded["reply_count"] = m.stamp, len(replies)
	} else if m.Thread != "" {
		encoded["thread_ts"] = m.Thread
	}
	maps.Copy(encoded, m.Fields)
	return encoded
}
