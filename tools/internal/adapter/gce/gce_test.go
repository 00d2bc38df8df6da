package gce

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"cloud.google.com/go/compute/apiv1/computepb"
	"pgregory.net/rapid"

	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

func TestANameTellsItsRunWhateverTheRunIsCalled(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		run := rapid.StringMatching(`^`+runPattern+`$`).Draw(t, "run")
		name := NewBatch(run, time.Hour).Name(rapid.SampledFrom([]string{"component", "load32", "ssh"}).Draw(t, "role"))
		if got, _ := RunOf(name); got != run || len(name) > 63 {
			t.Fatalf("%s has %d characters and tells of %q", name, len(name), got)
		}
	})
}

func TestAResourceOfUnknownAgeNeverExpires(t *testing.T) {
	vm := Resource{Name: "cperf-a-abcdef-load1"}
	if owned, ok := recognize(vm, "a", "60", ""); !ok || !owned.Expires.IsZero() {
		t.Errorf("got %+v, %v", owned, ok)
	}
	if owned, _ := recognize(vm, "a", "60", "2026-11-03T10:31:05.000-08:00"); !owned.Expires.Equal(time.Date(2026, 11, 3, 18, 32, 5, 0, time.UTC)) {
		t.Errorf("got %+v", owned)
	}
}

func TestAnOperationWithErrorsButNoStatusHasFailed(t *testing.T) {
	op := &computepb.Operation{Error: &computepb.Error{Errors: []*computepb.Errors{{Code: new("ZONE_RESOURCE_POOL_EXHAUSTED")}}}}
	if err := outcome(op); !errors.Is(err, ErrExhausted) {
		t.Errorf("got %v", err)
	}
}

// The script's PATH holds only stand-ins and two text tools, so it can change and reach nothing.
func TestTheStartupScriptPublishesTheHostKeyOnceDockerAnswers(t *testing.T) {
	_, key := testenv.SSHKey(t)
	for source, stubs := range map[string]map[string]string{
		"sshd":  {"ssh-keyscan": "echo '127.0.0.1 " + key + "'", "cat": "exit 1"},
		"files": {"ssh-keyscan": "exit 127", "cat": "echo '" + key + " root@vm'"},
	} {
		dir := t.TempDir()
		stubs["id"], stubs["sleep"], stubs["usermod"], stubs["curl"] = "", "echo waited", `echo usermod "$@"`, `echo curl "$@"`
		stubs["iptables"] = `echo iptables "$@"`
		stubs["docker"] = "[ -e started ] || { : >started; exit 1; }"
		for _, name := range []string{"grep", "head"} {
			stubs[name] = "exec " + testenv.Tool(t, name) + ` "$@"`
		}
		for name, body := range stubs {
			if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+body+"\n"), 0o755); err != nil {
				t.Fatal(err)
			}
		}
		items := VM{User: "tester", SSHPort: 22}.metadata().GetItems()
		script := exec.CommandContext(t.Context(), "/bin/sh", "-c", items[len(items)-1].GetValue())
		script.Dir, script.Env = dir, []string{"PATH=" + dir}
		out, err := script.CombinedOutput()
		text := string(out)
		published := consoleKey.FindStringSubmatch(text)
		if err != nil || published == nil || published[1] != key || !strings.HasPrefix(text, "waited\nusermod -aG docker tester\niptables -w -A INPUT -p tcp -j ACCEPT\n") ||
			!strings.Contains(text, "--data "+strings.Fields(key)[1]+" ") {
			t.Errorf("key from %s: %v\n%s", source, err, text)
		}
	}
}
