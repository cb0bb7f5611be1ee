package worker

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/tarry/tarry/internal/panics"
	"github.com/tarry/tarry/scheduler"
)

// A Fleet is engines that run elsewhere, under another's supervision, and that come and go.
// Package fleet provides one.
type Fleet interface {
	// Start calls join for each engine that is there, and from then on for each that comes.
	// It calls leave when that engine goes. ctx bounds only the start. After stop has
	// returned, it calls neither.
	Start(ctx context.Context, join func(Member) (leave func(), err error)) (stop func(), err error)
}

// A Member is one engine of a [Fleet].
type Member struct {
	// Name identifies it in the server's status.
	Name string
	// Offer is what it adds to the fleet. Its Translate is not used.
	Offer
	// Send has the fleet answer a batch that one of those slots has taken. It bounds its own waits,
	// and may outlast the membership. What it leaves unanswered goes back to the queue, and is
	// suspected of being the cause only if it returns an error.
	Send func(context.Context, Assignment) error
	// Load returns how many batches the engine is running, and how often it has been restarted.
	// If it is nil, the status shows zero for both.
	Load func() (busySlots, restarts int)
	// Err, unless it is nil, is called when the engine leaves. It may return a [ConfigError] as the reason.
	Err func() error
}

// An Assignment is a batch for a [Fleet], where any engine with the same models may run it.
type Assignment struct {
	*Batch
	// Alone asks that it be its engine's only work, so that a failure shows it to be the cause.
	Alone bool
	// Reserved is true if one of the member's reserved slots took it.
	Reserved bool
	// FreeSlot lets the slot take its next batch before this one is over. That is for a batch
	// whose engine has left, and so holds no slot of the fleet's.
	FreeSlot func()
}

// startFleet lets the members of the pool's fleet, if it has one, join until runCtx ends.
func (p *Pool) startFleet(ctx, runCtx context.Context) error {
	if p.cfg.Fleet == nil {
		return nil
	}
	f := &fleetSlots{pool: p}
	stop, err := p.cfg.Fleet.Start(ctx, func(m Member) (func(), error) { return f.join(runCtx, m) })
	if err != nil {
		return err
	}
	p.running.Go(func() {
		<-runCtx.Done()
		stop()
	})
	return nil
}

// fleetSlots runs a pool's slots for the members of its fleet.
type fleetSlots struct {
	pool     *Pool
	ordinary atomic.Int64 // how many ordinary slots the members have in all
}

// join gives the member's slots work until it leaves, or ctx ends.
func (f *fleetSlots) join(ctx context.Context, m Member) (leave func(), err error) {
	if err := m.validate(m.Send != nil); err != nil {
		return nil, fmt.Errorf("engine %s: %w", m.Name, err)
	}
	if m.Load == nil {
		m.Load = func() (int, int) { return 0, 0 }
	}
	if m.Err == nil {
		m.Err = func() error { return nil }
	}
	f.ordinary.Add(int64(m.Slots))
	state := &engineState{status: Status{Name: m.Name, Remote: true}}
	membership, stop := context.WithCancel(ctx)
	fetcher := newFetcher(membership, f.pool, state, m.Offer)
	f.pool.registry.markUp(state, m.Offer, fetcher, func(s *Status) { s.BusySlots, s.Restarts = m.Load() })

	slots := slotGroup{
		pool:     f.pool,
		offer:    m.Offer,
		fetcher:  fetcher,
		peers:    func() int { return int(f.ordinary.Load()) },
		runBatch: func(b *Batch, taken scheduler.Batch[task]) { f.runBatch(ctx, m, b, taken) },
	}
	f.pool.running.Go(func() { slots.run(membership) })
	return func() {
		stop()
		f.ordinary.Add(-int64(m.Slots))
		f.pool.registry.remove(state)
		f.pool.checkModels(f.pool.registry.recordFailure(state, m.Err()))
	}, nil
}

// runBatch has the fleet answer a batch, and puts what it leaves unanswered back in the queue. It
// returns once that is done, or the fleet has freed the slot.
func (f *fleetSlots) runBatch(ctx context.Context, m Member, b *Batch, taken scheduler.Batch[task]) {
	slotHeld, freeSlot := context.WithCancel(ctx)
	a := Assignment{Batch: b, Alone: taken.Sentences[0].Alone, Reserved: taken.Reserved, FreeSlot: freeSlot}
	f.pool.running.Go(func() {
		defer freeSlot()
		err := f.send(ctx, m, a)
		unanswered, _ := b.takeBack()
		if len(unanswered) == 0 {
			return
		}
		if err != nil && ctx.Err() == nil {
			f.pool.recordCrash(unanswered, a.Alone)
		} else {
			f.pool.queue.Retry(unanswered)
		}
		f.pool.checkModel(b.Model)
	})
	<-slotHeld.Done()
}

// send calls m.Send, and turns a panic into an error.
func (f *fleetSlots) send(ctx context.Context, m Member, a Assignment) (err error) {
	defer panics.Recover(f.pool.cfg.Logger, func() { err = panics.ErrInternal })
	return m.Send(ctx, a)
}
