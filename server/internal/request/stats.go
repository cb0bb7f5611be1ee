package request

import (
	"context"
	"sync/atomic"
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
	// Sentences is zero, and the fields below are empty, unless the text needed a model.
	Sentences             int
	Model, Source, Target string
}

// A Reporter is called once for each request, with the context of its stream or call. It must
// not block, because the session is locked.
type Reporter func(context.Context, Report)

// report adds a finished request to the totals, and passes it to the reporter.
func (v *Service) report(ctx context.Context, r *request, reply *tarryv1.TranslateResponse) {
	report := Report{
		Received: r.received,
		Queued:   reply.GetQueued().AsDuration(),
		Ran:      reply.GetRan().AsDuration(),
		Reason:   reply.GetError().GetReason(),
		Patience: r.patience,
		Bytes:    r.bytes,
	}
	// A route that needs no model has the languages as the client spelled them, so it is left out.
	if r.doc != nil {
		report.Sentences = r.doc.Len()
		report.Model, report.Source, report.Target = r.route.Model, r.route.Source, r.route.Target
	}
	switch {
	case r.doc == nil || reply.GetError() != nil:
	case r.patience < 0:
		v.urgent.add(report)
	default:
		v.other.add(report)
	}
	v.cfg.Report(ctx, report)
}

// totals add up translated requests.
type totals struct {
	requests, sentences atomic.Uint64
	microseconds        atomic.Uint64 // A full queue would overflow a sum of nanoseconds in two days.
}

func (t *totals) add(r Report) {
	t.requests.Add(1)
	t.sentences.Add(uint64(r.Sentences))
	t.microseconds.Add(uint64((r.Queued + r.Ran).Microseconds()))
}

func (t *totals) read() *tarryv1.Tally {
	return &tarryv1.Tally{Requests: t.requests.Load(), Sentences: t.sentences.Load(), Seconds: float64(t.microseconds.Load()) / 1e6}
}

// Translated adds up the requests that have been translated.
func (v *Service) Translated() (urgent, other *tarryv1.Tally) { return v.urgent.read(), v.other.read() }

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
