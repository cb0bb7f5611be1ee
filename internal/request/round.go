package request

import (
	"context"

	"github.com/tarry/tarry/scheduler"
	"github.com/tarry/tarry/worker"
)

// start admits the sentences of r's next round, unless it has been decided meanwhile.
func (s *Session) start(ctx context.Context, r *request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.decided || r.pending() == 0 {
		s.decide(r, nil)
		return
	}
	// A request pays only now, so one that its key's policy turns away costs nothing.
	cost := r.characters
	if failed := s.spend(cost); failed != nil {
		s.decide(r, failed)
		return
	}
	r.characters = 0
	leg, texts := r.ask()
	round := r.round
	work := worker.Work{
		// A request is admitted whole, so a full queue does not refuse its later rounds.
		Terms:   scheduler.Terms{Model: leg.model, Patience: r.patience, Exempt: r.exempt || round > 1},
		Pair:    leg.Pair,
		Texts:   texts,
		NoCache: r.noCache,
		Owner:   s.owner(),
		Done:    func(i int, outcome worker.Outcome) { s.record(r, i, outcome) },
	}

	s.mu.Unlock() // admission may wait for outcomes, which need the lock
	ticket, err := s.service.pool.Submit(ctx, work)
	s.mu.Lock()

	switch {
	case err != nil:
		if cost > 0 {
			s.account.Refund(cost)
		}
		s.decide(r, notAdmitted(err, len(texts)))
	case r.round != round || r.left == 0: // the round is over already
	case r.decided:
		ticket.Cancel()
	default:
		if r.ticket = ticket; r.patience != work.Patience {
			ticket.Reprioritize(r.patience)
		}
	}
}

func (s *Session) record(r *request, i int, outcome worker.Outcome) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.decided {
		return
	}
	if !outcome.Started.IsZero() && (r.started.IsZero() || outcome.Started.Before(r.started)) {
		r.started = outcome.Started
	}
	switch failed := r.tell(i, outcome, s.service.limits.MaxTextBytes); {
	case failed != nil || r.draft == nil:
		s.decide(r, failed)
	case r.left == 0:
		s.startLater(r)
	}
}

// startLater is start for a slot's goroutine, which the sequence counter's wrap would wait for.
func (s *Session) startLater(r *request) {
	s.starting.Go(func() { s.start(s.ctx, r) })
}
