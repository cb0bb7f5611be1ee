package transport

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
	// freeBodyBytes of each request do not count against the budget, so that large uploads cannot lock out short texts.
	freeBodyBytes = 64 << 10
	// unauthenticatedTimeout bounds the arrival of a body that may turn out to hold no API key.
	unauthenticatedTimeout = 10 * time.Second
)

// WithBody wraps a handler that needs the backend, an API key, and the fields that parse finds in
// the body. If the headers have no API key, the one that parse returns is used.
func WithBody[T any](
	parse func(r *http.Request, body []byte) (fields T, apiKey string, err error),
	h func(http.ResponseWriter, *Request, T) error,
) Handler {
	return WithBackend(func(w http.ResponseWriter, r *Request) error {
		if r.headerKey() != "" {
			if err := r.Authenticate(); err != nil {
				return err
			}
		}
		defer r.release()
		body, err := r.readBody(w)
		if err != nil {
			return err
		}
		fields, apiKey, err := parse(r.Request, body)
		if err != nil {
			return err
		}
		if r.needsKey() {
			if err := r.authenticate(apiKey); err != nil {
				return err
			}
			r.release() // The body moves from the share of unknown keys to that of its own.
			if err := r.Hold(len(body)); err != nil {
				return err
			}
		}
		return h(w, r, fields)
	})
}

func (r *Request) needsKey() bool { return r.KeyRequired && r.Rights == nil }

// readBody reads the whole body. Only after that does net/http notice a client that leaves.
func (r *Request) readBody(w http.ResponseWriter) (body []byte, err error) {
	limit := int64(r.server.MaxBodyBytes)
	timeout, advice := r.server.ClientTimeout, ""
	if r.needsKey() && timeout > unauthenticatedTimeout && r.ContentLength != 0 {
		timeout, advice = unauthenticatedTimeout, "; with the API key in its Authorization header, it would have longer"
		// net/http lifts the deadline at the body's end. If setting it fails, so does the read.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(timeout))
	}
	if r.ContentLength <= limit {
		body, err = io.ReadAll(countingReader{http.MaxBytesReader(w, r.Body, limit), r})
	}

	_, isTooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case isTooLarge || r.ContentLength > limit:
		return nil, Errorf(http.StatusRequestEntityTooLarge,
			"the request has more than %d bytes, which is the server's --max-body-bytes", limit)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, Errorf(http.StatusRequestTimeout, "the request did not arrive within %v%s", timeout, advice)
	case err != nil && !errors.Is(err, errOverBudget):
		return nil, BadRequest("the request's body is broken: %v", err)
	}
	return body, err
}

// A countingReader counts a body as it arrives. Counting its declared length would let a client
// that sends nothing use up the budget.
type countingReader struct {
	body    io.Reader
	request *Request
}

func (c countingReader) Read(p []byte) (int, error) {
	n, err := c.body.Read(p)
	return n, cmp.Or(c.request.Hold(n), err)
}

// Hold counts memory against the budget until the handler of [WithBody] returns. It fails if the budget is used up.
func (r *Request) Hold(bytes int) error {
	if r.heldBytes == 0 {
		r.heldFor = r.Rights.GetName()
	}
	before := max(r.heldBytes-freeBodyBytes, 0)
	r.heldBytes += bytes
	after := max(r.heldBytes-freeBodyBytes, 0)
	if before != after && !r.budget.resize(r.heldFor, int64(before), int64(after)) {
		return errOverBudget
	}
	return nil
}

func (r *Request) release() { _ = r.Hold(-r.heldBytes) }

// A bodyBudget bounds the memory of the requests that are being handled, in all and for each API key.
type bodyBudget struct {
	limit, keyLimit int64

	mu    sync.Mutex
	total int64
	byKey map[string]int64 // by the key's name, which is "" while that is unknown
}

func newBodyBudget(limit int64, hasKeys bool) *bodyBudget {
	b := &bodyBudget{limit: limit, keyLimit: limit, byKey: make(map[string]int64)}
	if hasKeys {
		b.keyLimit /= 2
	}
	return b
}

// resize changes what one request holds, and reports whether that fits. A request that is alone
// always fits, or it could never be made.
func (b *bodyBudget) resize(keyName string, before, after int64) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.total += after - before
	b.byKey[keyName] += after - before
	return b.total <= max(b.limit, after) && b.byKey[keyName] <= max(b.keyLimit, after)
}
