package native

import (
	"slices"

	"github.com/tarry/tarry/internal/native/codec"
	"github.com/tarry/tarry/internal/native/transformer"
)

// details say which words of a source each token of its translation comes from, and how sure
// the model was of it. They leave out the task's prefix and the ends.
type details struct {
	source []codec.Span // each token's place in the request's text
	target []targetToken
}

// A targetToken is one token of a translation.
type targetToken struct {
	span        codec.Span // in the result's text
	probability float32
	// attention has a weight for each source token. The rest, up to 1, went to the prefix and the end.
	attention []float32
	// alignment is the source token with the largest weight.
	alignment int
}

// add records the sequence's last step.
func (d *details) add(s *transformer.Sequence) {
	end := len(s.Attention) - 1
	token := targetToken{probability: s.Probability, attention: slices.Clone(s.Attention[end-len(d.source) : end])}
	for i, weight := range token.attention {
		if weight > token.attention[token.alignment] {
			token.alignment = i
		}
	}
	d.target = append(d.target, token)
}
