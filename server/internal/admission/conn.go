package admission

import (
	"bufio"
	"context"
	"net"
	"runtime"
	"sync"
	"sync/atomic"

	"google.golang.org/grpc/peer"

	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/internal/wake"
)

const (
	// maxRefusals is how many of a connection's refused calls may await their answers. At that, it is not read.
	maxRefusals = 4
	// callsPerTurn is how many calls a connection's reader begins before it lets other goroutines run. In a whole
	// time slice it would begin hundreds, and gRPC would keep them all until its writer had a turn.
	callsPerTurn = 4
	// readBufferBytes replaces gRPC's own buffer, so that reading can stop between any two frames.
	readBufferBytes = 32 << 10
)

// Listener wraps a listener, so that its connections are accounted for.
func (g *Gate) Listener(l net.Listener) net.Listener { return listener{l, g.Resources} }

type listener struct {
	net.Listener
	resources *quota.Resources
}

func (l listener) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &conn{
		Conn: accepted, account: l.resources.Accept(accepted),
		reader: bufio.NewReaderSize(accepted, readBufferBytes), refusalAnswered: wake.NewSignal(),
	}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	return c, nil
}

type conn struct {
	net.Conn
	reader  *bufio.Reader
	account *quota.Conn
	ctx     context.Context // ends when it is closed, or a write has failed
	cancel  context.CancelFunc

	callsThisTurn   int          // Only its reader uses this.
	freeCalls       atomic.Int32 // see maxFreeCalls
	refusals        atomic.Int32 // see maxRefusals
	refusalAnswered wake.Signal

	mu         sync.Mutex
	isWriting  bool
	afterWrite []func()
}

func (c *conn) Read(p []byte) (int, error) {
	if c.callsThisTurn >= callsPerTurn {
		c.callsThisTurn = 0
		runtime.Gosched()
	}
	for c.refusals.Load() >= maxRefusals {
		if c.refusalAnswered.Wait(c.ctx) != nil {
			return 0, net.ErrClosed
		}
	}
	return c.reader.Read(p)
}

// countRefusal counts a refused call until its hold is released.
func (c *conn) countRefusal(h *quota.Hold) {
	c.refusals.Add(1)
	h.OnRelease(func() {
		c.refusals.Add(-1)
		c.refusalAnswered.Notify()
	})
}

func (c *conn) Write(p []byte) (int, error) {
	c.setWriting(true)
	defer c.setWriting(false)
	n, err := c.Conn.Write(p)
	if err != nil {
		c.cancel() // No refusal can be answered now, and gRPC closes the connection only once Read has returned.
	}
	return n, err
}

func (c *conn) setWriting(isWriting bool) {
	c.mu.Lock()
	due := c.afterWrite
	c.isWriting, c.afterWrite = isWriting, nil
	c.mu.Unlock()
	for _, f := range due {
		f()
	}
}

// release releases the hold of a call that has ended, once no write is blocked. gRPC keeps a call
// until it has written its status, and sets no bound on how many wait for that.
func (c *conn) release(h *quota.Hold) {
	c.mu.Lock()
	isWriting := c.isWriting
	if isWriting {
		c.afterWrite = append(c.afterWrite, h.Release)
	}
	c.mu.Unlock()
	if !isWriting {
		h.Release()
	}
}

func (c *conn) Close() error {
	c.account.NoteClosed()
	c.cancel()
	return c.Conn.Close()
}

// LocalAddr carries the connection to its calls, to which gRPC shows nothing else of it.
func (c *conn) LocalAddr() net.Addr { return localAddr{c.Conn.LocalAddr(), c} }

type localAddr struct {
	net.Addr
	conn *conn
}

// unwrapPeer returns a call's connection, and a context whose peer has the address's usual type again.
func unwrapPeer(ctx context.Context) (context.Context, *conn) {
	wrapped, _ := peer.FromContext(ctx)
	address := wrapped.LocalAddr.(localAddr)
	plain := *wrapped
	plain.LocalAddr = address.Addr
	return peer.NewContext(ctx, &plain), address.conn
}
