package chart

import (
	"cmp"
	"encoding/xml"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAPlotIsWellFormedAndInsideItsBoxForAnyData(t *testing.T) {
	value := rapid.OneOf(rapid.Float64(), rapid.Float64Range(0, 10), rapid.SampledFrom([]float64{0, 1, math.NaN(), math.Inf(1)}))
	point := rapid.Custom(func(t *rapid.T) Point { return Point{value.Draw(t, "x"), value.Draw(t, "y")} })
	rapid.Check(t, func(t *rapid.T) {
		points := append(rapid.SliceOf(point).Draw(t, "points"), Point{1, 1})
		svg := string(Plot{
			Description: `"><script>`, Width: 300, Height: 100,
			X: Axis{Log: rapid.Bool().Draw(t, "log")}, Y: Axis{FromZero: rapid.Bool().Draw(t, "zero")},
			Series: []Series{{Name: "</title><script>", Points: points}},
		}.SVG())
		var parsed struct {
			Dots []struct {
				X float64 `xml:"cx,attr"`
				Y float64 `xml:"cy,attr"`
			} `xml:"g>circle"`
		}
		if err := xml.Unmarshal([]byte(svg), &parsed); err != nil || len(parsed.Dots) == 0 || strings.Contains(svg, "<script") || strings.Contains(svg, "NaN") {
			t.Fatalf("%v in %s", err, svg)
		}
		for _, dot := range parsed.Dots {
			if dot.X < 0 || dot.X > 300 || dot.Y < 0 || dot.Y > 100 {
				t.Fatalf("a dot at %v in %s", dot, svg)
			}
		}
	})
}

func TestAPlotWithoutPointsIsNotDrawn(t *testing.T) {
	if svg := (Plot{X: Axis{Log: true}, Series: []Series{{Points: []Point{{0, 1}}}}}).SVG(); svg != "" {
		t.Errorf("got %s", svg)
	}
}

func TestDensityPeaksAtTheModeAndHasOneAreaWhateverTheCount(t *testing.T) {
	var areas []float64
	for _, count := range []float64{1, 1e6} {
		curve := Density([]Point{{2, 3 * count}, {20, 2 * count}}, 1, 50)
		if peak := slices.MaxFunc(curve, func(a, b Point) int { return cmp.Compare(a.Y, b.Y) }); math.Abs(peak.X-2) > 0.05 {
			t.Errorf("the peak is at %g", peak.X)
		}
		area := 0.0
		for _, point := range curve {
			area += point.Y
		}
		areas = append(areas, area)
	}
	if math.Abs(areas[0]/areas[1]-1) > 0.01 {
		t.Errorf("the areas are %v", areas)
	}
}

func TestAnIntervalPastTheEdgeGetsAnArrow(t *testing.T) {
	for high, arrows := range map[float64]int{1.5: 0, 40: 1} {
		if svg := (Interval{Estimate: 1, Low: 0.5, High: high, HalfWidth: 2}).SVG(); strings.Count(string(svg), "<path") != arrows {
			t.Errorf("want %d arrows in %s", arrows, svg)
		}
	}
}
