package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// A trial runs one kernel on random arguments, and returns the results.
type trial struct {
	kernel string
	run    func(*Set, random) []float32
	// tolerance is the allowed difference from the twin's result, relative to 1 + its magnitude.
	tolerance float64
}

func trials() []trial {
	const rounding = 1e-4
	return []trial{
		{"quantize", tryQuantize, 1e-6},
		{"multiply", tryMultiply, rounding},
		{"dotRows", tryDotRows, rounding},
		{"compress and addPanel", trySparse, rounding},
		{"normalize", tryNormalize, rounding},
		{"maximum", func(s *Set, r random) []float32 { return []float32{s.Max(r.floats(r.width(), 9))} }, 0},
		{"recur and gate", tryGates, rounding},
		{"attention", tryAttention, rounding},
	}
}

// check compares each of the set's kernels with its twin, on arguments that the seed chooses.
func (s *Set) check(seed uint64) error {
	for _, t := range trials() {
		got, want := t.run(s, newRandom(seed)), t.run(plainGo(), newRandom(seed))
		for i := range want {
			isClose := math.Abs(float64(got[i]-want[i])) <= t.tolerance*(1+math.Abs(float64(want[i])))
			if !isClose {
				return fmt.Errorf("result %d of %s is %v, and should be %v", i, t.kernel, got[i], want[i])
			}
		}
	}
	return nil
}

type random struct{ *rand.Rand }

func newRandom(seed uint64) random { return random{rand.New(rand.NewPCG(seed, 0))} }

func (r random) width() int { return alignment * (1 + r.IntN(3)) }

// floats returns values from −bound to bound. They have so few digits that sums of their
// squares are exact, and thus the same in any order.
func (r random) floats(n, bound int) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(r.IntN(16*bound+1)-8*bound) / 8
	}
	return x
}

func (r random) weights(n int) []int8 {
	w := make([]int8, n)
	for i := range w {
		w[i] = int8(r.Uint32())
	}
	return w
}

func (r random) rows(inputs int) func(int) Row {
	return func(int) Row { return Row{Values: r.weights(inputs), Scale: r.Float32() / 512, Bias: r.Float32()} }
}

func tryQuantize(s *Set, r random) []float32 {
	x := r.floats(r.width(), 9)
	blocks := make([]block, len(x)/blockSize)
	scale, sum := s.quantize(blocks, x, maxLaneNorm)
	results := []float32{scale, float32(sum)}
	for _, b := range blocks {
		results = append(results, float32(b.offsets[0]), float32(b.offsets[1]))
		for _, v := range b.values {
			results = append(results, float32(v))
		}
	}
	return results
}

func tryMultiply(s *Set, r random) (results []float32) {
	inputs := r.width()
	w := Pack(r.width(), inputs, r.rows(inputs))
	// Each height of a tile has code of its own.
	const tallestTile = 6
	for rows := 1; rows <= tallestTile; rows++ {
		var x Quantized
		s.Quantize(&x, r.floats((rows+tallestTile*r.IntN(2))*inputs, 2), w)
		for _, add := range []bool{false, true} {
			dst := r.floats(len(x.rows)*w.outputs, 2)
			s.multiply(dst, &x, w, add)
			results = append(results, dst...)
		}
	}
	return results
}

func tryDotRows(s *Set, r random) []float32 {
	const rows = 9
	width := r.width()
	ids := make([]int32, 1+r.IntN(100))
	for i := range ids {
		ids[i] = r.Int32N(rows)
	}
	slices.Sort(ids)
	selection := NewTable(r.weights(rows*width), width).Select(ids, r.floats(rows, 1), r.floats(rows, 1))
	s.MultiplySelections([]*Selection{selection}, r.floats(width, 9), new(Quantized))
	return selection.Results
}

func trySparse(s *Set, r random) []float32 {
	const rows = 3
	inputs := r.width()
	w := PackSparse(r.width(), inputs, r.rows(inputs))
	x, dst := r.floats(rows*inputs, 9), r.floats(rows*w.outputs, 2)
	clear(x[:inputs])
	s.AddSparse(dst, x, w, new(Sparse))
	return dst
}

func tryNormalize(s *Set, r random) []float32 {
	width := r.width()
	x := r.floats(2*width, 9)
	s.Normalize(x, x, NewNorm(r.floats(width, 2), r.floats(width, 2), 1e-3, r.IntN(2) == 0))
	return x
}

func tryGates(s *Set, r random) []float32 {
	n := r.width()
	dst, cell, gated := r.floats(n, 2), r.floats(n, 2), make([]float32, n)
	s.Recur(dst, cell, r.floats(n, 2), r.floats(n, 1+r.IntN(120)))
	s.Gate(gated, r.floats(n, 1+r.IntN(20)), r.floats(n, 2))
	return slices.Concat(dst, cell, gated)
}

func tryAttention(s *Set, r random) []float32 {
	width, tokens := r.width(), 1+r.IntN(15)
	x := r.floats(tokens*width, 2)
	for i := range x {
		x[i] *= 1.01 // so that narrowing has to round
	}
	keys := make([]uint32, len(x)/2)
	s.Narrow(keys, x)
	scores, dst := r.floats(tokens*Heads, 1+r.IntN(60)), r.floats(width, 2)
	s.Score(scores, r.floats(width, 1), keys)
	s.Softmax(scores)
	s.Mix(dst, scores, keys)
	return slices.Concat(scores, dst)
}
