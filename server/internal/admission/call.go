package admission

import (
	"context"
	"runtime"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	"github.com/tarry/tarry/internal/quota"
)

// maxFreeCalls is how many calls for the status a connection may have when there is no memory for
// them. One more than a client needs, because a call is released a moment after its reply.
const maxFreeCalls = 2

type callKey struct{}

// A call is charged from the arrival of its headers until it has ended and its last reply has left.
type call struct {
	gate   *Gate
	caller Caller
	conn   *conn
	memory *quota.Share
	hold   *quota.Hold
	cancel context.CancelCauseFunc

	mu          sync.Mutex
	unsentBytes int
	hasEnded    bool
	unwatchConn func() bool // nil unless it has ended with unsent replies
}

// admit runs on the goroutine that reads the connection, before gRPC buffers anything for the call.
func (g *Gate) admit(ctx context.Context, info *tap.Info) (context.Context, error) {
	c := &call{gate: g, caller: g.Identify(ctx, info.FullMethodName), conn: connOf(ctx), hold: new(quota.Hold)}
	c.memory = g.Resources.Memory.Share(c.caller.Owner)
	if err := c.charge(quota.CallBytes + quota.HeaderBytes(info.Header)); err != nil {
		c.hold.Release()
		return ctx, status.Error(codes.ResourceExhausted, quota.MemoryRefusal(err))
	}
	ctx, c.cancel = context.WithCancelCause(ctx)
	context.AfterFunc(ctx, c.end)
	return context.WithValue(ctx, callKey{}, c), nil
}

func (c *call) charge(bytes int) error {
	class := c.caller.Class
	if class == quota.Status && bytes <= quota.CallBytes+quota.LongHeaderBytes {
		free := &c.conn.freeCalls
		if free.Add(1) <= maxFreeCalls {
			c.hold.OnRelease(func() { free.Add(-1) })
			return nil
		}
		free.Add(-1)
	}
	if err := c.hold.Take(c.memory, class, bytes); err != nil || class == quota.Status {
		return err
	}
	return c.conn.account.Use(c.hold, c.memory, class)
}

// AddUnsent implements unsent.Counter.
func (c *call) AddUnsent(bytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unsentBytes += bytes
	if c.hasEnded && c.unsentBytes == 0 {
		c.hold.Release()
		if c.unwatchConn != nil {
			c.unwatchConn()
		}
	}
}

func (c *call) end() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hasEnded = true
	if c.unsentBytes == 0 {
		c.hold.Release()
		return
	}
	if c.unsentBytes > quota.SmallMessageBytes {
		c.hold.Keep(c.memory, c.memory.Force(c.unsentBytes))
	}
	// gRPC does not always free a reply that it drops, so the end of the connection, or else the
	// collection of the reply, stands in for that.
	hold := c.hold
	c.unwatchConn = context.AfterFunc(c.conn.ctx, hold.Release)
	runtime.AddCleanup(c, func(unwatchConn func() bool) {
		unwatchConn()
		hold.Release()
	}, c.unwatchConn)
}
