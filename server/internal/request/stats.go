package request

import (
	"context"
	"time"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// A Report describes a finished request. None of its strings comes from the client.
type Report struct {
	Received    time.Time
	Queued, Ran time.Duration
	// Reason is why it failed, or unspecified if it did not.
	Reason   tarryv1.ErrorReason
	Patience int32
	Bytes    int
	// WarningCodes are those of its reply.
	WarningCodes []tarryv1.WarningCode
	// Sentences is zero, and the fields below are empty, unless the text needed a model.
	Sentences             int
	Model, Source, Target string
}

// A Reporter is called once for each request, with the context of its stream or call. It must
// not block, because the session is locked.
type Reporter func(context.Context, Report)

func (r *request) report(reply *tarryv1.TranslateResponse) Report {
	report := Report{
		Received: r.received,
		Queued:   reply.GetQueued().AsDuration(),
		Ran:      reply.GetRan().AsDuration(),
		Reason:   reply.GetError().GetReason(),
		Patience: r.patience,
		Bytes:    r.bytes,

		WarningCodes: reply.GetWarningCodes(),
	}
	// A route that needs no model has the languages as the client spelled them, so it is left out.
	if r.doc != nil {
		report.Sentences = r.doc.Len()
		report.Model, report.Source, report.Target = r.route.Model, r.route.Source, r.route.Target
	}
	return report
}

// Oldest returns the ages of the oldest unfinished requests, or zero where there is none. It
// locks one session at a time, so it holds up neither the others nor the scheduler.
func (v *Service) Oldest() (urgent, other time.Duration) {
	now := time.Now()
	for _, s := range v.openSessions() {
		s.mu.Lock()
		for _, newest := range s.unfinished {
			for r := newest; r != nil; r = r.older {
				if r.patience < 0 {
					urgent = max(urgent, now.Sub(r.received))
				} else {
					other = max(other, now.Sub(r.received))
				}
			}
		}
		s.mu.Unlock()
	}
	return urgent, other
}
