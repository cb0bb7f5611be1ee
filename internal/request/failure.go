package request

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/overlap"
	"github.com/tarry/tarry/scheduler"
)

// retryAfter is short enough to keep a small queue fed, and long enough that refusing
// a full window four times a second costs little.
const retryAfter = 250 * time.Millisecond

// maxMessageBytes bounds an error or a warning, which may come from an engine.
const maxMessageBytes = 1 << 10

func failure(reason tarryv1.ErrorReason, format string, args ...any) *tarryv1.Error {
	return &tarryv1.Error{Reason: reason, Message: clip(fmt.Sprintf(format, args...), maxMessageBytes)}
}

func invalid(format string, args ...any) *tarryv1.Error {
	return failure(tarryv1.ErrorReason_ERROR_REASON_INVALID_REQUEST, format, args...)
}

func unsupported(format string, args ...any) *tarryv1.Error {
	return failure(tarryv1.ErrorReason_ERROR_REASON_UNSUPPORTED_LANGUAGE, format, args...)
}

func tooLarge(format string, args ...any) *tarryv1.Error {
	e := failure(tarryv1.ErrorReason_ERROR_REASON_TOO_LARGE, format, args...)
	e.TextSpecific = true
	return e
}

func engineFailed(format string, args ...any) *tarryv1.Error {
	return failure(tarryv1.ErrorReason_ERROR_REASON_ENGINE_FAILED, format, args...)
}

func cancelled() *tarryv1.Error {
	return failure(tarryv1.ErrorReason_ERROR_REASON_CANCELLED, "the request was cancelled")
}

func superseded() *tarryv1.Error {
	return failure(tarryv1.ErrorReason_ERROR_REASON_SUPERSEDED, "a newer request with the same key took its place")
}

func dropped(rule overlap.Rule) *tarryv1.Error {
	return failure(tarryv1.ErrorReason_ERROR_REASON_DROPPED, "older requests with the same key keep their places (%v)", rule)
}

func timedOut(timeout time.Duration) *tarryv1.Error {
	return failure(tarryv1.ErrorReason_ERROR_REASON_TIMED_OUT, "no translation within %v", timeout)
}

func shuttingDown() *tarryv1.Error {
	return failure(tarryv1.ErrorReason_ERROR_REASON_SHUTTING_DOWN, "%v", ErrShuttingDown)
}

func overloaded() *tarryv1.Error {
	e := failure(tarryv1.ErrorReason_ERROR_REASON_OVERLOADED, "%v", scheduler.ErrFull)
	e.RetryAfter = durationpb.New(retryAfter)
	return e
}

// notAdmitted explains why the scheduler refused a request's sentences.
func notAdmitted(err error, sentences int) *tarryv1.Error {
	switch {
	case errors.Is(err, scheduler.ErrFull):
		return overloaded()
	case errors.Is(err, scheduler.ErrTooMany):
		return tooLarge("the text has %d sentences: %v", sentences, err)
	default: // the client went away during a wrap
		return cancelled()
	}
}

// clip returns at most the first n bytes of s, as valid UTF-8. Anything else in a reply
// would end the stream.
func clip(s string, n int) string {
	if len(s) > n {
		s = strings.Clone(s[:n])
	}
	return strings.ToValidUTF8(s, "")
}
