package scheduler

// A Slot describes a place where one batch can run.
type Slot struct {
	// Models are the models that it serves.
	Models []string
	// Express slots take only urgent batches, and are offered them first.
	Express bool
	// BatchSentences is the most sentences in a batch.
	BatchSentences int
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
}

// take forms the slot's next batch, or reports that nothing waits for it.
func (c *core[T]) take(slot Slot) (Batch[T], bool) {
	leader := c.leader(slot)
	if leader == nil {
		return Batch[T]{}, false
	}
	l := leader.line
	batch := Batch[T]{Model: l.model, Urgent: leader.urgent()}
	longest := 0
	for s := leader; s != nil; s = l.head() {
		longest = max(longest, s.Bytes)
		if s != leader && (!mayJoin(s, leader) || !slot.fits(len(batch.Sentences)+1, longest)) {
			break
		}
		c.dequeue(s)
		s.state = running
		c.stats.Running++
		batch.Sentences = append(batch.Sentences, s)
	}
	return batch, true
}

// leader returns the best waiting sentence that the slot can serve, or nil.
func (c *core[T]) leader(slot Slot) *Sentence[T] {
	var best *Sentence[T]
	for _, model := range slot.Models {
		if l := c.lines[model]; l != nil && l.len() > 0 && (best == nil || l.head().key() < best.key()) {
			best = l.head()
		}
	}
	if best == nil || slot.Express && !best.urgent() {
		return nil
	}
	return best
}

func mayJoin[T any](s, leader *Sentence[T]) bool {
	return s.urgent() == leader.urgent() && !s.Alone && !leader.Alone
}

func (s Slot) fits(sentences, longest int) bool {
	return sentences <= s.BatchSentences && sentences*longest <= s.BatchBytes
}
