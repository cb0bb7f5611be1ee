package main

import "slices"

const (
	blockSize = 32
	// valueVectors is how many vectors a block's quantized values fill.
	valueVectors = blockSize / vectorBytes
)

func (g *generator) quantize() {
	norm, limit := g.largestNorm(), g.broadcast(address(g.param("limit")))
	factor, scale := g.vector(), g.vector()
	g.fdiv(factor, limit, norm)
	g.fdiv(scale, norm, limit)
	g.emit("FMOVS F%d, %s", scale, address(g.result(0)))

	x, dst := g.base("x"), g.base("dst")
	total, ones := g.zeros(1)[0], g.bits(0x01010101)
	g.each("dst", 1, func() {
		g.emit("MOVW ZR, block_offsets(%s)", dst)
		for i := range valueVectors {
			values := g.round(g.read(x, 4), factor)
			g.emit("FMOVQ F%d, (block_values+%d)(%s)", values, i*vectorBytes, dst)
			g.sdot(total, values, ones)
		}
		g.emit("ADD $block__size, %s", dst)
	})
	g.emit("FMOVS F%d, %s", reduce(g.addp, total), address(g.result(1)))
}

// largestNorm returns the largest norm of a block's lane in x.
func (g *generator) largestNorm() vector {
	x, largest := g.base("x"), g.float(1e-30)
	g.each("x", blockSize, func() {
		squares := g.zeros(1)[0]
		for _, v := range slices.Concat(g.read(x, 4), g.read(x, 4)) {
			g.fmla(squares, v, v)
		}
		g.faddp(squares, squares, squares)
		g.fmax(largest, largest, squares)
	})
	g.fsqrt(largest, reduce(g.fmaxp, largest))
	return largest
}

// round scales four vectors of floats, and rounds them to one vector of bytes.
func (g *generator) round(floats []vector, factor vector) vector {
	for _, v := range floats {
		g.fmul(v, v, factor)
		g.fcvtns(v, v)
	}
	g.evenBytes(floats[0], floats[0], floats[1])
	g.evenBytes(floats[2], floats[2], floats[3])
	g.evenBytes(floats[0], floats[0], floats[2])
	return floats[0]
}
