package transport

import (
	"container/list"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/tarry/tarry/internal/quota"
)

// anonymousBodies are the bodies that hold memory while they arrive, before their API keys are
// known. They have one share. When it is full the oldest gives way, or else strangers that stall
// could shut out every client that sends its key in the body.
type anonymousBodies struct {
	mu       sync.Mutex
	arriving list.List // of *anonymousBody, the oldest first
}

type anonymousBody struct {
	controller *http.ResponseController
	element    *list.Element // is set while it holds memory and arrives
	isEvicted  bool
	released   chan struct{} // is closed when an evicted body has given its memory back
}

// readAnonymous calls read, during which the body may be evicted.
func (r *Request) readAnonymous(w http.ResponseWriter, read func() ([]byte, error)) ([]byte, error) {
	r.anonymous = &anonymousBody{controller: http.NewResponseController(w), released: make(chan struct{})}
	defer close(r.anonymous.released)
	body, err := read()
	if isEvicted := r.server.anonymous.remove(r.anonymous); isEvicted {
		r.arriving.Release()
		w.Header().Set("Connection", "close") // Its reads have been made to fail.
		return nil, Errorf(http.StatusTooManyRequests, "too many bodies have not shown an API key yet; send yours in the Authorization header")
	}
	return body, err
}

// chargeBuffer is like charge, but makes room for an anonymous body by evicting older ones.
func (r *Request) chargeBuffer(h *quota.Hold, class quota.Class, bytes int) error {
	charge := func() error { return r.charge(h, class, bytes) }
	if r.anonymous == nil {
		return charge()
	}
	r.server.anonymous.add(r.anonymous)
	return r.evictUntilAdmitted(charge)
}

// evictUntilAdmitted calls try, and again after each eviction while try is refused for lack of memory.
func (r *Request) evictUntilAdmitted(try func() error) error {
	for {
		err := try()
		refusal, isRefused := errors.AsType[*Error](err)
		if !isRefused || refusal.Status != http.StatusTooManyRequests {
			return err
		}
		evicted := r.server.anonymous.evictOlderThan(r.anonymous)
		if evicted == nil {
			return err
		}
		<-evicted.released
	}
}

func (a *anonymousBodies) add(body *anonymousBody) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if body.element == nil && !body.isEvicted {
		body.element = a.arriving.PushBack(body)
	}
}

func (a *anonymousBodies) remove(body *anonymousBody) (isEvicted bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if body.element != nil {
		a.arriving.Remove(body.element)
		body.element = nil
	}
	return body.isEvicted
}

// evictOlderThan interrupts the oldest body and returns it, unless that is the given one, or there is none.
func (a *anonymousBodies) evictOlderThan(newer *anonymousBody) *anonymousBody {
	a.mu.Lock()
	defer a.mu.Unlock()
	if newer.isEvicted || a.arriving.Len() == 0 || a.arriving.Front() == newer.element {
		return nil
	}
	oldest := a.arriving.Remove(a.arriving.Front()).(*anonymousBody)
	oldest.element, oldest.isEvicted = nil, true
	_ = oldest.controller.SetReadDeadline(time.Now()) // If it fails, so does the read.
	return oldest
}
