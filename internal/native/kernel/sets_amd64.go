package kernel

import "golang.org/x/sys/cpu"

// weightOffset is added to each weight where it is stored, because x86 multiplies unsigned
// bytes by signed ones.
const weightOffset = 128

// assemblySets returns the sets whose instructions this CPU has, the fastest first.
func assemblySets() (sets []*Set) {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	avx2 := Set{
		name:      "avx2",
		quantize:  quantizeAVX2,
		multiply:  multiplyAVX2,
		dotRows:   dotRowsAVX2,
		compress:  compressAVX2,
		addPanel:  addPanelAVX2,
		normalize: normalizeAVX2,
		maximum:   maximumAVX2,
		recur:     recurAVX2,
		gate:      gateAVX2,
		narrow:    narrowAVX2,
		score:     scoreAVX2,
		softmax:   softmaxAVX2,
		mix:       mixAVX2,
	}
	// VNNI speeds up only the matrix product. The other kernels wait for memory or are short.
	if cpu.X86.HasAVX512VNNI {
		s := avx2
		s.name, s.multiply = "avx512-vnni", multiplyAVX512VNNI
		sets = append(sets, &s)
	}
	if cpu.X86.HasAVXVNNI {
		s := avx2
		s.name, s.multiply = "avx-vnni", multiplyAVXVNNI
		sets = append(sets, &s)
	}
	return append(sets, &avx2)
}

func quantizeAVX2(dst []block, x []float32, limit float32) (scale float32, sum int32)
func multiplyAVX2(dst []float32, x *Quantized, w *Matrix, add bool)
func multiplyAVXVNNI(dst []float32, x *Quantized, w *Matrix, add bool)
func multiplyAVX512VNNI(dst []float32, x *Quantized, w *Matrix, add bool)
func dotRowsAVX2(s *Selection, from, to int, x []block, row *rowScale)
func compressAVX2(dst []entry, x []float32, factor float32) int
func addPanelAVX2(dst []float32, entries []entry, scale float32, panel []int8, scales, bias []float32)
func normalizeAVX2(dst, x []float32, n *Norm)
func maximumAVX2(x []float32) float32
func recurAVX2(dst, cell, input, forget []float32)
func gateAVX2(dst, gate, x []float32)
func narrowAVX2(dst []uint32, x []float32)
func scoreAVX2(scores, query []float32, keys []uint32)
func softmaxAVX2(scores []float32)
func mixAVX2(dst, weights []float32, values []uint32)
