package request

import "context"

// Drain refuses new requests and lets the admitted ones finish, until ctx ends. What is
// left then fails. Each session ends once its replies are read, and Drain waits for
// that too, until ctx ends. It may be called once.
func (v *Service) Drain(ctx context.Context) {
	v.draining.Store(true)
	for _, s := range v.open() {
		s.await(ctx, func() bool { return len(s.undecided) == 0 })
		s.mu.Lock()
		s.failAll(shuttingDown())
		s.mu.Unlock()
	}
	close(v.drained)
	for _, s := range v.open() {
		s.await(ctx, func() bool { return s.unreplied == 0 })
	}
}

// await blocks until done, which it calls with the lock held, or until ctx ends.
func (s *Session) await(ctx context.Context, done func() bool) {
	for {
		s.mu.Lock()
		ok := done()
		s.mu.Unlock()
		if ok || s.progress.Wait(ctx) != nil {
			return
		}
	}
}
