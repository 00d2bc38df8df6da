package writer

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/influx"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

type (
	tags   = map[string]string
	fields = map[string]any
)

// sender turns one run's artifacts into points.
type sender struct {
	results artifact.Results
	// verdict and run are nil unless they were given.
	verdict *artifact.Verdict
	run     *artifact.Run
	runDir  string

	// id names the run, and at is the time of the points that sum it up.
	id string
	at time.Time
	// tags and fields go with every point.
	tags   tags
	fields fields
	// metrics holds the names that have been given a series.
	metrics map[string]bool

	out      *influx.Writer
	progress *cli.Progress
}

// load reads the run's other artifacts, and refuses those of different runs.
func load(results *artifact.Results, f flags, progress *cli.Progress) (*sender, error) {
	s := &sender{results: *results, progress: progress, metrics: map[string]bool{}}
	if f.Verdict != "" {
		s.verdict = &artifact.Verdict{}
		if err := artifact.Read(f.Verdict, s.verdict); err != nil {
			return nil, err
		}
		if !s.verdict.Time.Equal(s.results.Time) || s.verdict.Component != s.results.Component {
			return nil, anotherRun(f.Verdict, f.Results)
		}
	}
	if f.Run != "" {
		if err := s.loadRun(f); err != nil {
			return nil, err
		}
	}
	return s, s.identify(f)
}

func (s *sender) loadRun(f flags) error {
	s.runDir = f.Run
	if _, err := os.Stat(filepath.Join(f.Run, artifact.RunDir, artifact.RunFile)); err == nil {
		s.runDir = filepath.Join(f.Run, artifact.RunDir)
	}
	// A run that was refused as bad input has results and a verdict, and no folder.
	if _, err := os.Stat(f.Run); errors.Is(err, fs.ErrNotExist) && s.results.Failure != "" && len(s.results.Tests) == 0 {
		return nil
	}
	s.run = &artifact.Run{}
	if err := artifact.Read(filepath.Join(s.runDir, artifact.RunFile), s.run); err != nil {
		return err
	}
	if !s.run.Time.Equal(s.results.Time) {
		return anotherRun(f.Run, f.Results)
	}
	return nil
}

func anotherRun(path, results string) error {
	return cli.Problem{File: path, Cause: "this belongs to another run than " + results, Remedy: "give the artifacts of one run"}.Err()
}

func (s *sender) identify(f flags) error {
	r := &s.results
	r.Component, r.Branch = cmp.Or(r.Component, f.Component, "unnamed"), cmp.Or(r.Branch, f.Branch)
	r.Commit, r.JobID = cmp.Or(r.Commit, f.Commit), cmp.Or(r.JobID, f.JobID)
	if s.at = cmp.Or(r.Time, f.Time, r.CommitTime); s.at.IsZero() {
		file, err := os.Stat(f.Results)
		if err != nil {
			return cli.BadInputf("%s has no time of its own: %w; give --time", f.Results, err)
		}
		s.at = file.ModTime()
		s.progress.Warnf("%s does not say when it was measured, so the file's time is used; give --time to send a copy of it as the same run", f.Results)
	}
	// Runs whose times are known only to the second must not overwrite each other.
	digest := sha256.Sum256(fmt.Appendf(nil, "%d %s %d %d", s.at.UnixNano(), r.Commit, r.PipelineID, r.JobID))
	if s.at.Nanosecond() == 0 {
		s.at = s.at.Add(time.Duration(binary.BigEndian.Uint32(digest[:])) % time.Millisecond)
	}
	s.id = fmt.Sprintf("%s-%x", s.at.UTC().Format("20060102-150405"), digest[:3])

	environment, trigger := "local", "branch"
	if r.JobID != 0 {
		environment = "ci"
	}
	if r.MergeRequest != 0 {
		trigger = "merge_request"
	} else if r.Tag != "" {
		trigger = "tag"
	}
	s.tags = tags{
		"component": r.Component, "project": cmp.Or(r.Project, "none"), "branch": cmp.Or(r.Branch, "none"), "trigger": trigger,
		"environment": cmp.Or(f.Environment, environment), "test_type": f.TestType,
	}
	s.fields = withText(fields{"run": s.id}, tags{"commit": r.Commit, "job_id": idText(r.JobID)})
	return nil
}

// send sends the summaries first, as they matter most. It returns the files
// that could not be read to their end.
func (s *sender) send(logs bool) cli.Problems {
	s.sendResults()
	if s.verdict != nil {
		s.sendVerdict()
	}
	if s.run == nil {
		return nil
	}
	unread := s.sendLaunches()
	if logs {
		unread = append(unread, s.sendLogs()...)
	}
	return unread
}

func (s *sender) add(measurement string, at time.Time, own tags, values fields) {
	maps.Copy(values, s.fields)
	s.out.Add(influx.Point{Measurement: measurement, Tags: with(s.tags, own), Fields: values, Time: at})
}

func with(some, more tags) tags {
	all := maps.Clone(some)
	maps.Copy(all, more)
	return all
}

// withText adds the texts that are not empty.
func withText(values fields, texts map[string]string) fields {
	for key, text := range texts {
		if text != "" {
			values[key] = clip(text)
		}
	}
	return values
}

const maxTextBytes = 16 << 10

func clip(text string) string {
	if len(text) > maxTextBytes {
		return text[:maxTextBytes] + "…"
	}
	return text
}

func idText(id int64) string {
	if id == 0 {
		return ""
	}
	return strconv.FormatInt(id, 10)
}
