package fleet

import (
	"sync"
	"time"
)

// A brokerProbe tracks the echoes that a dispatcher sends itself through the broker. When they stop,
// the broker or the dispatcher has stalled, and so a worker that is silent may still be alive.
type brokerProbe struct {
	maxGap time.Duration // the longest pause between two echoes that is not a stall

	mu        sync.Mutex
	lastEcho  time.Time
	recovered time.Time // when the latest stall ended
}

func (p *brokerProbe) onEcho() {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if !p.lastEcho.IsZero() && now.Sub(p.lastEcho) > p.maxGap {
		p.recovered = now
	}
	p.lastEcho = now
}

// healthySince reports whether the echoes have kept coming since t.
func (p *brokerProbe) healthySince(t time.Time) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Since(p.lastEcho) <= p.maxGap && p.recovered.Before(t)
}
