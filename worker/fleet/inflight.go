package fleet

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	fleetv1 "github.com/tarry/tarry/gen/tarry/fleet/v1"
	"github.com/tarry/tarry/internal/panics"
	"github.com/tarry/tarry/worker"
	"github.com/tarry/tarry/worker/internal/wire"
)

// These let the dispatcher isolate a sentence that kills whole workers, which they cannot do themselves.
const (
	// maxDeaths is how many workers may die with one batch before it is taken back. One is enough
	// if the batch was alone.
	maxDeaths = 2
	// maxHolders is how many may have it at all, since a dying worker may seem to leave in good order.
	maxHolders = 8
)

var errWorkerLost = errors.New("its worker was lost")

// An inflightBatch is a dispatcher's record of a batch that it has sent to the fleet.
type inflightBatch struct {
	worker.Assignment
	done chan struct{} // closed once nothing is wanted

	mu         sync.Mutex
	wanted     []uint32  // the items that were sent and have no answer, in order
	holders    []string  // the engines that have reported on it
	lastReport time.Time // zero before the first
	deaths     int       // how many of the holders have died
	abandoned  bool      // the dispatcher gave up on it with items unanswered
}

// newInflightBatch returns the record for the batch's first n items.
func newInflightBatch(a worker.Assignment, n int) *inflightBatch {
	b := &inflightBatch{Assignment: a, done: make(chan struct{}), wanted: make([]uint32, n)}
	for i := range b.wanted {
		b.wanted[i] = uint32(i)
	}
	return b
}

// onReport passes on a report's results, and returns the items that are still wanted.
func (b *inflightBatch) onReport(report *fleetv1.Report) []uint32 {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lastReport = time.Now()
	for _, result := range report.GetResults() {
		b.answer(result.GetItem(), wire.Result(result))
	}
	if !slices.Contains(b.holders, report.GetEngine()) {
		b.holders = append(b.holders, report.GetEngine())
		if len(b.holders) > maxHolders {
			b.abandon()
		}
	}
	return slices.Clone(b.wanted)
}

// cancel answers an item that nobody waits for. The worker finds it missing from its next receipt.
func (b *inflightBatch) cancel(item int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.answer(uint32(item), worker.Result{Err: context.Canceled})
}

// fail answers the wanted items with an internal error.
func (b *inflightBatch) fail() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.wanted) > 0 {
		b.answer(b.wanted[0], worker.Result{Err: panics.ErrInternal})
	}
}

// onWorkerLost records that an engine has gone, and whether its worker died.
func (b *inflightBatch) onWorkerLost(engine string, died bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !slices.Contains(b.holders, engine) {
		return
	}
	b.FreeSlot()
	if died {
		b.deaths++
		if b.Alone || b.deaths == maxDeaths {
			b.abandon()
		}
	}
}

// takeBackFrom gives up on the batch if the engine has had it, so that its sentences go back to the queue.
func (b *inflightBatch) takeBackFrom(engine string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if slices.Contains(b.holders, engine) {
		b.abandon()
	}
}

// silentFor reports whether no worker has reported for so long, or ever.
func (b *inflightBatch) silentFor(d time.Duration) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return time.Since(b.lastReport) >= d
}

// end gives up on any unanswered items. It reports whether a worker finished the batch, and
// returns an error if those items may have killed workers.
func (b *inflightBatch) end() (finished bool, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.abandon()
	if b.abandoned && (b.deaths > 0 || len(b.holders) > maxHolders) {
		err = errWorkerLost
	}
	return !b.abandoned && len(b.holders) > 0, err
}

func (b *inflightBatch) answer(item uint32, result worker.Result) {
	i, ok := slices.BinarySearch(b.wanted, item)
	if !ok {
		return
	}
	_ = b.Answer(int(item), result) // It fails only if a panic has interrupted an earlier call.
	b.wanted = slices.Delete(b.wanted, i, i+1)
	if len(b.wanted) == 0 {
		close(b.done)
	}
}

func (b *inflightBatch) abandon() {
	if len(b.wanted) > 0 {
		b.wanted = nil
		b.abandoned = true
		close(b.done)
	}
}
