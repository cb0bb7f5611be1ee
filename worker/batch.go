package worker

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/tarry/tarry/internal/panics"
	"github.com/tarry/tarry/scheduler"
)

// An Item is one sentence to translate. Its languages are one of the model's pairs,
// spelled as in the [Offer].
type Item struct {
	Source, Target, Text string
	// Align asks for [Result.Alignments], which must not change the translation.
	Align bool
	// Glossary has the terms that match in Text, if the model takes terms.
	Glossary Glossary
}

// A Result answers one item.
type Result struct {
	// Text is the translation.
	Text string
	// Warnings say what may be wrong with it. The client is shown them.
	Warnings []string
	// Err, if set, is why there is no translation. It is final, and the client is
	// shown its text.
	Err error
	// WarningCodes may name the code of each warning, as the engine protocol does: "low_confidence".
	WarningCodes []string
	// Alignments say where the translation's words or tokens come from, if the item asked.
	Alignments []Alignment
}

// An Alignment says that a range of a translation's bytes comes from a range of its source's.
type Alignment struct {
	SourceStart, SourceEnd, TargetStart, TargetEnd int
}

// A Batch is the work of one slot. Its methods are safe for concurrent use.
type Batch struct {
	Model  string
	Urgent bool
	Items  []Item
	// Patience holds, for each item, its request's patience when the batch was formed. It is
	// negative for an urgent one. An item that several requests share has the least of theirs.
	Patience []int32

	onResult  func(item int, w waiters, result Result) // called once for each answer, without mu
	deadline  *deadline                                // nil unless a watchdog times the batch
	cancelled chan int                                 // has room for every item

	mu          sync.Mutex
	waiters     []waiters // by item
	answeredAny bool
}

// waiters are the sentences that await one item. There are several if they are duplicates.
type waiters struct {
	first  *sentence // the others follow through task.duplicate; nil in a batch from [NewBatch]
	wanted int       // how many of them are not cancelled
	closed bool      // the item is answered or taken back
}

func (w waiters) appendTo(sentences []*sentence) []*sentence {
	for s := w.first; s != nil; s = s.Value.duplicate {
		sentences = append(sentences, s)
	}
	return sentences
}

// NewBatch returns a batch that belongs to no pool, for calling [Offer.Translate] directly.
// Each answer goes to onAnswer, on the goroutine that gives it. The function cancel sends an
// item to [Batch.Cancelled], and ignores one that the batch lacks or that is cancelled already.
// It needs a patience for each item.
func NewBatch(
	model string, items []Item, patience []int32, onAnswer func(item int, result Result),
) (b *Batch, cancel func(item int)) {
	b = &Batch{
		Model:     model,
		Urgent:    len(patience) > 0 && patience[0] < 0,
		Items:     items,
		Patience:  patience,
		onResult:  func(item int, _ waiters, result Result) { onAnswer(item, result) },
		cancelled: make(chan int, len(items)),
		waiters:   slices.Repeat([]waiters{{wanted: 1}}, len(items)),
	}
	return b, func(item int) {
		if item >= 0 && item < len(items) {
			b.cancelWaiter(item)
		}
	}
}

// formBatch returns the engine's batch for sentences that were taken. It has no item for
// one that has been cached since its admission, and only one for duplicates.
func (p *Pool) formBatch(taken scheduler.Batch[task]) *Batch {
	n, started := len(taken.Sentences), time.Now()
	b := &Batch{
		Model:     taken.Model,
		Urgent:    taken.Urgent,
		Items:     make([]Item, 0, n),
		Patience:  make([]int32, 0, n),
		onResult:  func(_ int, w waiters, result Result) { p.completeItem(w, Outcome{Result: result, Started: started}) },
		cancelled: make(chan int, n),
		waiters:   make([]waiters, 0, n),
	}
	itemOf := make(map[cacheKey]int)
	for i, s := range taken.Sentences {
		work := &s.Value.ticket.work
		key := s.Value.key()
		item := len(b.Items)
		if p.cache.serves(work) {
			if result, ok := p.cache.get(key); ok {
				p.completeSentence(s, Outcome{Result: result, Started: started})
				continue
			}
			if shared, ok := itemOf[key]; ok {
				item = shared
			}
			itemOf[key] = item
		}
		patience := taken.Patience[i]
		if work.ItemPatience != nil {
			patience = work.ItemPatience[s.Value.index]
		}
		b.addWaiter(item, key.Item, s, patience)
	}
	p.cache.countHits(n - len(b.Items))

	// Cancels may reach the batch only now that every waiter is counted.
	for item := range b.waiters {
		for s := b.waiters[item].first; s != nil; s = s.Value.duplicate {
			s.Value.ticket.startIn(b, item, s)
		}
	}
	return b
}

