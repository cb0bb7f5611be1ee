package pipeline

import (
	"errors"
	"io"

	"golang.org/x/sync/semaphore"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/panics"
)

// An entry is a piece that is being sent, or the end of a document.
type entry struct {
	doc    *Document
	isEnd  bool
	weight int64

	piece Piece
	index uint64        // of its request on the stream
	reply *client.Reply // nil until it arrives
}

func (e *entry) callInOrder() error {
	switch {
	case e.isEnd && e.doc.OnEnd != nil:
		return e.doc.OnEnd()
	case !e.isEnd && e.doc.InOrder != nil:
		return e.doc.InOrder(e.piece, *e.reply)
	}
	return nil
}

// An event is an *entry, a *client.Reply, an inputEnd, a streamEnd or a *panics.Error.
type (
	event     any
	inputEnd  struct{ err error }
	streamEnd struct{ err error }
)

// A queue puts replies back in order, and calls the documents' callbacks. Only the goroutine
// that called Run uses it.
type queue struct {
	window     *semaphore.Weighted
	entries    []*entry          // in the order of the input
	unanswered map[uint64]*entry // by index
	input      *inputEnd         // nil until the producer has returned
	streamErr  error             // nil until the stream has ended
}

// handle records an event, and then passes on the entries whose turn has come.
func (q *queue) handle(event event) error {
	switch event := event.(type) {
	case *entry:
		q.entries = append(q.entries, event)
		if !event.isEnd {
			q.unanswered[event.index] = event
		}
	case *client.Reply:
		e := q.unanswered[event.Index]
		delete(q.unanswered, event.Index)
		e.piece.addWarnings(event)
		e.reply = event
		if e.doc.OnReply != nil {
			if err := e.doc.OnReply(e.piece, *event); err != nil {
				return err
			}
		}
	case inputEnd:
		q.input = &event
	case streamEnd:
		q.streamErr = event.err
	case *panics.Error:
		panic(event)
	}

	for len(q.entries) > 0 && (q.entries[0].isEnd || q.entries[0].reply != nil) {
		if err := q.entries[0].callInOrder(); err != nil {
			return err
		}
		q.window.Release(q.entries[0].weight)
		q.entries[0] = nil
		q.entries = q.entries[1:]
	}
	return nil
}

// done reports whether there is nothing left to wait for. It always waits for the stream's end,
// which keeps the server from logging the stream as cancelled.
func (q *queue) done() bool { return q.streamErr != nil && (q.input != nil || len(q.entries) > 0) }

// err returns the outcome, once the queue is done.
func (q *queue) err() error {
	switch {
	case len(q.entries) == 0:
		return q.input.err
	case errors.Is(q.streamErr, io.EOF):
		return io.ErrUnexpectedEOF
	}
	return q.streamErr
}
