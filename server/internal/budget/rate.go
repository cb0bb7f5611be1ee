package budget

import (
	"google.golang.org/protobuf/types/known/durationpb"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/server/internal/failure"
)

// A prepayment is the state of a stream whose texts are paid for together.
type prepayment struct {
	paid    int            // zero until the first text is to be queued
	credit  int            // what is left of that
	refusal *tarryv1.Error // of one of the texts, and therefore of all that follow
}

// Spend takes a cost from the API key's rate, or returns why it cannot.
func (s *Stream) Spend(cost int) *tarryv1.Error {
	p := &s.prepayment
	switch {
	case cost == 0:
		return nil
	case s.Prepay == 0:
		return s.spend(cost)
	case p.refusal != nil:
		return p.refusal
	case p.paid == 0:
		p.refusal = s.spend(s.Prepay)
		if p.refusal != nil {
			return p.refusal
		}
		p.paid, p.credit = s.Prepay, s.Prepay
	}
	p.credit -= cost
	return nil
}

func (s *Stream) spend(cost int) *tarryv1.Error {
	wait, isPossible := s.Account.Spend(cost)
	switch {
	case !isPossible:
		return failure.TooLarge("the text has %d characters; this API key's rate is %d a minute", cost, s.Account.Rights().Rate)
	case wait > 0:
		failed := failure.New(tarryv1.ErrorReason_ERROR_REASON_RATE_LIMITED,
			"this API key is past its rate of %d characters a minute", s.Account.Rights().Rate)
		failed.RetryAfter = durationpb.New(wait)
		return failed
	}
	return nil
}

// Unspend gives a cost back to the API key's rate.
func (s *Stream) Unspend(cost int) {
	if cost > 0 {
		s.Account.Refund(cost)
	}
}

// CancelPrepayment is called when a request was not admitted. Texts that are paid for together are of no use
// without it, so they are refunded, and the rest of them are refused too.
func (s *Stream) CancelPrepayment(failed *tarryv1.Error) {
	if s.Prepay > 0 && s.prepayment.refusal == nil {
		s.Unspend(s.prepayment.paid)
		s.prepayment = prepayment{refusal: failed}
	}
}
