package pipeline

import (
	"context"
	"errors"
	"iter"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/panics"
	"github.com/tarry/tarry/internal/wake"
)

// At most windowPieces pieces, of windowBytes in all, are between being read and being written.
const (
	windowPieces = 4096
	windowBytes  = 32 << 20
)

// A Document is a series of pieces, and what to do with their replies. A reply may be a failure.
// Each callback is optional, and an error from one stops the pipeline.
type Document struct {
	// Request is sent for each piece, with the piece's text.
	Request client.Request
	Pieces  iter.Seq2[Piece, error]
	// Bytes is the memory that the document holds until OnEnd, apart from its pieces.
	Bytes int

	// OnReply is called as each reply arrives. That can be long before the piece's turn, since
	// the server groups sentences by length.
	OnReply func(Piece, client.Reply) error
	// InOrder is called for each piece after OnReply, in the order of the documents and their pieces.
	InOrder func(Piece, client.Reply) error
	// OnEnd is called in that order too, after the document's last piece.
	OnEnd func() error
}

// A Stream is the part of [client.Stream] that a pipeline uses.
type Stream interface {
	Submit(context.Context, client.Request) error
	Recv() (client.Reply, error)
	CloseSend() error
}

// A Pipeline says where documents are sent.
type Pipeline struct {
	// Open returns a stream that ends with the context.
	Open func(context.Context) (Stream, error)
	// OnIdle, if set, is called whenever all replies that have arrived are handled.
	OnIdle func() error
}

// New returns a pipeline that waits and retries while the server is full.
func New(c *client.Client) Pipeline {
	return Pipeline{Open: func(ctx context.Context) (Stream, error) { return c.Stream(ctx) }}
}

// A Producer calls send for each document. send blocks until the window has taken all the
// document's pieces. A producer must return once ctx ends.
type Producer func(ctx context.Context, send func(*Document) error) error

// Translate runs the pipeline for one document.
func (p Pipeline) Translate(ctx context.Context, doc *Document) error {
	return p.Run(ctx, func(_ context.Context, send func(*Document) error) error { return send(doc) })
}

// Run calls produce on another goroutine, and returns once all its documents have ended. A
// callback's error stops it at once. The producer's is returned after the pieces before it are handled.
func (p Pipeline) Run(ctx context.Context, produce Producer) error {
	var goroutines sync.WaitGroup
	defer goroutines.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := p.Open(ctx)
	if err != nil {
		return err
	}
	r := &run{stream: stream, window: semaphore.NewWeighted(windowBytes), posted: wake.NewSignal()}
	goroutines.Go(r.catching(func() {
		err := produce(ctx, func(doc *Document) error { return r.send(ctx, doc) })
		_ = stream.CloseSend() // If the stream has broken, Recv returns the cause.
		r.post(inputEnd{err})
	}))
	goroutines.Go(r.catching(r.receive))
	return r.deliver(p.OnIdle)
}

// A run is one call of Run. Its methods send, receive and deliver each have a goroutine. The
// first two post events for the third, so that they never wait for a callback.
type run struct {
	stream Stream
	window *semaphore.Weighted
	sent   uint64 // the number of requests that the stream has accepted

	posted wake.Signal
	mu     sync.Mutex
	events []event // The window bounds them.
}

func (r *run) post(e event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.events = append(r.events, e)
	r.posted.Notify()
}

// catching returns f with its panic passed on to the goroutine that called Run, where it can be recovered.
func (r *run) catching(f func()) func() {
	return func() {
		err := panics.Catch(func() error {
			f()
			return nil
		})
		if err != nil {
			r.post(err)
		}
	}
}

// take waits for a post, and returns the events that are new.
func (r *run) take() []event {
	<-r.posted
	r.mu.Lock()
	defer r.mu.Unlock()
	events := r.events
	r.events = nil
	return events
}

func (r *run) send(ctx context.Context, doc *Document) error {
	request := doc.Request
	for piece, err := range doc.Pieces {
		if err != nil {
			return err
		}
		if err := r.admit(ctx, &entry{doc: doc, piece: piece, index: r.sent}, piece.Bytes); err != nil {
			return err
		}
		request.Text = piece.Text
		err = r.stream.Submit(ctx, request)
		_, isRefused := errors.AsType[*client.Error](err)
		switch {
		case isRefused:
			r.post(&client.Reply{Index: r.sent, Err: err})
		case err != nil:
			return err
		default:
			r.sent++
		}
	}
	return r.admit(ctx, &entry{doc: doc, isEnd: true}, doc.Bytes)
}

// admit waits until the window has room for an entry of so many bytes, and posts it.
func (r *run) admit(ctx context.Context, e *entry, bytes int) error {
	e.weight = int64(min(max(bytes, windowBytes/windowPieces), windowBytes))
	if err := r.window.Acquire(ctx, e.weight); err != nil {
		return err
	}
	r.post(e)
	return nil
}

func (r *run) receive() {
	for {
		reply, err := r.stream.Recv()
		if err != nil {
			r.post(streamEnd{err})
			return
		}
		r.post(&reply)
	}
}

// deliver calls the documents' callbacks until there is nothing left to wait for.
func (r *run) deliver(onIdle func() error) error {
	q := &queue{window: r.window, unanswered: make(map[uint64]*entry)}
	for !q.done() {
		for _, event := range r.take() {
			if err := q.handle(event); err != nil {
				return err
			}
		}
		if onIdle != nil {
			if err := onIdle(); err != nil {
				return err
			}
		}
	}
	return q.err()
}

// Fatal returns a request's failure if other text would fail too, and otherwise nil.
func Fatal(err error) error {
	if failed, ok := errors.AsType[*client.Error](err); ok && failed.TextSpecific {
		return nil
	}
	return err
}
