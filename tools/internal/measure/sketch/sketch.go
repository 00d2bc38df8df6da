// Package sketch holds a distribution in bounded memory, in a form that can be
// stored and merged. Count, minimum, maximum and sum are exact. So are the
// quantiles up to 1,024 distinct values; beyond that they are within 0.2%
// (DDSketch, after Masson, Rim and Lee).
package sketch

import (
	"cmp"
	"math"
	"slices"

	"github.com/DataDog/sketches-go/ddsketch"
	"github.com/DataDog/sketches-go/ddsketch/mapping"
	"github.com/DataDog/sketches-go/ddsketch/store"
)

const (
	accuracy   = 0.002
	exactLimit = 1024
)

// The accuracy is a valid constant, so there is no error to handle.
var scale, _ = mapping.NewLogarithmicMapping(accuracy)

// Sketch is a distribution. The zero value is an empty one.
type Sketch struct {
	count, sum, min, max float64
	// exact is in ascending order, and gives way to buckets when it is full.
	exact   []bin
	buckets *ddsketch.DDSketch
}

type bin struct{ value, count float64 }

// Add records one value. NaN and the infinities are ignored.
func (s *Sketch) Add(value float64) {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return
	}
	s.extend(1, value, value, value)
	s.insert(value, 1)
}

// Merge adds all of another sketch's values.
func (s *Sketch) Merge(other *Sketch) {
	if other.count == 0 {
		return
	}
	bins := other.bins()
	if other.buckets != nil {
		s.useBuckets()
	}
	s.extend(other.count, other.sum, other.min, other.max)
	for _, b := range bins {
		s.insert(b.value, b.count)
	}
}

// Count returns the number of values.
func (s *Sketch) Count() float64 { return s.count }

// Sum returns the sum of the values.
func (s *Sketch) Sum() float64 { return s.sum }

// Min returns the smallest value, or NaN if there is none.
func (s *Sketch) Min() float64 { return s.Quantile(0) }

// Max returns the largest value, or NaN if there is none.
func (s *Sketch) Max() float64 { return s.Quantile(1) }

// Quantile returns the value at q, from 0 to 1, or NaN for an empty sketch. Like
// k6, it interpolates linearly at position q × (n − 1) of the sorted values.
func (s *Sketch) Quantile(q float64) float64 { return s.Quantiles(q)[0] }

// Quantiles is Quantile for several at the cost of one.
func (s *Sketch) Quantiles(qs ...float64) []float64 {
	var bins []bin
	values := make([]float64, len(qs))
	for i, q := range qs {
		switch {
		case s.count == 0:
			values[i] = math.NaN()
		case q <= 0:
			values[i] = s.min
		case q >= 1:
			values[i] = s.max
		default:
			if bins == nil {
				bins = s.bins()
			}
			rank, fraction := math.Modf(q * (s.count - 1))
			low, high := s.at(bins, rank), s.at(bins, rank+1)
			values[i] = low + (high-low)*fraction
		}
	}
	return values
}

// ForEach calls visit for each value, or bucket of close values, in ascending order.
func (s *Sketch) ForEach(visit func(value, count float64)) {
	for _, b := range s.bins() {
		visit(s.clamp(b.value), b.count)
	}
}

func (s *Sketch) at(bins []bin, rank float64) float64 {
	if rank == 0 {
		return s.min
	}
	if rank < s.count-1 {
		for _, b := range bins {
			if rank -= b.count; rank < 0 {
				return s.clamp(b.value)
			}
		}
	}
	return s.max
}

func (s *Sketch) clamp(value float64) float64 { return min(max(value, s.min), s.max) }

func (s *Sketch) extend(count, sum, low, high float64) {
	if s.count == 0 || low < s.min {
		s.min = low
	}
	if s.count == 0 || high > s.max {
		s.max = high
	}
	s.count += count
	s.sum += sum
}

func (s *Sketch) insert(value, count float64) {
	if s.buckets == nil {
		i, found := slices.BinarySearchFunc(s.exact, bin{value: value}, byValue)
		switch {
		case found:
			s.exact[i].count += count
			return
		case len(s.exact) < exactLimit:
			s.exact = slices.Insert(s.exact, i, bin{value, count})
			return
		}
		s.useBuckets()
	}
	limit := scale.MaxIndexableValue()
	_ = s.buckets.AddWithCount(min(max(value, -limit), limit), count) // fails only out of this range
}

func (s *Sketch) useBuckets() {
	if s.buckets != nil {
		return
	}
	s.buckets = ddsketch.NewDDSketchFromStoreProvider(scale, store.BufferedPaginatedStoreConstructor)
	for _, b := range s.exact {
		s.insert(b.value, b.count)
	}
	s.exact = nil
}

func (s *Sketch) bins() []bin {
	if s.buckets == nil {
		return s.exact
	}
	var bins []bin
	s.buckets.ForEach(func(value, count float64) (stop bool) {
		bins = append(bins, bin{value, count})
		return false
	})
	slices.SortFunc(bins, byValue)
	return bins
}

func byValue(a, b bin) int { return cmp.Compare(a.value, b.value) }
