package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	enginev1 "github.com/tarry/tarry/gen/tarry/engine/v1"
	fleetv1 "github.com/tarry/tarry/gen/tarry/fleet/v1"
	"github.com/tarry/tarry/internal/panics"
	"github.com/tarry/tarry/internal/wake"
	"github.com/tarry/tarry/scheduler"
	"github.com/tarry/tarry/worker"
	"github.com/tarry/tarry/worker/internal/wire"
)

// These are how long a result waits for others to share its report. A report costs the worker, the
// broker and the dispatcher far more than a result does. An urgent result does not wait.
const (
	linger        = 5 * time.Millisecond   // at patience 0
	patientLinger = 100 * time.Millisecond // above it
)

var errDispatcherGone = errors.New("its dispatcher does not answer")

// An attempt is a worker's handling of one delivery of a batch. It holds a unit of its engine's
// capacity. It releases that as soon as the engine is done, without waiting for the dispatcher.
type attempt struct {
	engine   *hostedEngine
	engineID string
	msg      jetstream.Msg
	batch    fleetv1.Batch
	class    class

	ticket    *worker.Ticket // nil until the first receipt
	items     []uint32       // for each of the ticket's texts, its position in the batch
	reportDue wake.Signal

	mu          sync.Mutex
	outcomes    int                // how many items have one
	impatient   int                // the items of patience 0 or less that have no outcome
	nextReport  time.Time          // when a timer next asks for a report
	unconfirmed []*enginev1.Result // the results that the dispatcher has not confirmed
	engineDown  bool
}

// process runs the batch, and tells the broker how that went. If that message is lost, the broker
// delivers the batch again.
func (a *attempt) process() {
	ctx, stop := context.WithCancel(a.engine.worker.running)
	var extending sync.WaitGroup
	extending.Go(func() {
		for sleepHeartbeat(ctx) {
			_ = a.msg.InProgress()
		}
	})
	err := a.run(ctx)
	stop()
	extending.Wait()

	if a.ticket == nil {
		a.engine.capacity.release(a.class)
	} else {
		a.waiveAllBut(nil)
	}
	w := a.engine.worker
	switch {
	case err == nil:
		w.metrics.completed.Inc()
		_ = a.msg.Ack()
	case errors.Is(err, errDispatcherGone), errors.Is(err, panics.ErrInternal):
		w.warnThrottled(w.running, "a batch is dropped", err)
		w.metrics.dropped.Inc()
		_ = a.msg.Term()
	default:
		w.metrics.handedBack.Inc()
		_ = a.msg.Nak()
	}
}

// run returns nil once the dispatcher wants nothing more.
func (a *attempt) run(ctx context.Context) (err error) {
	defer panics.Recover(a.engine.worker.log, func() {
		a.reportFailure(ctx)
		err = panics.ErrInternal
	})
	if a.batch.GetAlone() {
		a.engine.capacity.waitUntilAlone(ctx)
	}
	// Until the first receipt the slot is idle, so a first report that fails is not tried again.
	var confirmed time.Time
	for {
		wanted, err := a.report(ctx)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil && len(wanted) == 0:
			return nil
		case err == nil:
			confirmed = time.Now()
			if err := a.applyReceipt(ctx, wanted); err != nil {
				return err
			}
		case time.Since(confirmed) > a.batch.GetLease().AsDuration():
			return fmt.Errorf("%w: %w", errDispatcherGone, err)
		}

		select {
		case <-a.reportDue:
		case <-time.After(heartbeat):
		case <-ctx.Done():
		}
	}
}

