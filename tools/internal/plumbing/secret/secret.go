// Package secret reads the variables that a run must not reveal, and masks
// their values in text and in streams. It also knows the tokens of cperf and
// GitLab, which are always masked and never handed to a merge request's code.
//
// A value is found with any of its characters escaped as in a URL, JSON, HTML or a
// language's string, up to three times over, and as a whole in base64 or hexadecimal.
//
// Masking prevents accidents. It cannot stop a script that is written to leak.
package secret

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/proxy"
)

// Masked stands in for a secret.
const Masked = "[MASKED]"

// minLength is the shortest value that can be masked. Shorter ones occur in
// ordinary output, where masking would spoil the text and give them away.
const minLength = 6

var tokens = []string{
	"CPERF_GITLAB_TOKEN", "CPERF_INFLUX_TOKEN", "CPERF_GCP_ID_TOKEN", "CPERF_SLACK_TOKEN", "CPERF_SLACK_WEBHOOK",
	"CI_JOB_TOKEN", "CI_BUILD_TOKEN", "CI_REPOSITORY_URL", "CI_BUILD_REPO",
	"CI_REGISTRY_PASSWORD", "CI_DEPLOY_PASSWORD", "CI_DEPENDENCY_PROXY_PASSWORD",
	"CI_JOB_JWT", "CI_JOB_JWT_V1", "CI_JOB_JWT_V2",
}

// Reserved reports whether a variable holds one of cperf's or GitLab's own tokens.
func Reserved(name string) bool {
	return slices.Contains(tokens, name) || name == "DOCKER_AUTH_CONFIG" || strings.HasPrefix(name, "CI_JOB_JWT") ||
		strings.HasPrefix(name, "CPERF_") && strings.HasSuffix(name, "TOKEN")
}

// Set is the secrets of a run. It is safe for concurrent use.
type Set struct {
	variables map[string]string
	matcher   atomic.Pointer[matcher]
}

// Read looks up the named secrets. Its error is bad input and lists every name
// that is reserved, unset or too short. The set is usable even then: it masks
// the remaining secrets, so that the error's context can be reported safely.
func Read(names []string, lookup func(string) (string, bool)) (*Set, error) {
	set, problems := Check(names, lookup)
	return set, problems.Err()
}

// Check is Read for a caller that collects problems.
func Check(names []string, lookup func(string) (string, bool)) (*Set, cli.Problems) {
	set := &Set{variables: map[string]string{}}
	set.matcher.Store(&matcher{})
	var values []string
	var problems cli.Problems
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		value, _ := lookup(name)
		if cause, remedy := fault(name, value); cause != "" {
			problems = append(problems, cli.Problem{Cause: "the secret " + name + " " + cause, Remedy: remedy})
			continue
		}
		set.variables[name] = value
		values = append(values, value)
	}
	for _, name := range tokens {
		value, _ := lookup(name)
		values = append(values, value)
	}
	values = append(values, proxy.Passwords(func(name string) string {
		value, _ := lookup(name)
		return value
	})...)
	set.Hide(values...)
	return set, problems
}

// Hide masks more values from now on, without passing them to anybody. It leaves
// out those that are too short.
func (s *Set) Hide(values ...string) {
	var patterns []string
	for _, value := range unique(values) {
		patterns = append(patterns, spellings(value)...)
	}
	for {
		if known := s.matcher.Load(); s.matcher.CompareAndSwap(known, known.with(patterns)) {
			return
		}
	}
}

func fault(name, value string) (cause, remedy string) {
	switch {
	case Reserved(name):
		return "is a token of cperf or GitLab, which tests never get", "give the tests a token of their own, under another name"
	case value == "":
		return "is not set, or is empty", "export it, or add it as a CI/CD variable (a protected one is absent from merge request pipelines)"
	case len(strings.TrimSpace(value)) < minLength:
		return fmt.Sprintf("is shorter than %d characters, too short to mask", minLength),
			"use a longer value, or pass it unmasked with --set or pass_variables"
	}
	return "", ""
}

// Variables returns the named secrets' values, by name.
func (s *Set) Variables() map[string]string { return maps.Clone(s.variables) }

// Mask replaces every secret in text, in any of its usual encodings.
func (s *Set) Mask(text string) string {
	masked, _ := s.matcher.Load().mask(nil, []byte(text), 0, true)
	return string(masked)
}
