package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// slowingProject has a service that starts from the committed start.sh, and a script that old commits lack.
type slowingProject struct {
	*ciProject
	commits []string
}

// The ways in which a commit of a slowingProject starts.
const (
	quick   = ""
	slow    = "export AUDIT=1"
	crashes = "exit 7"
)

func newSlowingProject(t *testing.T, starts ...string) *slowingProject {
	testenv.Tool(t, "k6")
	p := &slowingProject{ciProject: newCIProject(t, t.TempDir())}
	p.write(cperfYML, "target: {command: [sh, start.sh]}\nbudget: 20s\nwarmup: 0s\nround: 250ms\nrestart: false\nexplain: false\nmargins: {memory: 1000%}\n")
	p.write(scriptsDir+"work.js", "throw new Error('an old script');\n")
	p.push(starts...)
	p.write(scriptsDir+"work.js", "import http from 'k6/http';\nexport const options = {vus: 1, duration: '1s'};\nexport default () => { http.get(__ENV.BASE_URL + '/work'); };\n")
	p.variables = map[string]string{
		"CI_API_V4_URL": p.gitlab.APIURL, "CI_PROJECT_ID": "42", "CI_DEFAULT_BRANCH": "main", "CPERF_COMPONENT": "shop",
		gitlab.TokenVariable: p.gitlab.Bot.Token, "CPERF_STORE": t.TempDir(), "TMPDIR": t.TempDir(),
	}
	return p
}

func (p *slowingProject) push(starts ...string) {
	for _, start := range starts {
		p.write("start.sh", fmt.Sprintf("%s\nexec %s serve\n", start, subjectProgram(p.t)))
		p.commits = append(p.commits, p.commit())
	}
}

// job runs one of cperf's programs in the checkout, with the pipeline's variables.
func (p *slowingProject) job(wantCode int, program string, args ...string) string {
	p.t.Helper()
	var command []string
	for name, value := range p.variables {
		command = append(command, name+"="+value)
	}
	_, log, code := p.exec("env", slices.Concat(command, []string{filepath.Join(binDir(p.t), program)}, args)...)
	if code != wantCode {
		p.t.Fatalf("%s %v: exit %d, want %d\n%s", program, args, code, wantCode, log)
	}
	return log
}

// record stores a run of each commit.
func (p *slowingProject) record(cpuMs float64, commits ...string) {
	file := filepath.Join(p.t.TempDir(), artifact.ResultsFile)
	for _, commit := range commits {
		results := artifact.Results{Subject: artifact.Subject{Commit: commit}, Tests: []artifact.Test{{Name: "work", Variant: artifact.Head, CPUMsPerRequest: &cpuMs}}}
		if err := artifact.Write(file, &results); err != nil {
			p.t.Fatal(err)
		}
		p.job(entry.ExitOK, "baseline-keeper", "update", file)
	}
}

// twice requires that a job's second run only reads.
func (p *slowingProject) twice(program string, args ...string) string {
	p.t.Helper()
	log := p.job(entry.ExitOK, program, args...)
	before := len(p.gitlab.Requests())
	again := p.job(entry.ExitOK, program, args...)
	if writes := slices.DeleteFunc(p.gitlab.Requests()[before:], func(r string) bool { return strings.HasPrefix(r, "GET") }); len(writes) > 0 || strings.Contains(again, "Bisecting") {
		p.t.Errorf("the second run of %s sent %v:\n%s", program, writes, again)
	}
	return log
}

func (p *slowingProject) bisection(dir string) (b artifact.Bisection) {
	p.t.Helper()
	if err := artifact.Read(filepath.Join(dir, artifact.BisectFile), &b); err != nil {
		p.t.Fatal(err)
	}
	return b
}

