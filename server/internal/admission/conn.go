package admission

import (
	"context"
	"net"
	"sync/atomic"

	"google.golang.org/grpc/peer"

	"github.com/tarry/tarry/internal/quota"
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
	c := &conn{Conn: accepted, account: l.resources.Accept(accepted)}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	return c, nil
}

type conn struct {
	net.Conn
	account   *quota.Conn
	ctx       context.Context // ends when it is closed
	cancel    context.CancelFunc
	freeCalls atomic.Int32 // see maxFreeCalls
}

func (c *conn) Close() error {
	c.account.Forget()
	c.cancel()
	return c.Conn.Close()
}

// LocalAddr carries the connection to its calls, to which gRPC shows nothing else of it.
func (c *conn) LocalAddr() net.Addr { return localAddr{c.Conn.LocalAddr(), c} }

type localAddr struct {
	net.Addr
	conn *conn
}

func connOf(ctx context.Context) *conn {
	p, _ := peer.FromContext(ctx)
	return p.LocalAddr.(localAddr).conn
}
