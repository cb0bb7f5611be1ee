package main

const (
	rowsAtOnce = 4
	rowsAhead  = 8
)

// dotRows has no use for the row's offset, which is 0 where weightOffset is.
func (g *generator) dotRows() {
	at, width := g.move(address(g.param("from"))), g.length("x")
	g.emit("LSL $5, %s", width)
	// element returns the address of the current element of one of the selection's slices.
	element := func(slice string) register {
		r := g.move(g.field("s", slice))
		g.emit("ADD %s<<2, %s", at, r)
		return r
	}
	table, count := g.move(g.field("s", "Selection_table")), g.move(address(g.param("to")))
	g.emit("MOVD Table_values(%s), %[1]s", table)
	g.emit("SUB %s, %s", at, count)
	scale := g.broadcast(g.field("row", "rowScale_scale"))

	g.countDown(count, rowsAtOnce, func() {
		ids := element("Selection_ids")
		rowAddresses := func(first int) (rows []register) {
			for i := range rowsAtOnce {
				row := g.register()
				g.emit("MOVWU %d(%s), %s", 4*(first+i), ids, row)
				g.emit("MADD %s, %s, %s, %[3]s", width, table, row)
				rows = append(rows, row)
			}
			return rows
		}
		sums := g.zeros(rowsAtOnce)
		g.scope(func() { g.addRows(sums, rowAddresses(0), rowAddresses(rowsAhead)) })

		dots, results := g.sumEach(sums), g.load(element("Selection_bias"), 1)[0]
		g.scvtf(dots, dots)
		g.fmul(dots, dots, scale)
		g.fmla(results, dots, g.load(element("Selection_scales"), 1)[0])
		g.write(element("Selection_Results"), results)
		g.emit("ADD $%d, %s", rowsAtOnce, at)
	})
}

// addRows adds each row's products with x to the lanes of its sum, and prefetches the later rows.
func (g *generator) addRows(sums []vector, rows, later []register) {
	const blocksPerLine = lineBytes / blockSize
	x := g.base("x")
	g.emit("ADD $block_values, %s", x)
	g.each("x", blocksPerLine, func() {
		for _, row := range later {
			g.emit("PRFM (%s), PLDL1KEEP", row)
			g.emit("ADD $%d, %s", lineBytes, row)
		}
		var inputs []vector
		for range blocksPerLine {
			inputs = append(inputs, g.load(x, valueVectors)...)
			g.emit("ADD $block__size, %s", x)
		}
		for r, row := range rows {
			for i, weights := range g.read(row, len(inputs)) {
				g.sdot(sums[r], weights, inputs[i])
			}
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
