package timer_test

import (
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

func TestSIGTERMLeavesNoPipeline(t *testing.T) {
	for name, c := range map[string]struct {
		mode, during string
		passing      int
	}{
		"while committing": {generated, "/commits", 0}, "while creating": {generated, create, 2}, "while cancelling": {generated, "/cancel", 2},
		"while creating on a shared branch": {ownConfig, create, 2},
	} {
		t.Run(name, func(t *testing.T) {
			g := newInstance(t)
			var log strings.Builder
			out, process, served := t.TempDir(), make(chan *os.Process, 1), make(chan struct{})
			for range c.passing {
				g.Inject(gitlabtest.Fault{PathSuffix: c.during})
			}
			// The request takes effect well after the signal.
			g.Inject(gitlabtest.Fault{PathSuffix: c.during, Before: func() {
				defer close(served)
				if err := (<-process).Signal(syscall.SIGTERM); err != nil {
					t.Error(err)
				}
				time.Sleep(500 * time.Millisecond)
			}})
			command := exec.CommandContext(t.Context(), os.Args[0], "probe", c.mode, "--out", out)
			command.Env, command.Stderr = []string{asCommand + "=1"}, &log
			for name, value := range g.env {
				command.Env = append(command.Env, name+"="+value)
			}
			if err := command.Start(); err != nil {
				t.Fatal(err)
			}
			process <- command.Process
			err := command.Wait()
			select {
			case <-served:
			default:
				t.Fatalf("the probe did not wait for its request: %v\n%s", err, &log)
			}
			g.checkNothingIsLeft()
			v := outcome{t, out, log.String()}.says("interrupted").verdict()
			if command.ProcessState.ExitCode() != entry.ExitNotMeasured || v.Verdict != artifact.NotMeasured {
				t.Errorf("%v, and the verdict is %s", err, v.Verdict)
			}
		})
	}
}

func TestAfterALostReplyOnlyTheProbesPipelineIsDeleted(t *testing.T) {
	g := newInstance(t)
	added := make(chan int, 1)
	g.Inject(gitlabtest.Fault{PathSuffix: create, Drop: true, AfterWrite: true, Before: func() {
		added <- g.Project.AddPipeline(gitlabtest.Pipeline{Source: "api", User: g.Bot, Variables: map[string]string{"CPERF_TIMER_MARK": "another-probe"}})
	}})
	o := run(t, g.env, entry.ExitGate, "probe", ownConfig, "--count=3").says("the jobs of main are real", "1 of 3 creations timed out or failed")
	g.foreign = append(g.foreign, <-added)
	g.checkNothingIsLeft()
	if test := o.head(total); *test.Duration.Max < 60_000 || g.sent("POST", create) != 3 {
		t.Errorf("up to %v ms, in %d requests", *test.Duration.Max, g.sent("POST", create))
	}
}

func TestAPipelineThatWasNeverFoundIsReported(t *testing.T) {
	g := newInstance(t)
	g.Inject(gitlabtest.Fault{PathSuffix: create, Status: http.StatusGatewayTimeout})
	g.probe(entry.ExitGate, generated, "--count=2", "--grace=10ms").says("no pipeline was found for 1 of the unanswered requests", "is for the branch cperf-timer-")
}

func TestAProbeThatMayNotDeleteStopsAtItsFirstPipeline(t *testing.T) {
	g := newInstance(t)
	g.Project.SetRole(g.Bot, gitlabtest.Developer)
	run(t, g.env, entry.ExitNotMeasured, "probe", ownConfig).says("is left in project team/shop", "Owner role")
	if left := g.Project.Pipelines()[1:]; len(left) != 1 || left[0].Status != "canceled" {
		t.Errorf("want one cancelled pipeline, got %+v", left)
	}
}
