package request

import (
	"sync/atomic"
	"time"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// A tally adds up translated requests.
type tally struct {
	requests, sentences atomic.Uint64
	microseconds        atomic.Uint64 // a full queue would overflow a sum of nanoseconds in two days
}

func (t *tally) add(sentences int, latency time.Duration) {
	t.requests.Add(1)
	t.sentences.Add(uint64(sentences))
	t.microseconds.Add(uint64(latency.Microseconds()))
}

func (t *tally) read() *tarryv1.Tally {
	return &tarryv1.Tally{Requests: t.requests.Load(), Sentences: t.sentences.Load(), Seconds: float64(t.microseconds.Load()) / 1e6}
}

// count adds a translated request to the tally of its urgency.
func (v *Service) count(r *request, reply *tarryv1.TranslateResponse) {
	t := &v.other
	if r.patience < 0 {
		t = &v.urgent
	}
	t.add(r.doc.Len(), reply.GetQueued().AsDuration()+reply.GetRan().AsDuration())
}
