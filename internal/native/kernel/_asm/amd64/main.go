// Command amd64 writes package kernel's x86 assembly. It runs in that package's folder,
// where it finds each function's signature. The Go twins there say what each computes.
package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const (
	ymmBytes  = 32
	lineBytes = 64 // of the cache

	// The layout of a block: two 16-bit offsets, and then 32 values.
	blockValues = 4
	blockBytes  = blockValues + 32
)

func main() {
	Package(".")
	g := generator{constants: map[uint32]Mem{}}
	g.quantize()
	g.multiply("multiplyAVX2", avx2{&g})
	g.multiply("multiplyAVXVNNI", avxVNNI())
	g.multiply("multiplyAVX512VNNI", avx512VNNI())
	g.dotRows()
	g.compress()
	g.addPanel()
	g.normalize()
	g.maximum()
	g.recur()
	g.gate()
	g.narrow()
	g.score()
	g.softmax()
	g.mix()
	Generate()
}

type generator struct {
	constants map[uint32]Mem
	labels    int
}

// bits returns a vector in memory that has this value in each 32-bit lane.
func (g *generator) bits(value uint32) Mem {
	if _, ok := g.constants[value]; !ok {
		g.constants[value] = GLOBL(fmt.Sprintf("x%08x", value), RODATA|NOPTR)
		for at := 0; at < ymmBytes; at += 8 {
			DATA(at, U64(uint64(value)<<32|uint64(value)))
		}
	}
	return g.constants[value]
}

func (g *generator) float(value float32) Mem { return g.bits(math.Float32bits(value)) }

// ones returns a vector of 16-bit ones, with which VPMADDWD adds pairs and widens them.
func (g *generator) ones() Mem { return g.bits(0x00010001) }

func (g *generator) label(name string) string {
	g.labels++
	return fmt.Sprint(name, g.labels)
}

// each emits a loop over the bytes of a float32 slice that is not empty. The body gets the
// offset, which grows by step.
func (g *generator) each(slice string, step int, body func(offset Register)) {
	offset, end := GP64(), byteLen(slice)
	XORQ(offset, offset)
	loop := g.label("loop")
	Label(loop)
	body(offset)
	ADDQ(U32(step), offset)
	CMPQ(offset, end)
	JLT(LabelRef(loop))
}

// inBatches emits a loop for each size in turn, which runs the body while count is at least
// that size, and subtracts the size from count.
func (g *generator) inBatches(count Register, sizes []int, body func(size int)) {
	for _, size := range sizes {
		loop, done := g.label("batch"), g.label("done")
		Label(loop)
		CMPQ(count, U8(size))
		JLT(LabelRef(done))
		body(size)
		SUBQ(U8(size), count)
		JMP(LabelRef(loop))
		Label(done)
	}
}

func ret() {
	VZEROUPPER()
	RET()
}

// base loads the address of a slice parameter's first element.
func base(slice string) Mem { return Mem{Base: Load(Param(slice).Base(), GP64())} }

// byteLen loads the size of a slice parameter whose elements have 4 bytes.
func byteLen(slice string) Register {
	n := Load(Param(slice).Len(), GP64())
	SHLQ(U8(2), n)
	return n
}

// field returns a field of the struct that a parameter points to.
func field(pointer, name string) gotypes.Component { return Dereference(Param(pointer)).Field(name) }

// address returns a scalar as a memory operand.
func address(c gotypes.Component) Mem {
	basic, err := c.Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

func load(from Mem) VecVirtual {
	v := YMM()
	VMOVUPS(from, v)
	return v
}

// zeros returns n vectors of zeros.
func zeros(n int) (vectors []VecVirtual) {
	for range n {
		v := YMM()
		VXORPS(v, v, v)
		vectors = append(vectors, v)
	}
	return vectors
}

// reduce combines all lanes of the vectors with op, and returns the first vector, which has
// the result in every lane.
func reduce(op func(...Op), vectors ...VecVirtual) VecVirtual {
	v, other := vectors[0], YMM()
	for _, next := range vectors[1:] {
		op(next, v, v)
	}
	VPERM2F128(U8(1), v, v, other)
	op(other, v, v)
	for _, order := range []U8{swapPairs, swapNeighbors} {
		VPERMILPS(order, v, other)
		op(other, v, v)
	}
	return v
}

// Orders for VPERMILPS.
const (
	swapNeighbors U8 = 0b10_11_00_01
	swapPairs     U8 = 0b01_00_11_10
)
