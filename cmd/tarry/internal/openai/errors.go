package openai

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"
)

// An errorKind says what can be done about a failed call.
type errorKind int

const (
	other       errorKind = iota // as for a call that was cancelled, or ran out of time
	unreachable                  // no connection could be made
	busy                         // the server asks to be called later
	transient                    // the call broke, and another may succeed
	badRequest                   // the same call would fail again
	notFound                     // the model or the URL is wrong
	denied                       // the key is wrong, or its quota is spent
)

// A callError is why a call failed.
type callError struct {
	kind errorKind
	// summary is in our own words, so it may be logged and shown to clients.
	summary string
	// detail is in the words of the server or the network, which may repeat the call's text. It never has the key.
	detail string
	// param is the field of the request that the server has refused, if it says.
	param string
}

func (e *callError) Error() string { return e.summary }

func (e *callError) isRetried() bool { return e.kind == busy || e.kind == transient }

// isRejection reports whether the server is there, and will not take the call as it is.
func (e *callError) isRejection() bool {
	return e.kind == badRequest || e.kind == notFound || e.kind == denied
}

func kindOf(err error) errorKind {
	if failed, ok := errors.AsType[*callError](err); ok {
		return failed.kind
	}
	return other
}

// withDetail adds the server's own words to the error of a call that had no user's text.
func withDetail(err error) error {
	if failed, ok := errors.AsType[*callError](err); ok && failed.detail != "" {
		return fmt.Errorf("%w: %.300q", err, failed.detail)
	}
	return err
}

// withTimeout is [context.WithTimeout], with a cause that a client can be shown.
func withTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the server gave no answer within %v", timeout))
}

func (c *client) connectionError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && (op.Op == "dial" || op.Op == "proxyconnect") {
		return &callError{kind: unreachable, summary: "the server cannot be reached", detail: op.Err.Error()}
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return &callError{kind: unreachable, summary: "the server's certificate is not trusted", detail: untrusted.Err.Error()}
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return &callError{kind: unreachable, summary: "the server speaks http, not https"}
	}
	return &callError{kind: transient, summary: "the connection to the server broke", detail: c.withoutKey(err.Error())}
}

// statusError describes a response whose status is not 200.
func (c *client) statusError(status int, body []byte) *callError {
	var parsed struct {
		Error   struct{ Message, Type, Param string }
		Message string // where older versions of vLLM have it
	}
	_ = json.Unmarshal(body, &parsed) // A body of another form leaves the status to speak for itself.
	e := &callError{
		summary: strings.TrimSpace(fmt.Sprintf("the server answered %d %s", status, http.StatusText(status))),
		detail:  c.withoutKey(cmp.Or(parsed.Error.Message, parsed.Message)),
		param:   parsed.Error.Param,
	}
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		e.kind = denied
		e.summary += ": " + c.keyAdvice()
		e.detail = "" // OpenAI repeats a part of the key.
	case parsed.Error.Type == "insufficient_quota": // Its status is 429, but no wait will help.
		e.kind = denied
		e.summary += ": the key's quota is spent"
	case status == http.StatusNotFound:
		e.kind = notFound
		e.summary += ": the model's name or --openai-url is wrong"
	case status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable:
		e.kind = busy
	case status == http.StatusRequestTimeout || status >= 500:
		e.kind = transient
	case status >= 300 && status < 400:
		e.kind = notFound
		e.summary += ": Tarry follows no redirect, so give the final address as --openai-url"
	default:
		e.kind = badRequest
	}
	return e
}

func (c *client) keyAdvice() string {
	if c.key == "" {
		return "it needs a key in " + KeyVariable
	}
	return "it refuses the key in " + KeyVariable
}

func (c *client) withoutKey(s string) string {
	if c.key == "" {
		return s
	}
	return strings.ReplaceAll(s, c.key, "[key]")
}
