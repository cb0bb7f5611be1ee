package transport

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// statusClientGone is nginx's status for a request whose client has left. Only the log sees it.
const statusClientGone = 499

var (
	errNoWorker   = Errorf(http.StatusServiceUnavailable, "the server has no language until a worker joins it")
	errOverBudget = Errorf(http.StatusTooManyRequests, "the server holds too many large requests")
)

// An Error is a failure with an HTTP status.
type Error struct {
	Status     int
	Message    string
	RetryAfter time.Duration
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an [*Error].
func Errorf(status int, format string, args ...any) error {
	return &Error{Status: status, Message: fmt.Sprintf(format, args...)}
}

// BadRequest returns an [*Error] with status 400.
func BadRequest(format string, args ...any) error {
	return Errorf(http.StatusBadRequest, format, args...)
}

// AsError gives a status to any error: a handler's own, a translation's, or a gRPC call's.
func AsError(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return &Error{Status: e.Status, Message: err.Error(), RetryAfter: e.RetryAfter}
	}
	if e, ok := errors.AsType[*client.Error](err); ok {
		if e.NoWorker {
			return AsError(errNoWorker) // The server has not failed, and may be asked again.
		}
		return &Error{Status: statusOfReason(e.Reason), Message: err.Error(), RetryAfter: e.RetryAfter}
	}
	st, ok := status.FromError(err)
	if !ok {
		st = status.FromContextError(err)
	}
	return &Error{Status: statusOfCode(st.Code()), Message: st.Message()}
}

func statusOfReason(reason tarryv1.ErrorReason) int {
	switch reason {
	case tarryv1.ErrorReason_ERROR_REASON_INVALID_REQUEST,
		tarryv1.ErrorReason_ERROR_REASON_UNSUPPORTED_LANGUAGE,
		tarryv1.ErrorReason_ERROR_REASON_TOO_LARGE:
		return http.StatusBadRequest
	case tarryv1.ErrorReason_ERROR_REASON_OVERLOADED, tarryv1.ErrorReason_ERROR_REASON_RATE_LIMITED:
		return http.StatusTooManyRequests
	case tarryv1.ErrorReason_ERROR_REASON_SHUTTING_DOWN:
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}

func statusOfCode(code codes.Code) int {
	switch code {
	case codes.Canceled:
		return statusClientGone
	case codes.Unauthenticated, codes.PermissionDenied:
		return http.StatusForbidden
	case codes.NotFound:
		return http.StatusNotFound
	case codes.FailedPrecondition:
		return http.StatusConflict
	case codes.ResourceExhausted:
		return http.StatusTooManyRequests
	case codes.Unavailable:
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}
