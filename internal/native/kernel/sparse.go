package kernel

import (
	"math"
	"slices"
)

// A SparseMatrix is a linear layer that follows a ReLU, and reads only the weights of the
// inputs that are not zero. Those are about a fifth in Bergamot's models, and a twentieth in T5.
type SparseMatrix struct {
	inputs, outputs int // multiples of alignment
	// weights is laid out as [outputs/64][inputs][64], so that an input has one cache line in each panel.
	weights      []int8
	scales, bias []float32 // by output
}

// PackSparse is like [Pack].
func PackSparse(outputs, inputs int, row func(output int) Row) *SparseMatrix {
	m := &SparseMatrix{inputs: Pad(inputs), outputs: Pad(outputs)}
	m.weights = make([]int8, m.outputs*m.inputs)
	m.scales = make([]float32, m.outputs)
	m.bias = make([]float32, m.outputs)
	for output := range outputs {
		r, column := row(output), m.panel(output)[output%alignment:]
		m.scales[output], m.bias[output] = r.Scale, r.Bias
		for input, v := range r.Values {
			column[input*alignment] = v
		}
	}
	return m
}

// panel returns the panel that has an output's weights.
func (m *SparseMatrix) panel(output int) []int8 {
	return m.weights[output/alignment*alignment*m.inputs:][:alignment*m.inputs]
}

// An entry is an input that is not zero. Its low byte is its value, from 1 to maxEntryValue,
// and the rest is the offset of its weights in a panel.
type entry = uint32

const (
	// maxEntryValue lets VPMADDUBSW add two products without saturating.
	maxEntryValue = 127
	// minLargest stands in for the largest input of a row of zeros, which cannot be divided by.
	minLargest = 1e-30
)

// Sparse is the input of a [SparseMatrix]. The zero value is empty, and its memory is reused.
type Sparse struct {
	entries []entry
	rows    []sparseRow
}

// A sparseRow has the entries from one place to another. Zeros pad them to a multiple of groupSize.
type sparseRow struct {
	from, to int
	scale    float32
}

// AddSparse applies ReLU and then the layer w to each row of x, and adds the results to dst.
// It overwrites scratch.
func (s *Set) AddSparse(dst, x []float32, w *SparseMatrix, scratch *Sparse) {
	require(len(x)%w.inputs == 0 && len(dst) == len(x)/w.inputs*w.outputs)
	entries, rows := scratch.entries[:0], scratch.rows[:0]
	for row := range slices.Chunk(x, w.inputs) {
		from, largest := len(entries), max(s.maximum(row), minLargest)
		entries = slices.Grow(entries, len(row))
		entries = entries[:from+s.compress(entries[from:from+len(row)], row, maxEntryValue/largest)]
		for len(entries)%groupSize != 0 {
			entries = append(entries, 0)
		}
		rows = append(rows, sparseRow{from: from, to: len(entries), scale: largest / maxEntryValue})
	}
	scratch.entries, scratch.rows = entries, rows

	for output := 0; output < w.outputs; output += alignment {
		panel, scales, bias := w.panel(output), w.scales[output:], w.bias[output:]
		if 4*len(entries) > w.inputs {
			preload(panel)
		}
		for r, row := range rows {
			s.addPanel(dst[r*w.outputs+output:], entries[row.from:row.to], row.scale, panel, scales, bias)
		}
	}
}

// preload reads a panel into the cache. Memory delivers all of it in order sooner than a
// quarter of it at random. The result, and the lack of inlining, keep the reads from being optimized away.
//
//go:noinline
func preload(panel []int8) (sum int8) {
	for i := 0; i < len(panel); i += alignment {
		sum += panel[i]
	}
	return sum
}

// compressGo writes an entry for each value of x that is above 0 when it is multiplied by
// factor and rounded, and returns their number. dst is as long as x, and all of it may change.
func compressGo(dst []entry, x []float32, factor float32) int {
	n := 0
	for i, v := range x {
		if scaled := v * factor; scaled > 0.5 {
			dst[n] = entry(i*alignment)<<8 | entry(uint8(math.RoundToEven(float64(scaled))))
			n++
		}
	}
	return n
}

// addPanelGo adds one panel's 64 outputs to the start of dst. There may be no entries.
func addPanelGo(dst []float32, entries []entry, scale float32, panel []int8, scales, bias []float32) {
	var sums [alignment]int32
	for _, e := range entries {
		for i, w := range panel[e>>8:][:alignment] {
			sums[i] += int32(e&0xff) * int32(w)
		}
	}
	for i, sum := range sums {
		dst[i] += float32(sum)*scale*scales[i] + bias[i]
	}
}
