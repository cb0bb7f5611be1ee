package server

import (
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
	st, err := status.New(codeOf(failed.GetReason()), failed.GetMessage()).WithDetails(failed)
	if err != nil {
		return err
	}
	return st.Err()
}

func codeOf(reason tarryv1.ErrorReason) codes.Code {
	switch reason {
	case tarryv1.ErrorReason_ERROR_REASON_INVALID_REQUEST,
		tarryv1.ErrorReason_ERROR_REASON_UNSUPPORTED_LANGUAGE,
		tarryv1.ErrorReason_ERROR_REASON_TOO_LARGE:
		return codes.InvalidArgument
	case tarryv1.ErrorReason_ERROR_REASON_CANCELLED:
		return codes.Canceled
	case tarryv1.ErrorReason_ERROR_REASON_TIMED_OUT:
		return codes.DeadlineExceeded
	case tarryv1.ErrorReason_ERROR_REASON_SUPERSEDED, tarryv1.ErrorReason_ERROR_REASON_DROPPED:
		return codes.Aborted
	case tarryv1.ErrorReason_ERROR_REASON_OVERLOADED, tarryv1.ErrorReason_ERROR_REASON_RATE_LIMITED:
		return codes.ResourceExhausted
	case tarryv1.ErrorReason_ERROR_REASON_SHUTTING_DOWN:
		return codes.Unavailable
	default:
		return codes.Internal
	}
}
