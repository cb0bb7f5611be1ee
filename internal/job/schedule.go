package job

import (
	"context"
	"time"

	"go.uber.org/zap"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// maxSleep bounds how late a trigger is after the clock is set, or the machine has slept.
const maxSleep = time.Minute

// wallNow returns the time without its monotonic reading, which would hide a change of the
// clock, or a sleep.
func wallNow() time.Time { return time.Now().Round(0) }

// catchUp sets up the job's timetable. All the triggers that were missed make one run together.
func (r *runner) catchUp() {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := wallNow()
	if r.state.Anchor.IsZero() || r.state.HandledUntil.After(now) { // The job is new, or the clock was wrong.
		r.state.Anchor, r.state.HandledUntil = now, now
	}
	r.table = r.spec.Timetable(r.state.Anchor, r.state.HandledUntil)
	r.advance(now, tarryv1.RunTrigger_RUN_TRIGGER_MISSED)
}

// runSchedules triggers the job's runs until ctx ends.
func (r *runner) runSchedules(ctx context.Context) {
	for {
		r.mu.Lock()
		next, ok := r.table.Next()
		r.mu.Unlock()
		if !ok {
			return
		}
		select {
		case <-time.After(min(time.Until(next), maxSleep)):
		case <-ctx.Done():
			return
		}
		if now := wallNow(); !now.Before(next) {
			r.mu.Lock()
			r.advance(now, tarryv1.RunTrigger_RUN_TRIGGER_SCHEDULE)
			r.mu.Unlock()
		}
	}
}

// advance handles the triggers up to now. The lock is held.
func (r *runner) advance(now time.Time, trigger tarryv1.RunTrigger) {
	if i := r.table.Advance(now); i >= 0 && !r.state.Paused {
		s := r.spec.Schedules[i]
		if _, err := r.trigger(s.Mode, s.Model, trigger, false); err != nil {
			r.log.Error("triggering a run", zap.Error(err))
		}
	}
	r.state.HandledUntil = now
	if err := r.store.saveState(r.state); err != nil {
		r.log.Error("saving the job's state", zap.Error(err))
	}
}

func (r *runner) setPaused(paused bool) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	next := r.state
	if next.Paused && !paused && !next.Anchor.IsZero() {
		next.HandledUntil = wallNow() // Triggers during the pause do not count as missed.
	}
	next.Paused = paused
	if err := r.store.saveState(next); err != nil {
		return err
	}
	r.state = next
	return nil
}
