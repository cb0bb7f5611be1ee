package transformer

import (
	"slices"

	"github.com/tarry/tarry/internal/native/kernel"
)

// A packer lays a valid spec's weights out for the kernels.
type packer struct {
	spec  *Spec
	heads headLayout
	// tables is keyed by a matrix's first value, so that matrices with the same values share one.
	tables map[*int8]*kernel.Table
}

// rows returns n rows of a matrix that is being packed.
type rows struct {
	n   int
	row func(int) kernel.Row
}

func (p packer) stack(s Stack) stack {
	packed := stack{embedding: p.table(s.Embedding)}
	for _, scale := range s.Embedding.Scales {
		packed.scales = append(packed.scales, scale*p.spec.EmbeddingScale)
	}
	for _, l := range s.Layers {
		packed.layers = append(packed.layers, p.layer(l))
	}
	if s.FinalNorm != nil {
		packed.finalNorm = p.norm(*s.FinalNorm)
	}
	if s.RelativeBias != nil {
		packed.bias = p.relativeBias(s.RelativeBias)
	}
	return packed
}

func (p packer) layer(l Layer) (packed layer) {
	if a := l.Self; a != nil {
		packed.self = p.attention(a, p.byHead(a.Key, 1), p.byHead(a.Value, 1))
	}
	if r := l.SSRU; r != nil {
		packed.ssru = sublayer{norm: p.norm(r.Norm), in: p.stacked(plain(r.Input), plain(r.Forget))}
	}
	if a := l.Cross; a != nil {
		packed.cross = p.attention(a)
	}

	f := l.FeedForward
	packed.feedForward.norm = p.norm(f.Norm)
	if f.Gate == nil {
		packed.feedForward.in = p.stacked(plain(f.Up))
		packed.down = kernel.PackSparse(f.Down.Rows, f.Down.Cols, f.Down.row)
	} else {
		packed.feedForward.in = p.stacked(plain(f.Up), plain(*f.Gate))
		packed.feedForward.out = kernel.Pack(f.Down.Rows, f.Down.Cols, f.Down.row)
	}
	return packed
}

// attention packs a sublayer whose in gives the query, and then the other rows.
func (p packer) attention(a *Attention, others ...rows) sublayer {
	query := p.byHead(a.Query, p.spec.AttentionScale)
	order := p.heads.order()
	values := make([]int8, len(order))
	out := kernel.Pack(a.Output.Rows, len(order), func(i int) kernel.Row {
		row := a.Output.row(i)
		for to, from := range order {
			if from != padding {
				values[to] = row.Values[from]
			}
		}
		row.Values = values
		return row
	})
	return sublayer{norm: p.norm(a.Norm), in: p.stacked(append([]rows{query}, others...)...), out: out}
}

func (p packer) crossKeys() *kernel.Matrix {
	var all []rows
	for _, l := range p.spec.Decoder.Layers {
		all = append(all, p.byHead(l.Cross.Key, 1), p.byHead(l.Cross.Value, 1))
	}
	return p.stacked(all...)
}

// stacked packs matrices of one height that read a token's state. Each is padded by itself.
func (p packer) stacked(parts ...rows) *kernel.Matrix {
	height := kernel.Pad(parts[0].n)
	return kernel.Pack(len(parts)*height, p.spec.width(), func(i int) kernel.Row {
		if part := parts[i/height]; i%height < part.n {
			return part.row(i % height)
		}
		return kernel.Row{}
	})
}

func plain(m Matrix) rows { return rows{m.Rows, m.row} }

// byHead returns the rows of a query, key or value in the kernels' order, times factor.
func (p packer) byHead(m Matrix, factor float32) rows {
	order := p.heads.order()
	return rows{len(order), func(i int) kernel.Row {
		if order[i] == padding {
			return kernel.Row{}
		}
		row := m.row(order[i])
		row.Scale *= factor
		row.Bias *= factor
		return row
	}}
}

func (m Matrix) row(i int) kernel.Row {
	row := kernel.Row{Values: m.Values[i*m.Cols:][:m.Cols], Scale: m.Scales[i]}
	if m.Bias != nil {
		row.Bias = m.Bias[i]
	}
	return row
}

func (p packer) norm(n Norm) *kernel.Norm {
	return kernel.NewNorm(n.Gain, n.Bias, p.spec.NormEpsilon, p.spec.RMSNorm)
}

func (p packer) table(m Matrix) *kernel.Table {
	first := &m.Values[0]
	if t := p.tables[first]; t == nil || t.Rows() < m.Rows {
		p.tables[first] = kernel.NewTable(m.Values, m.Cols)
	}
	return p.tables[first]
}

func (p packer) relativeBias(bias func(head, distance int) float32) [][]float32 {
	groups := make([][]float32, p.heads.groups)
	for g := range groups {
		groups[g] = make([]float32, 2*MaxTokens*kernel.Heads)
	}
	for head := range p.heads.count {
		for i := range 2 * MaxTokens {
			groups[head/kernel.Heads][i*kernel.Heads+head%kernel.Heads] = bias(head, i-MaxTokens)
		}
	}
	return groups
}

func (p packer) output() outputLayer {
	m := p.spec.Output
	out := outputLayer{size: m.Rows, shortlist: p.spec.Shortlist}
	if out.shortlist == nil {
		out.parts = kernel.Pack(m.Rows, m.Cols, m.row).Split(outputPart)
		return out
	}
	out.table, out.scales, out.bias = p.table(m), slices.Clone(m.Scales), make([]float32, m.Rows)
	copy(out.bias, m.Bias)
	return out
}
