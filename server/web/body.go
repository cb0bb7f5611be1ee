package web

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
)

// freeBodyBytes of each body do not count against the bound on all, so that large uploads
// cannot lock a person out.
const freeBodyBytes = 64 << 10

// readBody reads a request's whole body, which is what lets net/http notice a client that
// leaves. The caller owes the meter a release, even after an error.
func (b *backend) readBody(w http.ResponseWriter, r *http.Request) (body []byte, m *meter, err error) {
	m = &meter{Reader: http.MaxBytesReader(w, r.Body, int64(b.cfg.MaxBodyBytes)), backend: b}
	if r.ContentLength > int64(b.cfg.MaxBodyBytes) {
		err = &http.MaxBytesError{}
	} else {
		body, err = io.ReadAll(m)
	}

	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		err = &failure{http.StatusRequestEntityTooLarge, fmt.Sprintf("the request has more than %d bytes, which is the server's --max-body-bytes", b.cfg.MaxBodyBytes)}
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		err = &failure{http.StatusRequestTimeout, fmt.Sprintf("the request did not arrive within %v", b.cfg.ClientTimeout)}
	} else if _, known := errors.AsType[*failure](err); err != nil && !known {
		err = badRequest("the request's body is broken: %v", err)
	}
	return body, m, err
}

// A meter counts what a request holds against the bound on all. It counts a body as it arrives:
// counting its declared length would let a client that sends nothing use up the bound.
type meter struct {
	io.Reader
	backend *backend
	bytes   int64
}

func (m *meter) held() int64 { return max(m.bytes-freeBodyBytes, 0) }

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	return n, cmp.Or(m.add(n), err)
}

func (m *meter) add(bytes int) error {
	before := m.held()
	m.bytes += int64(bytes)
	// A request that is alone always fits, or it could never be made.
	all := m.backend.bodies.Add(m.held() - before)
	if m.held() > 0 && all > max(int64(m.backend.limits.GetMaxQueuedBytes()), m.held()) {
		return &failure{http.StatusTooManyRequests, "the server holds too many large requests"}
	}
	return nil
}

func (m *meter) release() { m.backend.bodies.Add(-m.held()) }
