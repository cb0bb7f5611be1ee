package main

import "fmt"

// The product is computed in tiles of up to 6 rows by one panel of 16 outputs. The tallest
// needs every vector: 24 for its sums, 6 for inputs and 2 for weights. All rows pass over one
// panel before the next is read, so the weights come from memory once.
const (
	panelWidth   = 16
	panelVectors = panelWidth / lanes
	groupSize    = 4                      // how many inputs one lane of a dot product sums
	groupBytes   = groupSize * panelWidth // of one panel's weights
)

// A product holds the state of the loops over tiles.
type product struct {
	*generator
	inputs, outputs register // the matrix's sizes
	rowBytes        register // of x's blocks
	output          register // the panel's first

	// These point to the data of the tile's first row.
	blocks, rowScales, dst register
}

// A tile holds the sums of each of its rows.
type tile [][]vector

func (g *generator) multiply() {
	p := product{generator: g}
	p.inputs = g.move(g.field("w", "Matrix_inputs"))
	p.outputs = g.move(g.field("w", "Matrix_outputs"))
	p.rowBytes = g.move("$block__size")
	g.emit("MUL %s, %s", p.inputs, p.rowBytes)
	g.emit("LSR $5, %s", p.rowBytes)
	p.output = g.move("ZR")

	g.countDown(g.move(p.outputs), panelWidth, func() {
		p.blocks = g.move(g.field("x", "Quantized_blocks"))
		p.rowScales = g.move(g.field("x", "Quantized_rows"))
		p.dst = p.atOutput(g.base("dst"))
		rows := g.move(g.field("x", "(Quantized_rows+8)")) // the slice's length
		g.inBatches(rows, []int{6, 5, 4, 3, 2, 1}, func(height int) {
			var t tile
			for range height {
				t = append(t, g.zeros(panelVectors))
			}
			g.scope(func() { p.sum(t) })
			p.scale(t)
			p.store(t)
		})
		g.emit("ADD $%d, %s", panelWidth, p.output)
	})
}

// atOutput moves the address of a float32 for each output on to the panel's first, and returns it.
func (p product) atOutput(floats register) register {
	p.emit("ADD %s<<2, %s", p.output, floats)
	return floats
}

// sum emits the loop over the blocks of the tile's rows.
func (p product) sum(t tile) {
	weights := p.move(p.field("w", "Matrix_weights"))
	p.emit("MADD %s, %s, %s, %[2]s", p.inputs, weights, p.output)
	rows := p.strided(p.blocks, p.rowBytes, len(t))
	p.countDown(p.move(p.inputs), blockSize, func() {
		inputs := p.vectors(len(t))
		for i := range valueVectors {
			for r, row := range rows {
				p.emit("FMOVQ (block_values+%d)(%s), F%d", i*vectorBytes, row, inputs[r])
			}
			p.scope(func() { p.addGroups(t, inputs, weights) })
		}
		for _, row := range rows {
			p.emit("ADD $block__size, %s", row)
		}
	})
}

// addGroups adds the products of one vector of each row's inputs, whose every lane is a
// group of four, and moves weights past those groups.
func (p product) addGroups(t tile, inputs []vector, weights register) {
	first, second := p.vector(), p.vector()
	for group := range lanes {
		for v := 0; v < panelVectors; v += 2 {
			p.emit("FLDPQ %d(%s), (F%d, F%d)", group*groupBytes+v*vectorBytes, weights, first, second)
			for r, sums := range t {
				p.sdotLane(sums[v], first, inputs[r], group)
				p.sdotLane(sums[v+1], second, inputs[r], group)
			}
		}
	}
	p.emit("ADD $%d, %s", lanes*groupBytes, weights)
}

// scale turns the tile's integer sums into results.
func (p product) scale(t tile) {
	for _, sums := range t {
		p.scope(func() {
			scale := p.broadcast(fmt.Sprintf("rowScale_scale(%s)", p.rowScales))
			for _, sum := range sums {
				p.scvtf(sum, sum)
				p.fmul(sum, sum, scale)
			}
		})
		p.emit("ADD $rowScale__size, %s", p.rowScales)
	}
	p.applyByOutput(p.fmul, t, "Matrix_scales")
	p.applyByOutput(p.fadd, t, "Matrix_bias")
}

// applyByOutput combines each row with a field of the matrix that has a value for each output.
func (p product) applyByOutput(op operation, t tile, field string) {
	p.scope(func() {
		values := p.load(p.atOutput(p.move(p.field("w", field))), panelVectors)
		for _, sums := range t {
			apply(op, sums, values)
		}
	})
}

// store stores the tile's results, or adds them to dst.
func (p product) store(t tile) {
	add := p.register()
	p.emit("MOVBU %s, %s", address(p.param("add")), add)
	for _, results := range t {
		store := p.newLabel("store")
		p.emit("CBZ %s, %s", add, store)
		p.scope(func() { apply(p.fadd, results, p.load(p.dst, panelVectors)) })
		p.place(store)
		p.emit("VST1 %s, (%s)", list(results), p.dst)
		p.emit("ADD %s<<2, %s", p.outputs, p.dst)
	}
}
