package artifact

import (
	"slices"
	"time"
)

// The names in the output folder of a version comparison.
const (
	ReleasesFile   = "releases.json"
	ResultsDir     = "results"
	ComparisonsDir = "comparisons"
)

// Releases is releases.json, a public format: every listed version and every
// pair of them that was compared, with all that publishing needs.
type Releases struct {
	Header
	Subject
	Time time.Time `json:"time,omitzero"`
	// Variable is the variable that carried the versions.
	Variable string `json:"variable,omitempty"`
	// Folder is the test folder, from the root of the repository.
	Folder string `json:"folder,omitempty"`
	// Versions is in the order of versions.yml, oldest first.
	Versions   []Release    `json:"versions"`
	Pairs      []Pair       `json:"pairs"`
	Publishing Publishing   `json:"publishing,omitzero"`
	Suite      SuiteChanges `json:"suite,omitzero"`
	Warnings   []string     `json:"warnings,omitempty"`
}

func (*Releases) kind() kind { return kind{ReleasesFile, "version-matrix", "versions"} }

// Publishing is what the maintainer adds to the measurements, and who hears of a degradation.
type Publishing struct {
	// Stakeholders are GitLab user or group names, without the @.
	Stakeholders []string `json:"stakeholders,omitempty"`
	// TestStakeholders holds further ones by test name.
	TestStakeholders map[string][]string `json:"test_stakeholders,omitempty"`
	// Labels go on every degradation issue.
	Labels []string `json:"labels,omitempty"`
	// Text is Markdown for the site and the post.
	Text string `json:"text,omitempty"`
	// TestDescriptions says what each test does.
	TestDescriptions map[string]string `json:"test_descriptions,omitempty"`
	Advisories       []Advisory        `json:"advisories,omitempty"`
}

// Advisory is what the maintainer tells users about a degradation.
type Advisory struct {
	Test string `json:"test"`
	// Since is one of the versions that the degradation affects.
	Since      string `json:"since"`
	Affects    string `json:"affects,omitempty"`
	Workaround string `json:"workaround,omitempty"`
	// FixedIn names a release, which need not be listed. It is a claim, and ends no degradation.
	FixedIn string `json:"fixed_in,omitempty"`
}

// SuiteChanges lists the scripts that differ from those of an earlier day, by their paths.
type SuiteChanges struct {
	Since   time.Time `json:"since"`
	Added   []string  `json:"added,omitempty"`
	Changed []string  `json:"changed,omitempty"`
	Removed []string  `json:"removed,omitempty"`
}

// VersionDetails is what versions.yml says of a version, besides its name.
type VersionDetails struct {
	// Value takes the name's place in the variable, and Ref takes it in git.
	Value string `json:"value,omitempty"`
	Ref   string `json:"ref,omitempty"`
	// Variables go to this version alone.
	Variables map[string]string `json:"variables,omitempty"`
	Date      time.Time         `json:"date,omitzero"`
	Link      string            `json:"link,omitempty"`
	Note      string            `json:"note,omitempty"`
}

// Release is one listed version. Its name is safe as a file name.
type Release struct {
	Name string `json:"name"`
	VersionDetails
	// Failure says why the version could not start, which makes it a gap.
	Failure string `json:"failure,omitempty"`
	// Tests holds its levels on Hardware. Levels of two versions may come from
	// two machines, so only a Pair's findings say how they differ.
	Tests    []Level  `json:"tests,omitempty"`
	Hardware Hardware `json:"hardware,omitzero"`
}

// ResultsFile is where the version's figures are, below the output folder.
// The file exists if the version has Tests.
func (r *Release) ResultsFile() string { return ResultsDir + "/" + r.Name + ".csv" }

// Level is what one test measured on one version.
type Level struct {
	Name        string  `json:"name"`
	Passed      bool    `json:"passed"`
	Figures     Figures `json:"figures,omitempty"`
	NotMeasured string  `json:"not_measured,omitempty"`
}

// PairKind says why two versions were compared.
type PairKind string

// The kinds of Pair.
const (
	// PairConsecutive joins two neighbours of the list.
	PairConsecutive PairKind = "consecutive"
	// PairBridge joins the versions on either side of a gap.
	PairBridge PairKind = "bridge"
	// PairRecovery compares a later version with the last one before a degradation.
	PairRecovery PairKind = "recovery"
	// PairCumulative spans steps that are each too small to count, and that add up.
	PairCumulative PairKind = "cumulative"
	// PairExtra was asked for in versions.yml.
	PairExtra PairKind = "extra"
)

// Pair is two versions measured in paired rounds on one machine. In its
// findings, base is Old and head is New.
type Pair struct {
	Old     string   `json:"old"`
	New     string   `json:"new"`
	Kind    PairKind `json:"kind"`
	Verdict Outcome  `json:"verdict"`
	// Time is when the pair was measured.
	Time time.Time `json:"time,omitzero"`
	// Reason says why the pair, or a part of it, was not measured.
	Reason          string        `json:"reason,omitempty"`
	Tests           []TestVerdict `json:"tests,omitempty"`
	Findings        []Finding     `json:"findings,omitempty"`
	RequestFindings []Finding     `json:"request_findings,omitempty"`
	// Added names the tests that only New can run, and Removed those that only Old can.
	Added    []string `json:"added,omitempty"`
	Removed  []string `json:"removed,omitempty"`
	JobURL   string   `json:"job_url,omitempty"`
	Hardware Hardware `json:"hardware,omitzero"`
}

// Measured reports whether both versions ran. Only then has the pair Tests and a ComparisonFile.
func (p *Pair) Measured() bool { return len(p.Tests) > 0 }

// Name is the pair's name in file names.
func (p *Pair) Name() string { return p.Old + "_to_" + p.New }

// ComparisonFile is where the pair's findings are, below the output folder.
func (p *Pair) ComparisonFile() string { return ComparisonsDir + "/" + p.Name() + ".csv" }

// FindingsOf returns one test's findings, most important first, and then those
// of its request names that show a change.
func (p *Pair) FindingsOf(test string) []Finding {
	return slices.DeleteFunc(slices.Concat(p.Findings, p.RequestFindings), func(f Finding) bool {
		return f.Test != test || f.Request != "" && f.Verdict != Regressed && f.Verdict != Improved
	})
}

// Pair returns the direct comparison of two versions, or nil.
func (r *Releases) Pair(older, newer string) *Pair {
	for i := range r.Pairs {
		if r.Pairs[i].Old == older && r.Pairs[i].New == newer {
			return &r.Pairs[i]
		}
	}
	return nil
}

// Index is a version's place in the list. One that has been dropped from the
// list comes before all others.
func (r *Releases) Index(version string) int {
	return slices.IndexFunc(r.Versions, func(v Release) bool { return v.Name == version })
}

// Started returns the names of the versions that are not gaps, in order.
func (r *Releases) Started() []string {
	var names []string
	for _, version := range r.Versions {
		if version.Failure == "" {
			names = append(names, version.Name)
		}
	}
	return names
}

// Chain returns the pairs that lead from each started version to the next, in
// order. One that is not Measured breaks the chain: no ratio spans it.
func (r *Releases) Chain() []*Pair {
	var chain []*Pair
	started := r.Started()
	for i := 1; i < len(started); i++ {
		if pair := r.Pair(started[i-1], started[i]); pair != nil {
			chain = append(chain, pair)
		}
	}
	return chain
}
