package quota

import (
	"context"
	"slices"
)

type waiter struct {
	share   *Share
	class   Class
	amount  int
	granted chan Grant // holds one
}

// Wait is like [Share.Take], but blocks until there is room. It fails with [ErrTooLarge] or ctx's error.
func (s *Share) Wait(ctx context.Context, class Class, amount int) (Grant, error) {
	if amount > s.MaxAmount() {
		return s.Take(class, amount)
	}
	p := s.pool
	w := &waiter{share: s, class: class, amount: amount, granted: make(chan Grant, 1)}
	p.mu.Lock()
	p.waiters = append(p.waiters, w)
	p.serveWaiters()
	p.mu.Unlock()

	select {
	case g := <-w.granted:
		return g, nil
	case <-ctx.Done():
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.Index(p.waiters, w)
	if i < 0 {
		return <-w.granted, nil // It was granted just as ctx ended.
	}
	p.waiters = slices.Delete(p.waiters, i, i+1)
	return 0, ctx.Err()
}

// serveWaiters grants the waits that fit, the best first. The caller holds the lock.
func (p *Pool) serveWaiters() {
	for {
		best, bestPart := -1, common
		for i, w := range p.waiters {
			if from, ok := w.share.find(w.class, w.amount); ok && (best < 0 || w.goesBefore(p.waiters[best])) {
				best, bestPart = i, from
			}
		}
		if best < 0 {
			return
		}
		w := p.waiters[best]
		p.waiters = slices.Delete(p.waiters, best, best+1)
		p.served++
		w.share.lastServed = p.served
		w.granted <- w.share.add(bestPart, w.amount)
	}
}

// goesBefore reports whether w goes before one that has waited longer. The owners' turns come
// before the class, or else two owners could keep a third's patient work waiting for ever.
func (w *waiter) goesBefore(earlier *waiter) bool {
	if w.share.lastServed != earlier.share.lastServed {
		return w.share.lastServed < earlier.share.lastServed
	}
	return w.class > earlier.class
}
