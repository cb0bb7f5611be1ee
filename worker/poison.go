package worker

import "fmt"

const (
	// crashesBeforeIsolation is how often a sentence may be caught in a crash before it
	// runs alone. The first does not isolate it, because most crashes are no sentence's
	// fault, and running every sentence of a batch alone is slow.
	crashesBeforeIsolation = 2
	// maxCrashesAlone is how often an engine may fail on a sentence that is its only work.
	// The sentence then counts as poisoned, and fails.
	maxCrashesAlone = 3
)

// crashCounts counts the engine failures in which a sentence was unanswered. Only the goroutine
// that holds the running sentence may touch it.
type crashCounts struct {
	total uint8 // up to crashesBeforeIsolation
	alone uint8 // those in which nothing else was unanswered
}

// recordCrash puts the sentences that a failed engine left unanswered back in the queue. If there
// is only one and the engine had no other work, it is the cause. recordCrash reports whether that
// has happened so often that the sentence was failed instead.
func (p *Pool) recordCrash(unanswered []*sentence, noOtherWork bool) (poisoned bool) {
	for _, s := range unanswered {
		crashes := &s.Value.crashes
		crashes.total = min(crashes.total+1, crashesBeforeIsolation)
		s.Alone = crashes.total == crashesBeforeIsolation
	}
	if noOtherWork && len(unanswered) == 1 {
		s := unanswered[0]
		s.Value.crashes.alone++
		if s.Value.crashes.alone == maxCrashesAlone {
			err := fmt.Errorf("the engine failed %d times on this sentence alone", maxCrashesAlone)
			p.completeSentence(s, Outcome{Result: Result{Err: err}})
			return true
		}
	}
	p.queue.Retry(unanswered)
	return false
}
