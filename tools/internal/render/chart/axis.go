package chart

import (
	"math"
	"strconv"
)

// Axis says how one dimension is laid out. Its range follows the data.
type Axis struct {
	// Format labels the ticks; without it they are bare numbers.
	Format func(float64) string
	// Log needs values above zero; points with others are left out.
	Log bool
	// Whole keeps ticks on whole numbers.
	Whole bool
	// FromZero includes zero in the range.
	FromZero bool
	// Hidden draws no ticks, for a dimension whose values mean nothing alone.
	Hidden bool
}

// Holds reports whether a value can be drawn.
func (a Axis) Holds(value float64) bool {
	return math.Abs(value) < 1e100 && (!a.Log || value > 1e-100)
}

// Label returns the text of a tick.
func (a Axis) Label(value float64) string {
	if a.Format == nil {
		return strconv.FormatFloat(value, 'g', 6, 64)
	}
	return a.Format(value)
}

// Scale maps an axis's range to pixels.
type Scale struct {
	Axis
	Low, High, From, To float64
}

// Fit widens the data's range by a share of itself on each side, and further if
// it is so narrow that its ticks would all read the same.
func (a Axis) Fit(low, high, padding, from, to float64) Scale {
	if a.Log {
		low, high = math.Log(low), math.Log(high)
		room := max((high-low)*padding, (0.05-(high-low))/2)
		return Scale{a, math.Exp(low - room), math.Exp(high + room), from, to}
	}
	room := max((high-low)*padding, (0.05*math.Abs(high)-(high-low))/2)
	if room == 0 && low == high {
		room = 1
	}
	if low >= 0 && (a.FromZero || low < room) {
		return Scale{a, 0, high + room, from, to}
	}
	return Scale{a, low - room, high + room, from, to}
}

// Pixel returns where a value is drawn.
func (s Scale) Pixel(value float64) float64 {
	share := (value - s.Low) / (s.High - s.Low)
	if s.Log {
		share = math.Log(value/s.Low) / math.Log(s.High/s.Low)
	}
	return s.From + share*(s.To-s.From)
}

// Ticks returns round values inside the range, about as many as wanted.
func (s Scale) Ticks(want int) []float64 {
	switch {
	case s.Hidden:
		return nil
	case s.Log && s.High/s.Low > 6:
		return s.logTicks(want)
	}
	rough := (s.High - s.Low) / float64(want)
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if step*factor*1.3 >= rough {
			step *= factor
			break
		}
	}
	if s.Whole {
		step = max(step, 1)
	}
	var ticks []float64
	for n := math.Ceil(s.Low / step); n*step <= s.High && len(ticks) < 2*want; n++ {
		ticks = append(ticks, n*step)
	}
	return ticks
}

func (s Scale) logTicks(want int) []float64 {
	decades := math.Log10(s.High / s.Low)
	factors := []float64{1, 2, 5}
	if decades*3 > float64(want)+2 {
		factors = factors[:1]
	}
	var ticks []float64
	for power := math.Floor(math.Log10(s.Low)); power <= math.Log10(s.High); power += math.Ceil(decades / float64(want)) {
		for _, factor := range factors {
			if tick := factor * math.Pow(10, power); tick >= s.Low && tick <= s.High {
				ticks = append(ticks, tick)
			}
		}
	}
	return ticks
}
