package fleet

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/tarry/tarry/scheduler"
	"github.com/tarry/tarry/worker"
)

// addFetchingWorker adds a worker that lacks the model "far". Each of its fetches yields a channel
// that takes the result.
func (c *cluster) addFetchingWorker(name string) (*testWorker, <-chan chan<- error) {
	fetches := make(chan chan<- error, 10)
	return c.addWorker(name, func(w *testWorker, _ *WorkerConfig) {
		far := worker.Model{Name: "far", Pairs: []worker.Pair{german}, Missing: true}
		w.offer.Models = append(w.offer.Models, far)
		w.offer.Fetch = func(ctx context.Context, _ string) (worker.Model, error) {
			result := make(chan error, 1)
			fetches <- result
			select {
			case err := <-result:
				return worker.Model{Name: far.Name, Pairs: far.Pairs, Alphabet: "abc"}, err
			case <-ctx.Done():
				return worker.Model{}, ctx.Err()
			}
		}
	}), fetches
}

func (d *testDispatcher) submitFar(texts ...string) {
	d.submitWork(worker.Work{Terms: scheduler.Terms{Model: "far"}, Pair: german, Texts: texts})
}

func TestAWorkerServesItsOtherModelsWhileItFetchesOne(t *testing.T) {
	c := newCluster(t)
	d := c.addDispatcher()
	w, fetches := c.addFetchingWorker("w")
	d.awaitLive("w")

	d.submitFar("a")
	fetch := receive(t, fetches)
	d.submit(0, "b")
	held := w.expect("b")

	// The batch that runs outlasts the change of the offer.
	fetch <- nil
	eventually(t, "the new offer", func() bool {
		engines := d.Status()
		return len(engines) == 1 && engines[0].Live && engines[0].Models[1].Alphabet == "abc"
	})
	held.finish()
	w.expect("a").finish()
	d.expect("A", "B")
}

func TestAWorkerThatStillFetchesTakesNoBatchOfThatModel(t *testing.T) {
	c := newCluster(t)
	d := c.addDispatcher()
	quick, quickFetches := c.addFetchingWorker("quick")
	slow, slowFetches := c.addFetchingWorker("slow")
	d.awaitLive("quick", "slow")

	d.submitFar("a", "b", "c", "d")
	receive(t, slowFetches)
	receive(t, quickFetches) <- nil
	held := quick.expect("a", "b", "c")
	d.submit(0, "e")
	slow.expect("e").finish()
	held.finish()
	quick.expect("d").finish()
	d.expect("A", "B", "C", "D", "E")
}

func TestAWorkersFailureToFetchReachesTheSentences(t *testing.T) {
	c := newCluster(t)
	d := c.addDispatcher()
	_, fetches := c.addFetchingWorker("w")
	d.awaitLive("w")

	d.submitFar("a")
	receive(t, fetches) <- errors.New("the hash is wrong")
	d.expect("a: the hash is wrong")
	if slices.ContainsFunc(d.Status(), func(s worker.Status) bool { return !s.Live || s.Restarts > 0 }) {
		t.Errorf("status = %+v", d.Status())
	}
}
