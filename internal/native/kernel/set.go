package kernel

import (
	"fmt"
	"os"
	"strings"
	"sync"
)

// A Set is the kernels for one instruction set. It is safe for concurrent use.
type Set struct {
	name string

	quantize  func(dst []block, x []float32, limit float32) (scale float32, sum int32)
	multiply  func(dst []float32, x *Quantized, w *Matrix, add bool)
	dotRows   func(s *Selection, from, to int, x []block, row *rowScale)
	compress  func(dst []entry, x []float32, factor float32) int
	addPanel  func(dst []float32, entries []entry, scale float32, panel []int8, scales, bias []float32)
	normalize func(dst, x []float32, n *Norm)
	maximum   func(x []float32) float32
	recur     func(dst, cell, input, forget []float32)
	gate      func(dst, gate, x []float32)
	narrow    func(dst []uint32, x []float32)
	score     func(scores, query []float32, keys []uint32)
	softmax   func(scores []float32)
	mix       func(dst, weights []float32, values []uint32)
}

// Name names the instruction set.
func (s *Set) Name() string { return s.name }

// PlainGo is the name of the set that has no assembly.
const PlainGo = "go"

// plainGo returns the twins. They run on any CPU, slowly.
func plainGo() *Set {
	return &Set{
		name:      PlainGo,
		quantize:  quantizeGo,
		multiply:  multiplyGo,
		dotRows:   dotRowsGo,
		compress:  compressGo,
		addPanel:  addPanelGo,
		normalize: normalizeGo,
		maximum:   maximumGo,
		recur:     recurGo,
		gate:      gateGo,
		narrow:    narrowGo,
		score:     scoreGo,
		softmax:   softmaxGo,
		mix:       mixGo,
	}
}

// variable is the environment variable that chooses a set by its name.
const variable = "TARRY_KERNEL"

var chosen = sync.OnceValues(func() (*Set, error) {
	return choose(os.Getenv(variable), append(assemblySets(), plainGo()))
})

// Default returns the set that TARRY_KERNEL names, or else the fastest that works on this CPU.
func Default() (*Set, error) { return chosen() }

// choose returns the set of that name, or without a name, the first that passes the check.
func choose(name string, sets []*Set) (*Set, error) {
	var names []string
	for _, s := range sets {
		names = append(names, s.name)
		if name != "" && name != s.name {
			continue
		}
		err := s.check(0)
		if err == nil {
			return s, nil
		}
		if name != "" {
			return nil, fmt.Errorf("%s is %q, which does not work on this CPU: %w", variable, name, err)
		}
	}
	return nil, fmt.Errorf("%s is %q, but this CPU has only %s", variable, name, strings.Join(names, ", "))
}

func require(lengthsFit bool) {
	if !lengthsFit {
		panic("kernel: the arguments' lengths do not fit together")
	}
}
