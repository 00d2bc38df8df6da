package influx

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	batchPoints = 5000
	batchBytes  = 1 << 20
	keptReasons = 3
)

// LossError says that the server was reached and did not store every point.
type LossError struct {
	// Lost of Total points were dropped. Unless Exact, the server gave no count,
	// and Lost is the most that it can be.
	Lost, Total int
	Exact       bool
	// Reasons holds the first few of the server's explanations.
	Reasons []string
}

func (e *LossError) Error() string {
	count := strconv.Itoa(e.Lost)
	if !e.Exact {
		count = "up to " + count
	}
	return fmt.Sprintf("InfluxDB did not store %s of %d points: %s", count, e.Total, strings.Join(e.Reasons, "; "))
}

// Write stores points in a bucket. Its error is that of Writer.Close.
func (c *Client) Write(ctx context.Context, bucket string, points ...Point) error {
	w := c.NewWriter(ctx, bucket)
	for _, p := range points {
		w.Add(p)
	}
	return w.Close()
}

// Writer sends any number of points in batches of bounded size. It goes on after
// the server drops some, and stops at any other failure.
type Writer struct {
	send     func(lines []string) error
	lines    []string
	bytes    int
	maxBytes int
	stored   int
	loss     LossError
	err      error
}

// NewWriter returns a writer to a bucket, which for 1.8 is "database" or "database/policy".
func (c *Client) NewWriter(ctx context.Context, bucket string) *Writer {
	api := c.api.WriteAPIBlocking(c.org, bucket)
	return &Writer{maxBytes: batchBytes, loss: LossError{Exact: true}, send: func(lines []string) error {
		return c.retry(ctx, func() error { return api.WriteRecord(ctx, lines...) })
	}}
}

// Add queues a point, and sends the batch before it if that is full.
func (w *Writer) Add(p Point) {
	if w.err != nil {
		return
	}
	var line string
	if line, w.err = p.line(); line == "" {
		return
	}
	if len(w.lines) == batchPoints || w.bytes+len(line) > w.maxBytes {
		w.flush()
	}
	w.lines, w.bytes = append(w.lines, line), w.bytes+len(line)+1
	w.loss.Total++
}

// Err returns the failure that stopped the writer, after which Add does nothing.
func (w *Writer) Err() error { return w.err }

// Stored returns the number of points that the server is known to have stored.
func (w *Writer) Stored() int { return w.stored }

// Close sends what is left. Its error holds an *Error if the writer was stopped,
// and a *LossError if the server dropped points.
func (w *Writer) Close() error {
	w.flush()
	if w.loss.Lost > 0 {
		return errors.Join(w.err, &w.loss)
	}
	return w.err
}

func (w *Writer) flush() {
	if len(w.lines) > 0 {
		w.deliver(w.lines)
	}
	w.lines, w.bytes = w.lines[:0], 0
}

func (w *Writer) deliver(lines []string) {
	if w.err != nil {
		return
	}
	err := w.send(lines)
	failure, answered := errors.AsType[*Error](err)
	switch {
	case err == nil:
		w.stored += len(lines)
	case !answered:
		w.err = err
	case failure.Status == http.StatusRequestEntityTooLarge && len(lines) > 1:
		// Later batches start from the smaller size.
		w.maxBytes = min(w.maxBytes, len(strings.Join(lines, "\n"))/2)
		w.deliver(lines[:len(lines)/2])
		w.deliver(lines[len(lines)/2:])
	case failure.Status == http.StatusRequestEntityTooLarge:
		w.lose(1, 1, true, fmt.Sprintf("a point of %d bytes is more than the server accepts", len(lines[0])))
	case (failure.Status == http.StatusBadRequest || failure.Status == http.StatusUnprocessableEntity) && aboutPoints.MatchString(failure.Message):
		lost, exact := dropped(failure.Message, len(lines))
		w.lose(lost, len(lines), exact, shorten(droppedCount.ReplaceAllString(failure.Message, "")))
	default:
		w.err = err
	}
}

func (w *Writer) lose(lost, of int, exact bool, reason string) {
	w.stored += of - lost
	w.loss.Lost += lost
	w.loss.Exact = w.loss.Exact && exact
	if len(w.loss.Reasons) < keptReasons && !slices.Contains(w.loss.Reasons, reason) {
		w.loss.Reasons = append(w.loss.Reasons, reason)
	}
}

var (
	// Other 400s, such as a missing organization, would meet every batch alike.
	aboutPoints  = regexp.MustCompile(`(?i)partial write|pars(e|ing)|line protocol|conflict|retention`)
	droppedCount = regexp.MustCompile(` dropped=(\d+)`)
)

// dropped returns how many of a batch's points a message says were lost.
func dropped(message string, batch int) (lost int, exact bool) {
	if counts := droppedCount.FindAllStringSubmatch(message, -1); counts != nil {
		lost, _ = strconv.Atoi(counts[len(counts)-1][1]) // 0 counts as unknown
		lost += strings.Count(message, "unable to parse")
	}
	lost += strings.Count(message, `"line_number"`) * strings.Count(message, "partial write of line protocol")
	if lost <= 0 || lost > batch {
		return batch, false
	}
	return lost, true
}
