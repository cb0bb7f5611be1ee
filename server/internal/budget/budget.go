// Package budget bounds what requests can make a server hold: on each stream, for each API key,
// and in all. It only counts. Package request decides when to ask it.
package budget

import (
	"errors"
	"sync/atomic"

	"github.com/tarry/tarry/internal/quota"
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
	// MaxQueued bounds the sentences of the unfinished ones.
	MaxQueued int
	// MaxStreams bounds the open streams.
	MaxStreams int
}

// A Server counts what all streams hold. It is safe for concurrent use.
type Server struct {
	limits    Limits
	resources *quota.Resources

	streams, sentences, bytes *quota.Pool
	heldBytes                 atomic.Int64 // includes the streams' reserves, which bytes may not
}

// New returns a budget of which nothing is used.
func New(limits Limits, resources *quota.Resources) *Server {
	return &Server{
		limits:    limits,
		resources: resources,
		streams:   quota.NewPool(limits.MaxStreams),
		sentences: quota.NewPool(limits.MaxQueued),
		bytes:     quota.NewPool(limits.MaxHeldBytes),
	}
}

// Streams returns how many streams are open.
func (b *Server) Streams() int { return b.streams.Used() }

// HeldBytes returns how much text they hold.
func (b *Server) HeldBytes() int64 { return b.heldBytes.Load() }

// Refusals returns how often each resource has been refused.
func (b *Server) Refusals() map[string]uint64 {
	return map[string]uint64{
		"streams":   b.streams.Refusals(),
		"sentences": b.sentences.Refusals(),
		"bytes":     b.bytes.Refusals(),
		"memory":    b.resources.Memory.Refusals(),
	}
}

// Open counts a stream, which may use the reserve of the class. The caller must call Close, once.
func (b *Server) Open(client Client, class quota.Class) (*Stream, error) {
	owner := client.Owner()
	streams := b.streams.Share(owner)
	grant, err := streams.Take(class, 1)
	switch {
	case errors.Is(err, quota.ErrShareFull):
		return nil, ErrTooManyOwnStreams
	case err != nil:
		return nil, ErrTooManyStreams
	}
	return &Stream{
		Client: client, server: b, grant: grant,
		streams: streams, sentences: b.sentences.Share(owner), bytes: b.bytes.Share(owner), memory: b.resources.Memory.Share(owner),
	}, nil
}

// Close undoes Open.
func (s *Stream) Close() {
	s.Unspend(s.prepayment.credit)
	s.streams.Release(s.grant)
}
