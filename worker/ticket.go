package worker

import (
	"sort"
	"sync"
	"time"

	"github.com/tarry/tarry/internal/panics"
	"github.com/tarry/tarry/scheduler"
)

// Work is sentences that are admitted together.
type Work struct {
	scheduler.Terms
	Pair
	// Texts are the sentences. At least one.
	Texts []string
	// Pairs, unless it is nil, gives each of them a pair of its own.
	Pairs []Pair
	// ItemPatience, unless it is nil, is what the engine is told of each one's patience.
	// Terms.Patience still gives them their place in the queue.
	ItemPatience []int32
	// Align, unless it is nil, says which of them ask for alignments.
	Align []bool
	// Glossaries, unless it is nil, gives each of them its terms.
	Glossaries []Glossary
	// Owner says whom they belong to. Nothing is shared between owners, in the cache or in a batch.
	Owner string
	// NoCache has an engine translate every sentence, and keeps them out of the cache.
	NoCache bool
	// Done receives the outcome of Texts[i], once for each unless the work is cancelled. It runs
	// on the goroutine that has the outcome: mostly the engine's, inside [Batch.Answer], and on a
	// cache hit the submitter's. Calls may be concurrent, and may come before Submit has returned.
	// It must neither block nor call Submit. If it panics, that is logged, and the call still counts.
	Done func(i int, outcome Outcome)
}

// An Outcome is how one sentence ended.
type Outcome struct {
	Result
	// Started is when the batch that answered it began. Zero if none did.
	Started time.Time
}

// A Ticket stands for admitted work, and can cancel it or change its patience.
type Ticket struct {
	queue     *scheduler.Scheduler[task]
	work      Work
	sentences []sentence // those of the texts that were not cached

	mu        sync.Mutex // guards cancelled, and each task's batch, item and unwanted
	cancelled bool
}

type sentence = scheduler.Sentence[task]

// A task is what the pool keeps about one sentence.
type task struct {
	ticket *Ticket
	index  int // in Work.Texts

	batch     *Batch    // the latest that it ran in, until it has an outcome
	item      int       // its index in that batch
	duplicate *sentence // the next sentence that shares the item; only the batch touches it

	crashes  crashCounts
	unwanted bool // its engine is advised to drop it
	finished bool // it ran, and has its outcome; only the goroutine that holds it touches this
}

func (t *task) key() cacheKey { return t.ticket.work.key(t.index) }

func (w *Work) key(i int) cacheKey {
	pair := w.Pair
	if w.Pairs != nil {
		pair = w.Pairs[i]
	}
	item := Item{Source: pair.Source, Target: pair.Target, Text: w.Texts[i], Align: w.Align != nil && w.Align[i]}
	if w.Glossaries != nil {
		item.Glossary = w.Glossaries[i]
	}
	return cacheKey{owner: w.Owner, model: w.Model, Item: item}
}

// A hit is the cached result of Work.Texts[index].
type hit struct {
	index  int
	result Result
}

func (p *Pool) newTicket(work Work) (t *Ticket, hits []hit) {
	t = &Ticket{queue: p.queue, work: work, sentences: make([]sentence, 0, len(work.Texts))}
	for i, text := range work.Texts {
		if p.cache.serves(&work) {
			if result, ok := p.cache.get(work.key(i)); ok {
				hits = append(hits, hit{i, result})
				continue
			}
		}
		t.sentences = append(t.sentences, sentence{Value: task{ticket: t, index: i}, Bytes: len(text)})
	}
	return t, hits
}

// Cancel takes the waiting sentences out of the queue, and advises the engines to
// drop those that run. An outcome that is already on its way may still arrive.
func (t *Ticket) Cancel() {
	t.queue.Cancel(t.sentences)

	t.mu.Lock()
	defer t.mu.Unlock()
	t.cancelled = true
	for i := range t.sentences {
		t.sentences[i].Value.waive()
	}
}

// Waive advises the engine to drop Work.Texts[i]. That still gets an outcome, which may be
// anything, so its owner learns when the engine is done with it.
func (t *Ticket) Waive(i int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	at, found := sort.Find(len(t.sentences), func(at int) int { return i - t.sentences[at].Value.index })
	if found {
		t.sentences[at].Value.waive()
	}
}

func (t *task) waive() {
	if !t.unwanted && t.batch != nil {
		t.batch.cancelWaiter(t.item)
	}
	t.unwanted = true
}

// Reprioritize gives the work a new patience.
func (t *Ticket) Reprioritize(patience int32) {
	t.queue.Reprioritize(t.sentences, patience)
}

// startIn records that s runs as the given item of b.
func (t *Ticket) startIn(b *Batch, item int, s *sentence) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s.Value.batch = b
	s.Value.item = item
	if s.Value.unwanted {
		b.cancelWaiter(item)
	}
}

// reportOutcome calls Work.Done for s, which the scheduler has released.
func (p *Pool) reportOutcome(s *sentence, outcome Outcome) {
	t := s.Value.ticket
	t.mu.Lock()
	s.Value.batch = nil
	cancelled := t.cancelled
	t.mu.Unlock()
	if !cancelled {
		p.callDone(&t.work, s.Value.index, outcome)
	}
}

// callDone calls Work.Done, and keeps its panic from the other work that shares the goroutine.
func (p *Pool) callDone(work *Work, i int, outcome Outcome) {
	defer panics.Recover(p.cfg.Logger, nil)
	work.Done(i, outcome)
}
