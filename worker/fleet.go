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
	// Offer is what it adds to the fleet. Its Translate bounds its own waits, and may outlast
	// the membership. What it leaves unanswered goes back to the queue, and is suspected of
	// being the cause only if it returns an error.
	Offer
	// Load returns how many batches the engine is running, and how often it has been restarted.
	Load func() (busySlots, restarts int)
}

// join gives the member's slots work until it leaves, or ctx ends.
func (p *Pool) join(ctx context.Context, m Member) (leave func(), err error) {
	if err := m.validate(); err != nil {
		return nil, fmt.Errorf("engine %s: %w", m.Name, err)
	}
	s := &seat{name: m.Name, load: m.Load}
	l := &life{pool: p, offer: m.Offer, peers: p.roster.remoteSlots}
	p.roster.up(s, l)

	present, stop := context.WithCancel(ctx)
	p.running.Go(func() { l.serve(present, func(taken scheduler.Batch[task]) { l.delegate(ctx, taken) }) })
	return func() {
		stop()
		p.roster.down(s)
	}, nil
}

// delegate has a fleet translate a batch.
func (l *life) delegate(ctx context.Context, taken scheduler.Batch[task]) {
	b := l.pool.newBatch(taken, nil)
	if len(b.Items) == 0 {
		return
	}
	err := guard(func() error { return l.offer.Translate(ctx, b) })
	back, _ := b.takeBack()
	if len(back) == 0 {
		return
	}
	if err != nil && ctx.Err() == nil {
		l.pool.blame(back)
	} else {
		l.pool.queue.Retry(back)
	}
	l.pool.failIfExpired(taken.Model)
}
