package quota

import (
	"errors"
	"sync"
	"sync/atomic"
)

var (
	// ErrFull means that the pool has no room now.
	ErrFull = errors.New("the pool is full")
	// ErrShareFull means that the pool has room, but not for this owner.
	ErrShareFull = errors.New("the share is full")
	// ErrTooLarge means that the amount would not fit an empty pool.
	ErrTooLarge = errors.New("the amount is larger than a share")
)

// reserveDivisor makes the six reserves add up to half of the common part.
const reserveDivisor = 12

// A Pool is an amount of one resource: a common part, and on top of it a reserve for each class.
// It is safe for concurrent use, and so are its shares.
type Pool struct {
	common, reserve int
	refusals        atomic.Uint64

	mu      sync.Mutex
	used    [exempt]int       // by part
	shares  map[string]*Share // never removed, since there is one for each name of an API key
	waiters []*waiter         // in order of arrival; none of them fits
	served  uint64            // how many waits have been granted
}

// NewPool returns a pool with so large a common part, and reserves of a twelfth of that.
func NewPool(limit int) *Pool { return newPool(limit, limit/reserveDivisor) }

func newPool(common, reserve int) *Pool {
	return &Pool{common: common, reserve: reserve, shares: make(map[string]*Share)}
}

// Used returns how much has been taken, from all parts.
func (p *Pool) Used() (total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, used := range p.used {
		total += used
	}
	return total
}

// Refusals returns how often [Share.Take] has failed.
func (p *Pool) Refusals() uint64 { return p.refusals.Load() }

func (p *Pool) limit(of part) int {
	if of == common {
		return p.common
	}
	return p.reserve
}

// A Share is one owner's use of a pool. Of each part, an owner may hold as much as it leaves free:
// half if it is alone, a quarter beside one that has half, and so on.
type Share struct {
	pool  *Pool
	owner string

	held       [exempt]int // by part
	lastServed uint64      // the pool's count at the owner's latest wait
}

// Share returns an owner's share. The owner "" is everyone on a server without API keys, and may
// take the whole pool.
func (p *Pool) Share(owner string) *Share {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shares[owner] == nil {
		p.shares[owner] = &Share{pool: p, owner: owner}
	}
	return p.shares[owner]
}

// Owner returns whose share it is.
func (s *Share) Owner() string { return s.owner }

func (s *Share) isUnlimited() bool { return s.owner == "" }

// MaxAmount returns the most that the owner can ever hold of the common part.
func (s *Share) MaxAmount() int {
	if s.isUnlimited() {
		return s.pool.common
	}
	return max(s.pool.common/2, 1)
}

// Take takes an amount from the common part, or else from the class's reserve. It fails with
// [ErrFull], [ErrShareFull] or [ErrTooLarge]. The caller must release the grant, once.
func (s *Share) Take(class Class, amount int) (Grant, error) {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	if from, ok := s.find(class, amount); ok {
		return s.add(from, amount), nil
	}
	s.pool.refusals.Add(1)
	switch {
	case amount > s.MaxAmount():
		return 0, ErrTooLarge
	case s.pool.used[common]+amount <= s.pool.common:
		return 0, ErrShareFull
	}
	return 0, ErrFull
}

// TakeOrExempt takes an amount from the common part if there is room, and otherwise exempts it.
func (s *Share) TakeOrExempt(amount int) Grant {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	if s.fits(common, amount) {
		return s.add(common, amount)
	}
	return Exempt(amount)
}

// Force takes an amount even if there is no room, so it is for what exists already. An owner that
// goes beyond its share takes no room from the others, and gets less of every part until it is back.
func (s *Share) Force(amount int) Grant {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	if s.isUnlimited() || s.fits(common, amount) {
		return s.add(common, amount)
	}
	return s.add(overdraft, amount)
}

// IsOverdrawn reports whether [Share.Force] has taken the owner beyond its share.
func (s *Share) IsOverdrawn() bool {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	return s.held[overdraft] > 0 || s.pool.used[common] > s.pool.common
}

// Release gives a grant back.
func (s *Share) Release(g Grant) { s.Shrink(g, 0) }

// Shrink gives back all of a grant that exceeds an amount, and returns the rest.
func (s *Share) Shrink(g Grant, amount int) Grant {
	if amount >= g.Amount() {
		return g
	}
	if !g.IsExempt() {
		s.pool.mu.Lock()
		defer s.pool.mu.Unlock()
		s.add(g.part(), amount-g.Amount())
		s.pool.serveWaiters()
	}
	return newGrant(g.part(), amount)
}

// find returns the part that has room for an amount. Like fits and add, it needs the pool's lock.
func (s *Share) find(class Class, amount int) (from part, ok bool) {
	// Anyone may watch the health for ever, which must not use up the share of callers whose key is yet to be read.
	isReserveOnly := class == Status && s.owner == Anonymous
	if !isReserveOnly && s.fits(common, amount) {
		return common, true
	}
	return part(class), s.fits(part(class), amount)
}

func (s *Share) fits(in part, amount int) bool {
	left := s.pool.limit(in) - s.pool.used[in] - amount
	held := s.held[in] + s.held[overdraft] + amount
	// An owner that holds nothing may take the last unit, which could otherwise never be used.
	return amount == 0 || left >= 0 && (s.isUnlimited() || held <= max(left, 1))
}

func (s *Share) add(to part, amount int) Grant {
	s.held[to] += amount
	s.pool.used[to] += amount
	return newGrant(to, amount)
}
