package transformer

import (
	"math"
	"slices"

	"github.com/tarry/tarry/internal/native/kernel"
)

// outputPart is how many logits of each row are computed at once, so that they are still in
// the cache when the largest is looked for.
const outputPart = 1024

// An outputLayer has either parts, or a shortlist with its table.
type outputLayer struct {
	size  int // of the vocabulary
	parts []*kernel.Matrix

	shortlist    func(source []int32) []int32
	table        *kernel.Table
	scales, bias []float32 // by id
}

// A choice is the best id so far.
type choice struct {
	id    int32
	logit float32
}

// prepare gives a sequence its shortlist.
func (o *outputLayer) prepare(s *Sequence) {
	if o.shortlist != nil {
		s.Candidates = o.shortlist(s.source)
		s.shortlist = o.table.Select(s.Candidates, o.scales, o.bias)
	}
}

// choose adds the id with the largest logit to each token's sequence.
func (m *Model) choose(w *Workspace) {
	best := resize(&w.best, len(w.tokens))
	for i, t := range w.tokens {
		// The translation ends if weights overflow, and no logit is a number.
		best[i] = choice{id: m.end, logit: -math.MaxFloat32}
		t.sequence.Logits = t.sequence.Logits[:0]
	}
	if m.output.shortlist != nil {
		m.searchShortlists(w, best)
	} else {
		m.searchVocabulary(w, best)
	}
	for i, t := range w.tokens {
		s := t.sequence
		s.Output = append(s.Output, best[i].id)
		if s.details {
			s.Probability = probability(best[i].logit, s.Logits)
		}
	}
}

func (m *Model) searchShortlists(w *Workspace, best []choice) {
	shortlists := resize(&w.shortlists, len(w.tokens))
	for i, t := range w.tokens {
		shortlists[i] = t.sequence.shortlist
	}
	m.kernels.MultiplySelections(shortlists, w.state, &w.quantized)
	for i, t := range w.tokens {
		s, logits := t.sequence, shortlists[i].Results
		if largest := m.kernels.Max(logits); largest > best[i].logit {
			best[i] = choice{id: s.Candidates[slices.Index(logits, largest)], logit: largest}
		}
		if s.details {
			s.Logits = append(s.Logits, logits[:len(s.Candidates)]...)
		}
	}
}

func (m *Model) searchVocabulary(w *Workspace, best []choice) {
	m.kernels.Quantize(&w.quantized, w.state, m.output.parts[0])
	for p, part := range m.output.parts {
		all := resize(&w.projected, len(w.tokens)*part.Outputs())
		m.kernels.Multiply(all, &w.quantized, part)
		first := p * outputPart
		size := min(part.Outputs(), m.output.size-first)
		for i, t := range w.tokens {
			logits := w.row(all, i)
			for pad := size; pad < len(logits); pad++ {
				logits[pad] = -math.MaxFloat32
			}
			if largest := m.kernels.Max(logits); largest > best[i].logit {
				best[i] = choice{id: int32(first + slices.Index(logits, largest)), logit: largest}
			}
			if s := t.sequence; s.details {
				s.Logits = append(s.Logits, logits[:size]...)
			}
		}
		w.pause()
	}
}

// probability returns the softmax of the largest of the logits.
func probability(largest float32, logits []float32) float32 {
	const negligible = -20 // Such a term is lost in float32.
	var sum float64
	for _, logit := range logits {
		if difference := logit - largest; difference > negligible {
			sum += math.Exp(float64(difference))
		}
	}
	return float32(1 / max(sum, 1))
}
