package kernel

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
)

func eachSet(t *testing.T, test func(*testing.T, *Set)) {
	for _, s := range append(assemblySets(), plainGo()) {
		t.Run(s.name, func(t *testing.T) { test(t, s) })
	}
}

func TestKernelsAgreeWithTheirTwins(t *testing.T) {
	for _, s := range assemblySets() {
		t.Run(s.name, func(t *testing.T) {
			for seed := range uint64(100) {
				if err := s.check(seed); err != nil {
					t.Fatalf("seed %d: %v", seed, err)
				}
			}
		})
	}
}

// A run under an emulator names the set that it is for, so that it cannot pass without it.
func TestTheNamedSetIsUsed(t *testing.T) {
	s, err := Default()
	if err != nil {
		t.Fatal(err)
	}
	want := append(assemblySets(), plainGo())[0].name
	if named := os.Getenv(variable); named != "" {
		want = named
	}
	if s.Name() != want {
		t.Errorf("the set is %s, want %s", s.Name(), want)
	}
}

func TestASetThatComputesWronglyIsNotUsed(t *testing.T) {
	broken := plainGo()
	broken.name, broken.softmax = "broken", func([]float32) {}
	sets := []*Set{broken, plainGo()}
	if s, err := choose("", sets); err != nil || s.name != "go" {
		t.Errorf("got %v, %v, want the set go", s, err)
	}
	for name, want := range map[string]string{"broken": "does not work on this CPU", "mmx": "has only broken, go"} {
		if _, err := choose(name, sets); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}

// A 16-bit sum is largest where the input is parallel to the weights, and a pair's is largest
// where two values have a lane's whole norm.
func TestSumsAreExactAtTheValuesThatSaturate(t *testing.T) {
	const width = 2048
	patterns := [][]int8{
		{127},
		{-128},
		{127, -128},
		{127, 127, 0, 0},
		{91},
		{-92},
		append([]int8{127, 127}, make([]int8, 30)...),
		append([]int8{-128, -128}, make([]int8, 30)...),
		append([]int8{127}, make([]int8, 31)...),
	}
	for r := newRandom(1); len(patterns) < 16; {
		patterns = append(patterns, r.weights(blockSize))
	}
	var x []float32
	for _, p := range patterns {
		for _, v := range slices.Repeat(p, width/len(p)) {
			x = append(x, float32(v))
		}
	}
	eachSet(t, func(t *testing.T, s *Set) {
		for _, p := range patterns {
			values := slices.Repeat(p, width/len(p))
			checkExactSums(t, s, x, values)
		}
	})
}

func checkExactSums(t *testing.T, s *Set, x []float32, values []int8) {
	width := len(values)
	w := Pack(1, width, func(int) Row { return Row{Values: values, Scale: 1} })
	dot := func(blocks []block) (sum int32) {
		for i, v := range values {
			sum += int32(v) * int32(blocks[i/blockSize].values[i%blockSize])
		}
		return sum
	}
	var q, scratch Quantized
	s.Quantize(&q, x, w)
	got := make([]float32, len(q.rows)*w.Outputs())
	s.Multiply(got, &q, w)
	selection := NewTable(values, width).Select([]int32{0}, []float32{1}, []float32{0})
	for r, row := range q.rows {
		if want := float32(dot(q.blocks[r*width/blockSize:])) * row.scale; got[r*w.Outputs()] != want {
			t.Errorf("Multiply of row %d and %v is %v, want %v", r, values[:4], got[r*w.Outputs()], want)
		}
		s.MultiplySelections([]*Selection{selection}, x[r*width:][:width], &scratch)
		if want := float32(dot(scratch.blocks)) * scratch.rows[0].scale; selection.Results[0] != want {
			t.Errorf("MultiplySelections of row %d and %v is %v, want %v", r, values[:4], selection.Results[0], want)
		}
	}

	var want int32
	for _, v := range values {
		want += maxEntryValue * int32(v)
	}
	clear(got)
	sparse := PackSparse(1, width, func(int) Row { return Row{Values: values, Scale: 1} })
	s.AddSparse(got[:alignment], slices.Repeat([]float32{maxEntryValue}, width), sparse, new(Sparse))
	if got[0] != float32(want) {
		t.Errorf("AddSparse of %v is %v, want %v", values[:4], got[0], want)
	}
}

func TestMultiplyIsCloseToTheRealProduct(t *testing.T) {
	const inputs, outputs = 100, 70
	r := newRandom(2)
	values := r.weights(outputs * inputs)
	w := Pack(outputs, inputs, func(o int) Row { return Row{Values: values[o*inputs:][:inputs], Scale: 1.0 / 128, Bias: float32(o)} })
	x := make([]float32, 2*w.Inputs()) // the second row is zeros
	copy(x, r.floats(inputs, 1))
	eachSet(t, func(t *testing.T, s *Set) {
		var q Quantized
		s.Quantize(&q, x, w)
		for p, part := range w.Split(alignment) {
			got := make([]float32, 2*alignment)
			s.Multiply(got, &q, part)
			for o := p * alignment; o < min((p+1)*alignment, outputs); o++ {
				want := float64(o)
				for i, v := range values[o*inputs:][:inputs] {
					want += float64(x[i]) * float64(v) / 128
				}
				if first, second := got[o%alignment], got[alignment+o%alignment]; math.Abs(float64(first)-want) > 0.25 || second != float32(o) {
					t.Errorf("output %d is %v and %v, want %v and %v", o, first, second, want, o)
				}
			}
		}
	})
}

func TestEachSelectionGetsItsOwnRowsFromEverySection(t *testing.T) {
	const rows = 3*sectionRows + 5
	values, scales, bias := make([]int8, rows), make([]float32, rows), make([]float32, rows)
	for id := range rows {
		values[id], scales[id], bias[id] = 1, float32(id), 0.5
	}
	table := NewTable(values, 1)
	lists := [][]int32{{rows - 1}, {0, 1, 2, 3, 4, sectionRows - 1, sectionRows, 3 * sectionRows, rows - 1}, {7}}
	eachSet(t, func(t *testing.T, s *Set) {
		var selections []*Selection
		x := make([]float32, len(lists)*alignment)
		for i, ids := range lists {
			selections = append(selections, table.Select(ids, scales, bias))
			x[i*alignment] = maxLaneNorm * float32(i+1)
		}
		s.MultiplySelections(selections, x, new(Quantized))
		for i, ids := range lists {
			for place, got := range selections[i].Results {
				if want := x[i*alignment]*float32(ids[min(place, len(ids)-1)]) + 0.5; got != want {
					t.Fatalf("result %d of selection %d is %v, want %v", place, i, got, want)
				}
			}
		}
	})
}

// A model whose numbers overflow gives nonsense, but must not make a kernel read elsewhere.
func TestASparseInputThatIsNotFiniteStaysWithinTheWeights(t *testing.T) {
	r := newRandom(3)
	w := PackSparse(alignment, alignment, r.rows(alignment))
	eachSet(t, func(t *testing.T, s *Set) {
		for _, odd := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
			for place := range alignment {
				var scratch Sparse
				x := r.floats(alignment, 1<<20)
				x[place] = float32(odd)
				s.AddSparse(make([]float32, alignment), x, w, &scratch)
				for _, e := range scratch.entries {
					if int(e>>8)+alignment > len(w.weights) {
						t.Fatalf("with %v at %d, an entry is %#x", odd, place, e)
					}
				}
			}
		}
	})
}

