package scheduler

import (
	"math"
	"slices"
)

// defaultLookAhead is how many sentences a leader chooses its companions from. A larger
// number would save little padding, and each batch reads this many.
const defaultLookAhead = 1024

// alike returns the sentences that may join the line's head out of turn, those nearest to
// it in length first. It returns none if taking them in turn would give the same batch.
//
// They are the leading run of its patience, as far as sequence numbers up to its rank.
// That keeps the promise: every waiting sentence has at least the head's rank, so it has
// agreed to let each of them in front.
func (l *line[T]) alike(slot Slot) []*Sentence[T] {
	leader := l.head()
	if leader.patience <= 0 || leader.Alone || leader.whole != loose || l.lookAhead == 0 || slot.BatchSentences <= 1 {
		return nil
	}
	ahead := l.ahead()
	n, longest := 1, leader.Bytes
	for ; n < len(ahead); n++ {
		s := ahead[n]
		if s.patience != leader.patience || int64(s.sequence) > leader.rank() || !mayJoin(s, leader) {
			break
		}
		longest = max(longest, s.Bytes)
	}
	if slot.fits(n, longest) {
		return nil
	}

	// One more is chosen than can fit beside the leader, so that the batch ends among these.
	// Plain numbers compare several times faster than a function does. The high half is the
	// ratio of the lengths, whose bits sort as it does; the low half is the place.
	run := ahead[1:n]
	most := min(len(run), slot.BatchSentences)
	order := make([]uint64, 0, most+1)
	for i, s := range run {
		ratio := float32(max(s.Bytes, leader.Bytes, 1)) / float32(max(min(s.Bytes, leader.Bytes), 1))
		key := uint64(math.Float32bits(ratio))<<32 | uint64(i)
		if len(order) < most || key < order[most-1] {
			place, _ := slices.BinarySearch(order, key)
			order = slices.Insert(order, place, key)
			order = order[:min(len(order), most)]
		}
	}

	nearest := make([]*Sentence[T], most)
	for i := range nearest {
		nearest[i] = run[uint32(order[i])]
	}
	return nearest
}
