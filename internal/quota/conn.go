package quota

import (
	"container/list"
	"crypto/tls"
	"net"
	"sync"
)

// A Conn accounts for a connection. While it carries work, it is charged to the owner of that work.
// At other times it is idle, and may be closed to make room for a newer one. It is safe for concurrent use.
type Conn struct {
	resources *Resources
	evict     func()

	mu          sync.Mutex
	isForgotten bool
	idle        *list.Element // nil while it is in use
	uses        int
	charge      Hold // empty unless it is in use
}

// Accept accounts for a new connection. During a flood of connections it blocks for a moment, so
// that each has time for its first request. The caller must call [Conn.Forget].
func (r *Resources) Accept(conn net.Conn) *Conn {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn() // Closing TLS writes to the peer, which may block.
	}
	c := &Conn{resources: r, evict: func() { _ = conn.Close() }} // Its server then sees it end.
	c.idle = r.idleConns.add(c.evict)
	return c
}

// Use keeps the connection open until the hold is released. If it was idle, it is charged to the
// share. Use fails as [Share.Take] does.
func (c *Conn) Use(h *Hold, memory *Share, class Class) error {
	if err := c.beginUse(memory, class); err != nil {
		return err
	}
	h.OnRelease(c.endUse)
	return nil
}

func (c *Conn) beginUse(memory *Share, class Class) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.uses == 0 {
		if err := c.charge.Take(memory, class, connBytes); err != nil {
			return err
		}
		c.resources.idleConns.remove(c.idle)
		c.idle = nil
	}
	c.uses++
	return nil
}

func (c *Conn) endUse() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.uses--
	if c.uses > 0 {
		return
	}
	c.charge.Release()
	if !c.isForgotten {
		c.idle = c.resources.idleConns.putBack(c.evict)
	}
}

// Forget notes that the connection is closed, or will be once it is out of use.
func (c *Conn) Forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.isForgotten = true
	c.resources.idleConns.remove(c.idle)
}
