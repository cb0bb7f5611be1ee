package transformer

import (
	"math"

	"github.com/tarry/tarry/internal/native/kernel"
)

const (
	// MaxChoices is the most ids that a step reports.
	MaxChoices = 8
	// MaxLogitGap is how far below the best a reported id's logit may be. Most steps have few ids
	// that close, which makes ranking them cheap.
	MaxLogitGap = 8
)

// A Choice is an id that a step could add to the output.
type Choice struct {
	ID int32
	// Probability is the id's share among the step's choices. It is a little more than its share
	// of the whole vocabulary, which would take an exponential of each logit.
	Probability float32
}

// A ranking holds the largest logits that a step has found so far, in descending order.
type ranking struct {
	ids    [MaxChoices]int32
	logits [MaxChoices]float32
	// floor is what a logit must exceed to be ranked.
	floor float32
}

// noLogit marks an empty place in a ranking, and pads a row of logits.
const noLogit = -math.MaxFloat32

func (r *ranking) reset() {
	*r = ranking{floor: noLogit}
	for i := range r.logits {
		r.logits[i] = noLogit
	}
}

// scanBlock is how many logits are passed over together if their largest is below the floor.
const scanBlock = 64

// scan ranks a padded run of logits. The first one has the index first, which is what the ranking records.
func (r *ranking) scan(k *kernel.Set, logits []float32, first int) {
	largest := k.Max(logits)
	if largest <= r.floor {
		return
	}
	r.floor = max(r.floor, largest-MaxLogitGap)
	for from := 0; from < len(logits); from += scanBlock {
		block := logits[from:min(from+scanBlock, len(logits))]
		if k.Max(block) <= r.floor {
			continue
		}
		for i, logit := range block {
			if logit > r.floor {
				r.insert(int32(first+from+i), logit)
			}
		}
	}
}

// insert drops the last id for this one. Of equal logits, the earlier one stays ahead.
func (r *ranking) insert(id int32, logit float32) {
	at := MaxChoices - 1
	for ; at > 0 && r.logits[at-1] < logit; at-- {
		r.ids[at], r.logits[at] = r.ids[at-1], r.logits[at-1]
	}
	r.ids[at], r.logits[at] = id, logit
	r.floor = max(r.floor, r.logits[MaxChoices-1])
}

// appendChoices appends the ranked ids to dst, with the softmax of their logits.
func (r *ranking) appendChoices(dst []Choice) []Choice {
	var weights [MaxChoices]float64
	var sum float64
	n := 0
	for ; n < MaxChoices && r.logits[n] > r.logits[0]-MaxLogitGap; n++ {
		weights[n] = math.Exp(float64(r.logits[n] - r.logits[0]))
		sum += weights[n]
	}
	for i, id := range r.ids[:n] {
		dst = append(dst, Choice{ID: id, Probability: float32(weights[i] / sum)})
	}
	return dst
}
