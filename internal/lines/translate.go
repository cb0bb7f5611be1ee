package lines

import (
	"context"
	"errors"
	"io"
	"iter"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/document"
)

// Reading runs at most aheadPieces ahead of writing, and fewer if the pieces are long.
const (
	aheadPieces = 4096
	aheadBytes  = 16 << 20
)

// A Sink receives the translation in input order, from one goroutine.
type Sink interface {
	// Progress counts the input bytes of a piece that has its reply. That can be long before
	// its turn to be written, since the server groups sentences by length.
	Progress(bytes int)
	// Write receives a piece with its reply, which may be a failure.
	Write(Piece, client.Reply) error
	// Finish follows the last piece of each input, also of an empty one.
	Finish() error
}

// Translate sends each piece of the inputs as the text of a copy of template, all on one
// stream. If an input cannot be read, the sink gets all that came before the fault.
//
// A Read cannot be interrupted, so after a failure goroutines may stay blocked on it until
// it returns.
func Translate(ctx context.Context, c *client.Client, template client.Request, inputs []Input, sink Sink) error {
	status, err := c.Status(ctx)
	if err != nil {
		return err
	}
	detector, err := NewDetector(ctx, c, template.Source)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	var receiver sync.WaitGroup
	defer receiver.Wait()
	defer cancel()
	stream, err := c.Stream(ctx)
	if err != nil {
		return err
	}

	p := &pipeline{
		stream:   stream,
		template: template,
		detector: detector,
		maxBytes: int(status.GetLimits().GetMaxTextBytes()),
		room:     semaphore.NewWeighted(aheadBytes),
		steps:    make(chan step, aheadPieces),
		replies:  make(chan client.Reply, aheadPieces),
		early:    map[uint64]client.Reply{},
	}
	go p.send(ctx, inputs)
	receiver.Go(p.receive)
	return p.write(ctx, sink)
}

// A pipeline reads and sends, receives, and writes, each on its own goroutine.
type pipeline struct {
	stream   *client.Stream
	template client.Request
	detector Detector
	maxBytes int

	room    *semaphore.Weighted // for pieces that are read and not yet written
	steps   chan step           // what the writer is to do, in order
	replies chan client.Reply   // in completion order
	ended   error               // why the stream ended; set before replies is closed

	sent  uint64                    // the sender's count of pieces
	sizes [aheadPieces]atomic.Int64 // by index; room admits no two pieces that share one
	early map[uint64]client.Reply   // the writer's replies that wait for their turn
}

// A step is a piece that was sent, the end of an input, or a failure.
type step struct {
	piece  Piece
	finish bool
	err    error
}

func weight(p Piece) int64 { return int64(min(max(p.Bytes, aheadBytes/aheadPieces), aheadBytes)) }

func (p *pipeline) send(ctx context.Context, inputs []Input) {
	defer close(p.steps)
	for _, input := range inputs {
		err := p.sendInput(ctx, input)
		if p.push(ctx, step{finish: true, err: err}) != nil || err != nil {
			return
		}
	}
}

// open returns an input's pieces, and the source language to send them with. It leaves a
// language that is not served for the server to refuse, which will say more.
func (p *pipeline) open(ctx context.Context, input Input) (pieces iter.Seq2[Piece, error], source string, err error) {
	if input.format() != document.Text {
		doc, err := input.Document()
		if err != nil {
			return nil, "", err
		}
		source, _ = p.detector.Source(p.template, doc)
		return sentencesOf(input.Name, doc), source, nil
	}
	f, source := input.feed(ctx, p.maxBytes), p.template.Source
	if p.detector.choices(p.template) == nil {
		return f.pieces, source, nil
	}
	if opening, ok := f.opening(); ok {
		doc, _ := document.Parse(opening, document.Options{}) // plain text always parses
		source, _ = p.detector.Source(p.template, doc)
	}
	return f.pieces, source, nil
}

func (p *pipeline) sendInput(ctx context.Context, input Input) error {
	pieces, source, err := p.open(ctx, input)
	if err != nil {
		return err
	}
	req := p.template
	req.Source = source
	for piece, err := range pieces {
		if err != nil {
			return err
		}
		if err := p.room.Acquire(ctx, weight(piece)); err != nil {
			return err
		}
		p.sizes[p.sent%aheadPieces].Store(int64(piece.Bytes))
		p.sent++
		req.Text = piece.request
		err = p.stream.Submit(ctx, req)
		// At io.EOF the stream has broken, and the writer will learn why in its turn.
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if err := p.push(ctx, step{piece: piece}); err != nil {
			return err
		}
	}
	return nil
}

func (p *pipeline) push(ctx context.Context, s step) error {
	select {
	case p.steps <- s:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// receive never blocks on replies, which holds as many as room admits.
func (p *pipeline) receive() {
	for {
		reply, err := p.stream.Recv()
		if err != nil {
			p.ended = err
			close(p.replies)
			return
		}
		p.replies <- reply
	}
}

func (p *pipeline) write(ctx context.Context, sink Sink) error {
	for index := uint64(0); ; {
		var s step
		var more bool
		select {
		case s, more = <-p.steps:
		case <-ctx.Done():
			return ctx.Err()
		}
		switch {
		case !more:
			return p.close(ctx)
		case s.err != nil:
			return s.err
		case s.finish:
			if err := sink.Finish(); err != nil {
				return err
			}
			continue
		}

		reply, err := p.await(index, sink)
		if err != nil {
			return err
		}
		if err := sink.Write(s.piece, reply); err != nil {
			return err
		}
		index++
		p.room.Release(weight(s.piece))
	}
}

// await returns the reply of that index, and reports the progress that is made meanwhile.
func (p *pipeline) await(index uint64, sink Sink) (client.Reply, error) {
	for {
		if reply, ok := p.early[index]; ok {
			delete(p.early, index)
			return reply, nil
		}
		reply, ok := <-p.replies
		if !ok {
			return client.Reply{}, p.ended
		}
		p.early[reply.Index] = reply
		sink.Progress(int(p.sizes[reply.Index%aheadPieces].Load()))
	}
}

// close ends the stream cleanly, so that the server does not log it as cancelled.
func (p *pipeline) close(ctx context.Context) error {
	_ = p.stream.CloseSend() // every piece is written, so nothing can be lost any more
	<-p.replies
	return ctx.Err()
}
