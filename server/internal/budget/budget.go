// Package budget bounds what clients can make a server hold: on each stream, for each API key,
// and in all. It only counts. Package request decides when to ask it.
package budget

import (
	"errors"
	"sync"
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
	opening   sync.Mutex // held by Open, so that streams never counts one that is then refused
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
	b.opening.Lock()
	defer b.opening.Unlock()
	if b.Streams() >= b.limits.MaxStreams {
		return nil, ErrTooManyStreams
	}
	s := &Stream{server: b, account: account}
	if !s.holdShare(access.Amount{Streams: 1}, b.limits.share(false)) {
		return nil, ErrTooManyOwnStreams
	}
	b.streams.Add(1)
	return s, nil
}

// Close undoes Open.
func (s *Stream) Close() {
	s.releaseShare(access.Amount{Streams: 1})
	s.server.streams.Add(-1)
}

// holdBytes counts text as held, unless that would pass the limit and the text is not in a reserve.
func (b *Server) holdBytes(c Charge) bool {
	for {
		before := b.heldBytes.Load()
		after := before + int64(c.bytes)
		if after > int64(b.limits.MaxHeldBytes) && !c.InReserve {
			return false
		}
		if b.heldBytes.CompareAndSwap(before, after) {
			return true
		}
	}
}
