package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const (
	rowsAtOnce = 4
	rowsAhead  = 8
)

func (g *generator) dotRows() {
	Implement("dotRowsAVX2")
	at, width := Load(Param("from"), GP64()), Load(Param("x").Len(), GP64())
	SHLQ(U8(5), width)
	// element returns the address of the current element of one of the selection's slices.
	element := func(slice string) Mem {
		return Mem{Base: Load(field("s", slice).Base(), GP64()), Index: at, Scale: 4}
	}
	table := GP64()
	Load(field("s", "table"), table)
	Load(field("s", "table").Dereference(table).Field("values").Base(), table)
	ones, rowScale, rowOffset := load(g.ones()), XMM(), XMM()
	VBROADCASTSS(address(field("row", "scale")), rowScale)
	VBROADCASTSS(address(field("row", "offset")), rowOffset)

	Label("rows")
	ids := element("ids")
	rowAddress := func(i int) Mem {
		row := GP64()
		MOVLQZX(ids.Offset(4*i), row)
		IMULQ(width, row)
		ADDQ(table, row)
		return Mem{Base: row}
	}
	var rows, later []Mem
	for i := range rowsAtOnce {
		rows, later = append(rows, rowAddress(i)), append(later, rowAddress(rowsAhead+i))
	}
	sums, x, offset := zeros(rowsAtOnce), base("x"), GP64()
	XORQ(offset, offset)

	Label("line")
	for _, row := range later {
		PREFETCHT0(row.Idx(offset, 1))
	}
	for block := range lineBytes / ymmBytes {
		inputs := load(x.Offset(block*blockBytes + blockValues))
		for i, row := range rows {
			products := load(row.Idx(offset, 1).Offset(block * ymmBytes))
			VPMADDUBSW(inputs, products, products)
			VPMADDWD(ones, products, products)
			VPADDD(products, sums[i], sums[i])
		}
	}
	ADDQ(U8(lineBytes/ymmBytes*blockBytes), x.Base)
	ADDQ(U8(lineBytes), offset)
	CMPQ(offset, width)
	JLT(LabelRef("line"))

	results, scales := sumEach(sums), XMM()
	VPADDD(rowOffset, results, results)
	VCVTDQ2PS(results, results)
	VMULPS(rowScale, results, results)
	VMOVUPS(element("scales"), scales)
	VFMADD213PS(element("bias"), scales, results)
	VMOVUPS(results, element("Results"))
	ADDQ(U8(rowsAtOnce), at)
	CMPQ(at, address(Param("to")))
	JLT(LabelRef("rows"))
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
