package jsonlog

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// replyStart is how a search reply begins, or Kibana's wrapper around one, or a list of hits,
// or a hit that is spread over lines.
var replyStart = regexp.MustCompile(`^\s*(?:\[\s*\{\s*"|\{\s*"(?:took|timed_out|_shards|_scroll_id|pit_id|hits|rawResponse)"|` +
	`\{\s*"id"\s*:\s*"[^"]*",\s*"rawResponse"|\{\s*\n\s*"_(?:index|id|source)")`)

var hitStart = regexp.MustCompile(`^\s*\{\s*"_(?:index|id|source)"`)

// replyReader streams the hits of one or more replies, so that none is held whole.
type replyReader struct {
	*json.Decoder
	ahead *lookahead
	hits  int
}

// readReplies numbers each hit as if it were a line. onlyHits is for hits without a reply around them.
func (a *lookahead) readReplies(text io.Reader, onlyHits bool) error {
	r := &replyReader{Decoder: json.NewDecoder(text), ahead: a}
	read := func() error { return r.value(false) }
	if onlyHits {
		read = r.hit
	}
	err := read()
	for err == nil && r.More() {
		err = read()
	}
	if err == nil {
		// More hides an error, which the next token shows.
		if _, err = r.Token(); errors.Is(err, io.EOF) {
			return nil
		}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return io.ErrUnexpectedEOF
	}
	return &exportError{cause: fmt.Sprintf("the search reply is broken after %d hits: %v", r.hits, err), remedy: "save the reply again, as it came"}
}

// value reads a reply, an object within one, or a list of hits.
func (r *replyReader) value(inHits bool) error {
	open, err := r.Token()
	if _, nested := open.(json.Delim); !nested {
		return err
	}
	for err == nil && r.More() {
		if open == json.Delim('[') {
			err = r.hit()
		} else {
			err = r.member(inHits)
		}
	}
	if err == nil {
		_, err = r.Token()
	}
	return err
}

func (r *replyReader) member(inHits bool) error {
	key, err := r.Token()
	if err != nil {
		return err
	} else if key == "hits" || key == "rawResponse" {
		return r.value(key == "hits")
	}
	var raw json.RawMessage
	if err := r.Decode(&raw); err != nil {
		return err
	}
	switch value, counts := Value(raw), &r.ahead.counts; key {
	case "total":
		total, ok := value.Number()
		if !ok {
			total, _ = value.Member("value").Number()
		}
		// Kibana's wrapper has a total too, of shards.
		if inHits {
			counts.Matched = max(counts.Matched, int(total))
		}
	case "timed_out", "terminated_early":
		counts.Partial = counts.Partial || string(value) == "true"
	case "_shards":
		failed, _ := value.Member("failed").Number()
		counts.Partial = counts.Partial || failed > 0
	}
	return nil
}

func (r *replyReader) hit() error {
	var raw json.RawMessage
	err := r.Decode(&raw)
	if err == nil {
		r.hits++
		r.ahead.addExported(r.hits, raw)
	}
	return err
}

// pageLimit is where Elasticsearch's plain paging ends, and where it stops counting.
const pageLimit = 10_000

// pageWarnings words what the exports among some logs lack. Files with the same total are pages of one search.
func pageWarnings(paths []string, counts []Counts) (warnings []string) {
	seen := map[int]bool{}
	for i, c := range counts {
		if !c.Exported || c.Matched > 0 && seen[c.Matched] {
			continue
		}
		var names []string
		hits := 0
		for j, page := range counts {
			if j == i || c.Matched > 0 && page.Matched == c.Matched {
				names, hits = append(names, Name(paths[j])), hits+page.Lines
			}
		}
		seen[c.Matched] = true
		const remedy = "give every page, or export shorter periods"
		if hits < c.Matched {
			warnings = append(warnings, fmt.Sprintf("%.400s: only %d of the search's %d or more hits; %s", strings.Join(names, ", "), hits, c.Matched, remedy))
		} else if hits == pageLimit {
			warnings = append(warnings, fmt.Sprintf("%.400s: exactly %d hits, where plain paging ends, so later ones may be missing; %s", strings.Join(names, ", "), hits, remedy))
		}
	}
	return warnings
}
