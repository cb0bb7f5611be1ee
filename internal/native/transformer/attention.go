package transformer

import "github.com/tarry/tarry/internal/native/kernel"

// A headLayout says where each head's values are in a query, a key or a value. The kernels
// compute [kernel.Heads] heads at once, so the heads are padded to groups of that many.
type headLayout struct {
	count, size int // of the model's heads
	groups      int
	groupWidth  int
}

func newHeadLayout(count, size int) headLayout {
	groups := (count + kernel.Heads - 1) / kernel.Heads
	return headLayout{count: count, size: size, groups: groups, groupWidth: kernel.Pad(size * kernel.Heads)}
}

func (h headLayout) width() int { return h.groups * h.groupWidth }

func (h headLayout) group(vector []float32, group int) []float32 {
	return vector[group*h.groupWidth:][:h.groupWidth]
}

// padding marks a place that none of the model's values has.
const padding = -1

// order returns, for each place in the layout, the index of the model's value that goes there.
func (h headLayout) order() []int {
	order := make([]int, h.width())
	for i := range order {
		head, d := i/h.groupWidth*kernel.Heads+i%kernel.Heads, i%h.groupWidth/kernel.Heads
		order[i] = padding
		if head < h.count && d < h.size {
			order[i] = head*h.size + d
		}
	}
	return order
}

// remember stores one token's keys and values, for a layer and as many later ones as x has.
func (m *Model) remember(c *cache, layer, position int, x []float32) {
	first := m.heads.keySeries(layer, 0)
	for i := range len(x) / m.heads.groupWidth {
		m.kernels.Narrow(c.words(first+i, position, position+1), m.heads.group(x, i))
	}
}

// A query asks for attention over all the tokens in a cache.
type query struct {
	vector []float32
	cache  *cache
	layer  int
	// bias, if set, is the stack's relative bias, and position is the query's.
	bias     [][]float32
	position int
	// weights, if set, receives the weights of the layer's alignment heads, as [Sequence.Attention] has them.
	weights []float32
}

// attend sets dst to the cached values, weighted by how well their keys match the query.
func (m *Model) attend(w *Workspace, dst []float32, q query) {
	k, h, tokens := m.kernels, m.heads, q.cache.tokens
	scores := resize(&w.scores, tokens*kernel.Heads)
	clear(dst)
	for g := range h.groups {
		if q.bias != nil {
			copy(scores, q.bias[g][(MaxTokens-q.position)*kernel.Heads:])
		} else {
			clear(scores)
		}
		for from := 0; from < tokens; from += pageTokens {
			to := min(from+pageTokens, tokens)
			k.Score(scores[from*kernel.Heads:to*kernel.Heads], h.group(q.vector, g), q.cache.words(h.keySeries(q.layer, g), from, to))
		}
		k.Softmax(scores)
		for from := 0; from < tokens; from += pageTokens {
			to := min(from+pageTokens, tokens)
			k.Mix(h.group(dst, g), scores[from*kernel.Heads:to*kernel.Heads], q.cache.words(h.valueSeries(q.layer, g), from, to))
		}
		if len(q.weights) > 0 {
			m.reportWeights(q, g, scores)
		}
	}
}

// reportWeights copies the weights of a group's alignment heads to the query's.
func (m *Model) reportWeights(q query, group int, weights []float32) {
	for i, head := range m.alignmentHeads {
		if head.Layer != q.layer || head.Index/kernel.Heads != group {
			continue
		}
		dst := q.weights[i*q.cache.tokens:][:q.cache.tokens]
		for t := range dst {
			dst[t] = weights[t*kernel.Heads+head.Index%kernel.Heads]
		}
	}
}
