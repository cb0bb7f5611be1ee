package kernel

import "golang.org/x/sys/cpu"

// weightOffset is added to each weight where it is stored. SDOT multiplies signed bytes by
// signed ones, so the assembly counts on its being 0.
const weightOffset = 0

// assemblySets returns the sets whose instructions this CPU has, the fastest first.
func assemblySets() []*Set {
	if !cpu.ARM64.HasASIMDDP {
		return nil
	}
	s := plainGo()
	s.name = "neon"
	s.quantize = quantizeNEON
	s.multiply = multiplyNEON
	s.dotRows = dotRowsNEON
	s.normalize = normalizeNEON
	s.maximum = maximumNEON
	s.recur = recurNEON
	s.gate = gateNEON
	s.narrow = narrowNEON
	s.score = scoreNEON
	s.softmax = softmaxNEON
	s.mix = mixNEON
	return []*Set{s}
}

func quantizeNEON(dst []block, x []float32, limit float32) (scale float32, sum int32)
func multiplyNEON(dst []float32, x *Quantized, w *Matrix, floor float32, add bool)
func dotRowsNEON(dst []int32, x []block, table []uint8, ids []int32, offset int32)
func normalizeNEON(dst, x []float32, n *Norm)
func maximumNEON(x []float32) float32
func recurNEON(dst, cell, input, forget []float32)
func gateNEON(dst, gate, x []float32)
func narrowNEON(dst []uint32, x []float32)
func scoreNEON(scores, query []float32, keys []uint32)
func softmaxNEON(scores []float32)
func mixNEON(dst, weights []float32, values []uint32)
