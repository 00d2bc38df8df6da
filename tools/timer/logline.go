package timer

import (
	"bytes"

	"gitlab.com/cperf/cperf/tools/internal/format/jsonlog"
)

const (
	loggerClass = "Gitlab::Ci::Pipeline::Logger"
	lintCaller  = "Gitlab::Ci::Lint"
	totalKey    = "pipeline_creation_duration_s"
	serviceKey  = "pipeline_creation_service_duration_s"
	// No creation takes eleven days, and sums of such values stay finite.
	maxSeconds   = 1e6
	maxNameBytes = 255
)

// logLine is the keys of one line that matter, undecoded.
type logLine struct {
	class, caller, persisted, projectID, projectPath, time, total, service jsonlog.Value
	// steps are keyed by the step's short name.
	steps jsonlog.Object
}

// fill keeps the room of the line before.
func (l *logLine) fill(object jsonlog.Object) {
	*l = logLine{steps: l.steps[:0]}
	for _, field := range object {
		switch string(field.Key) {
		case "class":
			l.class = field.Value
		case "pipeline_creation_caller":
			l.caller = field.Value
		case "pipeline_persisted":
			l.persisted = field.Value
		case "project_id":
			// An export may write 12 as 12.0.
			l.projectID = bytes.TrimSuffix(field.Value, []byte(".0"))
		case "meta.project":
			l.projectPath = field.Value
		case "time":
			l.time = field.Value
		case totalKey:
			l.total = field.Value
		case serviceKey:
			l.service = field.Value
		default:
			if name := stepName(field.Key); len(name) > 0 {
				l.steps = append(l.steps, jsonlog.Field{Key: name, Value: field.Value})
			}
		}
	}
}

// stepName is empty for other timings, which lie inside the steps.
func stepName(key []byte) []byte {
	name, isStep := bytes.CutPrefix(key, []byte("pipeline_step_"))
	name, isTime := bytes.CutSuffix(name, []byte("_duration_s"))
	if !isStep || !isTime || len(name) > maxNameBytes {
		return nil
	}
	return bytes.TrimPrefix(name, []byte("gitlab_ci_pipeline_chain_"))
}

// fromLogger accepts a line without a class, which an export of chosen columns leaves out.
func (l *logLine) fromLogger() bool {
	if l.class.Absent() {
		return !l.total.Absent() || !l.service.Absent()
	}
	return string(l.class.Text()) == loggerClass
}

// secondsOf reads an observation: a number, {count, max, sum} or {count, min, max, avg}.
func secondsOf(value jsonlog.Value) (float64, bool) {
	total, ok := value.Number()
	if !ok {
		total, ok = value.Member("sum").Number()
	}
	if !ok {
		mean, hasMean := value.Member("avg").Number()
		count, hasCount := value.Member("count").Number()
		total, ok = mean*count, hasMean && hasCount && count > 0
	}
	return total, ok && total >= 0 && total <= maxSeconds
}
