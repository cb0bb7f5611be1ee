package load

import (
	"context"
	"errors"
	"io"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/pipeline"
)

// RunOn carries out the plan on a Tarry server, bypassing its cache. Each request is a copy of
// the template.
func RunOn(ctx context.Context, c *client.Client, template client.Request, plan Plan) (Report, error) {
	template.NoCache = true
	ctx, cancel := context.WithCancel(ctx)
	var receivers sync.WaitGroup
	defer receivers.Wait()
	defer cancel()

	var targets [2]Target
	for i := range targets {
		stream, err := c.Stream(ctx)
		if err != nil {
			return Report{}, err
		}
		s := &streamTarget{stream: stream, template: template, ended: make(chan struct{})}
		receivers.Go(s.receive)
		targets[i] = s.translate
	}
	// The first sentence pays for what an engine sets up lazily.
	if len(plan.Sentences) > 0 {
		if _, err := targets[1](ctx, plan.Sentences[0], 0); err != nil && !errors.Is(err, ErrRefused) {
			return Report{}, err
		}
	}
	return Run(ctx, plan, targets[0], targets[1])
}

// A streamTarget lets many callers share a stream.
type streamTarget struct {
	stream   *client.Stream
	template client.Request
	lastID   atomic.Uint64
	callers  sync.Map // from id to chan client.Reply
	ended    chan struct{}
	err      error // set before ended is closed
}

func (s *streamTarget) translate(ctx context.Context, text string, patience int32) (Reply, error) {
	req := s.template
	req.ID = strconv.FormatUint(s.lastID.Add(1), 36)
	req.Text, req.Patience = text, patience
	replies := make(chan client.Reply, 1)
	s.callers.Store(req.ID, replies)
	defer s.callers.Delete(req.ID)

	// At io.EOF the stream has broken, and receive learns why.
	if err := s.stream.Submit(ctx, req); err != nil && !errors.Is(err, io.EOF) {
		return Reply{}, classify(err)
	}
	select {
	case reply := <-replies:
		return Reply{reply.Text, reply.Queued}, classify(reply.Err)
	case <-s.ended:
		return Reply{}, s.err
	case <-ctx.Done():
		return Reply{}, ctx.Err()
	}
}

func (s *streamTarget) receive() {
	defer close(s.ended)
	for {
		reply, err := s.stream.Recv()
		if err != nil {
			s.err = err
			return
		}
		if caller, ok := s.callers.Load(reply.ID); ok {
			caller.(chan client.Reply) <- reply
		}
	}
}

func classify(err error) error {
	if err != nil && pipeline.Fatal(err) == nil {
		return ErrRefused
	}
	return err
}
