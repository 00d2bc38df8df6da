package sketch

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func of(values []float64) *Sketch {
	s := &Sketch{}
	for _, value := range values {
		s.Add(value)
	}
	return s
}

func latencies(seed uint64, n int) []float64 {
	random := rand.New(rand.NewPCG(seed, 1))
	values := make([]float64, n)
	for i := range values {
		values[i] = math.Exp(2 * random.NormFloat64())
	}
	return values
}

func checkQuantiles(t *testing.T, s *Sketch, values []float64, tolerance float64) {
	t.Helper()
	sorted := slices.Sorted(slices.Values(values))
	if s.Count() != float64(len(values)) || s.Min() != sorted[0] || s.Max() != sorted[len(sorted)-1] {
		t.Errorf("count, min and max are %v, %v and %v", s.Count(), s.Min(), s.Max())
	}
	for _, q := range []float64{0.001, 0.1, 0.5, 0.9, 0.95, 0.99, 0.9999} {
		position := q * float64(len(sorted)-1)
		low, high := sorted[int(position)], sorted[int(math.Ceil(position))]
		want := low + (high-low)*(position-math.Floor(position))
		if got := s.Quantile(q); math.Abs(got-want) > (tolerance+1e-12)*math.Abs(want) {
			t.Errorf("quantile %v of %d values is %v, want %v", q, len(values), got, want)
		}
	}
}

func TestQuantilesAreExactWhileValuesAreFew(t *testing.T) {
	for _, n := range []int{1, 2, 3, 200, exactLimit} {
		values := latencies(uint64(n), n)
		checkQuantiles(t, of(values), values, 0)
	}
	repeated := slices.Repeat([]float64{-3, 0, 200, 200, 250}, 5000)
	checkQuantiles(t, of(repeated), repeated, 0)
}

func TestMergedAndDecodedSketchesKeepTheirAccuracy(t *testing.T) {
	for seed := range uint64(20) {
		values := append(latencies(seed, 500+400*int(seed)), 0, 0, -1, -250)
		merged := &Sketch{}
		for part := range slices.Chunk(values, 300+100*int(seed)) {
			decoded, err := Decode(of(part).Encode())
			if err != nil {
				t.Fatal(err)
			}
			if !bytes.Equal(decoded.Encode(), of(part).Encode()) {
				t.Fatal("decoding changed the sketch")
			}
			merged.Merge(decoded)
		}
		checkQuantiles(t, merged, values, accuracy)
		if want := of(values).Sum(); math.Abs(merged.Sum()-want) > 1e-6 {
			t.Errorf("sum is %v, want %v", merged.Sum(), want)
		}
	}
}

func TestForEachAscendsAndCoversEveryValue(t *testing.T) {
	s := of(append(latencies(1, 5000), -2, -7, 0, math.NaN()))
	last, total := s.Min(), 0.0
	s.ForEach(func(value, count float64) {
		if value < last || value > s.Max() {
			t.Errorf("%v follows %v", value, last)
		}
		last, total = value, total+count
	})
	if total != 5003 {
		t.Errorf("counts add up to %v", total)
	}
}

func TestEmptySketchHasNoQuantile(t *testing.T) {
	if got := new(Sketch).Quantile(0.5); !math.IsNaN(got) {
		t.Errorf("got %v", got)
	}
}

func TestDecodeRefusesEveryTruncation(t *testing.T) {
	for _, n := range []int{5, 1100} {
		data := of(latencies(2, n)).Encode()
		for size := 0; size < len(data); size += 1 + size/50 {
			if _, err := Decode(data[:size]); err == nil {
				t.Fatalf("accepted %d of %d bytes", size, len(data))
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(of(latencies(1, 4)).Encode())
	f.Add(of(latencies(1, 1100)).Encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := Decode(data)
		if err != nil || s.Count() == 0 {
			return
		}
		s.ForEach(func(value, count float64) {
			if !(value >= s.Min() && value <= s.Max() && count > 0) {
				t.Errorf("%v × %v lies outside %v to %v", count, value, s.Min(), s.Max())
			}
		})
	})
}
