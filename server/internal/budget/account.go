package budget

import (
	"math"
	"unicode/utf8"

	"google.golang.org/protobuf/types/known/durationpb"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/access"
	"github.com/tarry/tarry/server/internal/failure"
)

// share returns what one API key may hold: half of each bound, or three quarters with its streams'
// reserves. Without that second bound, many streams' reserves could fill the queue.
func (l *Limits) share(withReserves bool) access.Amount {
	part := func(n int) int {
		if withReserves {
			return max(n-(n+3)/4, 1)
		}
		return max(n/2, 1)
	}
	return access.Amount{Streams: max(l.MaxStreams/2, 1), Sentences: part(l.MaxQueued), Bytes: part(l.MaxHeldBytes)}
}

func (a size) amount() access.Amount { return access.Amount{Sentences: a.sentences, Bytes: a.bytes} }

func (s *Stream) holdShare(amount, bound access.Amount) bool {
	return s.account == nil || s.account.Hold(amount, bound)
}

func (s *Stream) releaseShare(amount access.Amount) {
	if s.account != nil {
		s.account.Release(amount)
	}
}

// chargeShare counts a charge against the API key's share, or returns why it cannot.
func (s *Stream) chargeShare(c Charge) *tarryv1.Error {
	limits := &s.server.limits
	if s.holdShare(c.amount(), limits.share(c.InReserve)) {
		return nil
	}
	if most := limits.share(c.fitsReserve()); c.sentences > most.Sentences || c.bytes > most.Bytes {
		return failure.TooLarge("the text has %d sentences and %d bytes; one API key may hold %d and %d",
			c.sentences, c.bytes, most.Sentences, most.Bytes)
	}
	return failure.Overloaded("this API key's share of the queue is full")
}

// Owner returns the name of the API key, or nothing. Streams of one owner share cached translations.
func (s *Stream) Owner() string {
	if s.account == nil {
		return ""
	}
	return s.account.Name()
}

// Patience returns the patience that the API key allows for the one that was asked for, which may be nil.
func (s *Stream) Patience(asked *int32) (patience int32, isRaised bool) {
	rights := access.Rights{MinPatience: math.MinInt32}
	if s.account != nil {
		rights = s.account.Rights()
	}
	switch {
	case asked != nil:
		return max(*asked, rights.MinPatience), *asked < rights.MinPatience
	case rights.DefaultPatience != nil:
		return *rights.DefaultPatience, false
	default:
		return max(rights.MinPatience, 0), false
	}
}

// Cost returns what a text takes from the API key's rate: its characters, or zero if there is no key.
func (s *Stream) Cost(text string) int {
	if s.account == nil {
		return 0
	}
	return utf8.RuneCountInString(text)
}

// Spend takes a cost from the API key's rate, or returns why it cannot.
func (s *Stream) Spend(cost int) *tarryv1.Error {
	if cost == 0 {
		return nil
	}
	wait, isPossible := s.account.Spend(cost)
	switch {
	case !isPossible:
		return failure.TooLarge("the text has %d characters; this API key's rate is %d a minute", cost, s.account.Rights().Rate)
	case wait > 0:
		failed := failure.New(tarryv1.ErrorReason_ERROR_REASON_RATE_LIMITED,
			"this API key is past its rate of %d characters a minute", s.account.Rights().Rate)
		failed.RetryAfter = durationpb.New(wait)
		return failed
	}
	return nil
}

// Unspend undoes Spend.
func (s *Stream) Unspend(cost int) {
	if cost > 0 {
		s.account.Refund(cost)
	}
}
