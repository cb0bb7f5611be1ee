package web

import (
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
// leaves. The bytes count as held until release, which the caller owes even after an error.
func (b *backend) readBody(w http.ResponseWriter, r *http.Request) (body []byte, release func(), err error) {
	m := &meter{Reader: http.MaxBytesReader(w, r.Body, int64(b.cfg.MaxBodyBytes)), backend: b}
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
	return body, m.release, err
}

// A meter counts a body as it arrives. Counting its declared length would let a client that
// sends nothing use up the bound.
type meter struct {
	io.Reader
	backend *backend
	read    int64
}

func (m *meter) held() int64 { return max(m.read-freeBodyBytes, 0) }

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	before := m.held()
	m.read += int64(n)
	// A body that is alone always fits, or it could never be sent.
	all := m.backend.bodies.Add(m.held() - before)
	if m.held() > 0 && all > max(int64(m.backend.limits.GetMaxQueuedBytes()), m.held()) {
		return n, &failure{http.StatusTooManyRequests, "the server holds too many large requests"}
	}
	return n, err
}

func (m *meter) release() { m.backend.bodies.Add(-m.held()) }
