package quota

import "sync"

// A Hold collects what one piece of work has taken, to release it all at once. The zero value is
// empty. It is safe for concurrent use.
type Hold struct {
	mu       sync.Mutex
	releases []func()
}

// Take adds an amount of a share to the hold. It fails as [Share.Take] does.
func (h *Hold) Take(s *Share, class Class, amount int) error {
	g, err := s.Take(class, amount)
	if err == nil {
		h.Keep(s, g)
	}
	return err
}

// Keep adds a grant to the hold.
func (h *Hold) Keep(s *Share, g Grant) { h.OnRelease(func() { s.Release(g) }) }

// OnRelease adds a function for Release to call. It must not use the hold.
func (h *Hold) OnRelease(release func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.releases = append(h.releases, release)
}

// Release gives everything back, and leaves the hold empty.
func (h *Hold) Release() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, release := range h.releases {
		release()
	}
	h.releases = nil
}
