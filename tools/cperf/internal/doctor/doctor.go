// Package doctor checks what cperf depends on. It only reads, contacts only the
// hosts that it is given, and calls nothing OK that it has not seen.
package doctor

import (
	"context"
	"fmt"
	"iter"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
)

// checkTimeout bounds one check, so that a host that never answers does not hide the rest.
const checkTimeout = 30 * time.Second

// Flags says what to check.
type Flags struct {
	Folder  string   `arg:"" optional:"" default:"." help:"The test folder, or the repository that holds it. It says whether Docker is needed."`
	K6      string   `name:"k6" from:"CPERF_K6" default:"k6" placeholder:"PROGRAM" help:"The k6 program."`
	APIURL  string   `name:"api-url" from:"CI_API_V4_URL" placeholder:"URL" help:"GitLab's API, such as https://gitlab.example.com/api/v4. The token is read from CPERF_GITLAB_TOKEN."`
	Project string   `from:"CI_MERGE_REQUEST_PROJECT_ID,CI_PROJECT_ID" placeholder:"ID-OR-PATH" help:"The component's project."`
	Central string   `placeholder:"ID-OR-PATH" help:"The central project, if the component triggers one."`
	Store   []string `sep:"none" placeholder:"DIR-OR-URL" help:"A history to read, as for baseline-keeper. Repeatable. ($CPERF_STORE)"`
}

// State is how a check ended.
type State string

// Only OK says that something was seen to be right.
const (
	OK      State = "ok"
	Warning State = "warning"
	Failed  State = "FAILED"
	// Unknown is for what was asked for, but could not be seen.
	Unknown State = "UNKNOWN"
	// Skipped is for what is not configured, or not needed.
	Skipped State = "skipped"
)

// Finding is the outcome of one check. Its texts may come from other programs and hosts.
type Finding struct {
	Check  string
	State  State
	Detail string
	// Remedy is empty where nothing needs doing.
	Remedy string
}

func found(state State, format string, args ...any) Finding {
	return Finding{State: state, Detail: fmt.Sprintf(format, args...)}
}

func (f Finding) fix(format string, args ...any) Finding {
	f.Remedy = fmt.Sprintf(format, args...)
	return f
}

type check struct {
	name string
	run  func(context.Context) Finding
}

// Examine yields each finding as it is made.
func Examine(ctx context.Context, p entry.Process, f Flags) iter.Seq[Finding] {
	return func(yield func(Finding) bool) {
		machine, instance := newMachine(ctx, p, f), &instance{Process: p, flags: f}
		checks := []check{
			{"k6", machine.k6}, {"Docker", machine.docker}, {"Compose", machine.compose},
			{"CPU quota", machine.quota}, {"proxy", machine.proxy}, {"certificates", machine.authority}, {"pipeline", machine.pipeline},
			{"token", instance.token}, {"token's kind", instance.kind}, {"token's role", instance.role},
		}
		checks = append(checks, storeChecks(p, f)...)
		checks = append(checks, check{"variable role", instance.variableRole}, check{"branch", instance.branch}, check{"allowlist", instance.allowlist})
		for _, c := range checks {
			bounded, cancel := context.WithTimeoutCause(ctx, checkTimeout, fmt.Errorf("no answer within %s", checkTimeout))
			finding := c.run(bounded)
			cancel()
			if finding.Check = c.name; ctx.Err() != nil || !yield(finding) {
				return
			}
		}
	}
}
