package admission

import (
	"context"
	"errors"
	"runtime"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	"github.com/tarry/tarry/internal/quota"
)

// maxFreeCalls is how many calls for the status a connection may have without a charge. A client that
// makes one at a time needs two, because a call is released a moment after its reply.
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
	// refusal is the status of a call that found no memory.
	refusal error
	// frames is nil if a program that embeds Tarry has a version of gRPC whose streams lack the methods.
	frames frameReader
	header [5]byte // of the message that is being read; it is here to save an allocation

	mu          sync.Mutex
	unsentBytes int
	unsent      quota.Grant // for those bytes, if they are too many for the call's own charge
	hasEnded    bool
	unwatchConn func() bool // nil unless it has ended with unsent replies
}

// admit runs on the goroutine that reads the connection, before gRPC buffers anything for the call.
// It leaves a refusal to the handler, because after an error here gRPC keeps the call's timer until its deadline.
func (g *Gate) admit(ctx context.Context, info *tap.Info) (context.Context, error) {
	c := &call{gate: g, caller: g.Identify(ctx, info.FullMethodName), hold: new(quota.Hold)}
	ctx, c.conn = unwrapPeer(ctx)
	c.conn.callsThisTurn++
	c.memory = g.Resources.Memory.Share(c.caller.Owner)
	if err := c.charge(quota.CallBytes + quota.HeaderBytes(info.Header)); err != nil {
		c.hold.Release()
		c.refusal = statusOf(err)
		c.conn.countRefusal(c.hold)
	}
	ctx, c.cancel = context.WithCancelCause(ctx)
	context.AfterFunc(ctx, c.end)
	return context.WithValue(ctx, callKey{}, c), nil
}

func statusOf(refusal error) error {
	return status.Error(codes.ResourceExhausted, quota.MemoryRefusal(refusal))
}

func (c *call) charge(bytes int) error {
	class := c.caller.Class
	if class == quota.Status {
		return c.chargeStatusCall(bytes)
	}
	if err := c.hold.Take(c.memory, class, bytes); err != nil {
		return err
	}
	return c.conn.account.Use(c.hold, c.memory, class)
}

// chargeStatusCall leaves the connection idle.
func (c *call) chargeStatusCall(bytes int) error {
	free := &c.conn.freeCalls
	if bytes > quota.CallBytes+quota.LongHeaderBytes || free.Load() >= maxFreeCalls {
		return c.hold.Take(c.memory, quota.Status, bytes)
	}
	free.Add(1) // Only the connection's reader adds to it.
	c.hold.OnRelease(func() { free.Add(-1) })
	return nil
}

// Classify moves a single call out of the reserve of [quota.Call], once its patience is known. Patient
// calls would otherwise keep that reserve while they wait. It does nothing to a call that no gate admitted.
func Classify(ctx context.Context, class quota.Class) error {
	c, ok := ctx.Value(callKey{}).(*call)
	if !ok {
		return nil
	}
	err := errors.Join(c.hold.Reclassify(quota.Call, class), c.conn.account.Reclassify(quota.Call, class))
	if err != nil {
		return statusOf(err)
	}
	return nil
}

// AddUnsent implements unsent.Counter.
func (c *call) AddUnsent(bytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unsentBytes += bytes
	if !c.hasEnded {
		c.unsent = c.memory.Shrink(c.unsent, 0)
		if c.unsentBytes > quota.SmallMessageBytes {
			c.unsent = c.memory.Force(c.unsentBytes)
		}
		return
	}
	if c.unsentBytes == 0 {
		c.conn.release(c.hold)
		if c.unwatchConn != nil {
			c.unwatchConn()
		}
	}
}

func (c *call) end() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hasEnded = true
	c.hold.Add(c.memory, c.unsent)
	if c.unsentBytes == 0 {
		c.conn.release(c.hold)
		return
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
