package quota

import (
	"crypto/tls"
	"net"
	"sync"
)

// A Conn accounts for a connection. While it carries work, it is charged to the owner of that work.
// At other times it is idle, and may be closed to make room for a newer one. It is safe for concurrent use.
type Conn struct {
	idle  *evictor
	entry *entry // is in none of idle's lists while the connection is in use

	mu       sync.Mutex
	isClosed bool
	uses     int
	charge   Hold // empty unless it is in use
}

// Accept accounts for a new connection. During a flood of connections it blocks, so that each has
// time for its first request. The caller must call [Conn.NoteClosed].
func (r *Resources) Accept(conn net.Conn) *Conn {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn() // Closing TLS writes to the peer, which may block.
	}
	return &Conn{idle: r.idleConns, entry: r.idleConns.add(func() { _ = conn.Close() })} // Its server then sees it end.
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
		c.idle.move(c.entry, nil)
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
	if !c.isClosed {
		c.idle.move(c.entry, &c.idle.used)
	}
}

// Reclassify does to the connection's charge what [Hold.Reclassify] does.
func (c *Conn) Reclassify(from, to Class) error { return c.charge.Reclassify(from, to) }

// NoteRefusal makes an idle connection the first to be closed, until it is used again.
func (c *Conn) NoteRefusal() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.uses == 0 && !c.isClosed {
		c.idle.move(c.entry, &c.idle.refused)
	}
}

// NoteClosed notes that the connection is closed, or will be once it is out of use.
func (c *Conn) NoteClosed() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.isClosed = true
	c.idle.move(c.entry, nil)
}
