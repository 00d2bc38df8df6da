// Package cireport writes the JUnit and metrics reports that GitLab shows in a merge request.
package cireport

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string      `xml:"classname,attr"`
	Name    string      `xml:"name,attr"`
	Seconds float64     `xml:"time,attr,omitempty"`
	Failure *junitFault `xml:"failure"`
	Error   *junitFault `xml:"error"`
	Output  string      `xml:"system-out,omitempty"`
}

// junitFault repeats its message in the body, which is all that GitLab shows.
type junitFault struct {
	Message string `xml:"message,attr"`
	Body    string `xml:",chardata"`
}

func faultOf(lines []string) *junitFault {
	return &junitFault{Message: lines[0], Body: strings.Join(lines, "\n")}
}

// JUnit writes one case for each test, and one more for a run that was not
// completed. A test that was not measured is an error; one that did not pass, a failure.
func JUnit(w io.Writer, v *artifact.Verdict) error {
	suite := junitSuite{Name: "performance." + usertext.Bare(cmp.Or(v.Component, "component"))}
	taken := map[string]int{}
	add := func(c junitCase) {
		// GitLab drops a case whose name it has seen, and shortening can make two alike.
		if taken[c.Name]++; taken[c.Name] > 1 {
			c.Name += fmt.Sprintf(" (%d)", taken[c.Name])
		}
		c.Class = suite.Name
		suite.Cases = append(suite.Cases, c)
		suite.Tests++
		if c.Failure != nil {
			suite.Failures++
		} else if c.Error != nil {
			suite.Errors++
		}
	}
	for _, test := range v.Tests {
		add(junitCaseOf(v, test))
	}
	if v.Verdict == artifact.NotMeasured && (len(v.Tests) == 0 || suite.Errors < len(v.Tests)) {
		add(junitCase{Name: "the run", Error: faultOf(usertext.ReasonLines(v.Reason))})
	}

	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	return err
}

func junitCaseOf(v *artifact.Verdict, test artifact.TestVerdict) junitCase {
	var faults []string
	for _, limit := range v.BrokenLimits {
		if limit.Test == test.Name {
			faults = append(faults, "failed limit: "+wording.LimitPhrase(limit.Threshold, usertext.Bare))
		}
	}
	output := []string{"verdict: " + wording.OutcomeWords(test.Verdict)}
	if test.Evidence == artifact.EvidenceHistory {
		output = append(output, "evidence: history, which is weaker than paired rounds")
	}
	for _, c := range wording.ChangesOf(wording.ListedFindings(v), func(c wording.JudgedChange) bool { return c.Test == test.Name && c.Shown() }) {
		line := fmt.Sprintf("%s: %s, from %s to %s (interval %s)",
			wording.OutcomeWords(c.Verdict), wording.Change(c.Finding), wording.Figure(c.Metric, c.Base), wording.Figure(c.Metric, c.Head), c.Interval())
		output = append(output, line)
		if c.Verdict == artifact.Regressed && !v.Accepted {
			faults = append(faults, line)
		}
	}
	for _, question := range test.Questions {
		output = append(output, usertext.Sentence(question))
	}
	result := junitCase{Name: usertext.Bare(test.Name), Seconds: test.WallS, Output: strings.Join(output, "\n")}
	switch {
	case test.Verdict == artifact.NotMeasured:
		result.Error = faultOf(append(usertext.ReasonLines("not measured: "+test.Reason), faults...))
	case len(faults) > 0:
		result.Failure = faultOf(faults)
	}
	return result
}
