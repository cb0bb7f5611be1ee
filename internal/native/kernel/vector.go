package kernel

import (
	"math"
	"slices"
)

// A Norm is a layer normalization or an RMS normalization.
type Norm struct {
	gain, bias []float32 // padded with zeros
	// meanFactor and squareFactor turn the sums of the values and of their squares into
	// means. meanFactor is 0 for an RMS normalization.
	meanFactor, squareFactor float32
	epsilon                  float32
}

// NewNorm returns the normalization of len(gain) values. A nil bias means zeros.
func NewNorm(gain, bias []float32, epsilon float32, rms bool) *Norm {
	n := &Norm{
		gain:         make([]float32, Pad(len(gain))),
		bias:         make([]float32, Pad(len(gain))),
		squareFactor: 1 / float32(len(gain)),
		epsilon:      epsilon,
	}
	copy(n.gain, gain)
	copy(n.bias, bias)
	if !rms {
		n.meanFactor = n.squareFactor
	}
	return n
}

// Normalize normalizes each row of x into dst, which may be x. A row's padding is zeros.
func (s *Set) Normalize(dst, x []float32, n *Norm) {
	width := len(n.gain)
	require(len(dst) == len(x) && len(x)%width == 0)
	for at := 0; at < len(x); at += width {
		s.normalize(dst[at:at+width], x[at:at+width], n)
	}
}

func normalizeGo(dst, x []float32, n *Norm) {
	var sum, squares float32
	for _, v := range x {
		sum += v
		squares += v * v
	}
	mean := sum * n.meanFactor
	variance := max(squares*n.squareFactor-mean*mean, 0)
	factor := 1 / float32(math.Sqrt(float64(variance+n.epsilon)))
	for i, v := range x {
		dst[i] = (v-mean)*factor*n.gain[i] + n.bias[i]
	}
}

// Max returns the largest value of x, whose length is padded.
func (s *Set) Max(x []float32) float32 {
	require(isPadded(x))
	return s.maximum(x)
}

func maximumGo(x []float32) float32 { return slices.Max(x) }

// Recur takes one step of an SSRU. With f = σ(forget), it sets cell to f·cell + (1−f)·input,
// and adds ReLU(cell) to dst. All four have the same padded length.
func (s *Set) Recur(dst, cell, input, forget []float32) {
	require(isPadded(dst) && len(cell) == len(dst) && len(input) == len(dst) && len(forget) == len(dst))
	s.recur(dst, cell, input, forget)
}

func recurGo(dst, cell, input, forget []float32) {
	for i := range dst {
		cell[i] = input[i] + sigmoid(forget[i])*(cell[i]-input[i])
		dst[i] += max(cell[i], 0)
	}
}

// Gate sets dst to GELU(gate) × x. All three have the same padded length.
func (s *Set) Gate(dst, gate, x []float32) {
	require(isPadded(dst) && len(gate) == len(dst) && len(x) == len(dst))
	s.gate(dst, gate, x)
}

// gateGo uses GELU's tanh form, as T5 does, written with tanh(y) = 2σ(2y) − 1.
func gateGo(dst, gate, x []float32) {
	const linear, cubic = 1.5957691216, 0.0713548163
	for i, g := range gate {
		dst[i] = g * sigmoid(g*(linear+cubic*g*g)) * x[i]
	}
}

func sigmoid(x float32) float32 { return 1 / (1 + exp(-x)) }

// exp clamps its argument, so that no denormal follows from it. Those are slow on many CPUs.
func exp(x float32) float32 {
	const limit = 50
	return float32(math.Exp(float64(min(max(x, -limit), limit))))
}

func isPadded(x []float32) bool { return len(x) > 0 && len(x)%alignment == 0 }
