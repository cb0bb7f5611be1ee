package transport

import (
	"fmt"
	"net/http"

	"google.golang.org/grpc/codes"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// A Cause tells programs why a request failed, so that they need not read the message.
type Cause struct {
	Code Code `json:"code,omitempty"`
	// Limit is the bound that was passed, in the unit of the code.
	Limit int `json:"limit,omitempty"`
	// Language is the one that the failure is about.
	Language string `json:"language,omitempty"`
	// Where is the place in a file, such as "line 3".
	Where string `json:"where,omitempty"`
}

// A Code names a kind of failure. docs/http.md describes each.
type Code string

// The codes of failures.
const (
	CodeKeyRequired         Code = "key_required"
	CodeKeyInvalid          Code = "key_invalid"
	CodeOriginRefused       Code = "origin_refused"
	CodeStarting            Code = "starting"
	CodeShuttingDown        Code = "shutting_down"
	CodeNoWorker            Code = "no_worker"
	CodeOverloaded          Code = "overloaded"
	CodeTooSlow             Code = "too_slow"
	CodeTooLarge            Code = "too_large"
	CodeUnknownFormat       Code = "unknown_format"
	CodeBadEncoding         Code = "bad_encoding"
	CodeTooManySentences    Code = "too_many_sentences"
	CodeSentenceTooLong     Code = "sentence_too_long"
	CodeUnsupportedLanguage Code = "unsupported_language"
	CodeEngineDown          Code = "engine_down"
	CodeNotFetched          Code = "not_fetched"
)

// Errorf returns an [*Error] with the cause.
func (c Cause) Errorf(status int, format string, args ...any) error {
	return &Error{Status: status, Message: fmt.Sprintf(format, args...), Cause: c}
}

// CauseOrDefault returns the error's cause, or else the one that its status always has.
func (e *Error) CauseOrDefault() Cause {
	if e.Cause.Code == "" {
		return Cause{Code: codeOfStatus[e.Status]}
	}
	return e.Cause
}

var codeOfStatus = map[int]Code{
	http.StatusRequestTimeout:        CodeTooSlow,
	http.StatusRequestEntityTooLarge: CodeTooLarge,
	http.StatusTooManyRequests:       CodeOverloaded,
}

var codeOfCall = map[codes.Code]Code{codes.Unauthenticated: CodeKeyInvalid, codes.Unavailable: CodeShuttingDown}

// causeOf returns the cause of a translation's failure.
func causeOf(e *client.Error) Cause {
	switch {
	case e.NotFetched:
		return Cause{Code: CodeNotFetched}
	case e.Reason == tarryv1.ErrorReason_ERROR_REASON_ENGINE_FAILED && !e.TextSpecific:
		return Cause{Code: CodeEngineDown}
	case e.Reason == tarryv1.ErrorReason_ERROR_REASON_SHUTTING_DOWN:
		return Cause{Code: CodeShuttingDown}
	case e.Reason == tarryv1.ErrorReason_ERROR_REASON_UNSUPPORTED_LANGUAGE:
		return Cause{Code: CodeUnsupportedLanguage}
	}
	return Cause{}
}
