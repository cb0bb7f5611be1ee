package simulate

import (
	"context"
	"slices"
	"time"

	"github.com/tarry/tarry/internal/load"
	"github.com/tarry/tarry/scheduler"
)

// depthSamples is the number of intervals in which the queue's depth is recorded.
const depthSamples = 96

// An arrival is what the simulation keeps about one sentence.
type arrival struct {
	class *class
	at    time.Duration
}

// A class is one kind of traffic, paced or bulk, and what becomes of it.
type class struct {
	load.Class
	patience int32 // under the order that is played
	gap      func() time.Duration
	next     time.Duration // its next arrival, if it is paced

	waits, latencies []time.Duration
	refused, waiting int
	depths           [depthSamples]int
}

type batch struct {
	scheduler.Batch[arrival]
	express bool
}

// A server is the real scheduler, with slots that only take time.
type server struct {
	Mix
	queue        *scheduler.Scheduler[arrival]
	paced        []*class
	bulk         *class
	now          time.Duration
	running      eventQueue[*batch]
	free         int // slots
	freeExpress  int
	busy         float64
	sampledUntil int
}

func newServer(mix Mix, order Order) *server {
	// Sentences have no length here, so there is nothing to group them by.
	// New cannot fail, since validate has checked the mix.
	queue, _ := scheduler.New[arrival](scheduler.Config{MaxQueued: mix.MaxQueued, ExactOrder: true})
	s := &server{Mix: mix, queue: queue, free: mix.Slots, freeExpress: mix.ExpressSlots}
	for i, c := range mix.Classes {
		gap := c.Gaps(i, mix.Even) // tarry bench uses the same seeds.
		paced := &class{Class: c, patience: order.patience(c.Patience, mix), gap: gap, next: gap()}
		s.paced = append(s.paced, paced)
	}
	s.bulk = &class{Class: load.Class{Patience: mix.BulkPatience}, patience: order.patience(mix.BulkPatience, mix)}
	return s
}

// run plays the arrivals, and then lets the queue empty.
func (s *server) run() {
	for range s.Bulk {
		s.admit(s.bulk)
	}
	for {
		s.dispatch()
		next, at := (*class)(nil), s.Span
		for _, c := range s.paced {
			if c.next < at {
				next, at = c, c.next
			}
		}
		switch {
		case s.running.endsBy(at), next == nil && len(s.running) > 0:
			s.finish(s.running.pop())
		case next == nil:
			return
		default:
			s.setClock(at)
			s.admit(next)
			next.next += next.gap()
		}
	}
}

func (s *server) classes() []*class {
	if s.Bulk == 0 {
		return s.paced
	}
	return append(slices.Clip(s.paced), s.bulk)
}

// setClock moves the clock, and records the depths of the intervals that it passes.
func (s *server) setClock(now time.Duration) {
	if now == s.now {
		return
	}
	s.busy += float64(s.Slots-s.free) * float64(min(now, s.Span)-min(s.now, s.Span))
	until := int(min(float64(now)/float64(s.Span)*depthSamples, depthSamples-1))
	for _, c := range s.classes() {
		for i := s.sampledUntil; i <= until && s.now < s.Span; i++ {
			c.depths[i] = max(c.depths[i], c.waiting)
		}
	}
	s.now = now
	s.sampledUntil = until
}

func (s *server) admit(c *class) {
	sentences := []scheduler.Sentence[arrival]{{Value: arrival{c, s.now}}}
	// It cannot block, since far fewer sentences are played than there are sequence numbers.
	if s.queue.Admit(context.Background(), scheduler.Terms{Patience: c.patience}, sentences) != nil {
		c.refused++
		return
	}
	c.waiting++
}

// dispatch gives each free slot a batch, for as long as Take has one without blocking.
func (s *server) dispatch() {
	for {
		stats := s.queue.Stats()
		b := &batch{express: s.freeExpress > 0 && stats.Urgent > 0}
		switch {
		case b.express:
			s.freeExpress--
		case s.free > 0 && stats.Waiting > 0:
			s.free--
		default:
			return
		}
		slot := scheduler.Slot{Models: []string{""}, Express: b.express, BatchSentences: s.BatchSentences}
		b.Batch, _ = s.queue.Take(context.Background(), slot)
		for _, sentence := range b.Sentences {
			c := sentence.Value.class
			c.waiting--
			c.waits = append(c.waits, s.now-sentence.Value.at)
		}
		cost := s.cost(len(b.Sentences))
		if b.express && s.free == 0 {
			s.pauseOne(cost)
		}
		s.running.add(s.now+cost, b)
	}
}

// pauseOne holds up a batch that is not urgent, whose core an express slot has borrowed.
func (s *server) pauseOne(d time.Duration) {
	for _, running := range slices.Backward(s.running) {
		if b := running.work; !b.Urgent {
			s.running.add(s.running.remove(b)+d, b)
			return
		}
	}
}

func (s *server) finish(at time.Duration, b *batch) {
	s.setClock(at)
	if b.express {
		s.freeExpress++
	} else {
		s.free++
	}
	for _, sentence := range b.Sentences {
		s.queue.Finish(sentence)
		c := sentence.Value.class
		c.latencies = append(c.latencies, at-sentence.Value.at)
		if c == s.bulk && at < s.Span {
			s.admit(c)
		}
	}
}
