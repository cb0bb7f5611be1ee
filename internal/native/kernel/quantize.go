package kernel

import (
	"math"
	"slices"
)

const (
	blockSize = 32

	// maxLaneNorm keeps the magnitudes of two adjacent values at 128 or less in all, so that
	// VPMADDUBSW, which adds their products with two unsigned bytes, never saturates.
	maxLaneNorm = 89
	// minSquaredNorm stands in for that of a row of zeros, which cannot be divided by.
	minSquaredNorm = 1e-30
)

// A block is 32 quantized values. AVX2 sums their products in two 16-bit lanes: one for the
// first two values of every four, and one for the other two. That is twice as fast as
// widening each product. A row is scaled so that no lane's sum can overflow.
type block struct {
	// offsets holds −weightOffset times each lane's sum, modulo 2¹⁶, which undoes that offset.
	offsets [2]int16
	values  [blockSize]int8
}

// lane returns the lane of a block's i-th value.
func lane(i int) int { return i / 2 % 2 }

// A rowScale turns a row's integer sums into real ones, as (sum + offset) × scale.
type rowScale struct {
	scale  float32
	offset int32 // undoes weightOffset
}

// Quantized is a layer's input in int8. The zero value is empty, and its memory is reused.
type Quantized struct {
	rows   []rowScale
	blocks []block // the rows, one after another
	limit  float32 // no lane's norm is larger, but for rounding
}

// Quantize sets dst to the rows of x, which is an input for w.
func (s *Set) Quantize(dst *Quantized, x []float32, w *Matrix) {
	s.quantizeRows(dst, x, w.inputs, w.limit)
}

func (s *Set) quantizeRows(dst *Quantized, x []float32, width int, limit float32) {
	require(len(x)%width == 0)
	dst.limit = limit
	dst.rows = dst.rows[:0]
	dst.blocks = slices.Grow(dst.blocks[:0], len(x)/blockSize)[:len(x)/blockSize]
	for at := 0; at < len(x); at += width {
		scale, sum := s.quantize(dst.blocks[at/blockSize:(at+width)/blockSize], x[at:at+width], limit)
		dst.rows = append(dst.rows, rowScale{scale: scale, offset: -weightOffset * sum})
	}
}

// quantizeGo scales x so that its largest lane has the norm limit, and rounds it into dst.
// It returns what to multiply the values by to get x back, and their sum.
func quantizeGo(dst []block, x []float32, limit float32) (scale float32, sum int32) {
	var largest float32 = minSquaredNorm
	for values := range slices.Chunk(x, blockSize) {
		var squares [2]float32
		for i, v := range values {
			squares[lane(i)] += v * v
		}
		largest = max(largest, squares[0], squares[1])
	}
	norm := float32(math.Sqrt(float64(largest)))
	factor := limit / norm
	for b := range dst {
		dst[b].offsets = [2]int16{}
		for i, v := range x[b*blockSize:][:blockSize] {
			rounded := int8(math.RoundToEven(float64(v * factor)))
			dst[b].values[i] = rounded
			dst[b].offsets[lane(i)] -= weightOffset * int16(rounded)
			sum += int32(rounded)
		}
	}
	return norm / limit, sum
}
