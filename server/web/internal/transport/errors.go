package transport

import (
	"cmp"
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

var errNoWorker = Cause{Code: CodeNoWorker}.Errorf(http.StatusServiceUnavailable, "the server has no language until a worker joins it")

// An Error is a failure with an HTTP status.
type Error struct {
	Status     int
	Message    string
	RetryAfter time.Duration
	Cause      Cause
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
		return &Error{Status: e.Status, Message: err.Error(), RetryAfter: e.RetryAfter, Cause: e.Cause}
	}
	if e, ok := errors.AsType[*client.Error](err); ok {
		if e.NoWorker {
			return AsError(errNoWorker) // The server has not failed, and may be asked again.
		}
		httpStatus := cmp.Or(statusOfReason[e.Reason], http.StatusInternalServerError)
		return &Error{Status: httpStatus, Message: err.Error(), RetryAfter: e.RetryAfter, Cause: causeOf(e)}
	}
	st, ok := status.FromError(err)
	if !ok {
		st = status.FromContextError(err)
	}
	httpStatus := cmp.Or(statusOfCode[st.Code()], http.StatusInternalServerError)
	return &Error{Status: httpStatus, Message: st.Message(), Cause: Cause{Code: codeOfCall[st.Code()]}}
}

var statusOfReason = map[tarryv1.ErrorReason]int{
	tarryv1.ErrorReason_ERROR_REASON_INVALID_REQUEST:      http.StatusBadRequest,
	tarryv1.ErrorReason_ERROR_REASON_UNSUPPORTED_LANGUAGE: http.StatusBadRequest,
	tarryv1.ErrorReason_ERROR_REASON_TOO_LARGE:            http.StatusBadRequest,
	tarryv1.ErrorReason_ERROR_REASON_OVERLOADED:           http.StatusTooManyRequests,
	tarryv1.ErrorReason_ERROR_REASON_RATE_LIMITED:         http.StatusTooManyRequests,
	tarryv1.ErrorReason_ERROR_REASON_SHUTTING_DOWN:        http.StatusServiceUnavailable,
}

var statusOfCode = map[codes.Code]int{
	codes.Canceled:           statusClientGone,
	codes.Unauthenticated:    http.StatusForbidden,
	codes.PermissionDenied:   http.StatusForbidden,
	codes.NotFound:           http.StatusNotFound,
	codes.FailedPrecondition: http.StatusConflict,
	codes.ResourceExhausted:  http.StatusTooManyRequests,
	codes.Unavailable:        http.StatusServiceUnavailable,
}
