package scheduler

import "slices"

// A Slot describes a place where one batch can run.
type Slot struct {
	// Models are the models that it serves.
	Models []string
	// Express slots take only urgent batches, and are offered them first.
	Express bool
	// Reserved slots take only sentences of patience 0 or less, and only while such a one is
	// next in the order. They are offered those after express slots, and before the others.
	Reserved bool
	// BatchSentences is the most sentences in a batch.
	BatchSentences int
	// PatientSentences, if it is larger, is the most in a batch whose leader is at least
	// that patient. Peers is how many slots like this one there are, itself included: a
	// batch grows beyond BatchSentences only while as much is left for each of them.
	PatientSentences, Peers int
	// BatchBytes is the largest batch, as sentences times the longest one's bytes:
	// its size once padded. A batch's leader always fits.
	BatchBytes int
}

// A Batch is sentences that run together. The first is its leader: the best waiting
// sentence that the slot could serve.
type Batch[T any] struct {
	Model     string
	Urgent    bool
	Sentences []*Sentence[T]
	// Patience holds the patience that each of them had when it was taken.
	Patience []int32
	// Reserved is true if a reserved slot took the batch.
	Reserved bool
}

// dispatch offers the waiting sentences to the free slots in turn, and calls give with the
// index of each slot that gets a batch.
func (c *core[T]) dispatch(free []Slot, give func(i int, batch Batch[T])) {
	var shared *line[T]
	var share int
	offer := func(i int) (taken bool) {
		slot := free[i]
		l := c.lineFor(slot)
		if l == nil {
			return false
		}
		if l != shared {
			shared, share = l, l.share(free[i:])
		}
		slot.BatchSentences = min(l.batchSentences(slot), share)
		give(i, c.take(l, slot))
		return true
	}

	var idleReserved []int
	for i := 0; i < len(free) && c.stats.Waiting > 0; i++ {
		if !offer(i) && free[i].Reserved {
			idleReserved = append(idleReserved, i)
		}
	}
	// Reserved slots get a second offer, because the other slots may have taken the patient
	// sentences that were ahead of theirs.
	for _, i := range idleReserved {
		offer(i)
	}
}

// batchSentences returns how many sentences the line's head may lead on the slot.
func (l *line[T]) batchSentences(slot Slot) int {
	return max(slot.BatchSentences, min(slot.PatientSentences, int(l.head().patience), l.len()/max(slot.Peers, 1)))
}

// share returns how many sentences each of the free slots would get if the line were
// spread over them. Express and reserved slots borrow the others' cores, so they do not count.
func (l *line[T]) share(free []Slot) int {
	slots := 0
	for _, slot := range free {
		if !slot.Express && !slot.Reserved && slices.Contains(slot.Models, l.model) {
			slots++
		}
	}
	slots = max(slots, 1)
	return (l.len() + slots - 1) / slots
}

// take forms a batch from a line that is not empty.
func (c *core[T]) take(l *line[T], slot Slot) Batch[T] {
	leader, alike := l.head(), l.alike(slot)
	batch := Batch[T]{Model: l.model, Urgent: leader.urgent(), Reserved: slot.Reserved}
	longest := 0
	for s := leader; s != nil; {
		longest = max(longest, s.Bytes)
		fits := s.whole != loose || slot.fits(len(batch.Sentences)+1, longest)
		if s != leader && (!fits || !mayJoin(s, leader) || !slot.accepts(s.patience)) {
			break
		}
		c.dequeue(s)
		s.state = running
		c.stats.Running++
		batch.Sentences = append(batch.Sentences, s)
		batch.Patience = append(batch.Patience, s.patience)
		if s.whole == loose {
			c.endTurn(s)
		}

		s = l.head()
		if len(alike) > 0 {
			s, alike = alike[0], alike[1:]
		}
	}
	if leader.whole != loose { // A whole group is one turn, so that no other owner's sentence splits it.
		c.endTurn(leader)
	}
	return batch
}

// lineFor returns the line of the best waiting sentence that the slot can serve, or nil.
func (c *core[T]) lineFor(slot Slot) *line[T] {
	var best *Sentence[T]
	for _, model := range slot.Models {
		if l := c.lines[model]; l != nil && l.len() > 0 && (best == nil || l.head().before(best)) {
			best = l.head()
		}
	}
	if best == nil || !slot.accepts(best.patience) {
		return nil
	}
	return best.lane.line
}

func mayJoin[T any](s, leader *Sentence[T]) bool {
	return s.urgent() == leader.urgent() && s.whole == leader.whole && !s.Alone && !leader.Alone
}

func (s Slot) accepts(patience int32) bool {
	switch {
	case s.Express:
		return patience < 0
	case s.Reserved:
		return patience <= 0
	}
	return true
}

func (s Slot) fits(sentences, longest int) bool {
	return sentences <= s.BatchSentences && sentences*longest <= s.BatchBytes
}
