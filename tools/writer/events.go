package writer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"maps"
	"slices"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/influx"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

const eventMeasurement = "cperf_event"

// The kinds of event.
const (
	releaseEvent     = "release"
	changePointEvent = "change_point"
	breakEvent       = "break"
	flagSwitchEvent  = "flag_switch"
)

// timeline is the points of a file that tells of more than one run.
type timeline struct {
	// tags go with every point.
	tags   tags
	points []influx.Point
	// covers reports whether the file would hold a stored event if that were
	// still true. It is nil for events that are never revised.
	covers func(event tags, at time.Time) bool
}

func newTimeline(subject artifact.Subject, component string) *timeline {
	return &timeline{tags: tags{"component": cmp.Or(subject.Component, component, "unnamed"), "project": cmp.Or(subject.Project, "none")}}
}

func (t *timeline) add(measurement string, at time.Time, own tags, values fields) {
	t.points = append(t.points, influx.Point{Measurement: measurement, Tags: with(t.tags, own), Fields: values, Time: at})
}

// addEvent escapes the title and the text, which Grafana shows as HTML.
func (t *timeline) addEvent(kind string, at time.Time, own tags, title, text string, values fields) {
	values["current"] = true
	// Empty ones are stored too, as they must replace what an earlier file said.
	values["title"], values["text"] = clip(html.EscapeString(title)), clip(html.EscapeString(text))
	t.add(eventMeasurement, at, with(tags{"kind": kind}, own), values)
}

// send stores the points. An event that has since moved or gone, as a change
// point can, is marked as no longer current: InfluxDB 3 cannot delete.
func (t *timeline) send(ctx context.Context, client *influx.Client, bucket string, progress *cli.Progress) (stored int, err error) {
	out := client.NewWriter(ctx, bucket)
	for _, point := range t.points {
		out.Add(point)
	}
	if err = out.Close(); out.Err() != nil {
		return out.Stored(), err
	}
	// A file may well reach further back than the bucket does.
	if loss, ok := errors.AsType[*influx.LossError](err); ok && !slices.ContainsFunc(loss.Reasons, func(reason string) bool { return !strings.Contains(reason, "retention") }) {
		progress.Infof("Left out the points that are older than the bucket's retention period")
		err = nil
	}
	outdated, failure := t.outdated(ctx, client, bucket)
	if failure != nil {
		progress.Warnf("an event that has moved may show twice, as the stored ones cannot be read: %v", failure)
	}
	return out.Stored(), errors.Join(err, client.Write(ctx, bucket, outdated...))
}

func (t *timeline) outdated(ctx context.Context, client *influx.Client, bucket string) ([]influx.Point, error) {
	if t.covers == nil {
		return nil, nil
	}
	identity := func(event tags, at time.Time) string {
		stored := tags{}
		for key, value := range event {
			if value != "" {
				stored[key] = influx.TagValue(value)
			}
		}
		return fmt.Sprintf("%q %d", stored, at.UnixNano())
	}
	sent := map[string]bool{}
	for _, point := range t.points {
		sent[identity(point.Tags, point.Time)] = true
	}
	all, err := client.Query(ctx, bucket, fmt.Sprintf(`SELECT "current" FROM %q WHERE "component" = %s AND "project" = %s AND "current" = true GROUP BY *`,
		eventMeasurement, influx.TagLiteral(t.tags["component"]), influx.TagLiteral(t.tags["project"])))
	var outdated []influx.Point
	for _, series := range all {
		for _, row := range series.Rows() {
			number, _ := row["time"].(json.Number)
			nanoseconds, err := number.Int64()
			if at := time.Unix(0, nanoseconds); err == nil && t.covers(series.Tags, at) && !sent[identity(series.Tags, at)] {
				outdated = append(outdated, influx.Point{Measurement: eventMeasurement, Tags: maps.Clone(series.Tags), Fields: fields{"current": false}, Time: at})
			}
		}
	}
	return outdated, err
}