func TestAStepGetsAnIssueABisectionANoteAndIsClosed(t *testing.T) {
	t.Parallel()
	// The commits 7 and 8 have no stored run, and 8 is the culprit.
	p := newSlowingProject(t, quick, quick, quick, quick, quick, quick, quick, quick, slow, crashes, slow, slow, slow)
	c := p.commits
	mergeRequests := map[int]*gitlabtest.MergeRequest{}
	for iid := 1; iid <= 4; iid++ {
		mergeRequests[iid] = p.gitlab.Project.AddMergeRequest(100 + iid)
	}
	mergeRequests[1].Propose(gitlabtest.Source{SHA: c[8]})
	mergeRequests[2].Merge("stable", c[8])
	mergeRequests[3].Merge("main", c[8])
	mergeRequests[4].Merge("main", c[9], c[10])

	p.record(1, c[:7]...)
	p.record(11, c[10:]...)
	p.twice("baseline-keeper", "issues")
	issue := func() gitlabtest.Issue {
		t.Helper()
		if all := p.gitlab.Project.Issues(); len(all) != 1 {
			t.Fatalf("want one issue, got %+v", all)
		}
		return p.gitlab.Project.Issues()[0]
	}
	if !strings.Contains(issue().Title, c[6][:8]+".."+c[10][:8]) {
		t.Errorf("the title lacks the range: %s", issue().Title)
	}

	p.push(slow)
	full, out := p.dir, t.TempDir()
	p.cloneShallow()
	p.write("start.sh", crashes)
	log := p.twice("cperf", "bisect", "--issues", "--out", out, "performance-test")
	if b := p.bisection(filepath.Join(out, "issue-1")); b.Culprit != c[8] {
		t.Fatalf("want the culprit %s, got %+v\n%s", c[8], b, log)
	}
	if status := p.git("status", "--short", "--ignored"); status != "M start.sh" {
		t.Errorf("the checkout was touched: %s", status)
	}
	if notes := issue().Notes; len(notes) != 1 || !strings.Contains(notes[0].Body, "traced to "+c[8][:8]) || !strings.Contains(notes[0].Body, "/merge_requests/103") {
		t.Errorf("want the culprit and its merge request in one comment, got %+v", notes)
	}
	for iid, mr := range mergeRequests {
		notes := mr.NotesBy(p.gitlab.Bot)
		if iid != 3 && len(notes) > 0 || iid == 3 && (len(notes) != 1 || !strings.Contains(notes[0].Body, issue().WebURL)) {
			t.Errorf("merge request %d has the notes %+v", iid, notes)
		}
	}

	p.dir = full
	p.push(quick, quick, quick)
	p.record(1, p.commits[len(p.commits)-3:]...)
	p.twice("baseline-keeper", "issues")
	if got := issue(); got.State != gitlabtest.Closed || len(got.Notes) != 2 {
		t.Errorf("want it closed with one more comment, got %+v", got)
	}
}

func TestABisectionResumesAndNamesNoCommitBesideOneThatCrashes(t *testing.T) {
	t.Parallel()
	p := newSlowingProject(t, quick, crashes, slow, slow)
	out := t.TempDir()
	args := []string{"bisect", "--good", p.commits[0], "--out", out, "performance-test"}
	log := p.job(entry.ExitOK, "cperf", args...)
	whole := p.bisection(out)
	if whole.Outcome != artifact.BisectNarrowed || whole.Culprit != "" || whole.Steps[0].To != p.commits[2] || !slices.Equal(whole.Steps[0].Skipped, p.commits[1:2]) {
		t.Fatalf("want the range up to %s, got %+v\n%s", p.commits[2], whole, log)
	}

	// This is the record as it stood before the last comparison.
	stopped := whole
	stopped.Outcome, stopped.Steps, stopped.Comparisons = artifact.BisectUnfinished, nil, whole.Comparisons[:len(whole.Comparisons)-1]
	if err := artifact.Write(filepath.Join(out, artifact.BisectFile), &stopped); err != nil {
		t.Fatal(err)
	}
	log = p.job(entry.ExitOK, "cperf", args...)
	if got := p.bisection(out); got.Outcome != whole.Outcome || strings.Contains(log, "Comparing the ends") || strings.Contains(log, "Trying") {
		t.Errorf("want only the confirmation to be repeated, got %+v\n%s", got, log)
	}
}

