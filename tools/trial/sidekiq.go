package trial

import (
	"bytes"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/format/jsonlog"
)

// fields are the times that are compared, in the order of job.seconds.
var fields = [...]string{artifact.MetricTime, artifact.MetricDBTime, artifact.MetricCPUTime}

const (
	// missing stands for a time that a line does not have.
	missing = -1
	// longestJobS is a bound beyond which a time can only be corrupt.
	longestJobS = 1e9
)

// job is a job's end line. Its texts last only as long as the line.
type job struct {
	class, project []byte
	ended          time.Time
	failed         bool
	seconds        [len(fields)]float64
}

func (j job) started() time.Time {
	return j.ended.Add(-time.Duration(j.seconds[0] * float64(time.Second)))
}

type lineKind int

const (
	otherLine lineKind = iota
	endLine
	brokenLine
)

// parseJob passes over start lines, messages, and jobs that were deferred or dropped without running.
func parseJob(line jsonlog.Object, clock *jsonlog.Clock) (job, lineKind) {
	status := line.Get("job_status").Text()
	j := job{failed: string(status) == "fail"}
	if len(status) > 0 && !j.failed && string(status) != "done" {
		return j, otherLine
	}
	j.class, j.project = bytes.TrimSpace(line.Get("class").Text()), line.Get("meta.project").Text()
	j.seconds = [...]float64{
		seconds(line, artifact.MetricTime, "duration", 1),
		seconds(line, artifact.MetricDBTime, "db_duration", 0.001),
		amount(line.Get(artifact.MetricCPUTime), 1),
	}
	if len(j.class) == 0 || j.seconds[0] == missing {
		if len(status) == 0 {
			return j, otherLine
		}
		return j, brokenLine
	}
	for _, key := range []string{"time", "completed_at"} {
		var ok bool
		if j.ended, ok = clock.Time(line.Get(key)); ok {
			return j, endLine
		}
	}
	return j, brokenLine
}

// seconds prefers a field to its older spelling, which has a unit of its own.
func seconds(line jsonlog.Object, key, older string, olderUnit float64) float64 {
	if value := line.Get(key); !value.Absent() {
		return amount(value, 1)
	}
	return amount(line.Get(older), olderUnit)
}

func amount(value jsonlog.Value, unit float64) float64 {
	if number, ok := value.Number(); ok && number >= 0 && number < longestJobS {
		return number * unit
	}
	return missing
}