func TestWrongLengthsPanicBeforeTheAssemblyRuns(t *testing.T) {
	x := make([]float32, alignment)
	w := Pack(1, 1, func(int) Row { return Row{} })
	eachSet(t, func(t *testing.T, s *Set) {
		for name, call := range map[string]func(){
			"Quantize": func() { s.Quantize(new(Quantized), x[1:], w) },
			"Multiply": func() { s.Multiply(x, new(Quantized), w) },
			"Select":   func() { NewTable(make([]int8, 8), 4).Select([]int32{2}, x, x) },
			"Max":      func() { s.Max(nil) },
			"Recur":    func() { s.Recur(x, x, x[1:], x) },
			"Score":    func() { s.Score(x[:Heads], x, nil) },
			"Mix":      func() { s.Mix(x, x[:Heads], nil) },
		} {
			func() {
				defer func() {
					if recover() == nil {
						t.Errorf("%s did not panic", name)
					}
				}()
				call()
			}()
		}
	})
}

// BenchmarkMultiply reports billions of multiply-adds a second, with the weights in the cache.
func BenchmarkMultiply(b *testing.B) {
	for _, s := range assemblySets() {
		for _, shape := range [][3]int{{1, 256, 256}, {48, 256, 256}, {48, 256, 1536}, {48, 1536, 256}, {48, 512, 2048}} {
			rows, inputs, outputs := shape[0], shape[1], shape[2]
			b.Run(fmt.Sprintf("%s/%dx%dx%d", s.name, rows, inputs, outputs), func(b *testing.B) {
				r := newRandom(0)
				w := Pack(outputs, inputs, func(int) Row { return Row{Values: r.weights(inputs), Scale: 1} })
				var x Quantized
				s.Quantize(&x, r.floats(rows*inputs, 1), w)
				dst := make([]float32, rows*outputs)
				for b.Loop() {
					s.Multiply(dst, &x, w)
				}
				b.ReportMetric(float64(b.N*rows*inputs*outputs)/float64(b.Elapsed().Nanoseconds()), "GMAC/s")
			})
		}
	}
}

// BenchmarkAddSparse reports the rate that a dense product would need to keep up, when a
// fifth of the inputs are not zero.
func BenchmarkAddSparse(b *testing.B) {
	const rows, inputs, outputs = 48, 1536, 256
	r := newRandom(0)
	w := PackSparse(outputs, inputs, r.rows(inputs))
	x, dst := r.floats(rows*inputs, 5), make([]float32, rows*outputs)
	for i := range x {
		x[i] -= 3
	}
	for _, s := range assemblySets() {
		b.Run(s.name, func(b *testing.B) {
			var scratch Sparse
			for b.Loop() {
				s.AddSparse(dst, x, w, &scratch)
			}
			b.ReportMetric(float64(b.N*rows*inputs*outputs)/float64(b.Elapsed().Nanoseconds()), "GMAC/s")
		})
	}
}