// report sends the results that fit one message, and returns the items that are still wanted.
func (a *attempt) report(ctx context.Context) (wanted []uint32, err error) {
	a.mu.Lock()
	unconfirmed := a.unconfirmed
	a.mu.Unlock()
	results := unconfirmed[:countFitting(unconfirmed, a.engine.worker.payloadBytes())]
	leftOver := len(results) < len(unconfirmed)

	wanted, err = a.send(ctx, results)
	if err != nil {
		return nil, err
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	a.unconfirmed = a.unconfirmed[len(results):]
	if leftOver {
		a.reportDue.Notify()
	}
	return wanted, nil
}

// reportFailure fails all items that have no result yet. If the report is lost, the dispatcher sends them again.
func (a *attempt) reportFailure(ctx context.Context) {
	results := make([]*enginev1.Result, len(a.batch.GetItems()))
	for i := range results {
		results[i] = wire.Answer(i, worker.Result{Err: panics.ErrInternal})
	}
	_, _ = a.send(ctx, results)
}

func (a *attempt) send(ctx context.Context, results []*enginev1.Result) (wanted []uint32, err error) {
	report := &fleetv1.Report{Batch: a.batch.GetId(), Engine: a.engineID, Results: results}
	var receipt fleetv1.Receipt
	err = a.engine.worker.request(ctx, a.engine.worker.reportSubject(a.batch.GetDispatcher()), report, &receipt)
	return receipt.GetWanted(), err
}

// applyReceipt has the engine work on the wanted items, and on no others.
func (a *attempt) applyReceipt(ctx context.Context, wanted []uint32) error {
	if a.ticket == nil {
		return a.submit(ctx, wanted)
	}
	a.waiveAllBut(wanted)
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.engineDown {
		return worker.ErrNoEngine
	}
	return nil
}

func (a *attempt) waiveAllBut(wanted []uint32) {
	for i, item := range a.items {
		if _, ok := slices.BinarySearch(wanted, item); !ok {
			a.ticket.Waive(i)
		}
	}
}

// submit gives the wanted items to the engine.
func (a *attempt) submit(ctx context.Context, wanted []uint32) (err error) {
	work := worker.Work{
		Terms: scheduler.Terms{Model: a.batch.GetModel(), Patience: a.class.patience(), Whole: true},
		Done:  a.onOutcome,
	}
	for i, item := range a.batch.GetItems() {
		if _, ok := slices.BinarySearch(wanted, uint32(i)); ok {
			a.items = append(a.items, uint32(i))
			work.Texts = append(work.Texts, item.GetText())
			work.Align = append(work.Align, item.GetAlign())
			work.Glossaries = append(work.Glossaries, wire.Glossary(item))
			work.Pairs = append(work.Pairs, worker.Pair{Source: item.GetSource(), Target: item.GetTarget()})
			work.ItemPatience = append(work.ItemPatience, a.patience(uint32(i)))
			if a.patience(uint32(i)) <= 0 {
				a.impatient++
			}
		}
	}
	a.ticket, err = a.engine.pool.Submit(ctx, work)
	return err
}

func (a *attempt) patience(item uint32) int32 {
	return wire.Patience(a.batch.GetItems()[item], a.class == classUrgent)
}

// onOutcome keeps the outcome of the ticket's i-th text for the next report, and schedules that.
func (a *attempt) onOutcome(i int, outcome worker.Outcome) {
	result := a.encode(int(a.items[i]), outcome.Result)
	a.mu.Lock()
	defer a.mu.Unlock()
	if errors.Is(outcome.Err, worker.ErrNoEngine) && !errors.Is(outcome.Err, worker.ErrNotFetched) {
		a.engineDown = true
	} else {
		a.unconfirmed = append(a.unconfirmed, result)
		a.engine.worker.metrics.sentences.Inc()
	}
	a.outcomes++
	patience := a.patience(a.items[i])
	if patience <= 0 {
		a.impatient--
	}
	switch {
	case a.outcomes == len(a.items):
		a.engine.capacity.release(a.class)
		a.reportDue.Notify()
	case patience > 0:
		a.reportWithin(patientLinger)
	case patience == 0 && a.impatient > 0:
		a.reportWithin(linger)
	default:
		a.reportDue.Notify()
	}
}

// encode returns the message for an item's result, or for the reason why that cannot be sent.
func (a *attempt) encode(item int, result worker.Result) (message *enginev1.Result) {
	w := a.engine.worker
	defer panics.Recover(w.log, func() { message = wire.Answer(item, worker.Result{Err: panics.ErrInternal}) })
	message = wire.Answer(item, result)
	if countFitting([]*enginev1.Result{message}, w.payloadBytes()) == 0 {
		err := fmt.Errorf("its translation exceeds the broker's max_payload of %d bytes", w.conn.MaxPayload())
		return wire.Answer(item, worker.Result{Err: err})
	}
	return message
}

// reportWithin asks for a report after the wait, unless one is due sooner. The caller holds a.mu.
func (a *attempt) reportWithin(wait time.Duration) {
	now := time.Now()
	due := now.Add(wait)
	if !a.nextReport.After(now) || due.Before(a.nextReport) {
		a.nextReport = due
		time.AfterFunc(wait, a.reportDue.Notify)
	}
}
