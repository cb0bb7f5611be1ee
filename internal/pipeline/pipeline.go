package pipeline

import (
	"context"
	"errors"
	"io"
	"iter"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/tarry/tarry/client"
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

// Run calls produce on another goroutine, and returns once all its documents have ended. It
// returns the first error in the order of the pieces: a callback's, the producer's or the stream's.
func (p Pipeline) Run(ctx context.Context, produce Producer) error {
	var goroutines sync.WaitGroup
	defer goroutines.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := p.Open(ctx)
	if err != nil {
		return err
	}
	r := &run{stream: stream, window: semaphore.NewWeighted(windowBytes), queue: newQueue()}
	goroutines.Go(func() {
		err := produce(ctx, func(doc *Document) error { return r.send(ctx, doc) })
		_ = stream.CloseSend() // If the stream has broken, Recv returns the cause.
		r.queue.closeInput(err)
	})
	goroutines.Go(r.receive)
	return r.deliver(p.OnIdle)
}

// A run is one call of Run. Its methods send, receive and deliver each have a goroutine.
type run struct {
	stream Stream
	window *semaphore.Weighted
	queue  *queue
	sent   uint64 // the number of requests that the stream has accepted
}

func (r *run) send(ctx context.Context, doc *Document) error {
	request := doc.Request
	for piece, err := range doc.Pieces {
		if err != nil {
			return err
		}
		e := &entry{doc: doc, piece: piece, weight: weight(piece.Bytes)}
		if err := r.window.Acquire(ctx, e.weight); err != nil {
			return err
		}
		r.queue.addPiece(e, r.sent)
		request.Text = piece.Text
		err = r.stream.Submit(ctx, request)
		_, isRefused := errors.AsType[*client.Error](err)
		switch {
		case isRefused:
			r.queue.answer(client.Reply{Index: r.sent, Err: err})
		case err != nil:
			return err
		default:
			r.sent++
		}
	}
	end := &entry{doc: doc, isEnd: true, weight: weight(doc.Bytes)}
	if err := r.window.Acquire(ctx, end.weight); err != nil {
		return err
	}
	r.queue.addEnd(end)
	return nil
}

// weight returns the share of the window that so many bytes take.
func weight(bytes int) int64 { return int64(min(max(bytes, windowBytes/windowPieces), windowBytes)) }

func (r *run) receive() {
	for {
		reply, err := r.stream.Recv()
		if err != nil {
			r.queue.closeStream(err)
			return
		}
		r.queue.answer(reply)
	}
}

// deliver calls the documents' callbacks until there is nothing left to wait for.
func (r *run) deliver(onIdle func() error) error {
	for {
		answered, ready, end := r.queue.take()
		for _, e := range answered {
			if err := e.call(e.doc.OnReply); err != nil {
				return err
			}
		}
		for _, e := range ready {
			if err := e.callInOrder(); err != nil {
				return err
			}
			r.window.Release(e.weight)
		}
		if onIdle != nil {
			if err := onIdle(); err != nil {
				return err
			}
		}
		if end == io.EOF { //nolint:errorlint // A failed read may wrap io.EOF.
			return nil
		}
		if end != nil {
			return end
		}
	}
}

// Fatal returns a request's failure if other text would fail too, and otherwise nil.
func Fatal(err error) error {
	if failed, ok := errors.AsType[*client.Error](err); ok && failed.TextSpecific {
		return nil
	}
	return err
}
