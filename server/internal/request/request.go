package request

import (
	"context"
	"math"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/access"
	"github.com/tarry/tarry/internal/panics"
	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/internal/warning"
	"github.com/tarry/tarry/scheduler"
	"github.com/tarry/tarry/server/internal/budget"
	"github.com/tarry/tarry/server/internal/failure"
	"github.com/tarry/tarry/server/internal/route"
	"github.com/tarry/tarry/worker"
)

// A request is one submit, from its receipt until it has a reply. The session's lock guards the
// fields that change, except those of the translation.
type request struct {
	id       string
	index    uint64
	received time.Time
	bytes    int // of its text
	noCache  bool
	terms    uint32          // how many it brought
	overlap  *overlapOptions // nil without an overlap key
	translation

	patience         int32
	isPatienceRaised bool // to the least that the API key may ask for
	isFinished       bool
	round            int8 // how many have been started
	cost             int  // what it takes from the API key's rate
	charge           budget.Charge
	queued           time.Duration  // until the earliest batch that has answered began; notStarted if none has
	ticket           *worker.Ticket // of the latest round that the pool has admitted
	timer            *time.Timer    // nil without a timeout
	older, newer     *request       // its neighbours in the session's index
}

// notStarted is longer than any request waits.
const notStarted time.Duration = math.MaxInt64

// Submit starts a request. It blocks while the window is full, while the sequence counter wraps,
// and while a long text waits for its turn to be parsed. A request that fails gets a reply like
// any other, so Submit itself fails only if ctx ends or the session is closed.
func (s *Session) Submit(ctx context.Context, submit *tarryv1.Submit) error {
	r, failed, err := s.parse(ctx, submit)
	if err != nil {
		return err
	}
	if err := s.lockWithRoom(ctx, r.bytes); err != nil {
		return err
	}
	s.callContext = ctx
	mayStart := s.accept(r, submit.GetTimeout().AsDuration(), failed)
	s.mu.Unlock()
	if mayStart {
		s.startRound(ctx, r)
	}
	return nil
}

// accept makes r one of the session's requests, and reports whether it may start at once. A timeout
// of zero means none. The caller holds the lock.
func (s *Session) accept(r *request, timeout time.Duration, failed *tarryv1.Error) bool {
	r.index = s.submits
	s.submits++
	s.unfinished.add(r)
	s.budget.AddRequest()
	if failed == nil && s.service.isDraining.Load() {
		failed = shuttingDown()
	}
	if failed == nil {
		r.charge, failed = s.budget.Charge(r.size(), quota.ClassOf(r.patience))
	}
	if failed != nil {
		s.budget.CancelPrepayment(failed)
		s.finish(r, failed)
		return false
	}
	if timeout > 0 {
		r.timer = time.AfterFunc(timeout-time.Since(r.received), func() {
			s.lockAndFinish(r, failure.New(tarryv1.ErrorReason_ERROR_REASON_TIMED_OUT, "no translation within %v", timeout))
		})
	}
	return r.overlap == nil || s.applyOverlapPolicy(r)
}

// startRound hands the pool the sentences that r needs translated next. The pool queues them in
// the scheduler, has an engine translate them, and calls onAnswer for each.
func (s *Session) startRound(ctx context.Context, r *request) {
	if r.pending() == 0 {
		s.lockAndFinish(r, nil)
		return
	}
	step, texts, align := r.nextRound()
	work := worker.Work{
		// The budget has admitted the request, so the queue need not ask again.
		Terms:      scheduler.Terms{Model: step.Model, Owner: s.budget.Owner(), Exempt: true},
		Pair:       step.Pair,
		Texts:      texts,
		Align:      align,
		Glossaries: r.glossaries(),
		NoCache:    r.noCache,
		Owner:      s.budget.Owner(),
		Done:       func(i int, outcome worker.Outcome) { s.onAnswer(r, i, outcome) },
	}
	round, ok := s.beforeAdmission(r, &work.Terms)
	if !ok {
		return
	}
	// The lock is not held here, because Submit may call onAnswer or wait for other answers.
	ticket, err := s.service.cfg.Pool.Submit(ctx, work)

	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case err != nil:
		if round == 1 && s.budget.Prepay == 0 {
			s.budget.Unspend(r.cost)
		}
		s.finish(r, notAdmitted(err, len(texts)))
	case r.isFinished:
		ticket.Cancel()
	case r.round == round: // Otherwise this round has been answered, and the next has begun.
		r.ticket = ticket
		if r.patience != work.Patience {
			ticket.Reprioritize(r.patience)
		}
	}
}

