package summary

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/k6/stream"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// Feed follows a paced launch while it runs. k6 writes its samples a little late,
// so a round's figures may still grow for a moment after its window has closed.
type Feed struct {
	mu       sync.Mutex
	meter    *meter
	main     string
	progress Progress
}

// Progress sums up all of a launch's samples so far, in a window or not.
type Progress struct {
	// Own counts the iterations that the script asks for, and Extra those beyond.
	Own, Extra Outcomes
	// Missing counts the answers that there is no such endpoint, those in setup() too.
	Missing int64
	// Busy is the sum of the requests' durations.
	Busy time.Duration
	// Latest is the time of the newest sample.
	Latest time.Time
}

// Outcomes counts what some iterations did.
type Outcomes struct {
	Iterations, Requests, Succeeded int64
	// Faults are failed requests, failed checks, exceptions, and URLs made from a value that was not there.
	Faults int64
}

// Total returns the outcomes of all iterations.
func (p Progress) Total() Outcomes { return p.Own.Plus(p.Extra) }

// Plus adds two sets of outcomes.
func (a Outcomes) Plus(b Outcomes) Outcomes {
	return Outcomes{a.Iterations + b.Iterations, a.Requests + b.Requests, a.Succeeded + b.Succeeded, a.Faults + b.Faults}
}

// NewFeed begins without a window.
func NewFeed(plan *artifact.Plan, test *artifact.PlanTest, launch artifact.Launch) *Feed {
	return &Feed{meter: newMeter(test, launch), main: plan.Target.Service}
}

// Samples returns the writer for one of the launch's streams, whose clock is ahead by offset.
func (f *Feed) Samples(offset time.Duration) io.Writer {
	return lockedWriter{&f.mu, stream.NewLive(f.meter.receiver(offset, f.meter.tallyAt, f.progress.add))}
}

type lockedWriter struct {
	mu *sync.Mutex
	io.Writer
}

func (w lockedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.Writer.Write(p)
}

var missingStatuses = [protocols][]string{http: {"404", "405", "501"}, grpc: {"12"}, ws: {"404"}}

func (p *Progress) add(r *reading) {
	if at := time.Unix(0, r.Time); at.After(p.Latest) {
		p.Latest = at
	}
	protocol, kind := kindOf(r.Metric.Name)
	if kind&requestSample != 0 && slices.Contains(missingStatuses[protocol], string(r.Tags.Get("status"))) {
		p.Missing++
	}
	if !r.inTest {
		return
	}
	outcomes := &p.Own
	if len(r.Tags.Get(stream.ExtraTag)) > 0 {
		outcomes = &p.Extra
	}
	if kind&durationSample != 0 {
		p.Busy += time.Duration(r.Value * float64(time.Millisecond))
	}
	switch name := r.Metric.Name; {
	case kind&requestSample != 0:
		outcomes.Requests++
		if r.succeeded[protocol] {
			outcomes.Succeeded++
		}
		if !r.succeeded[protocol] || bytes.Contains(r.Tags.Get("url"), []byte("undefined")) {
			outcomes.Faults++
		}
	case name == iterations:
		outcomes.Iterations++
	case name == checks && r.Value == 0, name == stream.ThrownIterations:
		outcomes.Faults++
	}
}

// Progress returns the sums so far.
func (f *Feed) Progress() Progress {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.progress
}

// Resource takes one reading of a service's counters.
func (f *Feed) Resource(sample artifact.ResourceSample) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.meter.services = withSample(f.meter.services, sample, f.main)
}

// None is the round of the time that Mark leaves outside every window.
const None = -1

// Mark closes the open window now, and opens one for a round: 0 for a warm-up, or None.
func (f *Feed) Mark(round int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	m, now := f.meter, time.Now().Round(0)
	if last := len(m.tallies) - 1; last >= 0 && m.tallies[last].To.IsZero() {
		m.tallies[last].To = now
	}
	if round != None {
		m.tallies = append(m.tallies, newTally(m.test, artifact.Window{Round: round, From: now}, true))
	}
}

// Open returns how many requests the open window has so far.
func (f *Feed) Open() int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	if last := len(f.meter.tallies) - 1; last >= 0 && f.meter.tallies[last].To.IsZero() {
		_, requests := f.meter.tallies[last].work()
		return requests
	}
	return 0
}

// Keep forgets the rounds after the last good one, and returns the windows of the others.
func (f *Feed) Keep(lastRound int) (windows []artifact.Window) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.meter.tallies = slices.DeleteFunc(f.meter.rounds(), func(t *tally) bool { return t.Round > lastRound })
	for _, t := range f.meter.tallies {
		windows = append(windows, t.Window)
	}
	return windows
}

// CountAsWarmUp takes back the rounds up to one.
func (f *Feed) CountAsWarmUp(lastRound int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, t := range f.meter.tallies {
		if t.Round <= lastRound {
			t.Round = 0
		}
	}
}

// WarmUp returns the figures of each closed window of the warm-up.
func (f *Feed) WarmUp() (rounds []artifact.Round) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, t := range f.meter.tallies {
		if t.Round == 0 && !t.To.IsZero() {
			rounds = append(rounds, t.round(f.meter, nil))
		}
	}
	return rounds
}

// Rounds returns the closed rounds of each side's launches, under one list of request names.
func Rounds(base, head []*Feed) (baseRounds, headRounds []artifact.Round) {
	var meters []*meter
	for _, f := range slices.Concat(base, head) {
		f.mu.Lock()
		defer f.mu.Unlock()
		meters = append(meters, f.meter)
	}
	n := nameAll(meters, nil)
	return n.roundsOf(meters[:len(base)]), n.roundsOf(meters[len(base):])
}

// LacksEndpoint reports whether most of a test's requests were answered that there is no such endpoint.
func LacksEndpoint(test *artifact.Test) bool {
	var missing, all int64
	for _, name := range test.Names {
		for status, n := range name.Statuses {
			code, isGRPC := strings.CutPrefix(status, "grpc ")
			if all += n; isGRPC && slices.Contains(missingStatuses[grpc], code) || slices.Contains(missingStatuses[http], status) {
				missing += n
			}
		}
	}
	return 2*missing > all
}
