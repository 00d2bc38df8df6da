// Package k6 runs the k6 program. k6 hands its whole environment to a script,
// so it only ever gets one that is built here, never cperf's own.
package k6

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/process"
)

// Binary is the absolute path of a k6 program.
type Binary string

// Find returns the program with a name ("k6" if empty) on the process's PATH,
// or at a path.
func Find(name string, p entry.Process) (Binary, error) {
	name = cmp.Or(name, "k6")
	path, err := process.Find(name, "", []string{"PATH=" + p.Getenv("PATH")})
	if err == nil {
		return Binary(path), nil
	}
	fault := "is not on PATH"
	if strings.Contains(name, "/") {
		fault = "is not an executable file"
	}
	return "", fmt.Errorf("%s %s; install k6 (https://grafana.com/docs/k6/latest/set-up/install-k6/), or give its path with --k6", name, fault)
}

// Environment returns all of k6's environment: the given variables, a scratch
// folder as home, and the settings that keep k6 from contacting its makers.
func Environment(variables map[string]string, home string) []string {
	all := map[string]string{"PATH": "/usr/local/bin:/usr/bin:/bin"}
	maps.Copy(all, variables)
	maps.Copy(all, map[string]string{
		"HOME":                         home,
		"TMPDIR":                       home,
		"K6_NO_USAGE_REPORT":           "true",
		"K6_AUTO_EXTENSION_RESOLUTION": "false",
	})
	env := make([]string, 0, len(all))
	for _, name := range slices.Sorted(maps.Keys(all)) {
		env = append(env, name+"="+all[name])
	}
	return env
}

// AddressVariables returns what tells a script where the component is. Join
// them to the user's variables with ScriptVariables.
func AddressVariables(baseURL, host string, round int) map[string]string {
	return map[string]string{
		"BASE_URL":      baseURL,
		"TARGET_HOST":   host,
		"CPERF_ROUND":   strconv.Itoa(round),
		"GITLAB_URL":    baseURL,
		"AI_GATEWAY_IP": host,
	}
}

// BaseURLReference stands for the component's address in the value of a user's variable.
const BaseURLReference = "${BASE_URL}"

// ScriptVariables joins the user's variables and AddressVariables. The address
// wins, except under the two names that exist for scripts written for CPT.
func ScriptVariables(own, address map[string]string) map[string]string {
	all := map[string]string{}
	for name, value := range own {
		all[name] = strings.ReplaceAll(value, BaseURLReference, address["BASE_URL"])
	}
	for name, value := range address {
		if _, given := own[name]; !given || name != "GITLAB_URL" && name != "AI_GATEWAY_IP" {
			all[name] = value
		}
	}
	return all
}

// Overrides says what a K6_ variable would take away from a script or from
// cperf, or returns "" if the variable is harmless.
func Overrides(name string) string {
	switch name {
	case "K6_VUS", "K6_DURATION", "K6_ITERATIONS", "K6_STAGES":
		return "the scenarios of every script"
	case "K6_OUT", "K6_SYSTEM_TAGS", "K6_NO_THRESHOLDS", "K6_SUMMARY_EXPORT", "K6_TRACES_OUTPUT",
		"K6_LOG_OUTPUT", "K6_LOG_FORMAT", "K6_CONSOLE_OUTPUT", "K6_WEB_DASHBOARD":
		return "the outputs that cperf reads and masks"
	case "K6_CONFIG", "K6_TYPE", "K6_HOSTS", "K6_PAUSED", "K6_LINGER", "K6_ADDRESS", "K6_BINARY_PROVISIONING":
		return "the way that cperf runs k6"
	}
	return ""
}
