package transformer

import "github.com/tarry/tarry/internal/native/kernel"

// Encode reads the sources of one or more new sequences, so that they can be decoded.
func (m *Model) Encode(w *Workspace, sequences []*Sequence) {
	defer w.endPass()
	for _, s := range sequences {
		// The encoder's self-attention borrows the cache that its result will fill.
		s.cross.grow(len(s.source))
		for position, id := range s.source {
			w.tokens = append(w.tokens, token{sequence: s, id: id, position: position, context: &s.cross})
		}
	}
	m.forward(w, &m.encoder)

	keys := m.project(w, w.state, m.crossKeys)
	for i, t := range w.tokens {
		m.remember(t.context, 0, t.position, w.row(keys, i))
	}
	for _, s := range sequences {
		m.output.prepare(s)
	}
}

// Decode adds the most likely id to the Output of one or more encoded sequences. Each must
// have fewer than [MaxTokens].
func (m *Model) Decode(w *Workspace, sequences []*Sequence) {
	defer w.endPass()
	for _, s := range sequences {
		t := token{sequence: s, id: m.start, position: len(s.Output), context: &s.self}
		if t.position > 0 {
			t.id = s.Output[t.position-1]
		}
		w.tokens = append(w.tokens, t)
	}
	m.forward(w, &m.decoder)
	m.choose(w)
}

// forward runs a stack over the workspace's tokens, and leaves the result in its state.
func (m *Model) forward(w *Workspace, s *stack) {
	m.embed(w, s)
	for i, l := range s.layers {
		if l.self.in != nil {
			m.selfAttend(w, l.self, s, i)
		} else {
			m.recur(w, l.ssru, i)
		}
		if l.cross.in != nil {
			m.crossAttend(w, l.cross, i)
		}
		if l.down != nil {
			m.feedForward(w, l.feedForward, l.down)
		} else {
			m.feedForwardGated(w, l.feedForward)
		}
	}
	if s.finalNorm != nil {
		m.kernels.Normalize(w.state, w.state, s.finalNorm)
	}
}

func (m *Model) embed(w *Workspace, s *stack) {
	clear(resize(&w.state, len(w.tokens)*m.width))
	for i, t := range w.tokens {
		if m.positions != nil {
			copy(w.row(w.state, i), m.positions[t.position*m.width:])
		}
		if t.id != NoToken {
			s.embedding.AddRow(w.row(w.state, i), t.id, s.scales[t.id])
		}
	}
}

func (m *Model) selfAttend(w *Workspace, l sublayer, s *stack, layer int) {
	if s == &m.encoder {
		layer = 0 // No later pass needs an encoder layer's keys, so each overwrites the last one's.
	}
	width := m.heads.width()
	projected := m.begin(w, l)
	for i, t := range w.tokens {
		t.context.grow(t.position + 1)
		m.remember(t.context, layer, t.position, w.row(projected, i)[width:])
	}
	mixed := resize(&w.mixed, len(w.tokens)*width)
	for i, t := range w.tokens {
		q := query{vector: w.row(projected, i), cache: t.context, layer: layer, bias: s.bias, position: t.position}
		m.attend(w, w.row(mixed, i), q)
	}
	m.finish(w, l, mixed)
}

func (m *Model) recur(w *Workspace, l sublayer, layer int) {
	projected := m.begin(w, l)
	for i, t := range w.tokens {
		s, row := t.sequence, w.row(projected, i)
		if s.cells == nil {
			s.cells = make([]float32, len(m.decoder.layers)*m.width)
		}
		m.kernels.Recur(w.row(w.state, i), s.cells[layer*m.width:][:m.width], row[:m.width], row[m.width:])
	}
	m.finish(w, l, nil)
}

func (m *Model) crossAttend(w *Workspace, l sublayer, layer int) {
	projected := m.begin(w, l)
	mixed := resize(&w.mixed, len(projected))
	for i, t := range w.tokens {
		s := t.sequence
		q := query{vector: w.row(projected, i), cache: &s.cross, layer: layer, weights: s.Attention}
		m.attend(w, w.row(mixed, i), q)
	}
	m.finish(w, l, mixed)
}

func (m *Model) feedForward(w *Workspace, l sublayer, down *kernel.SparseMatrix) {
	m.kernels.AddSparse(w.state, m.begin(w, l), down, &w.sparse)
	m.finish(w, l, nil)
}

func (m *Model) feedForwardGated(w *Workspace, l sublayer) {
	projected := m.begin(w, l)
	hidden, width := resize(&w.mixed, len(projected)/2), l.out.Inputs()
	for i := range w.tokens {
		row := w.row(projected, i)
		m.kernels.Gate(w.row(hidden, i), row[width:], row[:width])
	}
	m.finish(w, l, hidden)
}

// begin starts a sublayer, and returns its first product.
func (m *Model) begin(w *Workspace, l sublayer) []float32 {
	x := w.state
	if m.preNorm {
		x = resize(&w.normalized, len(w.state))
		m.kernels.Normalize(x, w.state, l.norm)
	}
	return m.project(w, x, l.in)
}

// finish ends a sublayer. If that has a second product, it adds that of x to the state.
func (m *Model) finish(w *Workspace, l sublayer, x []float32) {
	if l.out != nil {
		m.kernels.Quantize(&w.quantized, x, l.out)
		m.kernels.MultiplyAdd(w.state, &w.quantized, l.out)
	}
	if !m.preNorm {
		m.kernels.Normalize(w.state, w.state, l.norm)
	}
	w.pause()
}

func (m *Model) project(w *Workspace, x []float32, weights *kernel.Matrix) []float32 {
	dst := resize(&w.projected, len(w.tokens)*weights.Outputs())
	m.kernels.Quantize(&w.quantized, x, weights)
	m.kernels.Multiply(dst, &w.quantized, weights)
	return dst
}
