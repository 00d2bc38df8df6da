package wording

import (
	"cmp"
	"html/template"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

type Cell struct {
	// Text is head's figure, and Before base's, if there is one.
	Text, Before string
	Severity     Severity
	Chart        template.HTML
}

func TextCells(texts ...string) []Cell {
	cells := make([]Cell, len(texts))
	for i, text := range texts {
		cells[i].Text = text
	}
	return cells
}

// Sides is one test's entries. base is nil without a comparison.
type Sides struct{ Base, Head *artifact.Test }

// Each returns the entries that exist, base first.
func (s Sides) Each() []*artifact.Test {
	if s.Base == nil {
		return []*artifact.Test{s.Head}
	}
	return []*artifact.Test{s.Base, s.Head}
}

// PairCell shows head's figure, after base's where that was measured.
func PairCell(base, head *float64, format func(float64) string) Cell {
	cell := Cell{Text: IfMeasured(head, format)}
	if base != nil {
		cell.Before = format(*base)
	}
	return cell
}

func StatsOrNone(stats *artifact.Stats) artifact.Stats { return *cmp.Or(stats, &artifact.Stats{}) }
