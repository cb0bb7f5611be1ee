package access

import (
	"math"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Rights are what the file grants a key.
type Rights struct {
	MinPatience int32
	// DefaultPatience is nil if the file gives none, and else at least MinPatience.
	DefaultPatience *int32
	// Rate is in characters a minute. Zero means no limit.
	Rate  int
	Admin bool
}

// An Amount is so much of each thing that a server has a bound on.
type Amount struct{ Streams, Sentences, Bytes int }

// An Account is a name's rights, and what it has spent and holds. It is safe for concurrent use.
type Account struct {
	name string

	mu     sync.Mutex
	rights Rights
	bucket *rate.Limiter // holds a minute's characters; nil without a rate
	held   Amount
}

// Name returns the name, which is no secret.
func (a *Account) Name() string { return a.name }

// Rights returns the rights as they are now.
func (a *Account) Rights() Rights {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.rights
}

func (a *Account) grant(rights Rights) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.rights = rights
	switch perSecond := rate.Limit(rights.Rate) / 60; {
	case rights.Rate == 0:
		a.bucket = nil
	case a.bucket == nil:
		a.bucket = rate.NewLimiter(perSecond, rights.Rate)
	default:
		a.bucket.SetLimit(perSecond)
		a.bucket.SetBurst(rights.Rate)
	}
}

// Spend takes characters from the rate, and returns zero. Or else it takes none, and returns how
// long it is until they are there, or false if they never will be.
func (a *Account) Spend(characters int) (wait time.Duration, possible bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := time.Now()
	switch {
	case a.bucket == nil || a.bucket.AllowN(now, characters):
		return 0, true
	case characters > a.rights.Rate:
		return 0, false
	}
	seconds := (float64(characters) - a.bucket.TokensAt(now)) / float64(a.bucket.Limit())
	return time.Duration(math.Ceil(seconds*1000)) * time.Millisecond, true
}

// Refund undoes a Spend.
func (a *Account) Refund(characters int) {
	// Cancelling a reservation would give back nothing once its time has passed.
	a.Spend(-characters)
}

// Left returns how many characters could be spent now. Without a rate it is zero.
func (a *Account) Left() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.bucket == nil {
		return 0
	}
	return int(a.bucket.Tokens())
}

// Hold counts an amount as held, unless something that it adds to would pass the bound.
func (a *Account) Hold(l, bound Amount) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	sum := Amount{a.held.Streams + l.Streams, a.held.Sentences + l.Sentences, a.held.Bytes + l.Bytes}
	if l.Streams > 0 && sum.Streams > bound.Streams ||
		l.Sentences > 0 && sum.Sentences > bound.Sentences ||
		l.Bytes > 0 && sum.Bytes > bound.Bytes {
		return false
	}
	a.held = sum
	return true
}

// Release undoes a Hold.
func (a *Account) Release(l Amount) { a.Hold(Amount{-l.Streams, -l.Sentences, -l.Bytes}, Amount{}) }
