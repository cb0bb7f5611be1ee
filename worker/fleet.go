package worker

import (
	"context"
	"fmt"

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
	Load func() (busySlots, restarts int)
}

// An Assignment is a batch for a [Fleet], where any engine with the same models may run it.
type Assignment struct {
	*Batch
	// Alone asks that it be its engine's sole work, so that a failure convicts it.
	Alone bool
	// Reserved is true if one of the member's reserved slots took it.
	Reserved bool
	// FreeSlot lets the slot take its next batch before this one is over. That is for a batch
	// whose engine has left, and so holds no slot of the fleet's.
	FreeSlot func()
}

// join gives the member's slots work until it leaves, or ctx ends.
func (p *Pool) join(ctx context.Context, m Member) (leave func(), err error) {
	if err := m.validate(m.Send != nil); err != nil {
		return nil, fmt.Errorf("engine %s: %w", m.Name, err)
	}
	s := &seat{name: m.Name, load: m.Load}
	l := &life{pool: p, offer: m.Offer, peers: p.roster.remoteSlots}
	p.roster.up(s, l)

	present, stop := context.WithCancel(ctx)
	p.running.Go(func() {
		l.serve(present, func(taken scheduler.Batch[task]) {
			held, free := context.WithCancel(ctx)
			p.running.Go(func() {
				defer free()
				p.assign(ctx, m, taken, free)
			})
			<-held.Done()
		})
	})
	return func() {
		stop()
		p.roster.down(s)
	}, nil
}

func (p *Pool) assign(ctx context.Context, m Member, taken scheduler.Batch[task], freeSlot func()) {
	a := Assignment{Alone: taken.Sentences[0].Alone, Reserved: taken.Reserved, FreeSlot: freeSlot}
	if a.Batch = p.newBatch(taken); len(a.Items) == 0 {
		return
	}
	err := guard(func() error { return m.Send(ctx, a) })
	back, _ := a.takeBack()
	if len(back) == 0 {
		return
	}
	if err != nil && ctx.Err() == nil {
		p.blame(back, a.Alone)
	} else {
		p.queue.Retry(back)
	}
	p.failIfExpired(taken.Model)
}
