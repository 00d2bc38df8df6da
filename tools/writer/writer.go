// Package writer is the influx-writer step: it sends a run's artifacts to
// InfluxDB, or the events of a version comparison, a history or a flag trial.
//
// Times and tags come from the artifacts and the flags, never from the clock, so
// sending later or twice gives the same points. What differs from run to run (a
// commit, a job, a request's name) is a field, and makes no new series. Samples
// and logs pass through in bounded memory. No artifact is changed.
package writer

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/influx"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

var command = cli.Command{
	Name:    "influx-writer",
	Summary: "Send a run, or events for the dashboards, to InfluxDB 1.8, 2 or 3. The token is read from $" + influx.TokenVariable + "; for 1.8 it is user:password.",
	Example: "  influx-writer --url http://localhost:8086 --bucket cperf --run cperf-out/run --verdict cperf-out/verdict.json cperf-out/results.json\n" +
		"  influx-writer --url http://localhost:8086 cperf-versions/releases.json",
}

type flags struct {
	URL          string `from:"CPERF_INFLUX_URL" placeholder:"URL" help:"The server's address."`
	Bucket       string `from:"CPERF_INFLUX_BUCKET" default:"cperf" placeholder:"NAME" help:"The bucket; for 1.8, DATABASE or DATABASE/POLICY. Default: cperf."`
	Org          string `from:"CPERF_INFLUX_ORG" placeholder:"NAME" help:"The organization, for InfluxDB 2."`
	CreateBucket bool   `from:"CPERF_INFLUX_CREATE_BUCKET" help:"Create the bucket if it is missing."`
	Retention    string `from:"CPERF_INFLUX_RETENTION" placeholder:"90d" help:"Like --create-bucket, and the new bucket keeps points this long."`

	Run     string `placeholder:"DIR" help:"The run's folder, for per-second series, container metrics and logs."`
	Verdict string `placeholder:"FILE" help:"The run's verdict.json."`
	NoLogs  bool   `from:"CPERF_INFLUX_NO_LOGS" help:"Leave out the containers' logs."`

	Environment string `from:"CPERF_ENVIRONMENT" placeholder:"NAME" help:"The environment tag. Default: ci for a job's run, else local."`
	TestType    string `from:"CPERF_TEST_TYPE" default:"load" placeholder:"NAME" help:"The test_type tag, such as smoke or soak. Default: load."`

	Component string    `from:"CPERF_COMPONENT" placeholder:"NAME" help:"The component, if the results name none, as from a bare k6 file."`
	Branch    string    `placeholder:"NAME" help:"The branch, if the results name none."`
	Commit    string    `placeholder:"SHA" help:"The commit, if the results name none."`
	JobID     int64     `placeholder:"ID" help:"The job, if the results name none."`
	Time      time.Time `placeholder:"RFC3339" help:"When the run began, if the results do not say."`

	Results string `arg:"" help:"The results.json that k6-summarizer wrote. For events: releases.json, baseline.json or a flag trial's state."`
}

// Main runs the step.
func Main(ctx context.Context, p entry.Process) error {
	var f flags
	if call, err := command.Parse(p, &f); err != nil || call.Done {
		return err
	}
	if f.URL == "" || f.Bucket == "" {
		return cli.BadInputf("InfluxDB's address or bucket is missing; give --url and --bucket, or set CPERF_INFLUX_URL and CPERF_INFLUX_BUCKET")
	}
	retention, err := parseRetention(f.Retention)
	if err != nil {
		return err
	}
	client, err := influx.Open(influx.Config{URL: f.URL, Org: f.Org}, p.Getenv)
	if err != nil {
		return err
	}
	progress := cli.NewProgress(p)
	s, events, err := read(f, progress)
	if err != nil {
		return err
	}

	if f.CreateBucket || f.Retention != "" {
		created, err := client.EnsureBucket(ctx, f.Bucket, retention)
		if err != nil {
			return withRemedy(err)
		}
		if created {
			progress.Infof("Created the bucket %q", f.Bucket)
		}
		if retention > 0 && client.IgnoresRetention(ctx) {
			progress.Warnf("InfluxDB 3.0 and 3.1 ignore --retention, so %q keeps points for ever; upgrade to 3.2 or later", f.Bucket)
		}
	}
	if events != nil {
		stored, err := events.send(ctx, client, f.Bucket, progress)
		if err != nil {
			return entry.WithExitCode(entry.ExitNotMeasured, withRemedy(err))
		}
		fmt.Fprintf(p.Stdout, "Stored %d points of %s in %q at %s\n", stored, f.Results, f.Bucket, client.URL())
		return nil
	}
	s.out = client.NewWriter(ctx, f.Bucket)
	unread := s.send(!f.NoLogs)
	if err = s.out.Close(); err == nil || s.out.Stored() > 0 {
		fmt.Fprintf(p.Stdout, "Stored %d points of run %s in %q at %s\n", s.out.Stored(), s.id, f.Bucket, client.URL())
	}
	if err != nil {
		return entry.WithExitCode(entry.ExitNotMeasured, errors.Join(withRemedy(err), unread.Err()))
	}
	return unread.Err()
}

// read returns a run or a timeline, by what the file is.
func read(f flags, progress *cli.Progress) (run *sender, events *timeline, err error) {
	record, err := artifact.ReadOneOf(f.Results, &artifact.Results{}, &artifact.Releases{}, &artifact.Baseline{}, &artifact.TrialState{})
	if err != nil {
		return nil, nil, err
	}
	switch record := record.(type) {
	case *artifact.Results:
		run, err = load(record, f, progress)
	case *artifact.Releases:
		events, err = releasesTimeline(record, f, progress)
	case *artifact.Baseline:
		events, err = historyTimeline(record, f)
	case *artifact.TrialState:
		events = trialTimeline(record, f)
	}
	if events != nil && f.Run+f.Verdict != "" {
		err = cli.Problem{File: f.Results, Cause: "is not the results of a run", Remedy: "leave out --run and --verdict"}.Err()
	}
	return run, events, err
}

func withRemedy(err error) error {
	switch text := err.Error(); {
	case entry.ExitCode(err) == entry.ExitBadInput:
		return err
	case errors.Is(err, influx.ErrNoBucket):
		err = fmt.Errorf("%w; add --create-bucket or --retention 90d", err)
	case strings.Contains(text, "max-values-per-tag") || strings.Contains(text, "max-series"):
		err = fmt.Errorf("%w\nThe bucket has reached its limit on cardinality: drop old series, or give k6's live stream a bucket of its own", err)
	case strings.Contains(text, "orgID or org"):
		err = fmt.Errorf("%w; give --org", err)
	}
	return fmt.Errorf("%w\nThe verdict stands, and the artifacts are unchanged. To send them later, run the same command again: nothing is stored twice", err)
}

// parseRetention adds InfluxDB's days and weeks to Go's units.
func parseRetention(text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	spelled := text
	for unit, hours := range map[string]float64{"d": 24, "w": 7 * 24} {
		if number, ok := strings.CutSuffix(text, unit); ok {
			if n, err := strconv.ParseFloat(number, 64); err == nil {
				spelled = fmt.Sprintf("%fh", n*hours)
			}
		}
	}
	period, err := time.ParseDuration(spelled)
	if err != nil {
		return 0, cli.BadInputf("--retention %q is not a period; write it like 12h, 90d or 52w, or 0 for ever", text)
	}
	return period, nil
}
