// Package failure makes the errors that a request's reply can carry.
package failure

import (
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

const (
	// retryAfter is short enough to keep a small queue fed, and long enough that refusing
	// a full window four times a second costs little.
	retryAfter = 250 * time.Millisecond
	// MaxMessageBytes bounds an error or a warning, which may come from an engine.
	MaxMessageBytes = 1 << 10
)

// New returns a failure with a formatted message.
func New(reason tarryv1.ErrorReason, format string, args ...any) *tarryv1.Error {
	return &tarryv1.Error{Reason: reason, Message: Clip(fmt.Sprintf(format, args...), MaxMessageBytes)}
}

// Invalid is for a field that is missing or malformed.
func Invalid(format string, args ...any) *tarryv1.Error {
	return New(tarryv1.ErrorReason_ERROR_REASON_INVALID_REQUEST, format, args...)
}

// Unsupported is for languages that no model translates.
func Unsupported(format string, args ...any) *tarryv1.Error {
	return New(tarryv1.ErrorReason_ERROR_REASON_UNSUPPORTED_LANGUAGE, format, args...)
}

// TooLarge is for a text that could never fit a limit.
func TooLarge(format string, args ...any) *tarryv1.Error {
	return TextSpecific(New(tarryv1.ErrorReason_ERROR_REASON_TOO_LARGE, format, args...))
}

// EngineFailed is for an engine that gave no usable answer.
func EngineFailed(format string, args ...any) *tarryv1.Error {
	return New(tarryv1.ErrorReason_ERROR_REASON_ENGINE_FAILED, format, args...)
}

// Overloaded is for a request that may succeed shortly.
func Overloaded(message string) *tarryv1.Error {
	e := New(tarryv1.ErrorReason_ERROR_REASON_OVERLOADED, "%s", message)
	e.RetryAfter = durationpb.New(retryAfter)
	return e
}

// TextSpecific marks a failure as one that other text may not meet, and returns it.
func TextSpecific(e *tarryv1.Error) *tarryv1.Error {
	e.TextSpecific = true
	return e
}

// Clip returns at most the first n bytes of s, as valid UTF-8. Invalid UTF-8 in a reply would
// end the stream.
func Clip(s string, n int) string {
	if len(s) > n {
		s = strings.Clone(s[:n])
	}
	return strings.ToValidUTF8(s, "")
}
