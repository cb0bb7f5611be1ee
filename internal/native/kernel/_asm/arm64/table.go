package main

// dotRows reads four rows at a time, since the rows come from far apart in memory. It has no
// use for offset, which is 0 where weightOffset is.
func (g *generator) dotRows() {
	dst, ids, table, width := g.base("dst"), g.base("ids"), g.base("table"), g.length("x")
	g.emit("LSL $5, %s", width)
	g.inBatches(g.length("ids"), []int{4, 1}, func(n int) {
		var rows []register
		for range n {
			row := g.register()
			g.emit("MOVWU.P 4(%s), %s", ids, row)
			g.emit("MADD %s, %s, %s, %[3]s", width, table, row)
			rows = append(rows, row)
		}
		sums, x := g.zeros(n), g.base("x")
		g.emit("ADD $block_values, %s", x)
		g.each("x", 1, func() {
			inputs := g.load(x, valueVectors)
			for r, row := range rows {
				for i, weights := range g.read(row, valueVectors) {
					g.sdot(sums[r], weights, inputs[i])
				}
			}
			g.emit("ADD $block__size, %s", x)
		})
		if n == 1 {
			g.emit("FMOVS.P F%d, 4(%s)", reduce(g.addp, sums[0]), dst)
		} else {
			g.write(dst, g.sumEach(sums))
		}
	})
}

// sumEach returns the sums of the lanes of four vectors.
func (g *generator) sumEach(v []vector) vector {
	g.addp(v[0], v[0], v[1])
	g.addp(v[2], v[2], v[3])
	g.addp(v[0], v[0], v[2])
	return v[0]
}
