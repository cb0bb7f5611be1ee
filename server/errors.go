package server

import (
	"cmp"
	"errors"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/server/internal/budget"
	"github.com/tarry/tarry/server/internal/request"
)

// statusOf returns the gRPC status for the error of a session. It returns nil for nil.
func statusOf(err error) error {
	switch {
	case errors.Is(err, budget.ErrTooManyStreams), errors.Is(err, budget.ErrTooManyOwnStreams):
		return status.Error(codes.ResourceExhausted, err.Error())
	case errors.Is(err, request.ErrShuttingDown):
		return status.Error(codes.Unavailable, err.Error())
	default:
		return status.FromContextError(err).Err()
	}
}

// failureStatus returns the status of a unary call whose request failed.
func failureStatus(failed *tarryv1.Error) error {
	code := cmp.Or(failureCodes[failed.GetReason()], codes.Internal)
	st, err := status.New(code, failed.GetMessage()).WithDetails(failed)
	if err != nil {
		return err
	}
	return st.Err()
}

// failureCodes has the gRPC code for each reason that is not an internal error.
var failureCodes = map[tarryv1.ErrorReason]codes.Code{
	tarryv1.ErrorReason_ERROR_REASON_INVALID_REQUEST:      codes.InvalidArgument,
	tarryv1.ErrorReason_ERROR_REASON_UNSUPPORTED_LANGUAGE: codes.InvalidArgument,
	tarryv1.ErrorReason_ERROR_REASON_TOO_LARGE:            codes.InvalidArgument,
	tarryv1.ErrorReason_ERROR_REASON_CANCELLED:            codes.Canceled,
	tarryv1.ErrorReason_ERROR_REASON_TIMED_OUT:            codes.DeadlineExceeded,
	tarryv1.ErrorReason_ERROR_REASON_SUPERSEDED:           codes.Aborted,
	tarryv1.ErrorReason_ERROR_REASON_DROPPED:              codes.Aborted,
	tarryv1.ErrorReason_ERROR_REASON_OVERLOADED:           codes.ResourceExhausted,
	tarryv1.ErrorReason_ERROR_REASON_RATE_LIMITED:         codes.ResourceExhausted,
	tarryv1.ErrorReason_ERROR_REASON_SHUTTING_DOWN:        codes.Unavailable,
}
