package t5

import "github.com/tarry/tarry/internal/native/transformer"

// AlignmentHeads returns the heads that align a translation with its source, or nil if this
// architecture has not been measured. In package native, BenchmarkAlignmentHeads ranks single
// heads, and BenchmarkAlignment measures the mean of those that are listed here.
//
// T5 was not trained to align. But as it reads a token that it has written, a few heads of its
// first layers look up where that came from. A checkpoint is known by its sizes, which a
// fine-tuned one shares with its parent.
func (a architecture) AlignmentHeads() []transformer.Head {
	type shape struct {
		dim, heads, layers int
		gated              bool
	}
	switch (shape{a.Dim, a.Heads, a.DecoderLayers, a.gated()}) {
	case shape{dim: 512, heads: 8, layers: 6}: // t5-small
		return []transformer.Head{{Layer: 0, Index: 1}, {Layer: 1, Index: 6}, {Layer: 1, Index: 7}}
	case shape{dim: 512, heads: 6, layers: 8, gated: true}: // flan-t5-small
		return []transformer.Head{{Layer: 0, Index: 2}, {Layer: 2, Index: 3}}
	default:
		return nil
	}
}
