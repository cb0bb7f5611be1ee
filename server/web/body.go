package web

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"os"
	"sync"
	"time"
)

const (
	// freeBodyBytes of each body do not count against the bound on all, so that large uploads
	// cannot lock a person out.
	freeBodyBytes = 64 << 10
	// keylessTimeout bounds a body that may turn out to hold no key.
	keylessTimeout = 10 * time.Second
)

// readBody reads a request's whole body, which is what lets net/http notice a client that leaves.
func (b *backend) readBody(w http.ResponseWriter, r *http.Request, m *meter, keyless bool) (body []byte, err error) {
	timeout, advice := b.cfg.ClientTimeout, ""
	if keyless && timeout > keylessTimeout && r.ContentLength != 0 {
		timeout, advice = keylessTimeout, "; with the API key in its Authorization header, it would have longer"
		// net/http lifts the deadline at the body's end.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(timeout)) // if it fails, so does the read
	}
	m.Reader = http.MaxBytesReader(w, r.Body, int64(b.cfg.MaxBodyBytes))
	if r.ContentLength > int64(b.cfg.MaxBodyBytes) {
		err = &http.MaxBytesError{}
	} else {
		body, err = io.ReadAll(m)
	}

	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		err = fail(http.StatusRequestEntityTooLarge, "the request has more than %d bytes, which is the server's --max-body-bytes", b.cfg.MaxBodyBytes)
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		err = fail(http.StatusRequestTimeout, "the request did not arrive within %v%s", timeout, advice)
	} else if _, known := errors.AsType[*failure](err); err != nil && !known {
		err = badRequest("the request's body is broken: %v", err)
	}
	return body, err
}

// bodies is what the requests that are being handled hold.
type bodies struct {
	// limit bounds them all, and share those of one owner. Requests whose keys are not known yet
	// have the owner "".
	limit, share int64

	mu      sync.Mutex
	all     int64
	byOwner map[string]int64
}

// add changes what a request holds, and reports whether that fits. A request that is alone
// always does, or it could never be made.
func (b *bodies) add(owner string, before, after int64) bool {
	if before == after {
		return true
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.all += after - before
	b.byOwner[owner] += after - before
	return b.all <= max(b.limit, after) && b.byOwner[owner] <= max(b.share, after)
}

// A meter counts what a request holds. It counts a body as it arrives: counting its declared
// length would let a client that sends nothing use up the bound.
type meter struct {
	io.Reader
	bodies *bodies
	owner  string
	bytes  int
}

func (m *meter) held() int64 { return int64(max(m.bytes-freeBodyBytes, 0)) }

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	return n, cmp.Or(m.add(n), err)
}

func (m *meter) add(bytes int) error {
	before := m.held()
	if m.bytes += bytes; !m.bodies.add(m.owner, before, m.held()) {
		return fail(http.StatusTooManyRequests, "the server holds too many large requests")
	}
	return nil
}

func (m *meter) moveTo(owner string) error {
	bytes := m.bytes
	m.release()
	m.owner = owner
	return m.add(bytes)
}

func (m *meter) release() {
	m.bodies.add(m.owner, m.held(), 0)
	m.bytes = 0
}
