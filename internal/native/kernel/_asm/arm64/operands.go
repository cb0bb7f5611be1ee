package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/mmcloughlin/avo/gotypes"
)

func (g *generator) param(name string) gotypes.Component { return g.signature.Params().Lookup(name) }
func (g *generator) result(i int) gotypes.Component      { return g.signature.Results().At(i) }

// address returns a scalar parameter or result as a memory operand. avo is for x86, but the
// arguments are laid out alike.
func address(c gotypes.Component) string {
	basic, err := c.Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr.Asm()
}

// move returns a new register that holds the 64 bits of an operand.
func (g *generator) move(operand any) register {
	r := g.register()
	g.emit("MOVD %s, %s", operand, r)
	return r
}

// base loads the address of a slice parameter's first element.
func (g *generator) base(slice string) register   { return g.move(address(g.param(slice).Base())) }
func (g *generator) length(slice string) register { return g.move(address(g.param(slice).Len())) }

// field returns, as a memory operand, a field of the struct that a parameter points to.
// offset is the field's name in go_asm.h. The operand is good until a register is next taken.
func (g *generator) field(pointer, offset string) (operand string) {
	g.scope(func() { operand = fmt.Sprintf("%s(%s)", offset, g.move(address(g.param(pointer)))) })
	return operand
}

// strided returns n new registers with addresses that are stride apart, and moves cursor
// past them.
func (g *generator) strided(cursor, stride register, n int) (addresses []register) {
	for range n {
		addresses = append(addresses, g.move(cursor))
		g.emit("ADD %s, %s", stride, cursor)
	}
	return addresses
}

// broadcast returns a vector that has the 32 bits of an operand in each lane.
func (g *generator) broadcast(operand string) vector {
	v := g.vector()
	g.scope(func() {
		r := g.register()
		g.emit("MOVW %s, %s", operand, r)
		g.emit("VDUP %s, %s", r, v)
	})
	return v
}

func (g *generator) bits(value uint32) vector   { return g.broadcast(fmt.Sprintf("$%#08x", value)) }
func (g *generator) float(value float32) vector { return g.bits(math.Float32bits(value)) }

// table defines read-only words, and loads their address.
func (g *generator) table(name string, words ...uint32) register {
	fmt.Fprintf(&g.data, "\nGLOBL %s<>(SB), RODATA|NOPTR, $%d\n", name, 4*len(words))
	for i, word := range words {
		fmt.Fprintf(&g.data, "DATA %s<>+%d(SB)/4, $%#08x\n", name, 4*i, word)
	}
	return g.move("$" + name + "<>(SB)")
}

func (g *generator) zeros(n int) []vector {
	vectors := g.vectors(n)
	for _, v := range vectors {
		g.emit("VMOVI $0, V%d.B16", v)
	}
	return vectors
}

// load returns the 1 to 4 vectors at an address.
func (g *generator) load(at register, n int) []vector {
	vectors := g.vectors(n)
	g.emit("VLD1 (%s), %s", at, list(vectors))
	return vectors
}

// read loads 1 to 4 vectors, and moves the cursor past them.
func (g *generator) read(cursor register, n int) []vector {
	vectors := g.vectors(n)
	g.emit("VLD1.P %d(%s), %s", n*vectorBytes, cursor, list(vectors))
	return vectors
}

// write stores 1 to 4 consecutive vectors, and moves the cursor past them.
func (g *generator) write(cursor register, vectors ...vector) {
	g.emit("VST1.P %s, %d(%s)", list(vectors), len(vectors)*vectorBytes, cursor)
}

func list(vectors []vector) string { return strings.ReplaceAll(fmt.Sprint(vectors), " ", ", ") }
