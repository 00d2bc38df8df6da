// Package htmlpage writes report.html and history.html, and lends their parts to other pages.
// A page loads nothing and runs nothing.
package htmlpage

import (
	_ "embed"
	"fmt"
	"html/template"
	"slices"
	"sync"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

var (
	//go:embed report.html
	reportSource string
	//go:embed report.css
	BaseCSS string

	reportTemplate = Parse("page", `{{template "report" .}}`)
)

// Parse returns a page that can use the report's parts. It is parsed on
// first use, which most runs of most binaries never come to.
func Parse(name, source string) func() *template.Template {
	return sync.OnceValue(func() *template.Template {
		return template.Must(template.Must(template.New("report").Parse(reportSource)).New(name).Parse(source))
	})
}

type Fact struct{ Name, Value string }

// Panel is a titled chart, with the figures behind it if there are any.
type Panel struct {
	Title   string
	Chart   template.HTML
	Figures Grid
}

// Grid is a table. Its first column holds names, and the others figures.
type Grid struct {
	Title   string
	Columns []string
	Rows    [][]wording.Cell
	// Folded hides a long table behind its title.
	Folded bool
}

func RunFacts(results *artifact.Results) []Fact {
	var facts []Fact
	for _, variant := range results.Variants {
		facts = append(facts, Fact{usertext.Bare(variant.Name), usertext.SingleLine(wording.Origin(variant), usertext.MaxSentenceRunes)})
	}
	facts = append(facts, Fact{"commit", fmt.Sprintf("%.8s", results.Commit)}, Fact{"branch", usertext.Bare(results.Branch)})
	if !results.Time.IsZero() {
		facts = append(facts, Fact{"date", results.Time.UTC().Format("2006-01-02 15:04 UTC")})
	}
	facts = append(facts, Fact{"machine", wording.Machine(results.Hardware, usertext.Bare)}, Fact{"time", wording.TimingFacts(results.Timings)})
	return slices.DeleteFunc(facts, func(fact Fact) bool { return fact.Value == "" })
}
