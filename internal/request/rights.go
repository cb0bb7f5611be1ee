package request

import (
	"unicode/utf8"

	"google.golang.org/protobuf/types/known/durationpb"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/access"
)

// share returns what one account may hold: half of each bound, or with its sessions' reserves
// three quarters. Without that second bound, many sessions' reserves could fill the queue.
func (l *Limits) share(withReserves bool) access.Amount {
	part := func(n int) int {
		if withReserves {
			return max(n-(n+3)/4, 1)
		}
		return max(n/2, 1)
	}
	return access.Amount{Streams: max(l.MaxStreams/2, 1), Sentences: part(l.MaxQueued), Bytes: part(l.MaxHeldBytes)}
}

func (c charge) amount() access.Amount { return access.Amount{Sentences: c.sentences, Bytes: c.bytes} }

// holdShare counts a charge against the session's account, or says why it may not be held.
func (s *Session) holdShare(c charge, exempt bool) *tarryv1.Error {
	limits := &s.service.limits
	if s.account == nil || s.account.Hold(c.amount(), limits.share(exempt)) {
		return nil
	}
	if most := limits.share(c.fitsReserve()); c.sentences > most.Sentences || c.bytes > most.Bytes {
		return tooLarge("the text has %d sentences and %d bytes; one API key may hold %d and %d", c.sentences, c.bytes, most.Sentences, most.Bytes)
	}
	failed := overloaded()
	failed.Message = "this API key's share of the queue is full"
	return failed
}

func (s *Session) releaseShare(c charge) {
	if s.account != nil {
		s.account.Release(c.amount())
	}
}

// applyRights completes a request of a session that has an account.
func (s *Session) applyRights(r *request, submit *tarryv1.Submit) {
	r.characters = utf8.RuneCountInString(submit.GetText())
	rights := s.account.Rights()
	switch {
	case submit.Patience != nil:
		r.patience, r.raised = s.allowed(submit.GetPatience())
	case rights.DefaultPatience != nil:
		r.patience = *rights.DefaultPatience
	default:
		r.patience = max(rights.MinPatience, 0)
	}
}

// allowed returns the patience that the session gets if it asks for one.
func (s *Session) allowed(asked int32) (patience int32, raised bool) {
	if s.account == nil {
		return asked, false
	}
	patience = max(asked, s.account.Rights().MinPatience)
	return patience, patience != asked
}

// spend takes characters from the account's rate, or says why not.
func (s *Session) spend(characters int) *tarryv1.Error {
	if characters == 0 {
		return nil
	}
	wait, possible := s.account.Spend(characters)
	switch {
	case !possible:
		return tooLarge("the text has %d characters; this API key's rate is %d a minute", characters, s.account.Rights().Rate)
	case wait > 0:
		failed := failure(tarryv1.ErrorReason_ERROR_REASON_RATE_LIMITED, "this API key is past its rate of %d characters a minute", s.account.Rights().Rate)
		failed.RetryAfter = durationpb.New(wait)
		return failed
	}
	return nil
}

// owner names those whose translations the session may share.
func (s *Session) owner() string {
	if s.account == nil {
		return ""
	}
	return s.account.Name()
}
