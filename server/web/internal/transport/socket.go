package transport

import (
	"cmp"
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
	// A browser can set no header on a WebSocket but its subprotocols. So it offers socketProtocol, for
	// the server to choose, and keyProtocolPrefix followed by its API key in base64url.
	socketProtocol    = "tarry"
	keyProtocolPrefix = "bearer."
	// A message may be maxEscapeFactor times the longest text, which is what JSON makes of control
	// characters, and messageSlackBytes more. Up to that, a long text gets a TOO_LARGE of its own.
	maxEscapeFactor   = 6
	messageSlackBytes = 4 << 20
	// maxReasonBytes is what a close frame holds.
	maxReasonBytes = 123
	// pingInterval is how often a client that is not being read is pinged.
	pingInterval = 2 * time.Second
)

// ServeSocket joins a WebSocket to a Translate stream, with one message in each frame.
func ServeSocket(w http.ResponseWriter, r *Request) error {
	// After the upgrade it is too late for an HTTP status, so first ask whether there is room.
	status, err := r.Client.Status(r.Context())
	if err != nil {
		return err
	}
	if status.GetDraining() {
		return Errorf(http.StatusServiceUnavailable, "the server is shutting down")
	}
	ctx, end := context.WithCancelCause(r.Context())
	defer end(nil)
	stream, err := tarryv1.NewTranslationServiceClient(r.Conn).Translate(ctx)
	if err != nil {
		return err
	}
	conn, err := websocket.Accept(w, r.Request, &websocket.AcceptOptions{
		Subprotocols:       []string{socketProtocol},
		InsecureSkipVerify: true, // checkOrigin has checked it.
	})
	if err != nil {
		return nil // Accept has answered.
	}
	conn.SetReadLimit(int64(maxEscapeFactor*r.Limits.GetMaxTextBytes() + messageSlackBytes))

	// Ending the context of a read or a write drops the connection, so they do not get the stream's.
	p := &proxy{ctx: r.Context(), conn: conn, stream: stream, timeout: r.server.ClientTimeout}
	var wg sync.WaitGroup
	defer wg.Wait()
	wg.Go(func() { end(p.forwardRequests()) })
	wg.Go(func() { end(p.pingWhileBlocked(ctx.Done())) })
	end(p.forwardReplies())

	cause := AsError(context.Cause(ctx))
	reason := strings.ToValidUTF8(cause.Message[:min(len(cause.Message), maxReasonBytes)], "")
	_ = conn.Close(cmp.Or(closeCodeOfStatus[cause.Status], websocket.StatusInternalError), reason) // The client may have gone.
	return nil
}

// A proxy copies messages between a WebSocket and a stream.
type proxy struct {
	ctx     context.Context
	conn    *websocket.Conn
	stream  tarryv1.TranslationService_TranslateClient
	timeout time.Duration
	sending atomic.Bool // is true during a Send, which blocks while the stream's window is full
}

// forwardRequests returns why the stream must end.
func (p *proxy) forwardRequests() error {
	for {
		message, err := p.read()
		if err != nil {
			return err
		}
		request := new(tarryv1.TranslateRequest)
		if err := protojson.Unmarshal(message, request); err != nil {
			return BadRequest("not a TranslateRequest: %v", err)
		}
		p.sending.Store(true)
		_ = p.stream.Send(request) // If the stream has ended, forwardReplies passes on its last replies and the cause.
		p.sending.Store(false)
	}
}

// pingWhileBlocked returns an error if the client leaves while it is not being read. Only a write can detect that.
func (p *proxy) pingWhileBlocked(done <-chan struct{}) error {
	tick := time.Tick(pingInterval)
	for {
		select {
		case <-done:
			return nil
		case <-tick:
		}
		if p.sending.Load() {
			ctx, cancel := context.WithTimeout(p.ctx, pingInterval)
			err := p.conn.Ping(ctx)
			cancel()
			if err != nil && !errors.Is(err, context.DeadlineExceeded) { // A timeout is normal, since nothing reads the pong.
				return err
			}
		}
	}
}

// read returns the next message. The timeout starts only once the message has begun.
func (p *proxy) read() ([]byte, error) {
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
func (p *proxy) forwardReplies() error {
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

func (p *proxy) write(reply *tarryv1.TranslateResponse) error {
	message, err := protojson.Marshal(reply)
	if err != nil {
		return fmt.Errorf("encoding a reply: %w", err)
	}
	ctx, cancel := context.WithTimeout(p.ctx, p.timeout)
	defer cancel()
	return p.conn.Write(ctx, websocket.MessageText, message)
}

var closeCodeOfStatus = map[int]websocket.StatusCode{
	http.StatusBadRequest:         websocket.StatusInvalidFramePayloadData,
	http.StatusForbidden:          websocket.StatusPolicyViolation,
	http.StatusTooManyRequests:    websocket.StatusTryAgainLater,
	http.StatusServiceUnavailable: websocket.StatusGoingAway,
}
