package kernel

import "math"

// Heads is how many attention heads the kernels compute side by side.
//
// Value d of head h is at d×Heads + h in a query, a key and a value, and the score of token
// t is at t×Heads + h. Each head thus has one lane of a vector register to itself, and
// attention needs no sums across lanes. A query's length is padded.
const Heads = 8

// Narrow rounds x to bfloat16, which halves the memory that attention reads. Of each 16
// values, the first 8 go to the low halves of 8 words of dst, and the others to the high halves.
func (s *Set) Narrow(dst []uint32, x []float32) {
	require(isPadded(x) && 2*len(dst) == len(x))
	s.narrow(dst, x)
}

const (
	highHalf = 0xffff0000
	roundUp  = 0x8000
)

func narrowGo(dst []uint32, x []float32) {
	for i := range dst {
		at := lowIndex(i)
		dst[i] = (math.Float32bits(x[at])+roundUp)>>16 | (math.Float32bits(x[at+Heads])+roundUp)&highHalf
	}
}

// lowIndex returns which value is in the low half of the i-th word.
func lowIndex(i int) int { return i + i/Heads*Heads }

func widen(word uint32) (low, high float32) {
	return math.Float32frombits(word << 16), math.Float32frombits(word & highHalf)
}

// Score adds to each token's scores the dot products of query and that token's key. keys
// holds narrowed keys, one after another.
func (s *Set) Score(scores, query []float32, keys []uint32) {
	require(isPadded(query) && len(scores)%Heads == 0 && 2*Heads*len(keys) == len(scores)*len(query))
	s.score(scores, query, keys)
}

func scoreGo(scores, query []float32, keys []uint32) {
	words := len(query) / 2
	for t := range len(scores) / Heads {
		for i, word := range keys[t*words:][:words] {
			low, high := widen(word)
			scores[t*Heads+i%Heads] += query[lowIndex(i)]*low + query[lowIndex(i)+Heads]*high
		}
	}
}

// Softmax turns each head's scores into weights that sum to 1.
func (s *Set) Softmax(scores []float32) {
	require(len(scores) > 0 && len(scores)%Heads == 0)
	s.softmax(scores)
}

func softmaxGo(scores []float32) {
	for head := range Heads {
		largest := scores[head]
		for i := head; i < len(scores); i += Heads {
			largest = max(largest, scores[i])
		}
		var sum float32
		for i := head; i < len(scores); i += Heads {
			scores[i] = exp(scores[i] - largest)
			sum += scores[i]
		}
		for i := head; i < len(scores); i += Heads {
			scores[i] /= sum
		}
	}
}

// Mix adds to dst each token's value, times that token's weights. values holds narrowed
// values, one after another.
func (s *Set) Mix(dst, weights []float32, values []uint32) {
	require(isPadded(dst) && len(weights)%Heads == 0 && 2*Heads*len(values) == len(weights)*len(dst))
	s.mix(dst, weights, values)
}

func mixGo(dst, weights []float32, values []uint32) {
	words := len(dst) / 2
	for t := range len(weights) / Heads {
		for i, word := range values[t*words:][:words] {
			low, high := widen(word)
			dst[lowIndex(i)] += weights[t*Heads+i%Heads] * low
			dst[lowIndex(i)+Heads] += weights[t*Heads+i%Heads] * high
		}
	}
}
