//go:build linux

package trials

import (
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"slices"
	"sync"
)

// A census knows which engines are alive, whoever their parent is by now. Each holds a
// connection to it, which the system closes when the engine ends.
type census struct {
	lab     *lab
	address string

	mu    sync.Mutex
	alive map[*os.Process]string // to the engine's name
}

func (l *lab) census() *census {
	l.tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	l.must(err)
	l.tb.Cleanup(func() { listener.Close() })
	c := &census{lab: l, address: listener.Addr().String(), alive: make(map[*os.Process]string)}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go c.count(conn)
		}
	}()
	return c
}

func (c *census) count(conn net.Conn) {
	defer conn.Close()
	var name string
	var pid int
	if _, err := fmt.Fscanln(conn, &name, &pid); err != nil {
		return
	}
	engine, _ := os.FindProcess(pid) // it cannot fail here, and holds on to this process, not to its number
	c.mu.Lock()
	c.alive[engine] = name
	c.mu.Unlock()

	_, _ = io.Copy(io.Discard, conn)
	c.mu.Lock()
	delete(c.alive, engine)
	c.mu.Unlock()
}

// find waits for an engine with the name.
func (c *census) find(name string) (engine *os.Process, err error) {
	err = eventually(c.lab.ctx, func() error {
		c.mu.Lock()
		defer c.mu.Unlock()
		for engine = range c.alive {
			if c.alive[engine] == name {
				return nil
			}
		}
		return fmt.Errorf("%s has no engine", name)
	})
	return engine, err
}

func (c *census) awaitEnd(engine *os.Process) error {
	return eventually(c.lab.ctx, func() error {
		c.mu.Lock()
		defer c.mu.Unlock()
		if name, ok := c.alive[engine]; ok {
			return fmt.Errorf("the engine of %s lives on", name)
		}
		return nil
	})
}

func (c *census) awaitNone() error {
	return eventually(c.lab.ctx, func() error {
		c.mu.Lock()
		defer c.mu.Unlock()
		if len(c.alive) > 0 {
			return fmt.Errorf("the engines of %v live on", slices.Collect(maps.Values(c.alive)))
		}
		return nil
	})
}