func TestReleasesAreBisectedByTheirTagsAndAMissingTagIsToldOnce(t *testing.T) {
	t.Parallel()
	p := newSlowingProject(t, quick, slow)
	p.git("tag", "v1.0", p.commits[0])
	p.git("tag", "v1.1", p.commits[1])
	p.git("remote", "remove", "origin")
	for _, values := range []string{"bad=1.1&component=shop", "bad=1.2&component=shop", "bad=1.1&component=other"} {
		p.gitlab.Project.AddIssue(gitlabtest.Issue{Author: p.gitlab.Bot, Description: "<!-- cperf:degradation " + values + "&good=1.0&test=work -->"})
	}
	log := p.twice("cperf", "bisect", "--issues", "--out", t.TempDir(), "performance-test")
	for i, want := range []string{"traced to " + p.commits[1][:8], `no "1.2"`, ""} {
		if notes := p.gitlab.Project.Issues()[i].Notes; len(notes) != min(len(want), 1) || want != "" && !strings.Contains(notes[0].Body, want) {
			t.Errorf("issue %d: want %q, got %+v\n%s", i+1, want, notes, log)
		}
	}
}

func TestABisectionRefusesWhatItCannotAnswer(t *testing.T) {
	t.Parallel()
	p, out := newSlowingProject(t, quick, crashes), t.TempDir()
	for _, c := range []struct {
		code       int
		args, says string
	}{
		{entry.ExitBadInput, "--bad HEAD", "give --good"},
		{entry.ExitBadInput, "--good HEAD --bad HEAD~1", "swap them"},
		{entry.ExitBadInput, "--good HEAD", "both"},
		{entry.ExitBadInput, "--good v9", `"v9"`},
		{entry.ExitBadInput, "--good HEAD~1 --base-set A=1", "differ only in their commit"},
		{entry.ExitBadInput, "--good HEAD~1 --metric cpu_ms_per_requests", "cpu_ms_per_request"},
		{entry.ExitNotMeasured, "--good HEAD~1", "exit status 7"},
	} {
		if log := p.job(c.code, "cperf", slices.Concat([]string{"bisect", "--out", out}, strings.Fields(c.args))...); !strings.Contains(log, c.says) {
			t.Errorf("%s: want %q in:\n%s", c.args, c.says, log)
		}
	}
	if b := p.bisection(out); b.Outcome != artifact.BisectUnfinished || !strings.Contains(b.Reason, "exit status 7") {
		t.Errorf("an end that crashes gave %+v", b)
	}
	if left, _ := os.ReadDir(p.variables["TMPDIR"]); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestTheBisectJobFollowsThoseThatOpenIssues(t *testing.T) {
	t.Parallel()
	p := newCIProject(t, t.TempDir())
	p.write(".gitlab-ci.yml", "include:\n"+p.include(localTemplate, "component: api")+p.include(baselineTemplate, "component: api")+p.include("bisect", "component: api"))
	p.commit()
	if jobs := p.jobs(); len(jobs) != 1 {
		t.Errorf("a merge request got %+v", jobs)
	}
	p.variables = map[string]string{"CI_COMMIT_BRANCH": "main", "CI_DEFAULT_BRANCH": "main"}
	jobs := p.jobs()
	job := jobs["performance:bisect:api"]
	if len(jobs) != 3 || !job.AllowFailure.Any || (*job.Needs)[0].Job != "baseline:update:api" || jobs["baseline:update:api"].Variables["CPERF_ISSUES"] != "true" {
		t.Errorf("the default branch got %+v", jobs)
	}
}
