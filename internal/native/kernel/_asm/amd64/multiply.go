package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// The product is computed in tiles of up to 6 rows by 16 or 64 outputs, whose sums stay in
// registers. All rows pass over one tile's weights before the next tile's are read, so the
// weights come from memory once.
const (
	tileRows = 6

	groupsPerBlock = 8
	panelWidth     = 16
	groupBytes     = 4 * panelWidth // of one panel's weights for four inputs
	rowScaleBytes  = 8
)

// An instructionSet is the part of the product that differs between CPUs.
type instructionSet interface {
	shape() tileShape
	// start prepares the sums. addBlock adds one block's products to them, and leaves them
	// as int32 in the tile's registers.
	start(t tile)
	addBlock(t tile)
}

// A tileShape says how wide a tile is. Its registers are fixed ones, since a tile needs all.
type tileShape struct {
	registers []VecPhysical
	vectors   int // in a row
}

func (s tileShape) vectorBytes() int { return int(s.registers[0].Size()) }
func (s tileShape) outputs() int     { return s.vectors * s.vectorBytes() / 4 }

func (s tileShape) sum(row, vector int) VecPhysical { return s.registers[row*s.vectors+vector] }
func (s tileShape) weight(vector int) VecPhysical   { return s.sum(tileRows, vector) }
func (s tileShape) temporary(i int) VecPhysical     { return s.weight(s.vectors + i) }

func vectorRegisters(spec Spec, n int) (registers []VecPhysical) {
	for i := range n {
		registers = append(registers, Vector.Lookup(Index(i), spec).(VecPhysical))
	}
	return registers
}

// A tile holds the addresses that one tile's code works with.
type tile struct {
	tileShape
	rows      int
	blocks    []Mem // each row's current block
	weights   []Mem // each vector's weights for that block
	rowScales Mem
	spill     Mem // room for the sums, aligned
}

// addGroups emits one block's products. For each sum, add gets the unsigned weights and the
// signed inputs.
func (t tile) addGroups(add func(sum, weights, inputs VecPhysical)) {
	inputs := t.temporary(0)
	for group := range groupsPerBlock {
		for v := range t.vectors {
			VMOVUPS(t.weights[v].Offset(group*groupBytes), t.weight(v))
		}
		for row := range t.rows {
			VPBROADCASTD(t.blocks[row].Offset(blockValues+4*group), inputs)
			for v := range t.vectors {
				add(t.sum(row, v), t.weight(v), inputs)
			}
		}
	}
}

func (t tile) eachSum(do func(row, vector int)) {
	for row := range t.rows {
		for v := range t.vectors {
			do(row, v)
		}
	}
}

// avx2 sums each block in 16 bits, and then adds that to 32-bit sums on the stack.
type avx2 struct{ *generator }

func (avx2) shape() tileShape { return tileShape{vectorRegisters(S256, 16), 2} }

func (avx2) spilled(t tile, row, vector int) Mem {
	return t.spill.Offset((row*t.vectors + vector) * ymmBytes)
}

func (a avx2) start(t tile) {
	zero := t.temporary(0)
	VPXOR(zero, zero, zero)
	t.eachSum(func(row, v int) { VMOVDQA(zero, a.spilled(t, row, v)) })
}

func (a avx2) addBlock(t tile) {
	t.eachSum(func(row, v int) { VPBROADCASTD(t.blocks[row], t.sum(row, v)) })
	t.addGroups(func(sum, weights, inputs VecPhysical) {
		VPMADDUBSW(inputs, weights, t.temporary(1))
		VPADDW(t.temporary(1), sum, sum)
	})
	ones := t.temporary(0)
	VMOVDQU(a.ones(), ones)
	t.eachSum(func(row, v int) {
		sum := t.sum(row, v)
		VPMADDWD(ones, sum, sum)
		VPADDD(a.spilled(t, row, v), sum, sum)
		VMOVDQA(sum, a.spilled(t, row, v))
	})
}

// vnni has one instruction that adds four products to each 32-bit sum.
type vnni struct {
	tileShape
	dot func(sum, weights, inputs VecPhysical)
}

