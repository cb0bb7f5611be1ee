package request

import (
	"context"
	"io"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// An outgoing is a decided request, which counts against the window until it is taken.
type outgoing struct {
	reply  *tarryv1.TranslateResponse
	charge charge
}

// Next blocks until it can return the next reply, which frees that request's place in
// the window. After the last reply it returns [io.EOF] if CloseSend was called, or
// [ErrShuttingDown] if the service has drained.
func (s *Session) Next(ctx context.Context) (*tarryv1.TranslateResponse, error) {
	for drained := false; ; {
		if reply, err := s.pop(); reply != nil || err != nil {
			return reply, err
		}
		if drained {
			return nil, ErrShuttingDown
		}
		select {
		case <-s.replies:
		case <-s.service.drained:
			drained = true
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// A refusal holds no text, but a thousand windows full of them would take gigabytes. So once
// all sessions have maxBacklog unsent replies beyond their first freeReplies, those that
// have any such are not read.
const (
	freeReplies = 64
	maxBacklog  = 1 << 16
)

func (s *Session) choked() bool {
	return len(s.outbox) > freeReplies && s.service.backlog.Load() >= maxBacklog
}

func (s *Session) push(out outgoing) {
	if s.outbox = append(s.outbox, out); len(s.outbox) > freeReplies {
		s.service.backlog.Add(1)
	}
}

func (s *Session) pop() (*tarryv1.TranslateResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.chargeSending(0)
	if len(s.outbox) == 0 {
		if s.sendClosed && s.unreplied == 0 {
			return nil, io.EOF
		}
		return nil, nil
	}
	if len(s.outbox) > freeReplies {
		s.service.backlog.Add(-1)
	}
	out := s.outbox[0]
	s.outbox[0] = outgoing{}
	s.outbox = s.outbox[1:]
	s.unreplied--
	s.refund(out.charge)
	s.chargeSending(len(out.reply.GetText()))
	s.progress.Notify()
	return out.reply, nil
}
