package cli_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

func process(env map[string]string, args ...string) (entry.Process, *strings.Builder) {
	out := &strings.Builder{}
	lookup := func(name string) (string, bool) {
		value, ok := env[name]
		return value, ok
	}
	return entry.Process{Args: args, LookupEnv: lookup, Stdout: out, Stderr: out}, out
}

func TestAFlagBeatsAVariableAndAnEmptyVariableIsUnset(t *testing.T) {
	for _, c := range []struct {
		env  map[string]string
		args []string
		want string
	}{
		{map[string]string{"FIRST": "a", "SECOND": "b"}, []string{"--name=c"}, "c"},
		{map[string]string{"FIRST": "a", "SECOND": "b"}, nil, "a"},
		{map[string]string{"FIRST": "", "SECOND": "b"}, nil, "b"},
		{map[string]string{"FIRST": ""}, nil, "default"},
	} {
		var flags struct {
			Name string `from:"FIRST,SECOND" default:"default"`
		}
		p, _ := process(c.env, c.args...)
		if _, err := (cli.Command{Name: "tool"}).Parse(p, &flags); err != nil || flags.Name != c.want {
			t.Errorf("%v %v: %q, %v; want %q", c.env, c.args, flags.Name, err, c.want)
		}
	}
}

func TestErrorsKeepTheirExitCodeWhenWrapped(t *testing.T) {
	p, _ := process(nil, "--unknown")
	_, usage := cli.Command{Name: "tool"}.Parse(p, &struct{}{})
	for want, err := range map[int]error{
		entry.ExitGate: cli.Gatef("slower"), entry.ExitBadInput: usage, entry.ExitNotMeasured: errors.New("unforeseen"),
	} {
		if got := entry.ExitCode(fmt.Errorf("step: %w", err)); got != want {
			t.Errorf("%v: exit %d, want %d", err, got, want)
		}
	}
}

func TestAJobLogGetsSectionsThatNoNameCanForge(t *testing.T) {
	p, out := process(map[string]string{"GITLAB_CI": "true", "NO_COLOR": "1"})
	progress := cli.NewProgress(p)
	end := progress.Section("search\x1b[0Ksection_end:1:x\r")
	progress.Warnf("slow")
	end()
	want := regexp.MustCompile(`^\x1b\[0Ksection_start:\d+:\w+\[collapsed=true\]\r\x1b\[0K[^\x1b\r]+\nwarning: slow\n\x1b\[0Ksection_end:\d+:\w+\r\x1b\[0K\n$`)
	if !want.MatchString(out.String()) {
		t.Errorf("the log reads %q", out)
	}
}

func TestPlainOutputHasNoEscapes(t *testing.T) {
	p, out := process(nil)
	progress := cli.NewProgress(p)
	end := progress.Section("search")
	progress.Statusf("round 1")
	progress.Warnf("slow")
	end()
	if out.String() != "search\nwarning: slow\n" {
		t.Errorf("the output reads %q", out)
	}
}
