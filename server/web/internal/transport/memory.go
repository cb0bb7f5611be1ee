package transport

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/dustin/go-humanize"

	"github.com/tarry/tarry/internal/quota"
)

const (
	// smallBytes of a header, a body or a WebSocket message are covered by the connection's memory.
	smallBytes = 16 << 10
	// usualBytes is the size beyond which a body or a message may not use a reserve.
	usualBytes = 256 << 10
)

// Owner returns whom the request is charged to.
func (r *Request) Owner() string {
	if r.Backend == nil || r.needsKey() {
		return quota.Anonymous
	}
	return r.Rights.GetName()
}

func (r *Request) memory() *quota.Share { return r.Resources.Memory.Share(r.Owner()) }

// Admit charges a request that is about to work: for its connection, its call to the backend, and
// so many bytes. That replaces the charge for its body, and lasts until the handler returns.
func (r *Request) Admit(class quota.Class, bytes int) error {
	defer r.arriving.Release()
	bytes += quota.CallBytes + headerBytes(r.Request)
	if err := r.Charge(class, bytes); err != nil {
		return err
	}
	return r.refusal(connectionOf(r.Request).account.Use(&r.connection, r.memory(), class), bytes)
}

// Detach hands over the request's charge, for work that goes on after the handler returns. The
// context has the request's API key and trace, and never ends. The caller must release the hold.
func (r *Request) Detach() (context.Context, *quota.Hold) {
	charge := r.working
	r.working = new(quota.Hold)
	return context.WithoutCancel(r.Context()), charge
}

// Charge adds to the charge of a request that has been admitted.
func (r *Request) Charge(class quota.Class, bytes int) error {
	return r.refusal(r.working.Take(r.memory(), class, bytes), bytes)
}

// KeepOpen charges the connection to an owner until the handler returns, so that it is not closed as idle.
func (r *Request) KeepOpen(owner string) error {
	return r.refusal(connectionOf(r.Request).account.Use(&r.connection, r.Resources.Memory.Share(owner), quota.Call), 0)
}

// charge adds the bytes and the connection to a hold.
func (r *Request) charge(h *quota.Hold, class quota.Class, bytes int) error {
	err := h.Take(r.memory(), class, bytes)
	if err == nil {
		err = connectionOf(r.Request).account.Use(h, r.memory(), class)
	}
	return r.refusal(err, bytes)
}

func headerBytes(r *http.Request) int { return quota.HeaderBytes(r.Header) + 2*len(r.RequestURI) }

// chargeHeader charges a header that its connection's memory does not cover.
func (r *Request) chargeHeader() error {
	if bytes := headerBytes(r.Request); bytes > smallBytes {
		return r.charge(&r.arriving, quota.Message, bytes)
	}
	return nil
}

// Parse calls parse in the request's turn at a core, with so many bytes of memory charged meanwhile.
func (r *Request) Parse(class quota.Class, bytes int, parse func() error) (err error) {
	if refused := r.Resources.Parse(r.Context(), r.Owner(), class, bytes, func() { err = parse() }); refused != nil {
		return r.refusal(refused, bytes)
	}
	return err
}

// refusal gives a status to an error of the memory's pool. It returns nil for nil.
func (r *Request) refusal(err error, bytes int) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	if total := r.arriving.Amount() + r.working.Amount() + bytes; total > r.memory().MaxAmount() {
		return Errorf(http.StatusRequestEntityTooLarge, "the request needs %s of memory; the server's --max-memory lets it take %s",
			humanize.IBytes(uint64(total)), humanize.IBytes(uint64(r.memory().MaxAmount())))
	}
	return Errorf(http.StatusTooManyRequests, "%s", quota.MemoryRefusal(err))
}

// classOfSize returns the class of a body or a message, whose patience is not known yet.
func classOfSize(bytes int) quota.Class {
	if bytes > usualBytes {
		return quota.Patient
	}
	return quota.Message
}

// checkRoom refuses a body of unusual size that would not fit now, which saves reading the start of it.
func (r *Request) checkRoom(bytes int) error {
	if bytes <= usualBytes {
		return nil
	}
	var trial quota.Hold
	defer trial.Release()
	return r.refusal(trial.Take(r.memory(), quota.Patient, bytes), bytes)
}

// readCharged reads to the end, and adds its buffer to the hold before each growth. Charging a
// declared length would let a client that sends nothing use up the memory. The reader must end
// or fail within maxBytes.
func (r *Request) readCharged(h *quota.Hold, from io.Reader, maxBytes int) ([]byte, error) {
	const firstBytes = 512
	buffer := make([]byte, 0, min(firstBytes, maxBytes+1))
	charged := 0
	for {
		n, err := from.Read(buffer[len(buffer):cap(buffer)])
		buffer = buffer[:len(buffer)+n]
		if err == io.EOF { // A WebSocket wraps the EOF of a connection that breaks within a message.
			return buffer, nil
		}
		if err != nil {
			return nil, err
		}
		if len(buffer) < cap(buffer) {
			continue
		}
		size := min(2*len(buffer), max(maxBytes, len(buffer))+1) // The last byte shows that it has ended.
		if size > smallBytes {
			if err := r.chargeBuffer(h, classOfSize(size), size-charged); err != nil {
				return nil, err
			}
			charged = size
		}
		buffer = append(make([]byte, 0, size), buffer...)
	}
}
