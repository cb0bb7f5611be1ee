package fleet

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	fleetv1 "github.com/tarry/tarry/gen/tarry/fleet/v1"
	"github.com/tarry/tarry/worker"
	"github.com/tarry/tarry/worker/internal/wire"
)

// maxClaims is how many workers may start one batch. If all of them fall silent, a sentence
// in it may be what kills them, and only the dispatcher is left to isolate it.
const maxClaims = 2

var errWorkerLost = errors.New("its worker fell silent")

// An errand is a dispatcher's record of a batch that is out with the fleet.
type errand struct {
	batch *worker.Batch
	done  chan struct{} // closed once nothing is wanted

	mu     sync.Mutex
	wanted []uint32  // the items that were sent and have no answer, in order
	claims []uint64  // the deliveries that workers have reported
	heard  time.Time // of the latest report; zero before the first
}

// newErrand returns the errand for the batch's first n items.
func newErrand(b *worker.Batch, n int) *errand {
	e := &errand{batch: b, done: make(chan struct{}), wanted: make([]uint32, n)}
	for i := range e.wanted {
		e.wanted[i] = uint32(i)
	}
	return e
}

// take passes on a report's results, and returns the items that are still wanted.
func (e *errand) take(report *fleetv1.Report) []uint32 {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.heard = time.Now()
	for _, result := range report.GetResults() {
		e.answer(result.GetItem(), wire.Result(result))
	}
	if len(e.wanted) > 0 && !slices.Contains(e.claims, report.GetDelivery()) {
		if e.claims = append(e.claims, report.GetDelivery()); len(e.claims) > maxClaims {
			e.wanted = nil
			close(e.done)
		}
	}
	return slices.Clone(e.wanted)
}

// cancel answers an item that nobody waits for. The worker finds it missing from its next receipt.
func (e *errand) cancel(item int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.answer(uint32(item), worker.Result{Err: context.Canceled})
}

func (e *errand) answer(item uint32, result worker.Result) {
	i, ok := slices.BinarySearch(e.wanted, item)
	if !ok {
		return
	}
	_ = e.batch.Answer(int(item), result) // it fails only once the batch has been taken back
	if e.wanted = slices.Delete(e.wanted, i, i+1); len(e.wanted) == 0 {
		close(e.done)
	}
}

// silentFor reports whether no worker has reported for so long, or ever.
func (e *errand) silentFor(d time.Duration) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return time.Since(e.heard) >= d
}

// claimed returns how many workers have started the batch, or asked to.
func (e *errand) claimed() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.claims)
}
