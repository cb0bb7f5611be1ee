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

// An engineTracker knows which engines are alive, whoever their parent is by now. Each holds a
// connection to it, which the system closes when the engine ends.
type engineTracker struct {
	harness *harness
	address string

	mu    sync.Mutex
	alive map[*os.Process]string // to the engine's name
}

func (h *harness) trackEngines() *engineTracker {
	h.tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	h.must(err)
	h.tb.Cleanup(func() { listener.Close() })
	t := &engineTracker{harness: h, address: listener.Addr().String(), alive: make(map[*os.Process]string)}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go t.track(conn)
		}
	}()
	return t
}

func (t *engineTracker) track(conn net.Conn) {
	defer conn.Close()
	var name string
	var pid int
	if _, err := fmt.Fscanln(conn, &name, &pid); err != nil {
		return
	}
	// FindProcess cannot fail on Linux. Its handle stays with this process even if the pid is reused.
	engine, _ := os.FindProcess(pid)
	t.mu.Lock()
	t.alive[engine] = name
	t.mu.Unlock()

	_, _ = io.Copy(io.Discard, conn)
	t.mu.Lock()
	delete(t.alive, engine)
	t.mu.Unlock()
}

// find waits for an engine with the name.
func (t *engineTracker) find(name string) (engine *os.Process, err error) {
	err = eventually(t.harness.ctx, func() error {
		t.mu.Lock()
		defer t.mu.Unlock()
		for engine = range t.alive {
			if t.alive[engine] == name {
				return nil
			}
		}
		return fmt.Errorf("%s has no engine", name)
	})
	return engine, err
}

func (t *engineTracker) awaitEnd(engine *os.Process) error {
	return eventually(t.harness.ctx, func() error {
		t.mu.Lock()
		defer t.mu.Unlock()
		if name, ok := t.alive[engine]; ok {
			return fmt.Errorf("the engine of %s is still running", name)
		}
		return nil
	})
}

func (t *engineTracker) awaitNone() error {
	return eventually(t.harness.ctx, func() error {
		t.mu.Lock()
		defer t.mu.Unlock()
		if len(t.alive) > 0 {
			return fmt.Errorf("the engines of %v are still running", slices.Collect(maps.Values(t.alive)))
		}
		return nil
	})
}
