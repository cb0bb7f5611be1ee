package process

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"google.golang.org/protobuf/encoding/protojson"

	enginev1 "github.com/tarry/tarry/gen/tarry/engine/v1"
	"github.com/tarry/tarry/worker"
	"github.com/tarry/tarry/worker/internal/wire"
)

// maxLineBytes bounds one line of a program's output.
const maxLineBytes = 4 << 20

// A conn speaks the protocol with one run of a program.
type conn struct {
	writeMu sync.Mutex
	stdin   io.Writer

	mu      sync.Mutex
	lastID  uint32
	pending map[uint32]*call
}

// A call is a batch that the program has been sent.
type call struct {
	batch *worker.Batch
	left  int           // unanswered items; only the reader touches it
	done  chan struct{} // closed when none is left
}

func newConn(stdin io.Writer) *conn {
	return &conn{stdin: stdin, pending: make(map[uint32]*call)}
}

// translate sends a batch, relays its cancels, and waits until read has seen it answered.
func (c *conn) translate(ctx context.Context, b *worker.Batch) error {
	call := &call{batch: b, left: len(b.Items), done: make(chan struct{})}
	id := c.register(call)

	batch := &enginev1.Batch{Id: id, Model: b.Model, Urgent: b.Urgent, Items: wire.Items(b)}
	err := c.write(&enginev1.Input{Kind: &enginev1.Input_Batch{Batch: batch}})
	// A failed write says little, so the wait goes on. The program's exit, or else the batch
	// timeout, then gives the cause.
	for {
		select {
		case <-call.done:
			return nil
		case item := <-b.Cancelled():
			if err == nil {
				cancel := &enginev1.Cancel{Batch: id, Item: uint32(item)}
				err = c.write(&enginev1.Input{Kind: &enginev1.Input_Cancel{Cancel: cancel}})
			}
		case <-ctx.Done():
			return cmp.Or(err, ctx.Err())
		}
	}
}

func (c *conn) register(call *call) uint32 {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	for c.pending[c.lastID] != nil { // An id can be taken only after 2³² batches.
		c.lastID++
	}
	c.pending[c.lastID] = call
	return c.lastID
}

func (c *conn) write(input *enginev1.Input) error {
	// Zero values are spelled out, so that a hand-written engine finds every key.
	line, err := protojson.MarshalOptions{EmitDefaultValues: true}.Marshal(input)
	if err != nil {
		return err
	}
	c.writeMu.Lock()
	defer c.writeMu.Unlock()
	_, err = c.stdin.Write(append(line, '\n'))
	return err
}

// read handles the program's output until it ends, or breaks the protocol. Its errors
// never quote the output, which may hold a client's text.
func (c *conn) read(stdout io.Reader, ready func(worker.Offer)) error {
	lines := bufio.NewScanner(stdout)
	lines.Buffer(make([]byte, 0, 64<<10), maxLineBytes)
	isReady := false
	for n := 1; lines.Scan(); n++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		var out enginev1.Output
		err := protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(lines.Bytes(), &out)
		switch {
		case err != nil:
			err = errors.New("not a JSON message of the engine protocol; logs belong on standard error")
		case out.GetResult() != nil:
			err = c.answer(out.GetResult())
		case out.GetReady() != nil && isReady:
			err = errors.New("a second ready")
		case out.GetReady() != nil:
			isReady = true
			var offer worker.Offer
			offer, err = wire.Offer(out.GetReady())
			if err == nil {
				offer.Translate = c.translate
				ready(offer)
			}
		}
		if err != nil {
			return fmt.Errorf("line %d of its output: %w", n, err)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a line of its output is longer than %d bytes", maxLineBytes)
	}
	return lines.Err()
}

func (c *conn) answer(result *enginev1.Result) error {
	id := result.GetBatch()
	c.mu.Lock()
	call := c.pending[id]
	c.mu.Unlock()
	if call == nil {
		return fmt.Errorf("a result for batch %d, which awaits none", id)
	}
	if err := call.batch.Answer(int(result.GetItem()), wire.Result(result)); err != nil {
		return err
	}
	call.left--
	if call.left == 0 {
		c.mu.Lock()
		delete(c.pending, id)
		c.mu.Unlock()
		close(call.done)
	}
	return nil
}
