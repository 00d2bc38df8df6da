package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/term"

	"gitlab.com/cperf/cperf/tools/entry"
)

const (
	clearLine = "\r\x1b[0K"
	// A job log cannot redraw a line, and GitLab ends a job that stays silent.
	logStatusInterval = 15 * time.Second
)

// Progress writes to standard error in the way that suits its reader: a line
// that redraws on a terminal, collapsible sections in a GitLab job log, plain
// lines elsewhere. It is safe for concurrent use.
type Progress struct {
	out                      io.Writer
	terminal, jobLog, colour bool

	mu         sync.Mutex
	sections   int
	statusOpen bool
	lastLine   time.Time
}

// NewProgress returns the progress writer of a process.
func NewProgress(p entry.Process) *Progress {
	return &Progress{
		out:      p.Stderr,
		terminal: width(p.Stderr) > 0 && p.Getenv("TERM") != "dumb",
		jobLog:   inJobLog(p),
		colour:   Colour(p, p.Stderr),
		lastLine: time.Now(),
	}
}

// Colour reports whether output to w, one of the process's streams, may be coloured.
func Colour(p entry.Process, w io.Writer) bool {
	if p.Getenv("NO_COLOR") != "" {
		return false
	}
	return width(w) > 0 || inJobLog(p) && !isRegularFile(w)
}

// Infof writes one line.
func (g *Progress) Infof(format string, args ...any) {
	g.line(printable(fmt.Sprintf(format, args...)))
}

// Warnf writes one warning.
func (g *Progress) Warnf(format string, args ...any) {
	label := "warning:"
	if g.colour {
		label = "\x1b[33m" + label + "\x1b[0m"
	}
	g.line(label + " " + printable(fmt.Sprintf(format, args...)))
}

// Statusf says what is going on just now. Call it as often as you like.
func (g *Progress) Statusf(format string, args ...any) {
	text := "  " + strings.ReplaceAll(printable(fmt.Sprintf(format, args...)), "\n", " ")
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.terminal:
		fmt.Fprintf(g.out, "%s%.*s", clearLine, max(width(g.out)-1, 1), text)
		g.statusOpen = true
	case time.Since(g.lastLine) >= logStatusInterval:
		fmt.Fprintln(g.out, text)
		g.lastLine = time.Now()
	}
}

// Section begins a titled part of the output and returns the function that ends it.
func (g *Progress) Section(title string) (end func()) {
	title = printable(title)
	if !g.jobLog {
		g.line(title)
		return func() { g.write("") }
	}
	g.mu.Lock()
	g.sections++
	name := fmt.Sprintf("cperf_%d_%d", os.Getpid(), g.sections)
	g.mu.Unlock()
	g.line(fmt.Sprintf("\x1b[0Ksection_start:%d:%s[collapsed=true]%s%s", time.Now().Unix(), name, clearLine, title))
	return func() { g.line(fmt.Sprintf("\x1b[0Ksection_end:%d:%s%s", time.Now().Unix(), name, clearLine)) }
}

func (g *Progress) line(text string) { g.write(text + "\n") }

func (g *Progress) write(text string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.statusOpen {
		text, g.statusOpen = clearLine+text, false
	}
	fmt.Fprint(g.out, text)
	g.lastLine = time.Now()
}

// printable keeps names from steering a terminal or forging a log section.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return ' '
		}
		return r
	}, text)
}

func inJobLog(p entry.Process) bool { return p.Getenv("GITLAB_CI") != "" }

// width returns the columns of the terminal behind w, or 0 if there is none.
func width(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	if columns, _, err := term.GetSize(int(file.Fd())); err == nil && columns > 0 {
		return columns
	}
	return 80
}

func isRegularFile(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}
