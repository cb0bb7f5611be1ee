package budget

import (
	"context"
	"errors"

	"github.com/dustin/go-humanize"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/server/internal/failure"
)

// HoldMessage adds a message that waits to be parsed to the hold, or returns why it cannot. It is safe for concurrent use.
func (s *Stream) HoldMessage(h *quota.Hold, class quota.Class, bytes int) *tarryv1.Error {
	if bytes <= quota.SmallMessageBytes {
		return nil
	}
	if s.memory.IsOverdrawn() { // A reserve would admit the text, and then its long reply would add to the overdraft.
		return s.memoryRefusal(quota.ErrFull, bytes)
	}
	return s.memoryRefusal(h.Take(s.memory, class, bytes), bytes)
}

// Parse calls parse as [quota.Resources.Parse] does, and returns its failure, or why it could
// not be called. The error is ctx's. It is safe for concurrent use.
func (s *Stream) Parse(ctx context.Context, class quota.Class, bytes int, parse func() *tarryv1.Error) (failed *tarryv1.Error, _ error) {
	err := s.server.resources.Parse(ctx, s.Owner(), class, bytes, func() { failed = parse() })
	if err != nil {
		return s.memoryRefusal(err, bytes), ctx.Err()
	}
	return failed, nil
}

// memoryRefusal returns nil for nil.
func (s *Stream) memoryRefusal(err error, bytes int) *tarryv1.Error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, quota.ErrTooLarge):
		return failure.TooLarge("the text needs %s of memory; the server's --max-memory lets %s take %s",
			humanize.IBytes(uint64(bytes)), s.describe("one request"), humanize.IBytes(uint64(s.memory.MaxAmount())))
	}
	return failure.Overloaded(quota.MemoryRefusal(err))
}

// describe names whose bound a request has met.
func (s *Stream) describe(withoutKey string) string {
	if s.Account == nil {
		return withoutKey
	}
	return "one API key"
}
