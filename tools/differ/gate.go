package differ

import (
	"fmt"
	"strings"

	"gitlab.com/cperf/cperf/tools/differ/internal/table"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/render/tables"
)

// A tally is what the gate found.
type tally struct {
	compared, removed, failed int
	// reasons holds the first few failures.
	reasons []string
}

func (t *tally) fail(r tables.ComparisonRow, format string, args ...any) {
	if t.failed++; t.failed <= maxListed {
		t.reasons = append(t.reasons, fmt.Sprintf("\n  %.120q, %.60q: ", r.Name, r.Metric)+fmt.Sprintf(format, args...))
	}
}

// gate fails a metric with a direction that worsened beyond --fail-over, or that
// a test no longer has a figure for, since that is how a crashed test looks.
func (j *job) gate(c *comparison) error {
	if j.FailOver == nil {
		return nil
	}
	t := c.tally(*j.FailOver)
	switch {
	case t.failed > 0:
		if more := t.failed - len(t.reasons); more > 0 {
			t.reasons = append(t.reasons, fmt.Sprintf("\n  and %d more", more))
		}
		return cli.Gatef("%s is worse than %s by more than %v%%:%s", c.newPath, c.oldPath, *j.FailOver, strings.Join(t.reasons, ""))
	case c.unpaired:
		return cli.BadInputf("--fail-over cannot judge %s against %s, as they come from different runs; use the pair's file in %s",
			c.newPath, c.oldPath, artifact.ComparisonsDir)
	case t.compared == 0:
		return cli.BadInputf("--fail-over compared nothing: no test has a figure of known direction in both %s and %s; "+
			"check the names, or pass --lower-is-better or --higher-is-better", c.oldPath, c.newPath)
	case t.removed > 0:
		j.progress.Warnf("tests that %s no longer has were not judged: %d", c.newPath, t.removed)
	}
	return nil
}

func (c *comparison) tally(limit percentage) tally {
	var t tally
	for _, test := range c.tests {
		if test.newer == absent {
			t.removed++
			continue
		}
		for i := range c.metrics {
			if m := &c.metrics[i]; m.better != table.Unknown {
				t.add(c.row(test, m), limit)
			}
		}
	}
	return t
}

func (t *tally) add(r tables.ComparisonRow, limit percentage) {
	if r.Old == nil {
		return
	}
	t.compared++
	switch {
	case r.New == nil:
		t.fail(r, "was %.6g, and is no longer measured", *r.Old)
	case r.Verdict != string(artifact.Regressed) || !exceeds(r, limit):
	case r.ChangePct == nil:
		t.fail(r, "0 to %.6g", *r.New)
	default:
		t.fail(r, "%.6g to %.6g (%+.2f%%)", *r.Old, *r.New, *r.ChangePct)
	}
}