// beforeAdmission numbers r's next round, completes its terms, and before the first takes r's cost
// from the API key's rate. It reports false if r has finished.
func (s *Session) beforeAdmission(r *request, terms *scheduler.Terms) (round int8, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r.round++
	// A request pays only now, so one that an overlap policy turns away costs nothing.
	if r.round == 1 && !r.isFinished {
		if failed := s.budget.Spend(r.cost); failed != nil {
			s.finish(r, failed)
		}
	}
	terms.Patience = r.patience
	return r.round, !r.isFinished
}

// onAnswer stores the answer to one of a round's sentences. It does no more than that, because
// it runs on the goroutine that reads all of an engine's answers.
func (s *Session) onAnswer(r *request, i int, outcome worker.Outcome) {
	defer panics.Recover(s.service.cfg.Logger, func() { s.failInternally(r) })
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.isFinished {
		return
	}
	if !outcome.Started.IsZero() {
		r.queued = min(r.queued, outcome.Started.Sub(r.received))
	}
	if !r.addAnswer(i, outcome.Result, s.service.maxReplyBytes) {
		return
	}
	// Short requests take turns, which keeps their replies in order. Each long one gets a goroutine,
	// so that it holds up no other.
	if max(r.bytes, r.answerBytes) > quota.LongTextBytes {
		s.goroutines.Go(func() { s.endRound(r) })
	} else {
		s.enqueueAnswered(r)
	}
}

// endRound processes a round's answers, and then finishes r or starts its next round.
func (s *Session) endRound(r *request) {
	defer panics.Recover(s.service.cfg.Logger, func() { s.failInternally(r) })
	failed := r.processAnswers(s.service.maxReplyBytes, s.service.cfg.Catalog, s.uncache)
	if failed != nil || r.pending() == 0 {
		s.lockAndFinish(r, failed)
		return
	}
	s.goStartRound(r)
}

// uncache keeps a broken answer from being given again, with or without its alignments.
func (s *Session) uncache(step *route.Step, text string, glossary worker.Glossary) {
	for _, align := range []bool{false, true} {
		item := worker.Item{Source: step.Pair.Source, Target: step.Pair.Target, Text: text, Align: align, Glossary: glossary}
		s.service.cfg.Pool.Uncache(s.budget.Owner(), step.Model, item)
	}
}

// finish makes r's reply, for [Session.Next] to return. Every request ends here, whether it is
// translated, fails, times out or is cancelled, and only the first call counts. The caller holds the lock.
func (s *Session) finish(r *request, failed *tarryv1.Error) {
	if r.isFinished {
		return
	}
	r.isFinished = true
	s.unfinished.remove(r)
	if r.timer != nil {
		r.timer.Stop()
	}
	if failed != nil && r.ticket != nil {
		r.ticket.Cancel()
	}

	reply := r.reply(failed)
	s.service.cfg.Report(s.callContext, r.report(reply))
	s.outbox = append(s.outbox, outgoing{reply, s.budget.Finish(r.charge, reply)})
	if failed != nil { // Its text has left the window.
		s.hasRoom.Notify()
	}
	s.hasReply.Notify()
	s.hasProgress.Notify()
	if r.overlap != nil {
		s.releaseOverlapKey(r)
	}
}

// reply returns the failure if there is one, and otherwise the translation.
func (r *request) reply(failed *tarryv1.Error) *tarryv1.TranslateResponse {
	total := time.Since(r.received)
	queued := min(r.queued, total)
	reply := &tarryv1.TranslateResponse{
		Id:     r.id,
		Index:  r.index,
		Queued: durationpb.New(queued),
		Ran:    durationpb.New(total - queued),
		Error:  failed,

		TermsRead: r.terms,
	}
	if r.route != nil {
		reply.Source, reply.Target = r.route.Source, r.route.Target
		reply.SourceConfidence, reply.SameLanguage = r.route.Confidence, r.route.IsSameLanguage
	}
	if r.doc != nil {
		reply.Model = r.route.Model
	}
	if failed == nil {
		reply.Text = r.result
		warnings := r.warnings
		if r.isPatienceRaised {
			warnings = slices.Insert(warnings, 0, warning.Warning{Code: warning.PatienceRaised, Text: access.RaisedWarning(r.patience)})
		}
		for _, w := range warnings[:min(len(warnings), maxWarnings)] {
			reply.Warnings, reply.WarningCodes = append(reply.Warnings, w.Text), append(reply.WarningCodes, w.Code)
		}
	}
	return reply
}

// Next blocks until it can return the next reply, which frees that request's place in the window.
// After the last reply it returns [io.EOF] if CloseSend was called, or [ErrShuttingDown] if the
// service has drained.
func (s *Session) Next(ctx context.Context) (*tarryv1.TranslateResponse, error) {
	isDrained := false
	for {
		if reply, err := s.takeReply(); reply != nil || err != nil {
			return reply, err
		}
		if isDrained {
			return nil, ErrShuttingDown
		}
		select {
		case <-s.hasReply:
		case <-s.service.drained:
			isDrained = true
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
