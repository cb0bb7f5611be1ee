// Package budget bounds what clients can make a server hold: on each stream, for each API key,
// and in all. It only counts. Package request decides when to ask it.
package budget

import (
	"errors"
	"sync/atomic"

	"github.com/tarry/tarry/internal/access"
)

var (
	// ErrTooManyStreams means that [Limits.MaxStreams] streams are open.
	ErrTooManyStreams = errors.New("too many open streams and calls")
	// ErrTooManyOwnStreams means that an API key has its whole share of those.
	ErrTooManyOwnStreams = errors.New("this API key has too many open streams and calls")
)

// Limits are a server's bounds. All must be positive.
type Limits struct {
	// Window and WindowBytes bound one stream's requests that await their replies.
	Window, WindowBytes int
	// MaxHeldBytes bounds the text of those requests over all streams.
	MaxHeldBytes int
	// MaxQueued is the scheduler's bound on sentences, of which an API key may hold a share.
	MaxQueued int
	// MaxStreams bounds the open streams.
	MaxStreams int
}

// A Server counts what all streams hold. It is safe for concurrent use.
type Server struct {
	limits    Limits
	streams   atomic.Int64
	heldBytes atomic.Int64
	backlog   atomic.Int64 // see MaxBacklog
}

// New returns a budget of which nothing is used.
func New(limits Limits) *Server { return &Server{limits: limits} }

// Streams returns how many streams are open.
func (b *Server) Streams() int { return int(b.streams.Load()) }

// HeldBytes returns how much text they hold.
func (b *Server) HeldBytes() int64 { return b.heldBytes.Load() }

// Open counts a stream for an API key's account, which is nil if there is no key. The caller must
// call Close, once.
func (b *Server) Open(account *access.Account) (*Stream, error) {
	if !addWithin(&b.streams, 1, b.limits.MaxStreams) {
		return nil, ErrTooManyStreams
	}
	s := &Stream{server: b, account: account}
	if !s.holdShare(access.Amount{Streams: 1}, b.limits.share(false)) {
		b.streams.Add(-1)
		return nil, ErrTooManyOwnStreams
	}
	return s, nil
}

// Close undoes Open.
func (s *Stream) Close() {
	s.releaseShare(access.Amount{Streams: 1})
	s.server.streams.Add(-1)
}

// addWithin adds n to the counter, unless that would pass the limit.
func addWithin(counter *atomic.Int64, n, limit int) bool {
	for {
		before := counter.Load()
		if before+int64(n) > int64(limit) {
			return false
		}
		if counter.CompareAndSwap(before, before+int64(n)) {
			return true
		}
	}
}
