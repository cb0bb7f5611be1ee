package transformer

import "github.com/tarry/tarry/internal/native/kernel"

// outputPart is how many logits of each row are computed at once, so that they are still in
// the cache when they are ranked.
const outputPart = 1024

// An outputLayer has either parts, or a shortlist with its table.
type outputLayer struct {
	size  int // of the vocabulary
	parts []*kernel.Matrix

	shortlist    func(source []int32) []int32
	table        *kernel.Table
	scales, bias []float32 // by id
}

// prepare gives a sequence its shortlist.
func (o *outputLayer) prepare(s *Sequence) {
	if o.shortlist != nil {
		s.Candidates = o.shortlist(s.source)
		s.shortlist = o.table.Select(s.Candidates, o.scales, o.bias)
	}
}

// choose sets the choices of each token's sequence, and adds the likeliest to its output.
func (m *Model) choose(w *Workspace) {
	rankings := resize(&w.rankings, len(w.tokens))
	for i, t := range w.tokens {
		rankings[i].reset()
		t.sequence.Logits = t.sequence.Logits[:0]
	}
	if m.output.shortlist != nil {
		m.searchShortlists(w, rankings)
	} else {
		m.searchVocabulary(w, rankings)
	}
	for i, t := range w.tokens {
		s := t.sequence
		s.Choices = rankings[i].appendChoices(s.Choices[:0])
		if len(s.Choices) == 0 {
			// The translation ends if weights overflow, and no logit is a number.
			s.Choices = append(s.Choices, Choice{ID: m.end})
		}
		s.Output = append(s.Output, s.Choices[0].ID)
	}
}

func (m *Model) searchShortlists(w *Workspace, rankings []ranking) {
	shortlists := resize(&w.shortlists, len(w.tokens))
	for i, t := range w.tokens {
		shortlists[i] = t.sequence.shortlist
	}
	m.kernels.MultiplySelections(shortlists, w.state, &w.quantized)
	for i, t := range w.tokens {
		s, r := t.sequence, &rankings[i]
		m.rank(r, s, shortlists[i].Results, 0, len(s.Candidates))
		for place, index := range r.ids {
			r.ids[place] = s.Candidates[index]
		}
	}
}

func (m *Model) searchVocabulary(w *Workspace, rankings []ranking) {
	m.kernels.Quantize(&w.quantized, w.state, m.output.parts[0])
	for p, part := range m.output.parts {
		all := resize(&w.projected, len(w.tokens)*part.Outputs())
		m.kernels.Multiply(all, &w.quantized, part)
		first := p * outputPart
		size := min(part.Outputs(), m.output.size-first)
		for i, t := range w.tokens {
			m.rank(&rankings[i], t.sequence, w.row(all, i), first, size)
		}
		w.pause()
	}
}

// rank adds a sequence's logits for size candidates, from the first, to its ranking. The rest
// of logits is padding, which it overwrites.
func (m *Model) rank(r *ranking, s *Sequence, logits []float32, first, size int) {
	for pad := size; pad < len(logits); pad++ {
		logits[pad] = noLogit
	}
	r.scan(m.kernels, logits, first)
	if s.keepsLogits {
		s.Logits = append(s.Logits, logits[:size]...)
	}
}
