package cli

import (
	"fmt"
	"strconv"
	"strings"

	"gitlab.com/cperf/cperf/tools/entry"
)

// BadInputf returns an error that the user can fix by changing a file or a flag (exit 2).
func BadInputf(format string, args ...any) error {
	return entry.WithExitCode(entry.ExitBadInput, fmt.Errorf(format, args...))
}

// Gatef returns the error for a broken limit or a regression (exit 1).
func Gatef(format string, args ...any) error {
	return entry.WithExitCode(entry.ExitGate, fmt.Errorf(format, args...))
}

// Problem is one fault in a user's file.
type Problem struct {
	File string
	// Line counts from 1; 0 means the file as a whole.
	Line   int
	Cause  string
	Remedy string
}

// String gives "file:line: cause; remedy", a form that editors can follow.
func (p Problem) String() string {
	text := p.Cause
	if p.Remedy != "" {
		text += "; " + p.Remedy
	}
	switch {
	case p.File == "":
		return text
	case p.Line == 0:
		return p.File + ": " + text
	}
	return p.File + ":" + strconv.Itoa(p.Line) + ": " + text
}

// Err returns the problem as a bad-input error.
func (p Problem) Err() error { return Problems{p}.Err() }

// Problems collects faults, so that a user learns of all of them at once.
type Problems []Problem

// Err returns the problems as one bad-input error, or nil if there are none.
func (ps Problems) Err() error {
	switch len(ps) {
	case 0:
		return nil
	case 1:
		return BadInputf("%s", ps[0])
	}
	var list strings.Builder
	for _, p := range ps {
		list.WriteString("\n  " + p.String())
	}
	return BadInputf("%d problems:%s", len(ps), list.String())
}