func avx512VNNI() vnni {
	dot := func(sum, weights, inputs VecPhysical) { VPDPBUSD(inputs, weights, sum) }
	return vnni{tileShape{vectorRegisters(S512, 32), 4}, dot}
}

func avxVNNI() vnni { return vnni{tileShape{vectorRegisters(S256, 16), 2}, vexVPDPBUSD} }

// vexVPDPBUSD emits the instruction's bytes, since Go's assembler knows only its AVX-512 form.
func vexVPDPBUSD(sum, weights, inputs VecPhysical) {
	reg, vvvv, rm := uint32(sum.PhysicalIndex()), uint32(weights.PhysicalIndex()), uint32(inputs.PhysicalIndex())
	first := 0b111_00010 ^ reg>>3<<7 ^ rm>>3<<5 // inverted R, X and B; the opcode map 0F38
	second := 0b0_1111_1_01 ^ vvvv<<3           // W0; inverted vvvv; 256 bits; the prefix 66
	Commentf("VPDPBUSD %s, %s, %s", inputs.Asm(), weights.Asm(), sum.Asm())
	Instruction(&ir.Instruction{Opcode: "LONG", Operands: []Op{U32(0xc4 | first<<8 | second<<16 | 0x50<<24)}})
	Instruction(&ir.Instruction{Opcode: "BYTE", Operands: []Op{U8(0b11<<6 | reg&7<<3 | rm&7)}})
}

func (v vnni) shape() tileShape { return v.tileShape }
func (v vnni) addBlock(t tile)  { t.addGroups(v.dot) }

func (vnni) start(t tile) {
	t.eachSum(func(row, v int) { VPBROADCASTD(t.rowScales.Offset(row*rowScaleBytes+4), t.sum(row, v)) })
}

// A product holds the state of the loops over tiles.
type product struct {
	*generator
	set instructionSet

	output    Register // the tile's first
	row       Register // the tile's first
	rowBytes  Register // of x's blocks
	prefetch  Register // runs ahead through the weights
	spillBase Register
}

func (g *generator) multiply(name string, set instructionSet) {
	Implement(name)
	shape := set.shape()
	p := product{generator: g, set: set, output: GP64(), row: GP64(), rowBytes: GP64(), prefetch: GP64(), spillBase: GP64()}
	LEAQ(AllocLocal((2*tileRows+1)*ymmBytes).Offset(ymmBytes-1), p.spillBase)
	ANDQ(I8(-ymmBytes), p.spillBase)
	Load(field("w", "inputs"), p.rowBytes)
	SHRQ(U8(5), p.rowBytes)
	IMUL3Q(U8(blockBytes), p.rowBytes, p.rowBytes)
	XORQ(p.output, p.output)

	Label("outputs")
	LEAQ(Mem{Base: p.output, Disp: shape.outputs()}, p.prefetch)
	p.toWeights(p.prefetch)
	XORQ(p.row, p.row)

	Label("rows")
	left := Load(field("x", "rows").Len(), GP64())
	SUBQ(p.row, left)
	for rows := tileRows; rows > 0; rows-- {
		CMPQ(left, U8(rows))
		JGE(LabelRef(fmt.Sprint("tileOf", rows)))
	}
	ADDQ(U8(shape.outputs()), p.output)
	CMPQ(p.output, address(field("w", "outputs")))
	JLT(LabelRef("outputs"))
	ret()

	for rows := tileRows; rows > 0; rows-- {
		Label(fmt.Sprint("tileOf", rows))
		p.store(p.sums(rows))
		ADDQ(U8(rows), p.row)
		JMP(LabelRef("rows"))
	}
}

// toWeights turns the first output of a panel into the address of its weights.
func (product) toWeights(output Register) {
	IMULQ(address(field("w", "inputs")), output)
	ADDQ(address(field("w", "weights").Base()), output)
}

// rowScales loads the address of the tile's first rowScale.
func (p product) rowScales() Mem {
	at := Mem{Base: Load(field("x", "rows").Base(), GP64())}
	LEAQ(at.Idx(p.row, rowScaleBytes), at.Base)
	return at
}

