// Package kernel does a transformer's arithmetic with the instructions that the CPU has.
//
// Each kernel has a plain Go twin, which defines it. A [Set] of assembly kernels is used
// only after it has agreed with the twins on this machine. The program in _asm writes the
// assembly.
//
// Matrix products are in int8, and their sums are exact with every set. Each row of the
// input is quantized and computed by itself, so no result depends on the other rows.
//
// The methods check their arguments' lengths, since the assembly does not, and panic on a
// mismatch.
package kernel
