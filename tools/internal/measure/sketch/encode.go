package sketch

import (
	"encoding/binary"
	"errors"
	"math"
)

// An encoded sketch is one of these bytes; the sum, minimum and maximum as
// little-endian doubles; the number of bins; and each bin's position and count.
// An exact bin's position is its value as a double. A bucket's is a varint: four
// times its index, plus 0, 1 or 2 for a negative, zero or positive value.
//
// The library's own encoding is not used, as its decoder skips over errors and
// allocates whatever a damaged index asks for.
const (
	formatExact   = 1
	formatBuckets = 2
)

var errDamaged = errors.New("the sketch is damaged, or in a newer format")

// Encode returns the sketch in the form that results.json stores.
func (s *Sketch) Encode() []byte {
	data := []byte{formatExact}
	if s.buckets != nil {
		data[0] = formatBuckets
	}
	for _, value := range []float64{s.sum, s.min, s.max} {
		data = binary.LittleEndian.AppendUint64(data, math.Float64bits(value))
	}
	bins := s.bins()
	data = binary.AppendUvarint(data, uint64(len(bins)))
	for _, b := range bins {
		if s.buckets == nil {
			data = binary.LittleEndian.AppendUint64(data, math.Float64bits(b.value))
		} else {
			data = binary.AppendVarint(data, bucketPosition(b.value))
		}
		data = binary.AppendUvarint(data, uint64(b.count))
	}
	return data
}

// Decode reads what Encode wrote.
func Decode(data []byte) (*Sketch, error) {
	if len(data) == 0 || data[0] != formatExact && data[0] != formatBuckets {
		return nil, errDamaged
	}
	in := decoder{rest: data[1:]}
	s := &Sketch{sum: in.double(), min: in.double(), max: in.double()}
	position := in.double
	if data[0] == formatBuckets {
		s.useBuckets()
		position = in.bucket
	}
	for range in.uvarint() {
		value, count := position(), float64(in.uvarint())
		if in.failed || count == 0 || !finite(value) {
			return nil, errDamaged
		}
		s.count += count
		s.insert(value, count)
	}
	if in.failed || len(in.rest) > 0 || !finite(s.min) || !finite(s.max) || s.min > s.max {
		return nil, errDamaged
	}
	return s, nil
}

func finite(value float64) bool { return math.Abs(value) <= math.MaxFloat64 }

func bucketPosition(value float64) int64 {
	switch {
	case value < 0:
		return int64(scale.Index(-value)) << 2
	case value > 0:
		return int64(scale.Index(value))<<2 + 2
	}
	return 1
}

// decoder reads numbers until the data runs out, and then zeros.
type decoder struct {
	rest   []byte
	failed bool
}

func (d *decoder) double() float64 {
	var bits uint64
	size, _ := binary.Decode(d.rest, binary.LittleEndian, &bits) // size is 0 on failure
	d.advance(size)
	return math.Float64frombits(bits)
}

func (d *decoder) uvarint() uint64 {
	value, size := binary.Uvarint(d.rest)
	d.advance(size)
	return value
}

func (d *decoder) bucket() float64 {
	position, size := binary.Varint(d.rest)
	d.advance(size)
	return float64(position&3-1) * scale.Value(int(position>>2))
}

func (d *decoder) advance(size int) {
	if size <= 0 {
		d.failed = true
		return
	}
	d.rest = d.rest[size:]
}
