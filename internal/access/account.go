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

// An Account is the rights and the spent rate that belong to a key's name. It is safe for concurrent use.
type Account struct {
	name string

	mu     sync.Mutex
	rights Rights
	bucket *rate.Limiter // holds a minute's characters; nil without a rate
	// demoted is closed when the account stops being an admin's. It is nil while it is not one.
	demoted chan struct{}
}

// Name returns the name, which is not secret.
func (a *Account) Name() string { return a.name }

// Rights returns the rights as they are now.
func (a *Account) Rights() Rights {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.rights
}

// AsAdmin reports whether the account is an admin's, and returns a channel that is closed when that ends.
func (a *Account) AsAdmin() (demoted <-chan struct{}, isAdmin bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.demoted, a.rights.Admin
}

func (a *Account) setRights(rights Rights) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case rights.Admin && !a.rights.Admin:
		a.demoted = make(chan struct{})
	case !rights.Admin && a.rights.Admin:
		close(a.demoted)
		a.demoted = nil
	}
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

// Spend charges characters against the rate, and returns a wait of zero. If too few are left it
// charges none, and returns how long to wait, or false if the rate can never allow so many.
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
	// It spends a negative amount, because cancelling a past reservation would give nothing back.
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