// addWaiter makes s await Items[item]. If that is one past the last, it appends content there.
func (b *Batch) addWaiter(item int, content Item, s *sentence, patience int32) {
	if item == len(b.Items) {
		b.Items = append(b.Items, content)
		b.Patience = append(b.Patience, patience)
		b.waiters = append(b.waiters, waiters{})
	}
	b.Patience[item] = min(b.Patience[item], patience)
	w := &b.waiters[item]
	s.Value.duplicate = w.first
	w.first = s
	w.wanted++
}

// Answer delivers the result of Items[item]. It fails if there is no such item, or if
// that item needs no answer any more.
func (b *Batch) Answer(item int, result Result) error {
	w, err := b.closeItem(item)
	if err != nil {
		return err
	}
	b.onResult(item, w, result)
	return nil
}

// closeItem marks an item as answered, and returns the sentences that await it.
func (b *Batch) closeItem(item int) (waiters, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if item < 0 || item >= len(b.waiters) || b.waiters[item].closed {
		return waiters{}, fmt.Errorf("item %d of a batch of %d awaits no answer", item, len(b.Items))
	}
	if b.deadline != nil {
		b.deadline.answered(b.Patience[item])
	}
	w := b.waiters[item]
	b.waiters[item] = waiters{wanted: w.wanted, closed: true}
	b.answeredAny = true
	return w, nil
}

// completeItem caches an item's outcome, and passes it to the sentences that await it.
func (p *Pool) completeItem(w waiters, outcome Outcome) {
	defer panics.Recover(p.cfg.Logger, func() { p.failUnfinished(w.appendTo(nil)) })
	// The answer to a cancelled item may be anything.
	if outcome.Err == nil && w.wanted > 0 {
		p.translated.Add(1)
		if p.cache.serves(&w.first.Value.ticket.work) {
			p.cache.put(w.first.Value.key(), outcome.Result)
		}
	}
	for s := w.first; s != nil; s = s.Value.duplicate {
		p.completeSentence(s, outcome)
	}
}

// completeSentence releases a running sentence from the scheduler, and reports its outcome.
func (p *Pool) completeSentence(s *sentence, outcome Outcome) {
	s.Value.finished = true
	p.queue.Finish(s)
	p.reportOutcome(s, outcome)
}

// failUnfinished fails the running sentences that a panic has left without an outcome.
func (p *Pool) failUnfinished(sentences []*sentence) {
	for _, s := range sentences {
		if !s.Value.finished {
			p.completeSentence(s, Outcome{Result: Result{Err: panics.ErrInternal}})
		}
	}
}

// Cancelled yields each item that nobody waits for any more. That is advice: the engine
// may stop working on the item, but still answers it. The channel is never closed.
func (b *Batch) Cancelled() <-chan int { return b.cancelled }

// cancelWaiter records that one of the sentences that await the item is cancelled.
func (b *Batch) cancelWaiter(item int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.waiters[item].wanted--
	if b.waiters[item].wanted == 0 {
		b.cancelled <- item
	}
}

// takeBack returns the unanswered sentences, and refuses their answers from now on. It
// also reports whether the engine answered any item.
func (b *Batch) takeBack() (unanswered []*sentence, answeredAny bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for i, w := range b.waiters {
		unanswered = w.appendTo(unanswered)
		b.waiters[i] = waiters{wanted: w.wanted, closed: true}
	}
	return unanswered, b.answeredAny
}
