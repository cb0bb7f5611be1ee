package budget

import (
	"errors"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/scheduler"
	"github.com/tarry/tarry/server/internal/failure"
)

// A stream may hold its reserve even when the queue is full, so that others' bulk work cannot lock
// a person out. It has a second reserve for urgent work, so that its own bulk work cannot either.
const (
	ReserveSentences = 16
	ReserveBytes     = 32 << 10
	// reserveMemory is what each reserve may take when memory is full. It is enough for 16 ordinary sentences.
	reserveMemory = 32 << 10
)

const (
	// replyBytes is the memory of a reply, apart from its text.
	replyBytes = 1 << 10
	// maxExemptMemory leaves room for 32 refusals beside both reserves.
	maxExemptMemory = 2*reserveMemory + 32*replyBytes
)

// A Size is what a request holds: its sentences, the bytes of its text, and its memory in bytes.
type Size struct{ Sentences, Bytes, Memory int }

func (a Size) fitsReserve(held Size) bool {
	return held.Sentences+a.Sentences <= ReserveSentences && held.Bytes+a.Bytes <= ReserveBytes
}

// A Charge is what a request counts for. The zero value is nothing.
type Charge struct {
	sentences, bytes, memory quota.Grant
	isUrgent                 bool
}

// Charge counts a request against the stream, its API key and the server, or returns why it cannot.
func (s *Stream) Charge(size Size, class quota.Class) (Charge, *tarryv1.Error) {
	c := Charge{isUrgent: class == quota.Urgent}
	held := s.held
	if c.isUrgent {
		held = s.heldUrgent
	}
	inReserve := size.fitsReserve(held)
	take := func(share *quota.Share, amount int, mayExempt bool) (quota.Grant, error) {
		if mayExempt {
			return share.TakeOrExempt(amount), nil
		}
		return share.Take(class, amount)
	}

	var sentencesErr, bytesErr, memoryErr error
	c.sentences, sentencesErr = take(s.sentences, size.Sentences, inReserve)
	c.bytes, bytesErr = take(s.bytes, size.Bytes, inReserve)
	c.memory, memoryErr = take(s.memory, size.Memory, inReserve && held.Memory+size.Memory <= reserveMemory)
	s.count(c, +1)
	if sentencesErr == nil && bytesErr == nil && memoryErr == nil {
		return c, nil
	}
	s.shrink(c, Size{})
	if queueErr := errors.Join(sentencesErr, bytesErr); queueErr != nil && !errors.Is(memoryErr, quota.ErrTooLarge) {
		return Charge{}, s.queueRefusal(queueErr, size)
	}
	return Charge{}, s.memoryRefusal(memoryErr, size.Memory)
}

func (s *Stream) queueRefusal(err error, size Size) *tarryv1.Error {
	switch {
	case errors.Is(err, quota.ErrTooLarge) && !size.fitsReserve(Size{}):
		return failure.TooLarge("the text has %d sentences and %d bytes; %s may hold %d and %d",
			size.Sentences, size.Bytes, s.describe("the queue"), s.sentences.MaxAmount(), s.bytes.MaxAmount())
	case errors.Is(err, quota.ErrShareFull):
		return failure.Overloaded("this API key's share of the queue is full")
	}
	return failure.Overloaded(scheduler.ErrFull.Error())
}

// Finish returns what is left of a request's charge once it has a reply, and refunds the rest.
func (s *Stream) Finish(c Charge, reply *tarryv1.TranslateResponse) Charge {
	kept := Size{Bytes: c.bytes.Amount(), Memory: replyBytes + len(reply.GetText())}
	if reply.GetError() != nil {
		kept.Bytes = 0
	}
	if c.memory.Amount() > 0 {
		return s.shrink(c, kept)
	}
	// The request was refused. Its reply is charged all the same, since a client may leave thousands unread.
	c = Charge{memory: s.memory.TakeOrExempt(replyBytes)}
	s.count(c, +1)
	return c
}

// shrink refunds all of a charge that exceeds a size, and returns the rest.
func (s *Stream) shrink(c Charge, size Size) Charge {
	s.count(c, -1)
	c.sentences = s.sentences.Shrink(c.sentences, size.Sentences)
	c.bytes = s.bytes.Shrink(c.bytes, size.Bytes)
	c.memory = s.memory.Shrink(c.memory, size.Memory)
	s.count(c, +1)
	return c
}

// count adds a charge to the sums, or with a sign of -1 takes it out.
func (s *Stream) count(c Charge, sign int) {
	add := func(sum *Size) {
		sum.Sentences += sign * c.sentences.Amount()
		sum.Bytes += sign * c.bytes.Amount()
		if c.memory.IsExempt() {
			sum.Memory += sign * c.memory.Amount()
		}
	}
	add(&s.held)
	if c.isUrgent {
		add(&s.heldUrgent)
	}
	s.server.heldBytes.Add(int64(sign * c.bytes.Amount()))
}
