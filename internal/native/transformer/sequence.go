package transformer

import "github.com/tarry/tarry/internal/native/kernel"

// A Sequence is one source, and its translation so far.
type Sequence struct {
	// Output has the ids that Decode chose. The last one is the next step's input, and the
	// caller may put another in its place.
	Output []int32
	// Candidates has the ids that Decode chooses from, once the source is encoded. Nil means all.
	Candidates []int32

	// The following describe the last step. The next step overwrites them.

	// Choices has the likeliest candidates, the best first. There are 1 to [MaxChoices].
	Choices []Choice
	// Attention has, for each of [Spec.AlignmentHeads] in turn, a weight for each source token.
	// A head's weights sum to 1.
	Attention []float32
	// Logits has one value for each candidate, if the sequence keeps them.
	Logits []float32

	source      []int32
	keepsLogits bool
	cross, self cache
	cells       []float32 // the state of each SSRU
	shortlist   *kernel.Selection
}

// NewSequence returns a sequence for a source of 1 to [MaxTokens] ids, of which the last is
// [Model.End]. Keeping its logits slows its decoding down, and never changes its output.
func (m *Model) NewSequence(source []int32, keepsLogits bool) *Sequence {
	return &Sequence{
		Attention:   make([]float32, len(m.alignmentHeads)*len(source)),
		source:      source,
		keepsLogits: keepsLogits,
		cross:       cache{pool: m.pages},
		self:        cache{pool: m.pages},
	}
}

// Release lets other sequences reuse this one's memory. It cannot be decoded any further.
func (s *Sequence) Release() {
	s.cross.release()
	s.self.release()
}

// Restart drops the output, so that the next step decodes the first token again.
func (s *Sequence) Restart() {
	s.Output = s.Output[:0]
	s.self.release()
	clear(s.cells)
}
