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
	s.compress = compressNEON
	s.addPanel = addPanelNEON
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
func multiplyNEON(dst []float32, x *Quantized, w *Matrix, add bool)
func dotRowsNEON(s *Selection, from, to int, x []block, row *rowScale)
func compressNEON(dst []entry, x []float32, factor float32) int
func addPanelNEON(dst []float32, entries []entry, scale float32, panel []int8, scales, bias []float32)
func normalizeNEON(dst, x []float32, n *Norm)
func maximumNEON(x []float32) float32
func recurNEON(dst, cell, input, forget []float32)
func gateNEON(dst, gate, x []float32)
func narrowNEON(dst []uint32, x []float32)
func scoreNEON(scores, query []float32, keys []uint32)
func softmaxNEON(scores []float32)
func mixNEON(dst, weights []float32, values []uint32)
