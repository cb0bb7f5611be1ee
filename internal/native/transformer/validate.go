package transformer

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/tarry/tarry/internal/native/kernel"
)

// maxWidth bounds a matrix's columns, so that its int32 sums cannot overflow.
const maxWidth = 1 << 16

// width returns how many values a token's state has.
func (s *Spec) width() int { return s.Encoder.Embedding.Cols }

// attentionWidth returns how many values a query has, over all heads.
func (s *Spec) attentionWidth() int { return s.Decoder.Layers[0].Cross.Query.Rows }

// validate checks that the sizes fit together, and returns the first mismatch.
func (s *Spec) validate() error {
	switch {
	case len(s.Decoder.Layers) == 0 || s.Decoder.Layers[0].Cross == nil:
		return errors.New("the decoder has no cross-attention")
	case s.Heads < 1 || s.attentionWidth()%s.Heads != 0:
		return fmt.Errorf("an attention layer of %d values cannot have %d heads", s.attentionWidth(), s.Heads)
	case s.End < 0 || int(s.End) >= min(s.Encoder.Embedding.Rows, s.Output.Rows):
		return fmt.Errorf("the end's id, %d, is not in the vocabulary", s.End)
	case s.Start < NoToken || int(s.Start) >= s.Output.Rows:
		return fmt.Errorf("the start's id, %d, is not in the vocabulary", s.Start)
	}
	return cmp.Or(
		s.validateAlignmentHeads(),
		within("the encoder", s.validateStack(s.Encoder, false)),
		within("the decoder", s.validateStack(s.Decoder, true)),
		within("the output layer", s.Output.validate(s.Decoder.Embedding.Rows, s.width())),
	)
}

func (s *Spec) validateAlignmentHeads() error {
	for _, h := range s.AlignmentHeads {
		if h.Layer < 0 || h.Layer >= len(s.Decoder.Layers) || h.Index < 0 || h.Index >= s.Heads {
			return fmt.Errorf("the decoder has no head %d in layer %d to align by", h.Index+1, h.Layer+1)
		}
	}
	return nil
}

func (s *Spec) validateStack(stack Stack, isDecoder bool) error {
	err := within("embedding", stack.Embedding.validate(stack.Embedding.Rows, s.width()))
	if stack.FinalNorm != nil {
		err = cmp.Or(err, s.validateNorm(*stack.FinalNorm))
	}
	for i, l := range stack.Layers {
		err = cmp.Or(err, within(fmt.Sprint("layer ", i+1), s.validateLayer(l, isDecoder)))
	}
	return err
}

func (s *Spec) validateLayer(l Layer, isDecoder bool) error {
	if (l.Self == nil) == (l.SSRU == nil) || (l.Cross != nil) != isDecoder || (l.SSRU != nil && !isDecoder) {
		return errors.New("it has the wrong sublayers")
	}
	return cmp.Or(
		within("self-attention", s.validateAttention(l.Self)),
		within("SSRU", s.validateSSRU(l.SSRU)),
		within("cross-attention", s.validateAttention(l.Cross)),
		within("feed-forward", s.validateFeedForward(l.FeedForward)),
	)
}

func (s *Spec) validateAttention(a *Attention) error {
	if a == nil {
		return nil
	}
	return cmp.Or(
		s.validateNorm(a.Norm),
		a.Query.validate(s.attentionWidth(), s.width()),
		a.Key.validate(s.attentionWidth(), s.width()),
		a.Value.validate(s.attentionWidth(), s.width()),
		a.Output.validate(s.width(), s.attentionWidth()),
	)
}

func (s *Spec) validateSSRU(r *SSRU) error {
	if r == nil {
		return nil
	}
	return cmp.Or(s.validateNorm(r.Norm), r.Input.validate(s.width(), s.width()), r.Forget.validate(s.width(), s.width()))
}

func (s *Spec) validateFeedForward(f FeedForward) error {
	hidden := f.Up.Rows
	err := cmp.Or(s.validateNorm(f.Norm), f.Up.validate(hidden, s.width()), f.Down.validate(s.width(), hidden))
	if f.Gate != nil {
		err = cmp.Or(err, f.Gate.validate(hidden, s.width()))
	}
	return err
}

func (s *Spec) validateNorm(n Norm) error {
	if len(n.Gain) != s.width() || (n.Bias != nil && len(n.Bias) != s.width()) {
		return fmt.Errorf("a normalization has %d gains and %d biases, for %d values", len(n.Gain), len(n.Bias), s.width())
	}
	return nil
}

func (m Matrix) validate(rows, cols int) error {
	switch {
	case m.Rows != rows || m.Cols != cols:
		return fmt.Errorf("a matrix is %d by %d, and should be %d by %d", m.Rows, m.Cols, rows, cols)
	case rows < 1 || cols < 1 || kernel.Pad(cols) > maxWidth:
		return fmt.Errorf("a matrix is %d by %d, and needs at least one row and 1 to %d columns", rows, cols, maxWidth)
	case len(m.Values) != rows*cols || len(m.Scales) != rows || (m.Bias != nil && len(m.Bias) != rows):
		return fmt.Errorf("a matrix of %d by %d has %d values, %d scales and %d biases", rows, cols, len(m.Values), len(m.Scales), len(m.Bias))
	}
	return nil
}

// within says which part an error is about.
func within(part string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", part, err)
}
