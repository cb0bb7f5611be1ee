package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// blockVectors is how many vectors of floats make a block.
const blockVectors = 4

func (g *generator) quantize() {
	Implement("quantizeAVX2")
	x, dst := base("x"), base("dst")

	Comment("Find the largest norm of a lane.")
	norm := load(g.float(1e-30))
	g.each("x", blockVectors*ymmBytes, func(offset Register) {
		squares, other := zeros(1)[0], YMM()
		for i := range blockVectors {
			v := load(x.Idx(offset, 1).Offset(i * ymmBytes))
			VFMADD231PS(v, v, squares)
		}
		VPERM2F128(U8(1), squares, squares, other)
		VADDPS(other, squares, squares)
		VPERMILPS(swapNeighbors, squares, other)
		VADDPS(other, squares, squares)
		VMAXPS(squares, norm, norm)
	})
	VSQRTPS(reduce(VMAXPS, norm), norm)
	limit, factor, scale := YMM(), YMM(), XMM()
	VBROADCASTSS(address(Param("limit")), limit)
	VDIVPS(norm, limit, factor)
	VDIVSS(limit.AsX(), norm.AsX(), scale)
	VMOVSS(scale, address(Return("scale")))

	Comment("Scale and round.")
	order := GLOBL("packedOrder", RODATA|NOPTR)
	for i, from := range []U32{0, 4, 1, 5, 2, 6, 3, 7} {
		DATA(4*i, from)
	}
	unscramble, total := load(order), zeros(1)[0]
	g.each("x", blockVectors*ymmBytes, func(offset Register) {
		var v [blockVectors]VecVirtual
		for i := range v {
			v[i] = YMM()
			VMULPS(x.Idx(offset, 1).Offset(i*ymmBytes), factor, v[i])
			VCVTPS2DQ(v[i], v[i])
		}
		VPACKSSDW(v[1], v[0], v[0])
		VPACKSSDW(v[3], v[2], v[2])
		sums := YMM()
		VPADDW(v[2], v[0], sums)
		VPACKSSWB(v[2], v[0], v[0])
		VPERMD(v[0], unscramble, v[0])
		VMOVDQU(v[0], dst.Offset(blockValues))

		VPMADDWD(g.ones(), sums, sums)
		VPADDD(sums, total, total)
		g.storeOffsets(sums, dst)
		ADDQ(U8(blockBytes), dst.Base)
	})
	VMOVSS(reduce(VPADDD, total).AsX(), address(Return("sum")))
	ret()
}

// storeOffsets stores a block's offsets, given 32-bit partial sums of its two lanes in turn.
func (g *generator) storeOffsets(partial VecVirtual, dst Mem) {
	sums, other := XMM(), XMM()
	VEXTRACTI128(U8(1), partial, sums)
	VPADDD(partial.AsX(), sums, sums)
	VPSHUFD(swapPairs, sums, other)
	VPADDD(other, sums, sums)
	VPACKSSDW(sums, sums, sums)
	VPMULLW(g.bits(0xff80ff80), sums, sums) // −128
	VMOVD(sums, dst)
}
