package main

import (
	"bytes"
	"fmt"
	"go/types"
	"log"

	"github.com/mmcloughlin/avo/gotypes"
)

const (
	// R18 belongs to the platform, so a function has R0 to R17.
	registerCount = 18
	vectorCount   = 32

	lineBytes   = 64 // of the cache
	vectorBytes = 16
	lanes       = 4 // of 32 bits
)

// A register is a general-purpose one.
type register int

func (r register) String() string { return fmt.Sprintf("R%d", int(r)) }

// A vector is a NEON register. It prints as four 32-bit lanes.
type vector int

func (v vector) String() string { return fmt.Sprintf("V%d.S4", int(v)) }

// A generator writes assembly, and hands out registers as from a stack: those that a
// function, a loop or a scope takes are free again at its end.
type generator struct {
	pkg  *types.Package
	out  bytes.Buffer
	data bytes.Buffer // the tables, which follow the functions

	signature    *gotypes.Signature // of the current function
	labels       int
	nextRegister register
	nextVector   vector
}

func (g *generator) emit(format string, operands ...any) {
	fmt.Fprintf(&g.out, "\t"+format+"\n", operands...)
}

func (g *generator) function(name string, body func()) {
	signature, err := gotypes.LookupSignature(g.pkg, name)
	if err != nil {
		log.Fatal(err)
	}
	g.signature, g.labels = signature, 0
	fmt.Fprintf(&g.out, "\n// func %s%s\nTEXT ·%[1]s(SB), NOSPLIT, $0-%[3]d\n", name, signature, signature.Bytes())
	g.scope(body)
	g.emit("RET")
}

func (g *generator) scope(body func()) {
	r, v := g.nextRegister, g.nextVector
	body()
	g.nextRegister, g.nextVector = r, v
}

func (g *generator) register() register {
	if g.nextRegister == registerCount {
		panic("no register is free")
	}
	g.nextRegister++
	return g.nextRegister - 1
}

func (g *generator) vector() vector {
	if g.nextVector == vectorCount {
		panic("no vector is free")
	}
	g.nextVector++
	return g.nextVector - 1
}

// vectors returns consecutive vectors, as a load or a store of several needs them.
func (g *generator) vectors(n int) (vectors []vector) {
	for range n {
		vectors = append(vectors, g.vector())
	}
	return vectors
}

func (g *generator) newLabel(name string) string {
	g.labels++
	return fmt.Sprint(name, g.labels)
}

func (g *generator) place(label string) { fmt.Fprintf(&g.out, "\n%s:\n", label) }

// countDown emits a loop that subtracts step from count after each pass, until nothing is
// left. The body runs at least once.
func (g *generator) countDown(count register, step int, body func()) {
	loop := g.newLabel("loop")
	g.place(loop)
	g.scope(body)
	g.emit("SUBS $%d, %s", step, count)
	g.emit("BGT %s", loop)
}

// each emits a loop that runs once for every step elements of a slice that is not empty.
func (g *generator) each(slice string, step int, body func()) {
	g.scope(func() { g.countDown(g.length(slice), step, body) })
}

// inBatches emits a loop for each size in turn, which runs the body while count is at least
// that size, and subtracts the size from count.
func (g *generator) inBatches(count register, sizes []int, body func(size int)) {
	for _, size := range sizes {
		loop, done := g.newLabel("batch"), g.newLabel("done")
		g.place(loop)
		g.emit("CMP $%d, %s", size, count)
		g.emit("BLT %s", done)
		g.scope(func() { body(size) })
		g.emit("SUB $%d, %s", size, count)
		g.emit("B %s", loop)
		g.place(done)
	}
}
