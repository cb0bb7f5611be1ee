package main

import "math"

// unroll is how many independent sums a loop keeps, to hide the latency of adding.
const unroll = 4

func (g *generator) normalize() {
	mean, factor := g.statistics()
	x, dst := g.base("x"), g.base("dst")
	gain := g.move(g.field("n", "Norm_gain"))
	bias := g.move(g.field("n", "Norm_bias"))
	g.each("x", unroll*lanes, func() {
		gains, results := g.read(gain, unroll), g.read(bias, unroll)
		for i, v := range g.read(x, unroll) {
			g.fsub(v, v, mean)
			g.fmul(v, v, factor)
			g.fmla(results[i], v, gains[i])
		}
		g.write(dst, results...)
	})
}

// statistics returns the mean of x, and the inverse of its standard deviation.
func (g *generator) statistics() (mean, factor vector) {
	x, sums, squares := g.base("x"), g.zeros(unroll), g.zeros(unroll)
	g.each("x", unroll*lanes, func() {
		for i, v := range g.read(x, unroll) {
			g.fadd(sums[i], sums[i], v)
			g.fmla(squares[i], v, v)
		}
	})
	mean, factor = reduce(g.faddp, sums...), reduce(g.faddp, squares...)
	g.fmul(mean, mean, g.broadcast(g.field("n", "Norm_meanFactor")))
	g.fmul(factor, factor, g.broadcast(g.field("n", "Norm_squareFactor")))
	g.fmls(factor, mean, mean)
	g.fmax(factor, factor, g.float(0))
	g.fadd(factor, factor, g.broadcast(g.field("n", "Norm_epsilon")))
	g.fsqrt(factor, factor)
	g.fdiv(factor, g.float(1), factor)
	return mean, factor
}

func (g *generator) maximum() {
	x := g.base("x")
	largest := g.load(x, unroll)
	g.each("x", unroll*lanes, func() { apply(g.fmax, largest, g.read(x, unroll)) })
	g.emit("FMOVS F%d, %s", reduce(g.fmaxp, largest...), address(g.result(0)))
}

func (g *generator) recur() {
	dst, cells, inputs, forget := g.base("dst"), g.base("cell"), g.base("input"), g.base("forget")
	e, zero := g.exponential(), g.float(0)
	g.each("dst", lanes, func() {
		f := e.sigmoid(g.read(forget, 1)[0])
		old, cell := g.load(cells, 1)[0], g.read(inputs, 1)[0]
		g.fsub(old, old, cell)
		g.fmla(cell, f, old)
		g.write(cells, cell)
		g.fmax(cell, cell, zero)
		g.fadd(cell, cell, g.load(dst, 1)[0])
		g.write(dst, cell)
	})
}

func (g *generator) gate() {
	dst, gates, x := g.base("dst"), g.base("gate"), g.base("x")
	e, linear, cubic := g.exponential(), g.float(1.5957691216), g.float(0.0713548163)
	g.each("dst", lanes, func() {
		gate, v := g.read(gates, 1)[0], g.vector()
		g.fmul(v, gate, gate)
		g.fmul(v, v, cubic)
		g.fadd(v, v, linear)
		g.fmul(v, v, gate)
		g.fmul(gate, gate, e.sigmoid(v))
		g.fmul(gate, gate, g.read(x, 1)[0])
		g.write(dst, gate)
	})
}

// An exponential holds the constants of exp, so that a loop does not load them.
type exponential struct {
	*generator
	lowest, highest, log2E vector
	series                 []vector // the coefficient of each power; the first is 1
}

func (g *generator) exponential() exponential {
	const limit, degree = 50, 5
	e := exponential{generator: g, lowest: g.float(-limit), highest: g.float(limit), log2E: g.float(math.Log2E)}
	for power := 0.0; power <= degree; power++ {
		e.series = append(e.series, g.float(float32(math.Pow(math.Ln2, power)/math.Gamma(power+1))))
	}
	return e
}

// sigmoid replaces x with 1/(1 + exp(−x)), and returns it.
func (e exponential) sigmoid(x vector) vector {
	one := e.series[0]
	e.fneg(x, x)
	e.exp(x)
	e.fadd(x, x, one)
	e.fdiv(x, one, x)
	return x
}

// exp replaces x with eˣ, computed as 2ⁿ × 2ᶠ with a whole n and |f| ≤ ½. Taylor's series to
// the fifth power gives 2ᶠ to about 3 parts in a million.
func (e exponential) exp(x vector) {
	e.fmax(x, x, e.lowest)
	e.fmin(x, x, e.highest)
	e.fmul(x, x, e.log2E)
	n, whole := e.vector(), e.vector()
	e.fcvtns(n, x)
	e.scvtf(whole, n)
	e.fsub(x, x, whole)

	v := e.series[len(e.series)-1]
	for power := len(e.series) - 2; power >= 0; power-- {
		next := e.vector()
		e.mov(next, e.series[power])
		e.fmla(next, v, x)
		v = next
	}
	e.shl(n, n, 23) // into the exponent's bits
	e.add(x, v, n)
}
