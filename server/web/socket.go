package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"google.golang.org/protobuf/encoding/protojson"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

const (
	// A message may be maxEscape times the longest text, which is what JSON makes of control
	// characters, and messageSlackBytes more. Up to that, a long text gets a TOO_LARGE of its own.
	maxEscape         = 6
	messageSlackBytes = 4 << 20
	// maxReasonBytes is what a close frame holds.
	maxReasonBytes = 123
	// pingEvery is how often a client that is not being read is checked on.
	pingEvery = 2 * time.Second
)

// socket joins a WebSocket to a Translate stream, with one message in each frame.
func (b *backend) socket(w http.ResponseWriter, r *http.Request) error {
	// After the upgrade it is too late for a status, so first ask whether there is room.
	if status, err := b.client.Status(r.Context()); err != nil {
		return err
	} else if status.GetDraining() {
		return unavailable("the server is shutting down")
	}
	ctx, end := context.WithCancelCause(r.Context())
	defer end(nil)
	stream, err := b.stub.Translate(ctx)
	if err != nil {
		return err
	}
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{
		Subprotocols:       []string{socketProtocol},
		InsecureSkipVerify: true, // the route has checked the origin
	})
	if err != nil {
		return nil // Accept has answered
	}
	conn.SetReadLimit(int64(maxEscape*b.limits.GetMaxTextBytes() + messageSlackBytes))

	// Ending the context of a read or a write drops the connection, so they do not get the stream's.
	p := &pipe{ctx: r.Context(), conn: conn, stream: stream, timeout: b.cfg.ClientTimeout}
	var wg sync.WaitGroup
	defer wg.Wait()
	wg.Go(func() { end(p.forwardRequests()) })
	wg.Go(func() { end(p.watch(ctx.Done())) })
	end(p.forwardReplies())

	code, reason := closingOf(context.Cause(ctx))
	_ = conn.Close(code, strings.ToValidUTF8(reason[:min(len(reason), maxReasonBytes)], "")) // the client may have gone
	return nil
}

type pipe struct {
	ctx     context.Context
	conn    *websocket.Conn
	stream  tarryv1.TranslationService_TranslateClient
	timeout time.Duration
	sending atomic.Bool // to the stream, which blocks while its window is full
}

// forwardRequests returns why the stream must end.
func (p *pipe) forwardRequests() error {
	for {
		message, err := p.read()
		if err != nil {
			return err
		}
		request := new(tarryv1.TranslateRequest)
		if err := protojson.Unmarshal(message, request); err != nil {
			return badRequest("not a TranslateRequest: %v", err)
		}
		p.sending.Store(true)
		_ = p.stream.Send(request) // if the stream has ended, forwardReplies passes on its last replies, and why
		p.sending.Store(false)
	}
}

// watch returns an error if the client leaves while it is not being read. Only a write can tell that.
func (p *pipe) watch(done <-chan struct{}) error {
	for tick := time.Tick(pingEvery); ; {
		select {
		case <-done:
			return nil
		case <-tick:
		}
		if p.sending.Load() {
			ctx, cancel := context.WithTimeout(p.ctx, pingEvery)
			err := p.conn.Ping(ctx)
			cancel()
			if err != nil && !errors.Is(err, context.DeadlineExceeded) { // nobody is there to read the pong
				return err
			}
		}
	}
}

// read waits as long as it takes for a message to begin, but not for it to end.
func (p *pipe) read() ([]byte, error) {
	ctx, cancel := context.WithCancel(p.ctx)
	defer cancel()
	_, message, err := p.conn.Reader(ctx)
	if err != nil {
		return nil, err
	}
	defer time.AfterFunc(p.timeout, cancel).Stop()
	return io.ReadAll(message)
}

// forwardReplies returns why the stream has ended.
func (p *pipe) forwardReplies() error {
	for {
		reply, err := p.stream.Recv()
		if err == nil {
			err = p.write(reply)
		}
		if err != nil {
			return err
		}
	}
}

func (p *pipe) write(reply *tarryv1.TranslateResponse) error {
	message, err := protojson.Marshal(reply)
	if err != nil {
		return fmt.Errorf("encoding a reply: %w", err)
	}
	ctx, cancel := context.WithTimeout(p.ctx, p.timeout)
	defer cancel()
	return p.conn.Write(ctx, websocket.MessageText, message)
}

func closingOf(err error) (websocket.StatusCode, string) {
	switch f := failureOf(err); f.status {
	case http.StatusBadRequest:
		return websocket.StatusInvalidFramePayloadData, f.message
	case http.StatusForbidden:
		return websocket.StatusPolicyViolation, f.message
	case http.StatusTooManyRequests:
		return websocket.StatusTryAgainLater, f.message
	case http.StatusServiceUnavailable:
		return websocket.StatusGoingAway, f.message
	default:
		return websocket.StatusInternalError, f.message
	}
}
