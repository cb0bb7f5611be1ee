package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const highHalf = 0xffff0000

func (g *generator) narrow() {
	Implement("narrowAVX2")
	dst, x, roundUp := base("dst"), base("x"), load(g.bits(0x8000))
	g.each("dst", ymmBytes, func(offset Register) {
		low, high := YMM(), YMM()
		VPADDD(x.Idx(offset, 2), roundUp, low)
		VPADDD(x.Idx(offset, 2).Offset(ymmBytes), roundUp, high)
		VPSRLD(U8(16), low, low)
		VPBLENDW(U8(0b10101010), high, low, low)
		VMOVDQU(low, dst.Idx(offset, 1))
	})
	ret()
}

// A tokenBatch is the few tokens that score or mix works on at once.
type tokenBatch struct {
	*generator
	size   int
	scores Mem      // the first token's
	words  Register // points to the first token's key or value
	stride Register // the bytes of a key or value
	vector string   // names the query or the result
	mask   VecVirtual
}

// eachTokenBatch emits the loops over all tokens. The strings name the function's parameters.
func (g *generator) eachTokenBatch(scores, vector, words string, body func(tokenBatch)) {
	b := tokenBatch{generator: g, scores: base(scores), words: base(words).Base, vector: vector, mask: load(g.bits(highHalf))}
	b.stride = Load(Param(vector).Len(), GP64())
	ADDQ(b.stride, b.stride)
	tokens := Load(Param(scores).Len(), GP64())
	SHRQ(U8(3), tokens)
	g.inBatches(tokens, []int{4, 2, 1}, func(size int) {
		b.size = size
		body(b)
		ADDQ(U32(size*ymmBytes), b.scores.Base)
		LEAQ(Mem{Base: b.words, Index: b.stride, Scale: uint8(size)}, b.words)
	})
	ret()
}

// eachPair emits a loop over the vector, two registers at a time. The body gets their
// address, and a function that widens a token's values for them.
func (b tokenBatch) eachPair(body func(at Mem, widen func(token int) (low, high VecVirtual))) {
	first, next, vector := GP64(), GP64(), base(b.vector)
	MOVQ(b.words, first)
	LEAQ(Mem{Base: b.words, Index: b.stride, Scale: uint8(b.size)}, next)
	words, cursors := strided(first, b.stride, b.size)
	b.each(b.vector, 2*ymmBytes, func(offset Register) {
		// The decoder's keys and values have left the cache since the last step.
		for line := 0; line < b.size*ymmBytes; line += lineBytes {
			PREFETCHT0(Mem{Base: next, Disp: line})
		}
		ADDQ(U32(b.size*ymmBytes), next)
		body(vector.Idx(offset, 1), func(token int) (low, high VecVirtual) {
			low, high = YMM(), load(words[token])
			VPSLLD(U8(16), high, low)
			VPAND(b.mask, high, high)
			return low, high
		})
		advance(cursors, ymmBytes)
	})
}

func (g *generator) score() {
	Implement("scoreAVX2")
	g.eachTokenBatch("scores", "query", "keys", func(b tokenBatch) {
		lows, highs := zeros(b.size), zeros(b.size)
		b.eachPair(func(query Mem, widen func(int) (low, high VecVirtual)) {
			first, second := load(query), load(query.Offset(ymmBytes))
			for t := range b.size {
				low, high := widen(t)
				VFMADD231PS(low, first, lows[t])
				VFMADD231PS(high, second, highs[t])
			}
		})
		for t, sum := range lows {
			VADDPS(highs[t], sum, sum)
			VADDPS(b.scores.Offset(t*ymmBytes), sum, sum)
			VMOVUPS(sum, b.scores.Offset(t*ymmBytes))
		}
	})
}

func (g *generator) softmax() {
	Implement("softmaxAVX2")
	scores := base("scores")
	largest, sum := load(scores), zeros(1)[0]
	g.each("scores", ymmBytes, func(offset Register) { VMAXPS(scores.Idx(offset, 1), largest, largest) })
	g.each("scores", ymmBytes, func(offset Register) {
		v := load(scores.Idx(offset, 1))
		VSUBPS(largest, v, v)
		v = g.exp(v)
		VADDPS(v, sum, sum)
		VMOVUPS(v, scores.Idx(offset, 1))
	})
	VDIVPS(sum, load(g.float(1)), sum)
	g.each("scores", ymmBytes, func(offset Register) {
		v := YMM()
		VMULPS(scores.Idx(offset, 1), sum, v)
		VMOVUPS(v, scores.Idx(offset, 1))
	})
	ret()
}

func (g *generator) mix() {
	Implement("mixAVX2")
	g.eachTokenBatch("weights", "dst", "values", func(b tokenBatch) {
		var weights []VecVirtual
		for t := range b.size {
			weights = append(weights, load(b.scores.Offset(t*ymmBytes)))
		}
		b.eachPair(func(dst Mem, widen func(int) (low, high VecVirtual)) {
			first, second := load(dst), load(dst.Offset(ymmBytes))
			for t, weight := range weights {
				low, high := widen(t)
				VFMADD231PS(low, weight, first)
				VFMADD231PS(high, weight, second)
			}
			VMOVUPS(first, dst)
			VMOVUPS(second, dst.Offset(ymmBytes))
		})
	})
}
