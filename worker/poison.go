package worker

import "fmt"

const (
	// crashesBeforeIsolation is how often a sentence may be caught in a crash before it
	// runs alone. The first is free, because most crashes are nobody's fault, and
	// running every bystander alone is slow.
	crashesBeforeIsolation = 2
	// maxStrikes is how often an engine may fail on a sentence that is its sole work.
	maxStrikes = 3
)

// A record is a sentence's history of engine failures. It belongs to whoever holds the
// running sentence.
type record struct {
	crashes uint8 // failures while it was unanswered, up to crashesBeforeIsolation
	strikes uint8 // failures while nothing else was
}

// blame deals with the sentences that were unanswered when an engine failed. If it had no
// other work, a lone one is the cause. It reports whether that was failed instead of retried.
func (p *Pool) blame(unanswered []*sentence, noOtherWork bool) (convicted bool) {
	for _, s := range unanswered {
		r := &s.Value.record
		r.crashes = min(r.crashes+1, crashesBeforeIsolation)
		s.Alone = r.crashes == crashesBeforeIsolation
	}
	if noOtherWork && len(unanswered) == 1 {
		s := unanswered[0]
		if s.Value.record.strikes++; s.Value.record.strikes == maxStrikes {
			p.queue.Finish(s)
			err := fmt.Errorf("the engine failed %d times on this sentence alone", maxStrikes)
			s.Value.ticket.end(s, Outcome{Result: Result{Err: err}})
			return true
		}
	}
	p.queue.Retry(unanswered)
	return false
}
