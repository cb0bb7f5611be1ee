package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// entryStep is the difference between the entries of two adjacent inputs.
const entryStep = lineBytes << 8

func (g *generator) compress() {
	Implement("compressAVX2")
	offsets := GLOBL("firstOffsets", RODATA|NOPTR)
	for i := range 8 {
		DATA(4*i, U32(i*entryStep))
	}
	dst, x, n, lanes := base("dst"), base("x"), GP64(), GP64()
	LEAQ(setLanes(), lanes)
	XORQ(n, n)
	factor, next, zero := YMM(), load(offsets), zeros(1)[0]
	VBROADCASTSS(address(Param("factor")), factor)
	g.each("x", ymmBytes, func(offset Register) {
		v, isPositive, order, mask := YMM(), YMM(), YMM(), GP64()
		VMULPS(x.Idx(offset, 1), factor, v)
		// Whatever x holds, a value must not spill into its entry's offset.
		VMINPS(g.float(127), v, v)
		VCVTPS2DQ(v, v)
		VPCMPGTD(zero, v, isPositive)
		VMOVMSKPS(isPositive, mask.As32())
		VPOR(next, v, v)
		VPMOVZXBD(Mem{Base: lanes, Index: mask, Scale: 8}, order)
		VPERMD(v, order, v)
		VMOVDQU(v, dst.Idx(n, 4))
		POPCNTL(mask.As32(), mask.As32())
		ADDQ(mask, n)
		VPADDD(g.bits(8*entryStep), next, next)
	})
	Store(n, ReturnIndex(0))
	ret()
}

// setLanes returns a table that lists, in a byte each, the bits that are set in each 8-bit mask.
func setLanes() Mem {
	table := GLOBL("setLanes", RODATA|NOPTR)
	for mask := range 256 {
		var list uint64
		for bit := 7; bit >= 0; bit-- {
			if mask>>bit&1 == 1 {
				list = list<<8 | uint64(bit)
			}
		}
		DATA(8*mask, U64(list))
	}
	return table
}

// addPanel interleaves the weights of four entries at a time, which gives it the layout of
// the dense product.
func (g *generator) addPanel() {
	Implement("addPanelAVX2")
	entries, panel, count := base("entries"), base("panel"), Load(Param("entries").Len(), GP64())
	sums, ones := zeros(8), load(g.ones())
	g.inBatches(count, []int{4}, func(size int) {
		values := YMM()
		VBROADCASTI128(entries, values)
		VPSHUFB(g.bits(0x0c080400), values, values) // the low byte of each entry
		var lines []Mem
		for i := range size {
			offset := GP64()
			MOVL(entries.Offset(4*i), offset.As32())
			SHRL(U8(8), offset.As32())
			lines = append(lines, panel.Idx(offset, 1))
		}
		for half := range 2 {
			for i, weights := range interleave(lines, half*ymmBytes) {
				VPMADDUBSW(weights, values, weights)
				VPMADDWD(ones, weights, weights)
				VPADDD(weights, sums[4*half+i], sums[4*half+i])
			}
		}
		ADDQ(U8(4*size), entries.Base)
	})

	dst, scales, bias, scale := base("dst"), base("scales"), base("bias"), YMM()
	VBROADCASTSS(address(Param("scale")), scale)
	for i := range sums {
		// Interleaving works within 128-bit halves. This puts the outputs back in order.
		v, pair, at := YMM(), sums[i/4*4+i%2*2:], i*ymmBytes
		VPERM2I128([]U8{0x20, 0x31}[i/2%2], pair[1], pair[0], v)
		VCVTDQ2PS(v, v)
		VMULPS(scale, v, v)
		VFMADD213PS(bias.Offset(at), load(scales.Offset(at)), v)
		VADDPS(dst.Offset(at), v, v)
		VMOVUPS(v, dst.Offset(at))
	}
	ret()
}

// interleave reads 32 bytes from each of four lines, and returns them with one byte of each
// line in every 32-bit lane.
func interleave(lines []Mem, offset int) [4]VecVirtual {
	zip := func(low, high func(...Op), a, b VecVirtual) (VecVirtual, VecVirtual) {
		first := YMM()
		low(b, a, first)
		high(b, a, a)
		return first, a
	}
	low01, high01 := zip(VPUNPCKLBW, VPUNPCKHBW, load(lines[0].Offset(offset)), load(lines[1].Offset(offset)))
	low23, high23 := zip(VPUNPCKLBW, VPUNPCKHBW, load(lines[2].Offset(offset)), load(lines[3].Offset(offset)))
	a, b := zip(VPUNPCKLWD, VPUNPCKHWD, low01, low23)
	c, d := zip(VPUNPCKLWD, VPUNPCKHWD, high01, high23)
	return [4]VecVirtual{a, b, c, d}
}
