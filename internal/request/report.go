package request

import (
	"context"
	"time"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// A Report describes a request that has been decided. None of its strings is the client's.
type Report struct {
	Received    time.Time
	Queued, Ran time.Duration
	// Reason is why it failed, or unspecified if it did not.
	Reason   tarryv1.ErrorReason
	Patience int32
	Bytes    int
	// Sentences is zero, and the rest empty, unless the text needed a model.
	Sentences             int
	Model, Source, Target string
}

// A Reporter is told of each request once, with the context of the stream or call that brought
// it. The session is locked meanwhile, so it must not block.
type Reporter func(context.Context, Report)

func (r *request) report(reply *tarryv1.TranslateResponse) Report {
	report := Report{
		Received: r.received,
		Queued:   reply.GetQueued().AsDuration(),
		Ran:      reply.GetRan().AsDuration(),
		Reason:   reply.GetError().GetReason(),
		Patience: r.patience,
		Bytes:    r.bytes,
	}
	if r.doc != nil { // any other route may have its languages as the client spelled them
		report.Sentences = r.doc.Len()
		report.Model, report.Source, report.Target = r.route.model, r.route.source, r.route.target
	}
	return report
}

// Oldest returns the ages of the oldest undecided requests, or zero where there is none. It
// searches one session at a time, so it holds up no other, nor the scheduler.
func (v *Service) Oldest() (urgent, other time.Duration) {
	now := time.Now()
	for _, s := range v.open() {
		s.mu.Lock()
		for _, newest := range s.undecided {
			for r := newest; r != nil; r = r.older {
				if age := now.Sub(r.received); r.patience < 0 {
					urgent = max(urgent, age)
				} else {
					other = max(other, age)
				}
			}
		}
		s.mu.Unlock()
	}
	return urgent, other
}
