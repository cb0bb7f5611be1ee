package transformer

import "github.com/tarry/tarry/internal/native/kernel"

// A Sequence is one source, and its translation so far.
type Sequence struct {
	// Output has the ids that Decode chose. The last one is the next step's input.
	Output []int32
	// Candidates has the ids that Decode chooses from, once the source is encoded. Nil means all.
	Candidates []int32

	// The following describe the last step, and only if details were asked for. The next
	// step overwrites them.

	// Logits has one value for each candidate.
	Logits []float32
	// Probability is that of the chosen id, among the candidates.
	Probability float32
	// Attention has a weight for each source token. They sum to 1.
	Attention []float32

	source      []int32
	details     bool
	cross, self cache
	cells       []float32 // the state of each SSRU
	shortlist   *kernel.Selection
}

// NewSequence returns a sequence for a source of 1 to [MaxTokens] ids, of which the last is
// [Model.End]. Details slow its decoding down, and never change its output.
func (m *Model) NewSequence(source []int32, details bool) *Sequence {
	return &Sequence{source: source, details: details, cross: cache{pool: m.pages}, self: cache{pool: m.pages}}
}

// Release lets other sequences reuse this one's memory. It cannot be decoded any further.
func (s *Sequence) Release() {
	s.cross.release()
	s.self.release()
}
