package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// dotRows reads four rows at a time, since the rows come from far apart in memory.
func (g *generator) dotRows() {
	Implement("dotRowsAVX2")
	dst, ids := base("dst"), base("ids")
	count, width := Load(Param("ids").Len(), GP64()), Load(Param("x").Len(), GP64())
	SHLQ(U8(5), width)
	ones, rowOffset := load(g.ones()), XMM()
	VBROADCASTSS(address(Param("offset")), rowOffset)

	g.inBatches(count, []int{4, 1}, func(n int) {
		var rows []Mem
		for i := range n {
			row := GP64()
			MOVLQZX(ids.Offset(4*i), row)
			IMULQ(width, row)
			ADDQ(address(Param("table").Base()), row)
			rows = append(rows, Mem{Base: row})
		}
		sums, x, offset := zeros(4), base("x"), GP64()
		XORQ(offset, offset)
		loop := g.label("block")
		Label(loop)
		inputs := load(x.Offset(blockValues))
		for i, row := range rows {
			products := load(row.Idx(offset, 1))
			VPMADDUBSW(inputs, products, products)
			VPMADDWD(ones, products, products)
			VPADDD(products, sums[i], sums[i])
		}
		ADDQ(U8(blockBytes), x.Base)
		ADDQ(U8(ymmBytes), offset)
		CMPQ(offset, width)
		JLT(LabelRef(loop))

		totals := sumEach(sums)
		VPADDD(rowOffset, totals, totals)
		if n == 1 {
			VMOVD(totals, dst)
		} else {
			VMOVDQU(totals, dst)
		}
		advance([]Register{dst.Base, ids.Base}, 4*n)
	})
	ret()
}

// sumEach returns the sums of the lanes of four vectors.
func sumEach(v []VecVirtual) VecVirtual {
	VPHADDD(v[1], v[0], v[0])
	VPHADDD(v[3], v[2], v[2])
	VPHADDD(v[2], v[0], v[0])
	totals := XMM()
	VEXTRACTI128(U8(1), v[0], totals)
	VPADDD(v[0].AsX(), totals, totals)
	return totals
}
