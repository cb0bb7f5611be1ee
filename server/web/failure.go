package web

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// statusClientGone is nginx's status for a request whose client has left. Only the log sees it.
const statusClientGone = 499

// A failure is an error as an HTTP client is told it.
type failure struct {
	status     int
	message    string
	retryAfter time.Duration
}

func (f *failure) Error() string { return f.message }

func fail(status int, format string, args ...any) error {
	return &failure{status: status, message: fmt.Sprintf(format, args...)}
}

func badRequest(format string, args ...any) error {
	return fail(http.StatusBadRequest, format, args...)
}

func unavailable(message string) error { return fail(http.StatusServiceUnavailable, "%s", message) }

func (f *failure) write(w http.ResponseWriter) {
	if f.status == http.StatusTooManyRequests || f.status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", strconv.Itoa(max(int(math.Ceil(f.retryAfter.Seconds())), 1)))
	}
	writeJSON(w, f.status, map[string]string{"error": f.message})
}

// failureOf puts any error in HTTP's terms: a route's own, a request's, or a call's.
func failureOf(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return &failure{f.status, err.Error(), f.retryAfter}
	}
	if failed, ok := errors.AsType[*client.Error](err); ok {
		return &failure{statusOfReason(failed.Reason), err.Error(), failed.RetryAfter}
	}
	st, ok := status.FromError(err)
	if !ok {
		st = status.FromContextError(err)
	}
	return &failure{status: statusOfCode(st.Code()), message: st.Message()}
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
