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
	watchdog  *time.Timer // each answer winds it back
	cancelled chan int    // has room for every item

	mu         sync.Mutex
	unanswered []*sentence // by item; nil once answered or taken back
}

func (p *Pool) newBatch(taken scheduler.Batch[task], watchdog *time.Timer) *Batch {
	n := len(taken.Sentences)
	b := &Batch{
		Model:      taken.Model,
		Urgent:     taken.Urgent,
		Items:      make([]Item, n),
		pool:       p,
		started:    time.Now(),
		watchdog:   watchdog,
		cancelled:  make(chan int, n),
		unanswered: taken.Sentences,
	}
	for i, s := range taken.Sentences {
		b.Items[i] = s.Value.ticket.startIn(b, i, s)
	}
	return b
}

// Answer delivers the result of Items[item]. It fails if there is no such item, or if
// that item needs no answer any more.
func (b *Batch) Answer(item int, result Result) error {
	b.mu.Lock()
	if item < 0 || item >= len(b.unanswered) || b.unanswered[item] == nil {
		b.mu.Unlock()
		return fmt.Errorf("item %d of a batch of %d awaits no answer", item, len(b.Items))
	}
	s := b.unanswered[item]
	b.unanswered[item] = nil
	b.watchdog.Reset(b.pool.cfg.BatchTimeout)
	b.mu.Unlock()

	b.pool.queue.Finish(s)
	s.Value.ticket.end(s, Outcome{Result: result, Started: b.started})
	return nil
}

// Cancelled yields each item that nobody waits for any more. That is advice: the engine
// may stop working on the item, but still answers it. The channel is never closed.
func (b *Batch) Cancelled() <-chan int { return b.cancelled }

// takeBack returns the unanswered sentences, and refuses their answers from now on.
func (b *Batch) takeBack() []*sentence {
	b.mu.Lock()
	defer b.mu.Unlock()
	var back []*sentence
	for i, s := range b.unanswered {
		if s != nil {
			back = append(back, s)
			b.unanswered[i] = nil
		}
	}
	return back
}
