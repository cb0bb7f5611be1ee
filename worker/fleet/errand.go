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

// A sentence may kill whole workers, and then only the dispatcher is left to isolate it.
const (
	// maxDeaths is how many may die with one batch before it is taken back. One is enough
	// if the batch was alone.
	maxDeaths = 2
	// maxHolders is how many may have it at all, since a dying worker may still say goodbye.
	maxHolders = 8
)

var errWorkerLost = errors.New("its worker was lost")

// An errand is a dispatcher's record of a batch that is out with the fleet.
type errand struct {
	worker.Assignment
	done chan struct{} // closed once nothing is wanted

	mu        sync.Mutex
	wanted    []uint32  // the items that were sent and have no answer, in order
	holders   []string  // the engines that have reported on it
	heard     time.Time // of the latest report; zero before the first
	deaths    int       // among the holders
	abandoned bool      // nothing is wanted, though not all is answered
}

// newErrand returns the errand for the batch's first n items.
func newErrand(a worker.Assignment, n int) *errand {
	e := &errand{Assignment: a, done: make(chan struct{}), wanted: make([]uint32, n)}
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
	if !slices.Contains(e.holders, report.GetEngine()) {
		if e.holders = append(e.holders, report.GetEngine()); len(e.holders) > maxHolders {
			e.abandon()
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

// lose notes that an engine has gone.
func (e *errand) lose(engine string, died bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !slices.Contains(e.holders, engine) {
		return
	}
	e.FreeSlot()
	if died {
		if e.deaths++; e.Alone || e.deaths == maxDeaths {
			e.abandon()
		}
	}
}

// silentFor reports whether no worker has reported for so long, or ever.
func (e *errand) silentFor(d time.Duration) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return time.Since(e.heard) >= d
}

// end wants nothing more. It reports whether a worker has seen the batch through, and returns
// an error if what is unanswered may have kept one from that.
func (e *errand) end() (delivered bool, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.abandon()
	if e.abandoned && (e.deaths > 0 || len(e.holders) > maxHolders) {
		err = errWorkerLost
	}
	return !e.abandoned && len(e.holders) > 0, err
}

func (e *errand) answer(item uint32, result worker.Result) {
	i, ok := slices.BinarySearch(e.wanted, item)
	if !ok {
		return
	}
	_ = e.Answer(int(item), result) // it cannot fail for a wanted item
	if e.wanted = slices.Delete(e.wanted, i, i+1); len(e.wanted) == 0 {
		close(e.done)
	}
}

func (e *errand) abandon() {
	if len(e.wanted) > 0 {
		e.wanted, e.abandoned = nil, true
		close(e.done)
	}
}
