package worker

import (
	"fmt"
	"slices"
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
	// Patience holds, for each item, its request's patience when the batch was formed. It is
	// negative for an urgent one. An item that several requests share has the least of theirs.
	Patience []int32

	deliver   func(item int, c claim, result Result) // called once for each answer, without mu
	deadline  *deadline                              // nil unless a local engine of a pool runs the batch
	cancelled chan int                               // has room for every item

	mu       sync.Mutex
	claims   []claim // by item
	answered bool    // some item is
}

// A claim is the sentences that await one item: several, if they are the same.
type claim struct {
	first  *sentence // the others follow by their twin; nil in a batch from [NewBatch]
	wanted int       // how many of them are not cancelled
	closed bool      // the item is answered or taken back
}

// NewBatch returns a batch that belongs to no pool, for calling [Offer.Translate] directly.
// Each answer goes to onAnswer, on the goroutine that gives it. The function cancel sends an
// item to [Batch.Cancelled], and ignores one that the batch lacks or that is cancelled already.
// It needs a patience for each item.
func NewBatch(model string, items []Item, patience []int32, onAnswer func(item int, result Result)) (b *Batch, cancel func(item int)) {
	b = &Batch{
		Model:     model,
		Urgent:    len(patience) > 0 && patience[0] < 0,
		Items:     items,
		Patience:  patience,
		deliver:   func(item int, _ claim, result Result) { onAnswer(item, result) },
		cancelled: make(chan int, len(items)),
		claims:    slices.Repeat([]claim{{wanted: 1}}, len(items)),
	}
	return b, func(item int) {
		if item >= 0 && item < len(items) {
			b.withdraw(item)
		}
	}
}

// newBatch returns the batch for sentences that were taken. It has no item for one that
// has been cached since its admission, and only one for all that are the same.
func (p *Pool) newBatch(taken scheduler.Batch[task]) *Batch {
	n, started := len(taken.Sentences), time.Now()
	b := &Batch{
		Model:     taken.Model,
		Urgent:    taken.Urgent,
		Items:     make([]Item, 0, n),
		Patience:  make([]int32, 0, n),
		deliver:   func(_ int, c claim, result Result) { p.deliver(c, Outcome{Result: result, Started: started}) },
		cancelled: make(chan int, n),
		claims:    make([]claim, 0, n),
	}
	places := make(map[cacheKey]int)
	for i, s := range taken.Sentences {
		work := &s.Value.ticket.work
		key, place, patience := s.Value.key(), len(b.Items), taken.Patience[i]
		if work.ItemPatience != nil {
			patience = work.ItemPatience[s.Value.index]
		}
		if p.cache.serves(work) {
			if result, ok := p.cache.get(key); ok {
				p.finish(s, Outcome{Result: result, Started: started})
				continue
			}
			if shared, ok := places[key]; ok {
				place = shared
			}
			places[key] = place
		}
		if place == len(b.Items) {
			b.Items = append(b.Items, key.Item)
			b.Patience = append(b.Patience, patience)
			b.claims = append(b.claims, claim{})
		}
		b.Patience[place] = min(b.Patience[place], patience)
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
	if item < 0 || item >= len(b.claims) || b.claims[item].closed {
		b.mu.Unlock()
		return fmt.Errorf("item %d of a batch of %d awaits no answer", item, len(b.Items))
	}
	c := b.claims[item]
	b.claims[item] = claim{wanted: c.wanted, closed: true}
	b.answered = true
	if b.deadline != nil {
		b.deadline.answered(b.Patience[item])
	}
	b.mu.Unlock()

	b.deliver(item, c, result)
	return nil
}

// deliver caches an item's outcome, and passes it to the sentences that await it.
func (p *Pool) deliver(c claim, outcome Outcome) {
	// The answer to a cancelled item may be anything.
	if outcome.Err == nil && c.wanted > 0 && p.cache.serves(&c.first.Value.ticket.work) {
		p.cache.put(c.first.Value.key(), outcome.Result)
	}
	for s := c.first; s != nil; s = s.Value.twin {
		p.finish(s, outcome)
	}
}

func (p *Pool) finish(s *sentence, outcome Outcome) {
	p.queue.Finish(s)
	s.Value.ticket.end(s, outcome)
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
		b.claims[i] = claim{wanted: c.wanted, closed: true}
	}
	return back, b.answered
}
