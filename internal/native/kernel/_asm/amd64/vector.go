package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// unroll is how many independent sums a loop keeps, to hide the latency of adding.
const unroll = 4

func (g *generator) normalize() {
	Implement("normalizeAVX2")
	x, dst := base("x"), base("dst")
	sums, squares := zeros(unroll), zeros(unroll)
	g.each("x", unroll*ymmBytes, func(offset Register) {
		for i := range unroll {
			v := load(x.Idx(offset, 1).Offset(i * ymmBytes))
			VADDPS(v, sums[i], sums[i])
			VFMADD231PS(v, v, squares[i])
		}
	})
	parameter := func(name string) VecVirtual {
		v := YMM()
		VBROADCASTSS(address(field("n", name)), v)
		return v
	}
	mean, factor := reduce(VADDPS, sums...), reduce(VADDPS, squares...)
	VMULPS(parameter("meanFactor"), mean, mean)
	VMULPS(parameter("squareFactor"), factor, factor)
	VFNMADD231PS(mean, mean, factor)
	VMAXPS(g.float(0), factor, factor)
	VADDPS(parameter("epsilon"), factor, factor)
	VSQRTPS(factor, factor)
	VDIVPS(factor, load(g.float(1)), factor)

	gain := Mem{Base: Load(field("n", "gain").Base(), GP64())}
	bias := Mem{Base: Load(field("n", "bias").Base(), GP64())}
	g.each("x", ymmBytes, func(offset Register) {
		v := load(x.Idx(offset, 1))
		VSUBPS(mean, v, v)
		VMULPS(factor, v, v)
		VFMADD213PS(bias.Idx(offset, 1), load(gain.Idx(offset, 1)), v)
		VMOVUPS(v, dst.Idx(offset, 1))
	})
	ret()
}

func (g *generator) maximum() {
	Implement("maximumAVX2")
	x := base("x")
	var largest []VecVirtual
	for range unroll {
		largest = append(largest, load(x))
	}
	g.each("x", unroll*ymmBytes, func(offset Register) {
		for i, v := range largest {
			VMAXPS(x.Idx(offset, 1).Offset(i*ymmBytes), v, v)
		}
	})
	VMOVSS(reduce(VMAXPS, largest...).AsX(), address(ReturnIndex(0)))
	ret()
}

func (g *generator) recur() {
	Implement("recurAVX2")
	dst, cells, inputs, forget := base("dst"), base("cell"), base("input"), base("forget")
	g.each("dst", ymmBytes, func(offset Register) {
		f := g.sigmoid(load(forget.Idx(offset, 1)))
		cell, input := load(cells.Idx(offset, 1)), load(inputs.Idx(offset, 1))
		VSUBPS(input, cell, cell)
		VFMADD213PS(input, f, cell)
		VMOVUPS(cell, cells.Idx(offset, 1))
		VMAXPS(g.float(0), cell, cell)
		VADDPS(dst.Idx(offset, 1), cell, cell)
		VMOVUPS(cell, dst.Idx(offset, 1))
	})
	ret()
}

func (g *generator) gate() {
	Implement("gateAVX2")
	dst, gates, x := base("dst"), base("gate"), base("x")
	g.each("dst", ymmBytes, func(offset Register) {
		gate, v := load(gates.Idx(offset, 1)), YMM()
		VMULPS(g.float(0.0713548163), gate, v)
		VFMADD213PS(g.float(1.5957691216), gate, v)
		VMULPS(gate, v, v)
		VMULPS(g.sigmoid(v), gate, gate)
		VMULPS(x.Idx(offset, 1), gate, gate)
		VMOVUPS(gate, dst.Idx(offset, 1))
	})
	ret()
}

// sigmoid returns 1/(1 + exp(−x)), and overwrites x.
func (g *generator) sigmoid(x VecVirtual) VecVirtual {
	VXORPS(g.bits(1<<31), x, x)
	v, one := g.exp(x), load(g.float(1))
	VADDPS(one, v, v)
	VDIVPS(v, one, v)
	return v
}

// exp returns eˣ as 2ⁿ × 2ᶠ, with a whole n and |f| ≤ ½, and overwrites x. Taylor's series
// to the fifth power gives 2ᶠ to about 3 parts in a million.
func (g *generator) exp(x VecVirtual) VecVirtual {
	const limit, degree = 50, 5
	VMAXPS(g.float(-limit), x, x)
	VMINPS(g.float(limit), x, x)
	VMULPS(g.float(math.Log2E), x, x)
	n, whole := YMM(), YMM()
	VCVTPS2DQ(x, n)
	VCVTDQ2PS(n, whole)
	VSUBPS(whole, x, x)

	coefficient := func(power float64) Mem { return g.float(float32(math.Pow(math.Ln2, power) / math.Gamma(power+1))) }
	v := load(coefficient(degree))
	for power := degree - 1.0; power >= 0; power-- {
		VFMADD213PS(coefficient(power), x, v)
	}
	VPSLLD(U8(23), n, n) // into the exponent's bits
	VPADDD(n, v, v)
	return v
}