// sums emits the loop that leaves a tile's sums in its registers.
func (p product) sums(rows int) tile {
	t := tile{tileShape: p.set.shape(), rows: rows, rowScales: p.rowScales(), spill: Mem{Base: p.spillBase}}
	p.set.start(t)

	blocks, weights, end := GP64(), GP64(), GP64()
	MOVQ(p.row, blocks)
	IMULQ(p.rowBytes, blocks)
	ADDQ(address(field("x", "blocks").Base()), blocks)
	LEAQ(Mem{Base: blocks, Index: p.rowBytes, Scale: 1}, end)
	MOVQ(p.output, weights)
	p.toWeights(weights)

	var blockCursors []Register
	t.blocks, blockCursors = strided(blocks, p.rowBytes, rows)
	t.weights = []Mem{{Base: weights}, {Base: weights, Disp: ymmBytes}}
	weightCursors := []Register{weights}
	panels := t.outputs() / panelWidth
	if panels > 1 {
		panelBytes := Load(field("w", "inputs"), GP64())
		SHLQ(U8(4), panelBytes)
		t.weights, weightCursors = strided(weights, panelBytes, panels)
	}

	loop := p.label("block")
	Label(loop)
	// Four tiles fetch the next outputs' weights, so that those do not wait for memory.
	lines := panels * groupsPerBlock / 4
	for line := range lines {
		PREFETCHT1(Mem{Base: p.prefetch, Disp: line * lineBytes})
	}
	ADDQ(U32(lines*lineBytes), p.prefetch)
	p.set.addBlock(t)
	advance(weightCursors, groupsPerBlock*groupBytes)
	advance(blockCursors, blockBytes)
	CMPQ(blocks, end)
	JLT(LabelRef(loop))
	return t
}

// store scales a tile's sums, and stores them or adds them to dst.
func (p product) store(t tile) {
	scale := t.temporary(0)
	scales := Mem{Base: Load(field("w", "scales").Base(), GP64()), Index: p.output, Scale: 4}
	bias := Mem{Base: Load(field("w", "bias").Base(), GP64()), Index: p.output, Scale: 4}
	rowScales := p.rowScales()
	for v := range t.vectors {
		VMOVUPS(scales.Offset(v*t.vectorBytes()), t.weight(v))
	}
	for row := range t.rows {
		VBROADCASTSS(rowScales.Offset(row*rowScaleBytes), scale)
		for v := range t.vectors {
			sum := t.sum(row, v)
			VCVTDQ2PS(sum, sum)
			VMULPS(scale, sum, sum)
			VFMADD213PS(bias.Offset(v*t.vectorBytes()), t.weight(v), sum)
		}
	}

	first, stride := GP64(), Load(field("w", "outputs"), GP64())
	SHLQ(U8(2), stride)
	MOVQ(p.row, first)
	IMULQ(stride, first)
	LEAQ(Mem{Base: first, Index: p.output, Scale: 4}, first)
	ADDQ(address(Param("dst").Base()), first)
	dst, _ := strided(first, stride, t.rows)

	store := p.label("store")
	CMPB(address(Param("add")), U8(0))
	JEQ(LabelRef(store))
	t.eachSum(func(row, v int) { VADDPS(dst[row].Offset(v*t.vectorBytes()), t.sum(row, v), t.sum(row, v)) })
	Label(store)
	t.eachSum(func(row, v int) { VMOVUPS(t.sum(row, v), dst[row].Offset(v*t.vectorBytes())) })
}

// strided returns up to 6 addresses that are stride apart, and the registers that they are
// based on: one for every three.
func strided(first, stride Register, n int) (addresses []Mem, cursors []Register) {
	cursors = []Register{first}
	if n > 3 {
		fourth := GP64()
		LEAQ(Mem{Base: first, Index: stride, Scale: 2}, fourth)
		ADDQ(stride, fourth)
		cursors = append(cursors, fourth)
	}
	for i := range n {
		at := Mem{Base: cursors[i/3]}
		if i%3 > 0 {
			at = at.Idx(stride, uint8(i%3))
		}
		addresses = append(addresses, at)
	}
	return addresses, cursors
}

func advance(cursors []Register, bytes int) {
	for _, cursor := range cursors {
		ADDQ(U32(bytes), cursor)
	}
}
