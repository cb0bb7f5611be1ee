// Package refusal tells the failures that concern one text from those that concern all.
package refusal

import (
	"errors"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// OfOneText reports whether a request with other text may succeed after this reply's failure.
func OfOneText(reply client.Reply) bool {
	failed, ok := errors.AsType[*client.Error](reply.Err)
	return ok && (failed.Reason == tarryv1.ErrorReason_ERROR_REASON_ENGINE_FAILED ||
		failed.Reason == tarryv1.ErrorReason_ERROR_REASON_TOO_LARGE ||
		failed.Reason == tarryv1.ErrorReason_ERROR_REASON_UNSUPPORTED_LANGUAGE && reply.Source != "") // it was detected
}
