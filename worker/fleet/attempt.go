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
	"github.com/tarry/tarry/internal/wire"
	"github.com/tarry/tarry/scheduler"
	"github.com/tarry/tarry/worker"
)

// linger lets results that finish together share a report, unless they are urgent.
const linger = 5 * time.Millisecond

var errOrphan = errors.New("its dispatcher does not answer")

// An attempt is a worker's go at one delivery of a batch. It has entered its post's room, and
// leaves that when the engine is done with the batch, however long the dispatcher takes.
type attempt struct {
	*post
	engine string // its id in the fleet
	msg    jetstream.Msg
	batch  fleetv1.Batch
	urgent bool

	ticket *worker.Ticket // nil until the first receipt
	items  []uint32       // by the ticket's text: its position in the batch
	news   wake.Signal

	mu          sync.Mutex
	outcomes    int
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
		a.room.leave(a.urgent)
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
	if a.unconfirmed = a.unconfirmed[len(results):]; len(a.unconfirmed) > 0 {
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
	work := worker.Work{Terms: scheduler.Terms{Model: a.batch.GetModel(), Whole: true}, Done: a.record}
	if a.urgent {
		work.Patience = -1
	}
	for i, item := range a.batch.GetItems() {
		if _, ok := slices.BinarySearch(wanted, uint32(i)); ok {
			a.items = append(a.items, uint32(i))
			work.Texts = append(work.Texts, item.GetText())
			work.Pairs = append(work.Pairs, worker.Pair{Source: item.GetSource(), Target: item.GetTarget()})
		}
	}
	a.ticket, err = a.pool.Submit(ctx, work)
	return err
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
	switch a.outcomes++; {
	case a.outcomes == len(a.items):
		a.room.leave(a.urgent)
		a.news.Notify()
	case a.urgent:
		a.news.Notify()
	case len(a.unconfirmed) == 1:
		time.AfterFunc(linger, a.news.Notify)
	}
}
