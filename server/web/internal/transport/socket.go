package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protojson"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/panics"
	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/internal/unsent"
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
	ctx, end := context.WithCancelCause(r.Context())
	defer end(nil)
	stream, err := openStream(ctx, r)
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
	maxBytes := int(maxEscapeFactor*r.Limits.GetMaxTextBytes() + messageSlackBytes)
	conn.SetReadLimit(int64(maxBytes))

	// Ending the context of a read or a write drops the connection, so they do not get the stream's.
	p := &proxy{ctx: r.Context(), request: r, conn: conn, stream: stream, timeout: r.server.ClientTimeout, maxBytes: maxBytes}
	var wg sync.WaitGroup
	defer wg.Wait()
	wg.Go(func() { end(p.recovering(p.forwardRequests)) })
	wg.Go(func() { end(p.pingWhileBlocked(ctx.Done())) })
	end(p.recovering(p.forwardReplies))

	cause := AsError(context.Cause(ctx))
	if _, isRefusal := closeCodeOfStatus[cause.Status]; isRefusal {
		r.server.countRefusal(cause.Status)
	}
	reason := strings.ToValidUTF8(cause.Message[:min(len(cause.Message), maxReasonBytes)], "")
	_ = conn.Close(cmp.Or(closeCodeOfStatus[cause.Status], websocket.StatusInternalError), reason) // The client may have gone.
	return nil
}

// openStream returns a stream that the backend has admitted. After the upgrade it would be too late for an HTTP status.
func openStream(ctx context.Context, r *Request) (tarryv1.TranslationService_TranslateClient, error) {
	status, err := r.Client.Status(ctx)
	if err != nil {
		return nil, err
	}
	if status.GetDraining() {
		return nil, Cause{Code: CodeShuttingDown}.Errorf(http.StatusServiceUnavailable, "the server is shutting down")
	}
	if err := r.Admit(quota.Stream, 0); err != nil {
		return nil, err
	}
	stream, err := tarryv1.NewTranslationServiceClient(r.Conn).Translate(ctx, grpc.ForceCodecV2(unsent.Codec()))
	if err != nil || !r.isInside {
		return stream, err
	}
	if header, _ := stream.Header(); header == nil { // The stream has ended, and Recv says why.
		_, err = stream.Recv()
	}
	return stream, err
}

// A proxy copies messages between a WebSocket and a stream.
type proxy struct {
	ctx      context.Context
	request  *Request
	conn     *websocket.Conn
	stream   tarryv1.TranslationService_TranslateClient
	timeout  time.Duration
	maxBytes int         // of a message
	sending  atomic.Bool // is true during a Send, which blocks while the stream's window is full
}

func (p *proxy) recovering(f func() error) (err error) {
	defer panics.Recover(p.request.server.Logger, func() { err = panics.ErrInternal })
	return f()
}

// forwardRequests returns why the stream must end.
func (p *proxy) forwardRequests() error {
	for {
		if err := p.forwardRequest(); err != nil {
			return err
		}
	}
}

func (p *proxy) forwardRequest() error {
	charge := new(messageCharge)
	message, err := p.read(&charge.Hold)
	request, size := new(tarryv1.TranslateRequest), len(message)
	if err == nil {
		err = p.request.parseBytes(size, func() error {
			if size > quota.SmallMessageBytes && countObjects(message) > quota.MaxListItems {
				return Errorf(http.StatusRequestEntityTooLarge, "the message has more than %d objects", quota.MaxListItems)
			}
			if err := protojson.Unmarshal(message, request); err != nil {
				return BadRequest("not a TranslateRequest: %.200v", err)
			}
			return nil
		})
	}
	if err != nil {
		charge.Release()
		return err
	}
	var out any = request
	if size >= smallBytes {
		charge.unwatch = context.AfterFunc(p.stream.Context(), charge.Release)
		out = unsent.Track(request, charge)
	}
	p.sending.Store(true)
	defer p.sending.Store(false)
	_ = p.stream.SendMsg(out) // If the stream has ended, forwardReplies passes on its last replies and the cause.
	return nil
}

// countObjects counts the objects in JSON, such as a submit's terms. Decoding takes memory for each, however
// short it is, and does so before it finds that later bytes are malformed.
func countObjects(message []byte) (objects int) {
	isInString := false
	for i := 0; i < len(message); i++ {
		switch c := message[i]; {
		case c == '\\':
			i++
		case c == '"':
			isInString = !isInString
		case c == '{' && !isInString:
			objects++
		}
	}
	return objects
}

// A messageCharge holds a long message's memory until the backend has read it, or the stream has ended.
type messageCharge struct {
	quota.Hold
	unwatch func() bool
}

// AddUnsent implements [unsent.Counter].
func (c *messageCharge) AddUnsent(bytes int) {
	if bytes < 0 {
		c.unwatch()
		c.Release()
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
func (p *proxy) read(h *quota.Hold) ([]byte, error) {
	ctx, cancel := context.WithCancel(p.ctx)
	defer cancel()
	_, message, err := p.conn.Reader(ctx)
	if err != nil {
		return nil, err
	}
	defer time.AfterFunc(p.timeout, cancel).Stop()
	return p.request.readCharged(h, message, p.maxBytes)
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
	if len(message) > smallBytes { // It stays in memory while the client does not read.
		memory := p.request.memory()
		defer memory.Release(memory.Force(len(message)))
	}
	ctx, cancel := context.WithTimeout(p.ctx, p.timeout)
	defer cancel()
	return p.conn.Write(ctx, websocket.MessageText, message)
}

var closeCodeOfStatus = map[int]websocket.StatusCode{
	http.StatusBadRequest:            websocket.StatusInvalidFramePayloadData,
	http.StatusForbidden:             websocket.StatusPolicyViolation,
	http.StatusRequestEntityTooLarge: websocket.StatusMessageTooBig,
	http.StatusTooManyRequests:       websocket.StatusTryAgainLater,
	http.StatusServiceUnavailable:    websocket.StatusGoingAway,
}
