package scheduler

import (
	"cmp"
	"errors"
	"math"
)

var (
	// ErrFull means that the sentences do not fit now.
	ErrFull = errors.New("the queue is full")
	// ErrTooMany means that the sentences would not fit an empty queue.
	ErrTooMany = errors.New("more sentences than the queue can hold")

	errWrapping = errors.New("the sequence numbers are used up")
)

// Config bounds a scheduler.
type Config struct {
	// MaxQueued is how many sentences may wait or run. At least 1.
	MaxQueued int
	// LastSequence is the end of the sequence numbers. Zero means [math.MaxInt32].
	LastSequence int32
	// ExactOrder keeps a patient leader from choosing companions of its own length.
	ExactOrder bool
}

// Terms are what a group of sentences is admitted under.
type Terms struct {
	Model    string
	Patience int32
	// Owner names the client. Owners take turns with their urgent sentences. The scheduler
	// remembers each name, so the caller must bound how many there are.
	Owner string
	// Exempt admits the group even if the queue is full. The caller must bound how
	// much it exempts.
	Exempt bool
	// Whole says that the group is a batch that was formed elsewhere. It is handed out
	// together, whatever the slot's limits, and with nothing else.
	Whole bool
}

// Stats counts the admitted sentences.
type Stats struct {
	Waiting int
	Urgent  int // those of Waiting that are urgent
	Running int
}

// core is the scheduler's state and rules.
type core[T any] struct {
	maxQueued int
	sequences int64 // how many numbers there are
	lookAhead int   // zero for the exact order

	next     int64 // the next sequence number; 0 whenever nothing waits or runs
	wrapping bool  // a group found too few numbers left; only while something waits or runs
	lines    map[string]*line[T]
	owners   map[string]*owner
	turns    uint64 // how many turns the owners have had
	stats    Stats
}

func newCore[T any](cfg Config) (*core[T], error) {
	if cfg.MaxQueued < 1 || cfg.LastSequence < 0 {
		return nil, errors.New("scheduler: MaxQueued must be at least 1, and LastSequence not negative")
	}
	c := &core[T]{
		maxQueued: cfg.MaxQueued,
		sequences: int64(cmp.Or(cfg.LastSequence, math.MaxInt32)) + 1,
		lines:     make(map[string]*line[T]),
		owners:    make(map[string]*owner),
	}
	if !cfg.ExactOrder {
		c.lookAhead = defaultLookAhead
	}
	return c, nil
}

func (c *core[T]) admitted() int { return c.stats.Waiting + c.stats.Running }

func (c *core[T]) admit(terms Terms, group []Sentence[T]) error {
	n := len(group)
	switch {
	case int64(n) > c.sequences, n > c.maxQueued && !terms.Exempt:
		return ErrTooMany
	case c.wrapping || c.next+int64(n) > c.sequences:
		// Groups that would still fit wait too, or they could keep the queue from emptying.
		c.wrapping = true
		return errWrapping
	case c.admitted()+n > c.maxQueued && !terms.Exempt:
		return ErrFull
	}

	lane := c.laneFor(terms)
	whole := int32(loose)
	if terms.Whole {
		whole = int32(c.next)
	}
	for i := range group {
		s := &group[i]
		s.lane, s.patience, s.sequence, s.whole = lane, terms.Patience, int32(c.next), whole
		c.next++
		c.enqueue(s)
	}
	return nil
}

func (c *core[T]) cancel(s *Sentence[T]) {
	switch s.state {
	case waiting:
		c.dequeue(s)
		c.release(s)
	case running:
		s.state = abandoned
	}
}

func (c *core[T]) reprioritize(s *Sentence[T], patience int32) {
	if s.state != waiting {
		s.patience = patience // It takes effect if the sentence is retried.
		return
	}
	c.dequeue(s)
	s.patience = patience
	c.enqueue(s)
}

func (c *core[T]) finish(s *Sentence[T]) {
	if s.state == running || s.state == abandoned {
		c.stats.Running--
		c.release(s)
	}
}

func (c *core[T]) retry(s *Sentence[T]) {
	if s.state != running {
		c.finish(s)
		return
	}
	c.stats.Running--
	c.enqueue(s)
}

func (c *core[T]) evict(model string) []*Sentence[T] {
	var evicted []*Sentence[T]
	for l := c.lines[model]; l != nil && l.len() > 0; {
		s := l.head()
		c.cancel(s)
		evicted = append(evicted, s)
	}
	return evicted
}

func (c *core[T]) enqueue(s *Sentence[T]) {
	s.state = waiting
	s.lane.line.add(s)
	c.count(s, +1)
}

func (c *core[T]) dequeue(s *Sentence[T]) {
	s.lane.line.remove(s)
	c.count(s, -1)
}

func (c *core[T]) count(s *Sentence[T], delta int) {
	c.stats.Waiting += delta
	if s.urgent() {
		c.stats.Urgent += delta
	}
}

// release marks a sentence that is no longer counted, and restarts the sequence if it was the last.
func (c *core[T]) release(s *Sentence[T]) {
	s.state = released
	if c.admitted() == 0 {
		c.next, c.wrapping = 0, false
	}
}
