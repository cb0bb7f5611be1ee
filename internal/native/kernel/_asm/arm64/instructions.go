package main

// The vector instructions take their operands in Arm's order, with the destination first.
// They work on 32-bit lanes, unless a comment says otherwise.

// An operation computes d from n and m.
type operation func(d, n, m vector)

// Go's assembler knows these.

func (g *generator) add(d, n, m vector)  { g.emit("VADD %s, %s, %s", m, n, d) }
func (g *generator) addp(d, n, m vector) { g.emit("VADDP %s, %s, %s", m, n, d) }
func (g *generator) and(d, n, m vector)  { g.emit("VAND V%d.B16, V%d.B16, V%d.B16", m, n, d) }
func (g *generator) fmla(d, n, m vector) { g.emit("VFMLA %s, %s, %s", m, n, d) }
func (g *generator) fmls(d, n, m vector) { g.emit("VFMLS %s, %s, %s", m, n, d) }
func (g *generator) orr(d, n, m vector)  { g.emit("VORR V%d.B16, V%d.B16, V%d.B16", m, n, d) }
func (g *generator) mov(d, n vector)     { g.emit("VMOV V%d.B16, V%d.B16", n, d) }

func (g *generator) shl(d, n vector, bits int) { g.emit("VSHL $%d, %s, %s", bits, n, d) }
func (g *generator) sri(d, n vector, bits int) { g.emit("VSRI $%d, %s, %s", bits, n, d) }

// evenBytes sets d to the even bytes of n, followed by those of m.
func (g *generator) evenBytes(d, n, m vector) { g.emit("VUZP1 V%d.B16, V%d.B16, V%d.B16", m, n, d) }

// tbl sets each byte of d to the byte of n whose index is in m.
func (g *generator) tbl(d, n, m vector) { g.emit("VTBL V%d.B16, [V%d.B16], V%d.B16", m, n, d) }

// zip interleaves the elements of n and m, in an arrangement such as B16. It overwrites n.
func (g *generator) zip(arrangement string, n, m vector) (low, high vector) {
	low, high = g.vector(), n
	g.emit("VZIP1 V%[2]d.%[1]s, V%[3]d.%[1]s, V%[4]d.%[1]s", arrangement, m, n, low)
	g.emit("VZIP2 V%[2]d.%[1]s, V%[3]d.%[1]s, V%[4]d.%[1]s", arrangement, m, n, high)
	return low, high
}

// Go's assembler lacks these. Each is written as a word, with Arm's syntax in a comment.

func (g *generator) cmgt(d, n, m vector)  { g.binary("cmgt", 0x4ea03400, d, n, m) }
func (g *generator) fadd(d, n, m vector)  { g.binary("fadd", 0x4e20d400, d, n, m) }
func (g *generator) faddp(d, n, m vector) { g.binary("faddp", 0x6e20d400, d, n, m) }
func (g *generator) fdiv(d, n, m vector)  { g.binary("fdiv", 0x6e20fc00, d, n, m) }
func (g *generator) fmax(d, n, m vector)  { g.binary("fmax", 0x4e20f400, d, n, m) }
func (g *generator) fmaxp(d, n, m vector) { g.binary("fmaxp", 0x6e20f400, d, n, m) }
func (g *generator) fmin(d, n, m vector)  { g.binary("fmin", 0x4ea0f400, d, n, m) }
func (g *generator) fmul(d, n, m vector)  { g.binary("fmul", 0x6e20dc00, d, n, m) }
func (g *generator) fsub(d, n, m vector)  { g.binary("fsub", 0x4ea0d400, d, n, m) }

func (g *generator) fcvtns(d, n vector) { g.unary("fcvtns", 0x4e21a800, d, n) }
func (g *generator) fneg(d, n vector)   { g.unary("fneg", 0x6ea0f800, d, n) }
func (g *generator) fsqrt(d, n vector)  { g.unary("fsqrt", 0x6ea1f800, d, n) }
func (g *generator) scvtf(d, n vector)  { g.unary("scvtf", 0x4e21d800, d, n) }

// sdot adds to each lane of d the dot product of that lane's four bytes in n and in m.
func (g *generator) sdot(d, n, m vector) {
	g.emit("WORD $%#08x // sdot v%d.4s, v%d.16b, v%d.16b", encode(0x4e809400, d, n, m), d, n, m)
}

// sdotLane is sdot with one lane of m in place of each.
func (g *generator) sdotLane(d, n, m vector, lane int) {
	opcode := 0x4f80e000 | lane&1<<21 | lane>>1<<11
	g.emit("WORD $%#08x // sdot v%d.4s, v%d.16b, v%d.4b[%d]", encode(opcode, d, n, m), d, n, m, lane)
}

func (g *generator) binary(mnemonic string, opcode int, d, n, m vector) {
	g.emit("WORD $%#08x // %s v%d.4s, v%d.4s, v%d.4s", encode(opcode, d, n, m), mnemonic, d, n, m)
}

func (g *generator) unary(mnemonic string, opcode int, d, n vector) {
	g.emit("WORD $%#08x // %s v%d.4s, v%d.4s", encode(opcode, d, n, 0), mnemonic, d, n)
}

func encode(opcode int, d, n, m vector) int { return opcode | int(m<<16|n<<5|d) }

// apply combines each of the vectors with its counterpart in others, in place.
func apply(op operation, vectors, others []vector) {
	for i, v := range vectors {
		op(v, v, others[i])
	}
}

// reduce combines all lanes of the vectors with a pairwise operation, and returns the first
// vector, which has the result in every lane.
func reduce(pairwise operation, vectors ...vector) vector {
	v := vectors[0]
	for _, next := range vectors[1:] {
		pairwise(v, v, next)
	}
	pairwise(v, v, v)
	pairwise(v, v, v)
	return v
}
