package quota

import "sync"

// A Hold collects what one piece of work has taken, to release it all at once. The zero value is
// empty. It is safe for concurrent use.
type Hold struct {
	mu        sync.Mutex
	grants    []heldGrant
	onRelease []func()
}

type heldGrant struct {
	Grant
	share *Share
}

// Take adds an amount of a share to the hold. It fails as [Share.Take] does.
func (h *Hold) Take(s *Share, class Class, amount int) error {
	g, err := s.Take(class, amount)
	if err == nil {
		h.Add(s, g)
	}
	return err
}

// Add adds a grant that the caller has taken.
func (h *Hold) Add(s *Share, g Grant) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.grants = append(h.grants, heldGrant{g, s})
}

// Amount returns the sum of the grants.
func (h *Hold) Amount() (sum int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, g := range h.grants {
		sum += g.Amount()
	}
	return sum
}

// Reclassify takes anew, under another class, what came from the reserve of a class. It fails as [Share.Take] does.
func (h *Hold) Reclassify(from, to Class) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	for i, old := range h.grants {
		if old.part() != part(from) {
			continue
		}
		g, err := old.share.Take(to, old.Amount())
		if err != nil {
			return err
		}
		h.grants[i].Grant = g
		old.share.Release(old.Grant)
	}
	return nil
}

// OnRelease adds a function for Release to call. It must not use the hold.
func (h *Hold) OnRelease(f func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.onRelease = append(h.onRelease, f)
}

// Release gives everything back, and leaves the hold empty.
func (h *Hold) Release() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, g := range h.grants {
		g.share.Release(g.Grant)
	}
	for _, f := range h.onRelease {
		f()
	}
	h.grants, h.onRelease = nil, nil
}
