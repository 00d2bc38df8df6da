package summary

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/adapter/k6/stream"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

const (
	exitThresholds = 99
	noWork         = "nothing was measured: the script made no request outside setup(), teardown() and warm-up"
)

var exitMeanings = map[int]string{
	100: "setup() timed out",
	101: "teardown() timed out",
	102: "k6 timed out",
	103: "k6 was stopped through its REST API",
	104: "k6 refused the script's options",
	105: "k6 was stopped by a signal",
	107: "the script threw an exception",
	108: "the script aborted the test",
	109: "k6 crashed",
	110: "the script marked the test as failed",
}

// exitReason says why a run that ended with this code cannot be judged, or nothing if it can.
func exitReason(code int) string {
	switch {
	case code == 0, code == exitThresholds:
		return ""
	case exitMeanings[code] != "":
		return fmt.Sprintf("%s (k6 exit code %d)", exitMeanings[code], code)
	}
	return fmt.Sprintf("k6 failed with exit code %d", code)
}

// measure reads a launch's files. Whatever is wrong with them ends up in the meter.
func measure(runDir string, plan *artifact.Plan, test *artifact.PlanTest, launch artifact.Launch, p *pool) *meter {
	m := newMeter(test, launch)
	if launch.Resources != "" {
		var err error
		if m.services, err = readResources(filepath.Join(runDir, launch.Resources), plan.Target.Service); err != nil {
			m.warnings = append(m.warnings, fmt.Sprintf("CPU and memory are missing: %s: %v", launch.Resources, err))
		}
	}
	var unread error
	for i, name := range launch.Samples {
		if err := m.readFile(filepath.Join(runDir, name), m.receiver(launch.ClockOffset(i), m.tallyAt, p.receiver())); err != nil && unread == nil {
			unread = fmt.Errorf("k6's samples in %s cannot be used: %w", name, err)
		}
	}
	m.addUnanswered(p)
	m.notMeasured = m.notMeasuredReason(unread)
	if launch.Paced {
		for _, t := range m.tallies {
			m.seconds += t.To.Sub(t.From).Seconds()
			m.usage.add(m.usageIn(t))
		}
		return m
	}

	m.seconds = m.window.seconds(m.completed())
	for _, s := range m.services {
		m.usage = append(m.usage, s.usage(m, mainProtocol(&m.tallies[0].traffic)))
	}
	if m.window[""] != nil && len(test.Measured()) < len(test.Scenarios) && launch.Scenarios == nil && len(m.window) == 1 {
		m.warnings = append(m.warnings, `the warm-up was measured too, as the samples name no scenario; add "scenario" to systemTags`)
	}
	return m
}

// addUnanswered records a failure for each request of which k6 wrote no sample,
// in the round in which it began, or the nearest.
func (m *meter) addUnanswered(p *pool) {
	nearest := func(moment int64) *tally {
		found := newTally(m.test, artifact.Window{}, false)
		for i, t := range m.tallies {
			if i == 0 || t.From.UnixNano() <= moment {
				found = t
			}
		}
		return found
	}
	receive := m.receiver(0, nearest, p.receiver())
	var tags stream.Tags
	for key, value := range map[string]string{"name": unansweredName, "status": "0", "expected_response": "false"} {
		tags = append(tags, stream.Tag{Key: []byte(key), Value: []byte(value)})
	}
	metrics := []*stream.Metric{{Name: httpReqs, Type: stream.Counter}, {Name: httpFailed, Type: stream.Rate, Index: 1}}
	for _, began := range m.launch.Unanswered {
		for _, metric := range metrics {
			receive(&stream.Sample{Metric: metric, Time: began.UnixNano(), Value: 1, Tags: tags, TagSet: 1})
		}
	}
}

// unansweredName stands for the names that k6 did not tell.
const unansweredName = "never answered"

func (m *meter) readFile(path string, receive func(*stream.Sample)) error {
	file, err := open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	source, err := stream.Open(file)
	if err != nil {
		return err
	}
	if source.Format == stream.Empty && len(m.launch.Samples) > 1 {
		return errors.New("the file is empty, so one load host's share is missing")
	}
	return source.Samples(receive)
}

// open keeps this machine's paths out of errors, which end up in a comment.
func open(path string) (*os.File, error) {
	file, err := os.Open(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, pathErr.Err
	}
	return file, err
}

// notMeasuredReason says why the launch cannot be judged, or nothing if it can.
func (m *meter) notMeasuredReason(unread error) string {
	var reason string
	switch exit := exitReason(m.launch.ExitCode); {
	case m.launch.Interrupted:
		reason = "the test was interrupted"
	case exit != "":
		reason = exit
	case unread != nil && (!m.launch.Paced || len(m.tallies) > 0):
		reason = unread.Error()
	case !m.worked && !m.launch.Paced:
		reason = noWork
	default:
		return ""
	}
	if m.launch.Error != "" {
		reason += "; k6 said: " + m.launch.Error
	}
	return reason
}

// scenarios returns the measured scenarios as this launch ran them.
func (m *meter) scenarios() []artifact.Scenario {
	if m.launch.Scenarios != nil {
		return m.launch.Scenarios
	}
	return m.test.Measured()
}

// completed returns the scenarios if they ran for as long as planned.
func (m *meter) completed() []artifact.Scenario {
	if m.notMeasured != "" || m.aborted() {
		return nil
	}
	return m.scenarios()
}

// aborted reports whether a threshold with abortOnFail ended the launch early. The
// clock tells when k6's message was not the first error that it logged.
func (m *meter) aborted() bool {
	took := m.launch.Ended.Sub(m.launch.Began)
	early := took > 0 && slices.ContainsFunc(m.scenarios(), func(s artifact.Scenario) bool { return took < s.StartTime+s.Duration })
	return m.launch.ExitCode == exitThresholds && (early || strings.Contains(m.launch.Error, "abortOnFail"))
}

// scriptError returns the error that k6 logged, unless it only reports thresholds.
func (m *meter) scriptError() string {
	if strings.Contains(m.launch.Error, "thresholds on metrics") {
		return ""
	}
	return m.launch.Error
}
