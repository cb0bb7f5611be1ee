package kernel

import "math"

const (
	// panelWidth is how many outputs have their weights interleaved.
	panelWidth = 16
	// groupSize is how many inputs one dot-product instruction sums.
	groupSize = 4
	// alignment is the width of the widest tile. A matrix's sizes are padded to it.
	alignment = 64
)

// Pad rounds a width up to the one that kernels work on.
func Pad(n int) int { return (n + alignment - 1) / alignment * alignment }

// A Matrix is a linear layer, packed for [Set.Multiply].
type Matrix struct {
	inputs, outputs int // multiples of alignment
	// weights is laid out as [outputs/16][inputs/4][16][4], with weightOffset added to each.
	weights      []uint8
	scales, bias []float32 // by output
	// limit is the largest norm that a lane of the quantized input may have. See block.
	limit float32
}

// A Row is the weights of one output. Weights that it lacks are zeros.
type Row struct {
	Values      []int8
	Scale, Bias float32
}

// Pack returns the matrix whose rows row returns. Both sizes are padded with zeros.
// Pack is done with one row's Values before it asks for the next.
func Pack(outputs, inputs int, row func(output int) Row) *Matrix {
	m := &Matrix{inputs: Pad(inputs), outputs: Pad(outputs)}
	m.weights = make([]uint8, m.outputs*m.inputs)
	m.scales = make([]float32, m.outputs)
	m.bias = make([]float32, m.outputs)
	values := make([]int8, m.inputs)
	var largest int32
	for output := range m.outputs {
		clear(values)
		if output < outputs {
			r := row(output)
			copy(values, r.Values)
			m.scales[output], m.bias[output] = r.Scale, r.Bias
		}
		largest = max(largest, m.setRow(output, values))
	}
	m.limit = inputLimit(largest)
	return m
}

// setRow stores an output's weights, and returns the largest squared norm of their lanes.
func (m *Matrix) setRow(output int, values []int8) (largest int32) {
	at := m.index(output, 0)
	for ; len(values) > 0; values = values[blockSize:] {
		var even, odd int32
		for i := 0; i < blockSize; i += groupSize {
			v, w := (*[groupSize]int8)(values[i:]), (*[groupSize]uint8)(m.weights[at:])
			w[0], w[1], w[2], w[3] = stored(v[0]), stored(v[1]), stored(v[2]), stored(v[3])
			even += square(v[0]) + square(v[1])
			odd += square(v[2]) + square(v[3])
			at += panelWidth * groupSize
		}
		largest = max(largest, even, odd)
	}
	return largest
}

// index returns where a weight is in m.weights.
func (m *Matrix) index(output, input int) int {
	panel := output / panelWidth * panelWidth * m.inputs
	return panel + input/groupSize*groupSize*panelWidth + output%panelWidth*groupSize + input%groupSize
}

// inputLimit returns the largest norm of an input's lane at which AVX2's 16-bit sums are
// exact, for weights whose lanes have at most this squared norm.
func inputLimit(squaredNorm int32) float32 {
	// A dot product is at most the product of the norms, and rounding a lane's 16 values
	// adds at most 2 to its norm.
	const rounding = 2.01
	return min(maxLaneNorm, float32(math.MaxInt16/math.Sqrt(float64(squaredNorm))-rounding))
}

func square(v int8) int32 { return int32(v) * int32(v) }

// stored returns the byte that holds a weight, and weight is its inverse.
func stored(w int8) uint8  { return uint8(w) + weightOffset }
func weight(b uint8) int32 { return int32(int8(b - weightOffset)) }

// Inputs returns the padded width of the layer's input.
func (m *Matrix) Inputs() int { return m.inputs }

// Outputs returns the padded width of the layer's output.
func (m *Matrix) Outputs() int { return m.outputs }

// Split returns matrices that share m's weights, and have up to n of its outputs each, in
// order. An input that is quantized for one of them fits all.
func (m *Matrix) Split(n int) (parts []*Matrix) {
	require(n > 0 && n == Pad(n))
	for from := 0; from < m.outputs; from += n {
		to := min(from+n, m.outputs)
		part := *m
		part.outputs = to - from
		part.weights = m.weights[from*m.inputs : to*m.inputs]
		part.scales, part.bias = m.scales[from:to], m.bias[from:to]
		parts = append(parts, &part)
	}
	return parts
}
