package main

import "slices"

// entryStep is the difference between the entries of two adjacent inputs.
const entryStep = lineBytes << 8

func (g *generator) compress() {
	dst, x, orders := g.base("dst"), g.base("x"), g.table("orders", compressingOrders()...)
	offsets := g.load(g.table("firstOffsets", 0, entryStep, 2*entryStep, 3*entryStep), 1)[0]
	// The sum of the kept lanes' tags has the offset of their order in its low byte, and the
	// size of their entries in the next.
	tags := g.load(g.table("tags", 0x410, 0x420, 0x440, 0x480), 1)[0]
	factor := g.broadcast(address(g.param("factor")))
	zero, largest, step := g.float(0), g.float(127), g.bits(lanes*entryStep)
	g.each("x", lanes, func() {
		v, kept := g.read(x, 1)[0], g.vector()
		g.fmul(v, v, factor)
		// Whatever x holds, a value must not spill into its entry's offset.
		g.fmin(v, v, largest)
		g.fcvtns(v, v)
		g.cmgt(kept, v, zero)
		g.orr(v, v, offsets)
		g.add(offsets, offsets, step)

		tag, order := g.register(), g.register()
		g.and(kept, kept, tags)
		g.emit("VMOV V%d.S[0], %s", reduce(g.addp, kept), tag)
		g.emit("ADD %s.UXTB, %s, %s", tag, orders, order)
		g.tbl(v, v, g.load(order, 1)[0])
		g.emit("VST1 [%s], (%s)", v, dst)
		g.emit("ADD %s>>8, %s", tag, dst)
	})
	g.emit("SUB %s, %s", g.base("dst"), dst)
	g.emit("LSR $2, %s", dst)
	g.emit("MOVD %s, %s", dst, address(g.result(0)))
}

// compressingOrders returns, for each mask of lanes, the indices with which tbl moves those
// lanes to the front.
func compressingOrders() (words []uint32) {
	const firstLane, nextLane = 0x03020100, 0x04040404
	for mask := range 1 << lanes {
		order, n := make([]uint32, lanes), 0
		for lane := range uint32(lanes) {
			if mask>>lane&1 == 1 {
				order[n] = firstLane + lane*nextLane
				n++
			}
		}
		words = append(words, order...)
	}
	return words
}

// addPanel interleaves the weights of four entries at a time, which gives it the layout of
// the dense product.
func (g *generator) addPanel() {
	entries, panel := g.base("entries"), g.base("panel")
	// Each vector of a line's weights has four vectors of sums.
	sums := slices.Collect(slices.Chunk(g.zeros(lineBytes/lanes), groupSize))
	lowBytes := g.bits(0x0c080400)
	g.inBatches(g.length("entries"), []int{groupSize}, func(size int) {
		var lines []register
		for i := range size {
			line := g.register()
			g.emit("MOVWU %d(%s), %s", 4*i, entries, line)
			g.emit("ADD %s>>8, %s, %[1]s", line, panel)
			lines = append(lines, line)
		}
		values := g.read(entries, 1)[0]
		g.tbl(values, values, lowBytes)
		for _, part := range sums {
			g.scope(func() {
				for i, weights := range g.interleave(lines) {
					g.sdot(part[i], weights, values)
				}
			})
		}
	})

	dst, scales, bias := g.base("dst"), g.base("scales"), g.base("bias")
	scale := g.broadcast(address(g.param("scale")))
	for _, part := range sums {
		for _, sum := range part {
			g.scvtf(sum, sum)
			g.fmul(sum, sum, scale)
		}
		g.scope(func() {
			apply(g.fmul, part, g.read(scales, len(part)))
			apply(g.fadd, part, g.read(bias, len(part)))
			apply(g.fadd, part, g.load(dst, len(part)))
		})
		g.write(dst, part...)
	}
}

// interleave reads a vector from each of four lines, and returns them with one byte of each
// line in every lane.
func (g *generator) interleave(lines []register) []vector {
	low01, high01 := g.zip("B16", g.read(lines[0], 1)[0], g.read(lines[1], 1)[0])
	low23, high23 := g.zip("B16", g.read(lines[2], 1)[0], g.read(lines[3], 1)[0])
	a, b := g.zip("H8", low01, low23)
	c, d := g.zip("H8", high01, high23)
	return []vector{a, b, c, d}
}
