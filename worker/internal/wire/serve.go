package wire

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"google.golang.org/protobuf/encoding/protojson"

	enginev1 "github.com/tarry/tarry/gen/tarry/engine/v1"
	"github.com/tarry/tarry/internal/panics"
	"github.com/tarry/tarry/worker"
)

// errInputEnded is the cause of an orderly stop.
var errInputEnded = errors.New("its input ended")

// Serve runs the engine, and speaks the engine protocol for it on in and out. It returns nil
// once in or ctx has ended, and else the reason why the engine failed. A read of in that is
// under way then outlives the call.
//
// A panic is such a failure. Left to the runtime, its value would be printed, and so reach the parent's log.
func Serve(ctx context.Context, engine worker.Engine, in io.Reader, out io.Writer) error {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s := &server{stop: stop, out: newOutput(out, stop), cancels: make(map[uint32]func(int))}

	ready := func(offer worker.Offer) {
		s.out.send(&enginev1.Output{Kind: &enginev1.Output_Ready{Ready: Ready(offer)}}, true)
		go func() { stop(panics.Catch(func() error { return s.read(running, in, offer) })) }()
	}
	err := panics.Catch(func() error { return engine.Run(running, ready) })
	stop(cmp.Or(err, errors.New("it stopped without being asked to")))
	s.close()
	s.out.flush()

	cause := context.Cause(running)
	if ctx.Err() != nil || errors.Is(cause, errInputEnded) {
		return nil
	}
	return cause
}

// A server is the child's side of one connection.
type server struct {
	stop context.CancelCauseFunc
	out  *output

	mu      sync.Mutex
	cancels map[uint32]func(item int) // by id, for the batches that have unanswered items
	batches sync.WaitGroup
	closed  bool // no batch may start
}

// read handles the input until it ends. Its errors never quote the input, which holds clients' text.
func (s *server) read(ctx context.Context, in io.Reader, offer worker.Offer) error {
	lines := bufio.NewReaderSize(in, 64<<10)
	for n := 1; ctx.Err() == nil; n++ {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return errInputEnded
		}
		if err != nil {
			return err
		}
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var input enginev1.Input
		err = protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(line, &input)
		switch {
		case err != nil:
			return fmt.Errorf("line %d of its input is not a JSON message of the engine protocol", n)
		case len(input.GetBatch().GetItems()) > 0:
			s.start(ctx, input.GetBatch(), offer)
		case input.GetCancel() != nil:
			s.cancel(input.GetCancel())
		}
	}
	return ctx.Err()
}

// start has the engine translate a batch, on a goroutine of its own.
func (s *server) start(ctx context.Context, message *enginev1.Batch, offer worker.Offer) {
	var unanswered atomic.Int64
	unanswered.Store(int64(len(message.GetItems())))
	batch, cancel := Batch(message, func(result *enginev1.Result) {
		last := unanswered.Add(-1) == 0
		if last {
			s.forget(message.GetId())
		}
		patient := Patience(message.GetItems()[result.GetItem()], message.GetUrgent()) > 0
		s.out.send(&enginev1.Output{Kind: &enginev1.Output_Result{Result: result}}, last || !patient)
	})

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	s.cancels[message.GetId()] = cancel
	s.batches.Go(func() {
		err := panics.Catch(func() error { return offer.Translate(ctx, batch) })
		if err != nil {
			s.stop(err)
		} else if unanswered.Load() > 0 {
			s.stop(errors.New("it left items of a batch unanswered"))
		}
	})
}

func (s *server) cancel(message *enginev1.Cancel) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if cancel := s.cancels[message.GetBatch()]; cancel != nil {
		cancel(int(message.GetItem()))
	}
}

func (s *server) forget(id uint32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.cancels, id)
}

// close refuses new batches, and waits for those that run.
func (s *server) close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.batches.Wait()
}
