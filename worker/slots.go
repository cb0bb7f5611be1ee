package worker

import (
	"cmp"
	"context"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/tarry/tarry/internal/panics"
	"github.com/tarry/tarry/scheduler"
)

// A slotGroup is one engine's slots. Each is a goroutine that takes batches from the pool's queue.
type slotGroup struct {
	pool  *Pool
	offer Offer
	// fetcher knows which of the offer's models the engine has.
	fetcher *fetcher
	// peers returns among how many ordinary slots the patient work is divided.
	peers func() int
	// runBatch has the engine answer b, which was formed from taken and has at least one item. It
	// keeps the slot until it returns.
	runBatch func(b *Batch, taken scheduler.Batch[task])
}

// run runs the slots until ctx ends.
func (g slotGroup) run(ctx context.Context) {
	defer g.fetcher.wait()
	g.pool.checkModels(g.offer.Models) // Their sentences may have been waiting for an engine.

	ordinary := scheduler.Slot{
		BatchSentences: cmp.Or(g.pool.cfg.BatchSentences, g.offer.BatchSentences, defaultBatchSentences),
		BatchBytes:     cmp.Or(g.pool.cfg.BatchBytes, g.offer.BatchBytes, defaultBatchBytes),
	}
	if g.pool.cfg.BatchSentences == 0 {
		ordinary.PatientSentences = g.offer.PatientBatchSentences
	}
	express, reserved := ordinary, ordinary
	express.Express = true
	reserved.Reserved = true

	capacity := semaphore.NewWeighted(int64(g.offer.allSlots()))
	var wg sync.WaitGroup
	for range g.offer.ExpressSlots {
		wg.Go(func() { g.runSlot(ctx, express, capacity) })
	}
	for range g.offer.ReservedSlots {
		wg.Go(func() { g.runSlot(ctx, reserved, capacity) })
	}
	for range g.offer.Slots {
		wg.Go(func() { g.runSlot(ctx, ordinary, capacity) })
	}
	wg.Wait()
}

// runSlot runs batch after batch until ctx ends. capacity has a unit for each slot. A batch holds
// one while it runs, or all of them if it must be the engine's only work.
func (g slotGroup) runSlot(ctx context.Context, slot scheduler.Slot, capacity *semaphore.Weighted) {
	for ctx.Err() == nil {
		models := g.fetcher.present.Load()
		slot.Models = models.names
		slot.Peers = g.peers()
		taken, err := g.pool.queue.Take(models.current, slot)
		if err != nil {
			continue // The engine has fetched a model, or its run has ended.
		}
		units := int64(1)
		if taken.Sentences[0].Alone {
			units = int64(g.offer.allSlots())
		}
		if capacity.Acquire(ctx, units) != nil {
			g.pool.queue.Retry(taken.Sentences) // The engine never saw them.
			return
		}
		if b := g.startBatch(taken); b != nil {
			g.runBatch(b, taken)
		}
		capacity.Release(units)
	}
}

// startBatch forms the engine's batch, and shows it to [Config.OnBatch]. It returns nil if nothing is
// left for the engine, because the sentences were cached or a panic has failed them.
func (g slotGroup) startBatch(taken scheduler.Batch[task]) *Batch {
	defer panics.Recover(g.pool.cfg.Logger, func() { g.pool.failUnfinished(taken.Sentences) })
	b := g.pool.formBatch(taken)
	if len(b.Items) == 0 {
		return nil
	}
	g.pool.cfg.OnBatch(b)
	return b
}
