package artifact

// BisectFile is the name of a bisection's record in its output folder.
const BisectFile = "bisect.json"

// Focus has a comparison stop as soon as one metric is decided.
type Focus struct {
	Metric  string `json:"metric"`
	Request string `json:"request,omitempty"`
	// Step is the worsening that is either there or not, as compare.StepIn gives it. 0 means unknown.
	Step float64 `json:"step,omitempty"`
	// Probe asks only which of the two is likelier. Otherwise a step must be proven, as for any verdict.
	Probe bool `json:"probe,omitempty"`
}

// BisectOutcome is how a bisection ended.
type BisectOutcome string

// The outcomes of a bisection.
const (
	// BisectCulprit means that one commit was confirmed, and BisectNarrowed that several are left.
	BisectCulprit  BisectOutcome = "culprit"
	BisectNarrowed BisectOutcome = "narrowed"
	// BisectSeveral means that the slowdown came in separate parts.
	BisectSeveral BisectOutcome = "several_steps"
	BisectGradual BisectOutcome = "gradual"
	// BisectNoDifference means that bad was not shown to be worse than good.
	BisectNoDifference BisectOutcome = "no_difference"
	// BisectUnfinished is no answer. The same command resumes it.
	BisectUnfinished BisectOutcome = "unfinished"
)

// Bisection is bisect.json, a public format.
type Bisection struct {
	Header
	Component string        `json:"component,omitempty"`
	Good      string        `json:"good"`
	Bad       string        `json:"bad"`
	Outcome   BisectOutcome `json:"outcome"`
	// Culprit is a full commit id. It is absent unless one commit was confirmed as the cause.
	Culprit string `json:"culprit,omitempty"`
	// Reason says why a bisection is unfinished, or what the ends showed if they do not differ.
	Reason string `json:"reason,omitempty"`
	// Commits is how many were searched.
	Commits int `json:"commits"`
	// Ends is the change from good to bad that was traced.
	Ends *Finding `json:"ends,omitempty"`
	// Untraced holds the leading regression of each other test between the ends.
	Untraced []Finding `json:"untraced,omitempty"`
	// Steps has the oldest first.
	Steps    []BisectStep `json:"steps,omitempty"`
	Warnings []string     `json:"warnings,omitempty"`
	// Settings is a digest of the scripts and flags. Only under the same ones is a bisection resumed.
	Settings    string             `json:"settings,omitempty"`
	Comparisons []BisectComparison `json:"comparisons"`
}

func (*Bisection) kind() kind { return kind{BisectFile, "cperf bisect", "comparisons"} }

// BisectStep is a part of a slowdown, which lies in the commits From..To.
type BisectStep struct {
	From    string `json:"from"`
	To      string `json:"to"`
	Commits int    `json:"commits"`
	// Confirmed is true if To was proven worse than From, its first parent. Subject, Author and Merge describe To.
	Confirmed bool   `json:"confirmed,omitempty"`
	Subject   string `json:"subject,omitempty"`
	Author    string `json:"author,omitempty"`
	Merge     bool   `json:"merge,omitempty"`
	// Gradual is true if the slowdown is spread over the commits.
	Gradual bool `json:"gradual,omitempty"`
	// Diverged is true if From is no ancestor of To, so that the cause may be a gain that only From has.
	Diverged bool `json:"diverged,omitempty"`
	// Skipped lists the commits in between that could not be measured.
	Skipped []string `json:"skipped,omitempty"`
	Finding Finding  `json:"finding"`
	Causes  []Cause  `json:"causes,omitempty"`
	Notices []Notice `json:"notices,omitempty"`
}

// BisectComparison is one paired run of a bisection.
type BisectComparison struct {
	Base string `json:"base"`
	Head string `json:"head"`
	// Purpose is ends, probe, confirm or remainder.
	Purpose string `json:"purpose"`
	// Dir holds its artifacts, below the bisection's folder.
	Dir   string  `json:"dir"`
	WallS float64 `json:"wall_s"`
	// Failure says why head could not be measured. The fields after it are then absent.
	Failure string   `json:"failure,omitempty"`
	Finding *Finding `json:"finding,omitempty"`
	// Step is the worsening, as in Focus.
	Step    float64  `json:"step,omitempty"`
	Causes  []Cause  `json:"causes,omitempty"`
	Notices []Notice `json:"notices,omitempty"`
}
