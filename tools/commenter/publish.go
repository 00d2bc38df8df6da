package commenter

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
)

// maxPasses is far more than racing jobs need to agree.
const maxPasses = 10

// publication brings one result to one merge request.
//
// GitLab has neither an upsert nor a conditional write. So each pass reads the
// notes and then makes one kind of change, and passes go on until one finds
// nothing to change. All jobs keep the note with the lowest id and fill it with
// the newest result that they see, so those that race end with the same note.
type publication struct {
	client   *gitlab.Client
	mr       gitlab.MergeRequest
	author   int
	marker   marker
	markdown string

	// written is set once GitLab has confirmed a write of this result.
	written bool
	// outcome is set by the pass that finds nothing to change.
	outcome string
}

// ownNote is a note of this author about this component.
type ownNote struct {
	id     int
	marker marker
	body   string
}

// publish returns a sentence on how it ended.
func (u *publication) publish(ctx context.Context) (string, error) {
	for range maxPasses {
		if err := gitlab.Retry(ctx, func() error { return u.pass(ctx) }); err != nil || u.outcome != "" {
			return u.outcome, err
		}
	}
	return "", fmt.Errorf("the note on %s keeps changing; give each job that comments its own component", u.mr)
}

func (u *publication) pass(ctx context.Context) error {
	notes, err := u.ownNotes(ctx)
	if err != nil {
		return err
	}
	if len(notes) == 0 {
		return u.create(ctx)
	}
	kept, newest := notes[0], notes[0]
	for _, note := range notes[1:] {
		if newest.marker.olderThan(note.marker) {
			newest = note
		}
	}
	superseded := u.marker.olderThan(newest.marker)
	switch {
	case superseded && newest.id != kept.id:
		return unlessGone(u.client.UpdateNote(ctx, u.mr, kept.id, newest.body))
	case !superseded && u.shouldReplace(kept):
		err := u.client.UpdateNote(ctx, u.mr, kept.id, u.body(newest.marker))
		u.written = err == nil
		return unlessGone(err)
	case len(notes) > 1:
		return u.delete(ctx, notes[1:])
	case superseded:
		u.outcome = fmt.Sprintf("Note %d on %s holds a newer result, from pipeline %d, and stays as it is.", kept.id, u.mr, kept.marker.pipeline)
	default:
		u.outcome = fmt.Sprintf("The result is in note %d on %s.", kept.id, u.mr)
	}
	return nil
}

func (u *publication) ownNotes(ctx context.Context) ([]ownNote, error) {
	all, err := u.client.Notes(ctx, u.mr)
	if err != nil {
		return nil, err
	}
	var own []ownNote
	for _, note := range all {
		if mark, ok := parseMarker(note.Body); ok && note.AuthorID == u.author && mark.component == u.marker.component {
			own = append(own, ownNote{id: note.ID, marker: mark, body: note.Body})
		}
	}
	slices.SortFunc(own, func(a, b ownNote) int { return cmp.Compare(a.id, b.id) })
	// A note that is listed twice must not be deleted as its own duplicate.
	return slices.CompactFunc(own, func(a, b ownNote) bool { return a.id == b.id }), nil
}

func (u *publication) create(ctx context.Context) error {
	if u.written {
		// A replica may lag behind the write. Another note would be a duplicate.
		u.outcome = fmt.Sprintf("The result was posted on %s, which does not list it yet.", u.mr)
		return nil
	}
	err := u.client.CreateNote(ctx, u.mr, u.body(marker{}))
	u.written = err == nil
	return err
}

// shouldReplace writes a second time only over an older result, so that two
// jobs of equal rank do not take turns.
func (u *publication) shouldReplace(note ownNote) bool {
	if u.written {
		return note.marker.olderThan(u.marker)
	}
	return strings.TrimSpace(note.body) != strings.TrimSpace(u.body(note.marker))
}

// body returns the note's text. A run outside a pipeline keeps the rank of the
// result that it replaces, so that older pipelines stay locked out.
func (u *publication) body(replaced marker) string {
	mark := u.marker
	if mark.pipeline == 0 {
		mark.pipeline = replaced.pipeline
	}
	return mark.String() + "\n\n" + u.markdown
}

func (u *publication) delete(ctx context.Context, duplicates []ownNote) error {
	for _, note := range duplicates {
		if err := unlessGone(u.client.DeleteNote(ctx, u.mr, note.id)); err != nil {
			return err
		}
	}
	return nil
}

// unlessGone forgives a note that somebody deleted meanwhile; the next pass sees to it.
func unlessGone(err error) error {
	if gitlab.IsNotFound(err) {
		return nil
	}
	return err
}
