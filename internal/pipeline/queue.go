package pipeline

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/wake"
)

// An entry is a piece that has been sent, or the end of a document.
type entry struct {
	doc    *Document
	isEnd  bool
	weight int64

	piece    Piece
	reply    client.Reply
	hasReply bool
}

func (e *entry) call(callback func(Piece, client.Reply) error) error {
	if callback == nil {
		return nil
	}
	return callback(e.piece, e.reply)
}

func (e *entry) callInOrder() error {
	switch {
	case !e.isEnd:
		return e.call(e.doc.InOrder)
	case e.doc.OnEnd != nil:
		return e.doc.OnEnd()
	}
	return nil
}

// A queue puts replies back in order. Only take blocks.
type queue struct {
	changed wake.Signal

	mu         sync.Mutex
	entries    []*entry          // in the order of the input
	unanswered map[uint64]*entry // by the index of the request on the stream
	answered   []*entry          // since the last take
	inputErr   error             // nil until the producer has returned, and io.EOF if it succeeded
	streamErr  error             // nil until the stream has ended
}

func newQueue() *queue {
	return &queue{changed: wake.NewSignal(), unanswered: make(map[uint64]*entry)}
}

func (q *queue) update(change func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	change()
	q.changed.Notify()
}

func (q *queue) addPiece(e *entry, index uint64) {
	q.update(func() {
		q.entries = append(q.entries, e)
		q.unanswered[index] = e
	})
}

func (q *queue) addEnd(e *entry)       { q.update(func() { q.entries = append(q.entries, e) }) }
func (q *queue) closeInput(err error)  { q.update(func() { q.inputErr = cmp.Or(err, io.EOF) }) }
func (q *queue) closeStream(err error) { q.update(func() { q.streamErr = err }) }

func (q *queue) answer(reply client.Reply) {
	q.update(func() {
		e := q.unanswered[reply.Index]
		delete(q.unanswered, reply.Index)
		e.reply = reply
		e.hasReply = true
		q.answered = append(q.answered, e)
	})
}

// take waits for a change. It returns the entries that were answered since the last call, and
// those whose turn has come. If no more will follow, it returns why, which is io.EOF for success.
func (q *queue) take() (answered, ready []*entry, end error) {
	<-q.changed
	q.mu.Lock()
	defer q.mu.Unlock()
	answered = q.answered
	q.answered = nil

	n := 0
	for n < len(q.entries) && (q.entries[n].hasReply || q.entries[n].isEnd) {
		n++
	}
	ready = slices.Clone(q.entries[:n])
	clear(q.entries[:n])
	q.entries = q.entries[n:]

	switch {
	case q.streamErr == nil:
		// Waiting for the stream's end keeps the server from logging it as cancelled.
		return answered, ready, nil
	case len(q.entries) == 0:
		return answered, ready, q.inputErr
	case errors.Is(q.streamErr, io.EOF):
		return answered, ready, io.ErrUnexpectedEOF
	default:
		return answered, ready, q.streamErr
	}
}
