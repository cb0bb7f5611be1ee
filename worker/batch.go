package worker

import (
	"fmt"
	"sync"
	"time"

	"github.com/tarry/tarry/scheduler"
)

// An Item is one sentence to translate. Its languages are one of the model's pairs,
// spelled as in the [Offer].
type Item struct {
	Source, Target, Text string
}

// A Result answers one item.
type Result struct {
	// Text is the translation.
	Text string
	// Warnings are doubts about it, which the client is shown.
	Warnings []string
	// Err, if set, is why there is no translation. It is final, and the client is
	// shown its text.
	Err error
}

// A Batch is the work of one slot. Its methods are safe for concurrent use.
type Batch struct {
	Model  string
	Urgent bool
	Items  []Item

	pool      *Pool
	started   time.Time
	watchdog  *time.Timer // each answer winds it back. Nil for a member's batch
	cancelled chan int    // has room for every item

	mu       sync.Mutex
	claims   []claim // by item
	answered bool    // some item is
}

// A claim is the sentences that await one item: several, if they are the same.
type claim struct {
	first  *sentence // the others follow by their twin; nil once answered or taken back
	wanted int       // how many of them are not cancelled
}

// newBatch returns the batch for sentences that were taken. It has no item for one that
// has been cached since its admission, and only one for all that are the same.
func (p *Pool) newBatch(taken scheduler.Batch[task], watchdog *time.Timer) *Batch {
	n := len(taken.Sentences)
	b := &Batch{
		Model:     taken.Model,
		Urgent:    taken.Urgent,
		Items:     make([]Item, 0, n),
		pool:      p,
		started:   time.Now(),
		watchdog:  watchdog,
		cancelled: make(chan int, n),
		claims:    make([]claim, 0, n),
	}
	places := make(map[cacheKey]int)
	for _, s := range taken.Sentences {
		key, place := s.Value.key(), len(b.Items)
		if p.cache.serves(&s.Value.ticket.work) {
			if result, ok := p.cache.get(key); ok {
				b.finish(s, result)
				continue
			}
			if shared, ok := places[key]; ok {
				place = shared
			}
			places[key] = place
		}
		if place == len(b.Items) {
			b.Items, b.claims = append(b.Items, key.Item), append(b.claims, claim{})
		}
		c := &b.claims[place]
		s.Value.twin, c.first = c.first, s
		c.wanted++
	}
	p.cache.countHits(n - len(b.Items))

	// Cancels may reach the batch only now that every claim is counted.
	for place := range b.claims {
		for s := b.claims[place].first; s != nil; s = s.Value.twin {
			s.Value.ticket.startIn(b, place, s)
		}
	}
	if len(b.Items) > 0 {
		p.cfg.OnBatch(b)
	}
	return b
}

// Answer delivers the result of Items[item]. It fails if there is no such item, or if
// that item needs no answer any more.
func (b *Batch) Answer(item int, result Result) error {
	b.mu.Lock()
	if item < 0 || item >= len(b.claims) || b.claims[item].first == nil {
		b.mu.Unlock()
		return fmt.Errorf("item %d of a batch of %d awaits no answer", item, len(b.Items))
	}
	c := b.claims[item]
	b.claims[item].first, b.answered = nil, true
	if b.watchdog != nil {
		b.watchdog.Reset(b.pool.cfg.BatchTimeout)
	}
	b.mu.Unlock()

	// The answer to a cancelled item may be anything.
	if result.Err == nil && c.wanted > 0 && b.pool.cache.serves(&c.first.Value.ticket.work) {
		b.pool.cache.put(c.first.Value.key(), result)
	}
	for s := c.first; s != nil; s = s.Value.twin {
		b.finish(s, result)
	}
	return nil
}

func (b *Batch) finish(s *sentence, result Result) {
	b.pool.queue.Finish(s)
	s.Value.ticket.end(s, Outcome{Result: result, Started: b.started})
}

// Cancelled yields each item that nobody waits for any more. That is advice: the engine
// may stop working on the item, but still answers it. The channel is never closed.
func (b *Batch) Cancelled() <-chan int { return b.cancelled }

// withdraw notes that one of the sentences that await the item is cancelled.
func (b *Batch) withdraw(item int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.claims[item].wanted--; b.claims[item].wanted == 0 {
		b.cancelled <- item
	}
}

// takeBack returns the unanswered sentences, and refuses their answers from now on. It
// also reports whether the engine answered any item.
func (b *Batch) takeBack() (back []*sentence, answered bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for i, c := range b.claims {
		for s := c.first; s != nil; s = s.Value.twin {
			back = append(back, s)
		}
		b.claims[i].first = nil
	}
	return back, b.answered
}
