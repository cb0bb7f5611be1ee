package transport

import (
	"errors"
	"net/http"
	"os"
	"time"
)

const (
	// unauthenticatedTimeout bounds the arrival of a body that may turn out to hold no API key.
	unauthenticatedTimeout = 10 * time.Second
	// parseCopies is how many times its size a body or a message may take while it is parsed.
	parseCopies = 3
)

// A BodyFormat reads an API's bodies. Neither function may hold more than parseCopies times the body.
type BodyFormat[T any] struct {
	// FindKey returns the API key in the body, if there is one. Anyone can make it run, so it must do no other work.
	FindKey func(r *http.Request, body []byte) (string, error)
	Parse   func(r *Request, body []byte) (T, error)
}

// WithBody wraps a handler that needs the backend, an API key, and the body's fields. If the headers
// have no API key, the body's is used. The handler must call [Request.Admit] before it waits for anything.
func WithBody[T any](format BodyFormat[T], h func(http.ResponseWriter, *Request, T) error) Handler {
	return WithBackend(func(w http.ResponseWriter, r *Request) error {
		if r.headerKey() != "" {
			if err := r.Authenticate(); err != nil {
				return err
			}
		}
		body, err := r.readBody(w)
		if err != nil {
			return err
		}
		if r.needsKey() {
			if err := r.authenticateByBody(body, format.FindKey); err != nil {
				return err
			}
		}
		var fields T
		err = r.parseBytes(len(body), func() (err error) {
			fields, err = format.Parse(r, body)
			return err
		})
		if err != nil {
			return err
		}
		return h(w, r, fields)
	})
}

func (r *Request) needsKey() bool { return r.KeyRequired && r.Rights == nil }

func (r *Request) authenticateByBody(body []byte, findKey func(*http.Request, []byte) (string, error)) error {
	var apiKey string
	find := func() (err error) {
		apiKey, err = findKey(r.Request, body)
		return err
	}
	if err := r.evictUntilAdmitted(func() error { return r.parseBytes(len(body), find) }); err != nil {
		return err
	}
	return r.authenticate(apiKey)
}

// parseBytes calls parse for a body or a message of that size, in a turn unless it is small.
func (r *Request) parseBytes(size int, parse func() error) error {
	if size <= smallBytes {
		return parse()
	}
	return r.Parse(classOfSize(size), parseCopies*size, parse)
}

// readBody reads the whole body. Only after that does net/http notice a client that leaves.
func (r *Request) readBody(w http.ResponseWriter) (body []byte, err error) {
	limit := int64(r.server.MaxBodyBytes)
	timeout, advice := r.server.ClientTimeout, ""
	if r.needsKey() && timeout > unauthenticatedTimeout && r.ContentLength != 0 {
		timeout, advice = unauthenticatedTimeout, "; with the API key in its Authorization header, it would have longer"
		// net/http lifts the deadline at the body's end. If setting it fails, so does the read.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(timeout))
	}
	from, maxBytes := r.Body, r.ContentLength
	if maxBytes < 0 {
		from, maxBytes = http.MaxBytesReader(w, r.Body, limit), limit
	}
	read := func() ([]byte, error) { return r.readCharged(&r.arriving, from, int(maxBytes)) }
	switch {
	case maxBytes > limit:
	case r.needsKey():
		body, err = r.readAnonymous(w, read)
	default:
		err = r.checkRoom(int(r.ContentLength))
		if err == nil {
			body, err = read()
		}
	}

	_, isTooLarge := errors.AsType[*http.MaxBytesError](err)
	_, isRefused := errors.AsType[*Error](err)
	switch {
	case isTooLarge || r.ContentLength > limit:
		return nil, Cause{Code: CodeTooLarge, Limit: int(limit)}.Errorf(http.StatusRequestEntityTooLarge,
			"the request has more than %d bytes, which is the server's --max-body-bytes", limit)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, Errorf(http.StatusRequestTimeout, "the request did not arrive within %v%s", timeout, advice)
	case err != nil && !isRefused:
		return nil, BadRequest("the request's body is broken: %v", err)
	}
	return body, err
}
