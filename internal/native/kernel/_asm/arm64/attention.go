package main

const (
	heads = 8
	// headVectors is how many vectors hold one value of each head.
	headVectors = heads / lanes
	// pairVectors is how many vectors of floats are narrowed to one word for each head.
	pairVectors = 2 * headVectors
)

func (g *generator) narrow() {
	dst, x, roundUp := g.base("dst"), g.base("x"), g.bits(0x8000)
	g.each("dst", heads, func() {
		values := g.read(x, pairVectors)
		for _, v := range values {
			g.add(v, v, roundUp)
		}
		lows, highs := values[:headVectors], values[headVectors:]
		for i, high := range highs {
			g.sri(high, lows[i], 16)
		}
		g.write(dst, highs...)
	})
}

// A tokenBatch is the few tokens that score or mix works on at once.
type tokenBatch struct {
	*generator
	words    []register // cursors into each token's key or value
	highHalf vector
}

// eachTokenBatch emits the loops over all tokens. The strings name the function's parameters.
func (g *generator) eachTokenBatch(scores, query, words string, body func(tokenBatch)) {
	cursor, stride, tokens := g.base(words), g.length(query), g.length(scores)
	g.emit("LSL $1, %s", stride)
	g.emit("LSR $3, %s", tokens)
	highHalf := g.bits(0xffff0000)
	g.inBatches(tokens, []int{4, 2, 1}, func(size int) {
		body(tokenBatch{generator: g, words: g.strided(cursor, stride, size), highHalf: highHalf})
	})
}

// addProducts widens a token's next word of each head, and adds the values times factors to
// sums. Both have pairVectors vectors.
func (b tokenBatch) addProducts(sums, factors []vector, token int) {
	b.scope(func() {
		lows, highs := b.vectors(headVectors), b.read(b.words[token], headVectors)
		for i, word := range highs {
			b.shl(lows[i], word, 16)
			b.and(word, word, b.highHalf)
		}
		for i, v := range append(lows, highs...) {
			b.fmla(sums[i], v, factors[i])
		}
	})
}

func (g *generator) score() {
	scores := g.base("scores")
	g.eachTokenBatch("scores", "query", "keys", func(b tokenBatch) {
		var sums [][]vector
		for range b.words {
			sums = append(sums, g.zeros(pairVectors))
		}
		query := g.base("query")
		g.each("query", 2*heads, func() {
			factors := g.read(query, pairVectors)
			for token := range b.words {
				b.addProducts(sums[token], factors, token)
			}
		})
		for _, sum := range sums {
			lows, highs := sum[:headVectors], sum[headVectors:]
			apply(g.fadd, lows, highs)
			apply(g.fadd, lows, g.load(scores, headVectors))
			g.write(scores, lows...)
		}
	})
}

func (g *generator) softmax() {
	scores := g.base("scores")
	largest := g.load(scores, headVectors)
	g.each("scores", heads, func() { apply(g.fmax, largest, g.read(scores, headVectors)) })

	e, sums := g.exponential(), g.zeros(headVectors)
	g.updateScores(func(values []vector) {
		apply(g.fsub, values, largest)
		for _, v := range values {
			e.exp(v)
		}
		apply(g.fadd, sums, values)
	})
	one := g.float(1)
	for _, sum := range sums {
		g.fdiv(sum, one, sum)
	}
	g.updateScores(func(values []vector) { apply(g.fmul, values, sums) })
}

// updateScores emits a loop that changes each token's scores in place.
func (g *generator) updateScores(update func(values []vector)) {
	scores := g.base("scores")
	g.each("scores", heads, func() {
		values := g.load(scores, headVectors)
		update(values)
		g.write(scores, values...)
	})
}

func (g *generator) mix() {
	weights := g.base("weights")
	g.eachTokenBatch("weights", "dst", "values", func(b tokenBatch) {
		var factors [][]vector
		for range b.words {
			// A word's low and high values have the same weight.
			w := g.read(weights, headVectors)
			factors = append(factors, append(w, w...))
		}
		dst := g.base("dst")
		g.each("dst", 2*heads, func() {
			sums := g.load(dst, pairVectors)
			for token := range b.words {
				b.addProducts(sums, factors[token], token)
			}
			g.write(dst, sums...)
		})
	})
}
