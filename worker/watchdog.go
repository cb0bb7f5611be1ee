package worker

import (
	"math"
	"slices"
	"sync"
	"time"
)

// A watchdog times the batches of one run of an engine, and reports one that goes too long
// without a result.
//
// If the engine lets less patient work pass, a batch's time stands still while another batch
// has a less patient item. The least patient batch is always timed, so a hang is still found.
type watchdog struct {
	timeout   time.Duration
	preempts  bool // the engine lets less patient work pass
	onTimeout func()

	mu        sync.Mutex
	deadlines []*deadline
}

// A deadline times one batch. Its watchdog's lock guards it.
type deadline struct {
	watchdog *watchdog
	patience []int32 // of the unanswered items, sorted
	timer    *time.Timer
	left     time.Duration // the time that remained when the timer last started or paused
	since    time.Time     // when the timer last started
	paused   bool
}

// watch starts to time a batch whose items have the given patience. The caller must stop
// the deadline.
func (w *watchdog) watch(patience []int32) *deadline {
	d := &deadline{watchdog: w, patience: slices.Sorted(slices.Values(patience)), left: w.timeout, since: time.Now()}
	d.timer = time.AfterFunc(w.timeout, w.onTimeout)

	w.mu.Lock()
	defer w.mu.Unlock()
	w.deadlines = append(w.deadlines, d)
	w.update()
	return d
}

// update lets the least patient batches' time run, and pauses that of the others.
func (w *watchdog) update() {
	if !w.preempts {
		return
	}
	least := int32(math.MaxInt32)
	for _, d := range w.deadlines {
		least = min(least, d.leastPatience())
	}
	for _, d := range w.deadlines {
		d.setPaused(d.leastPatience() > least)
	}
}

// answered gives the batch its whole time again, because an item of that patience has its result.
func (d *deadline) answered(patience int32) {
	w := d.watchdog
	w.mu.Lock()
	defer w.mu.Unlock()
	d.left = w.timeout
	if !d.paused {
		d.start()
	}

	before := d.leastPatience()
	if i, ok := slices.BinarySearch(d.patience, patience); ok {
		d.patience = slices.Delete(d.patience, i, i+1)
	}
	if d.leastPatience() != before {
		w.update()
	}
}

func (d *deadline) stop() {
	w := d.watchdog
	w.mu.Lock()
	defer w.mu.Unlock()
	d.timer.Stop()
	w.deadlines = slices.DeleteFunc(w.deadlines, func(other *deadline) bool { return other == d })
	w.update()
}

func (d *deadline) leastPatience() int32 {
	if len(d.patience) == 0 {
		return math.MaxInt32
	}
	return d.patience[0]
}

func (d *deadline) setPaused(paused bool) {
	switch {
	case paused && !d.paused:
		d.timer.Stop()
		d.left -= time.Since(d.since)
	case !paused && d.paused:
		d.start()
	}
	d.paused = paused
}

func (d *deadline) start() {
	d.since = time.Now()
	d.timer.Reset(d.left)
}
