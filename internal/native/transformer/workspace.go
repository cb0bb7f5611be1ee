package transformer

import (
	"slices"

	"github.com/tarry/tarry/internal/native/kernel"
)

// A Workspace holds the intermediate results of a pass. It grows to fit the largest pass,
// and serves any model.
type Workspace struct {
	pause  func()
	tokens []token // the rows of the pass

	state      []float32 // each row's, between sublayers
	normalized []float32
	projected  []float32 // the result of a sublayer's first product
	mixed      []float32 // the input of its second product
	scores     []float32
	shortlists []*kernel.Selection
	rankings   []ranking
	quantized  kernel.Quantized
	sparse     kernel.Sparse
}

// A token is one row of a pass.
type token struct {
	sequence *Sequence
	id       int32
	position int
	// context is where self-attention keeps the keys and values of this token and its fellows.
	context *cache
}

// NewWorkspace returns an empty workspace. If pause is not nil, passes call it between
// sublayers. It may block, or run other passes in other workspaces.
func NewWorkspace(pause func()) *Workspace {
	if pause == nil {
		pause = func() {}
	}
	return &Workspace{pause: pause}
}

// row returns the i-th token's part of x.
func (w *Workspace) row(x []float32, i int) []float32 {
	width := len(x) / len(w.tokens)
	return x[i*width:][:width]
}

// endPass lets go of the pass's sequences, and with them of its model.
func (w *Workspace) endPass() {
	clear(w.shortlists)
	clear(w.tokens)
	w.tokens = w.tokens[:0]
}

// resize gives a buffer n elements, whose values are arbitrary, and returns it.
func resize[T any](buffer *[]T, n int) []T {
	*buffer = slices.Grow((*buffer)[:0], n)[:n]
	return *buffer
}
