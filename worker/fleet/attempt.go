package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/protobuf/proto"

	enginev1 "github.com/tarry/tarry/gen/tarry/engine/v1"
	fleetv1 "github.com/tarry/tarry/gen/tarry/fleet/v1"
	"github.com/tarry/tarry/internal/wake"
	"github.com/tarry/tarry/scheduler"
	"github.com/tarry/tarry/worker"
	"github.com/tarry/tarry/worker/internal/wire"
)

// A result waits for others to share its report, because a report costs the worker, the broker and
// the dispatcher far more than a result does. An urgent one does not wait.
const (
	linger        = 5 * time.Millisecond   // at patience 0
	patientLinger = 100 * time.Millisecond // above it
)

var errOrphan = errors.New("its dispatcher does not answer")

// An attempt is a worker's go at one delivery of a batch. It has entered its post's room, and
// leaves that when the engine is done with the batch, however long the dispatcher takes.
type attempt struct {
	*post
	engine string // its id in the fleet
	msg    jetstream.Msg
	batch  fleetv1.Batch
	class  class

	ticket *worker.Ticket // nil until the first receipt
	items  []uint32       // by the ticket's text: its position in the batch
	news   wake.Signal

	mu          sync.Mutex
	outcomes    int
	impatient   int       // the items of patience 0 or less that have no outcome
	due         time.Time // when a timer next asks for a report
	unconfirmed []*enginev1.Result
	engineDown  bool
}

// settle runs the batch, and tells the broker how that went. If that does not hear, it delivers again.
func (a *attempt) settle() {
	ctx, stop := context.WithCancel(a.w.running)
	var extending sync.WaitGroup
	extending.Go(func() {
		for rest(ctx); ctx.Err() == nil; rest(ctx) {
			_ = a.msg.InProgress()
		}
	})
	err := a.run(ctx)
	stop()
	extending.Wait()

	if a.ticket == nil {
		a.room.leave(a.class)
	} else {
		a.waiveAllBut(nil)
	}
	switch {
	case err == nil:
		_ = a.msg.Ack()
	case errors.Is(err, errOrphan):
		a.w.complain(a.w.running, "a batch is dropped", err)
		_ = a.msg.Term()
	default:
		_ = a.msg.Nak()
	}
}

// run returns nil once the dispatcher wants nothing more.
func (a *attempt) run(ctx context.Context) error {
	if a.batch.GetAlone() {
		a.room.awaitSolitude(ctx)
	}
	var confirmed time.Time // while this is zero the slot stands idle, so there is no second try
	for {
		wanted, err := a.report(ctx)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil && len(wanted) == 0:
			return nil
		case err == nil:
			confirmed = time.Now()
			if err := a.follow(ctx, wanted); err != nil {
				return err
			}
		case time.Since(confirmed) > a.batch.GetLease().AsDuration():
			return fmt.Errorf("%w: %w", errOrphan, err)
		}

		select {
		case <-a.news:
		case <-time.After(beat):
		case <-ctx.Done():
		}
	}
}

// report sends the results that fit one message, and returns the items that are still wanted.
func (a *attempt) report(ctx context.Context) (wanted []uint32, err error) {
	a.mu.Lock()
	results := a.unconfirmed[:fitting(a.unconfirmed, a.w.payloadBytes())]
	leftOver := len(results) < len(a.unconfirmed)
	a.mu.Unlock()

	question, err := proto.Marshal(&fleetv1.Report{Batch: a.batch.GetId(), Engine: a.engine, Results: results})
	if err != nil {
		return nil, err
	}
	answer, err := a.w.ask(ctx, a.w.reportSubject(a.batch.GetDispatcher()), question)
	if err != nil {
		return nil, err
	}
	var receipt fleetv1.Receipt
	if err := proto.Unmarshal(answer, &receipt); err != nil {
		return nil, err
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	a.unconfirmed = a.unconfirmed[len(results):]
	if leftOver {
		a.news.Notify()
	}
	return receipt.GetWanted(), nil
}

// follow has the engine work on the wanted items, and on no others.
func (a *attempt) follow(ctx context.Context, wanted []uint32) error {
	if a.ticket == nil {
		return a.start(ctx, wanted)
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

func (a *attempt) start(ctx context.Context, wanted []uint32) (err error) {
	work := worker.Work{Terms: scheduler.Terms{Model: a.batch.GetModel(), Patience: a.class.patience(), Whole: true}, Done: a.record}
	for i, item := range a.batch.GetItems() {
		if _, ok := slices.BinarySearch(wanted, uint32(i)); ok {
			a.items = append(a.items, uint32(i))
			work.Texts = append(work.Texts, item.GetText())
			work.Pairs = append(work.Pairs, worker.Pair{Source: item.GetSource(), Target: item.GetTarget()})
			work.ItemPatience = append(work.ItemPatience, a.patience(uint32(i)))
			if a.patience(uint32(i)) <= 0 {
				a.impatient++
			}
		}
	}
	a.ticket, err = a.pool.Submit(ctx, work)
	return err
}

func (a *attempt) patience(item uint32) int32 {
	return wire.Patience(a.batch.GetItems()[item], a.class == classUrgent)
}

func (a *attempt) record(i int, outcome worker.Outcome) {
	result := wire.Answer(int(a.items[i]), outcome.Result)
	if fitting([]*enginev1.Result{result}, a.w.payloadBytes()) == 0 {
		err := fmt.Errorf("its translation exceeds the broker's max_payload of %d bytes", a.w.conn.MaxPayload())
		result = wire.Answer(int(a.items[i]), worker.Result{Err: err})
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if errors.Is(outcome.Err, worker.ErrNoEngine) {
		a.engineDown = true
	} else {
		a.unconfirmed = append(a.unconfirmed, result)
	}
	a.outcomes++
	patience := a.patience(a.items[i])
	if patience <= 0 {
		a.impatient--
	}
	switch {
	case a.outcomes == len(a.items):
		a.room.leave(a.class)
		a.news.Notify()
	case patience > 0:
		a.reportWithin(patientLinger)
	case patience == 0 && a.impatient > 0:
		a.reportWithin(linger)
	default:
		a.news.Notify()
	}
}

// reportWithin asks for a report after the wait, unless one is due sooner. The caller holds a.mu.
func (a *attempt) reportWithin(wait time.Duration) {
	now := time.Now()
	if due := now.Add(wait); !a.due.After(now) || due.Before(a.due) {
		a.due = due
		time.AfterFunc(wait, a.news.Notify)
	}
}
