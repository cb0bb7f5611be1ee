package web

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/access"
)

// A browser can give a WebSocket no header but its subprotocols. So it offers socketProtocol, for
// the server to choose, and beside that keyProtocol followed by its key in base64url.
const (
	socketProtocol = "tarry"
	keyProtocol    = "bearer."
)

// As from LibreTranslate, neither is a 401.
var (
	errNoKey      = badRequest(`this server needs an API key, as the header "Authorization: Bearer KEY" or the field api_key`)
	errInvalidKey = fail(http.StatusForbidden, "the API key is not valid")
)

// keyInHeaders returns the key that a request brings before its body, if any.
func keyInHeaders(r *http.Request) string {
	if scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "bearer") {
		return strings.TrimSpace(key)
	}
	for protocol := range strings.SplitSeq(strings.Join(r.Header.Values("Sec-WebSocket-Protocol"), ","), ",") {
		if encoded, ok := strings.CutPrefix(strings.TrimSpace(protocol), keyProtocol); ok {
			if key, err := base64.RawURLEncoding.DecodeString(encoded); err == nil {
				return string(key)
			}
		}
	}
	return ""
}

// inNameOf returns a context whose calls have a key's rights, and not the front's own.
func inNameOf(ctx context.Context, key string) context.Context {
	return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+key)
}

// needsKeys asks whether the server refuses a key that none can be.
func (b *backend) needsKeys(ctx context.Context) (bool, error) {
	_, err := b.client.Status(inNameOf(ctx, "no key"))
	if status.Code(err) == codes.Unauthenticated {
		return true, nil
	}
	return false, err
}

// authenticate returns a request whose calls are made in the key's name, and the key's rights.
// If the server has no keys, those are nil.
func (b *backend) authenticate(r *http.Request, key string) (*http.Request, *tarryv1.Rights, error) {
	switch {
	case !b.keys:
		return r, nil, nil
	case key == "":
		return nil, nil, errNoKey
	case access.CheckSecret(key) != nil: // which gRPC might not carry
		return nil, nil, errInvalidKey
	}
	r = r.WithContext(inNameOf(r.Context(), key))
	out, err := b.client.Status(r.Context())
	if err == nil {
		noteKey(r.Context(), out.GetRights().GetName())
	}
	return r, out.GetRights(), err
}

// withKey makes a handler of a route that takes its key from the headers.
func (f *Front) withKey(route func(*backend, http.ResponseWriter, *http.Request) error) handler {
	return f.attached(func(b *backend, w http.ResponseWriter, r *http.Request) error {
		r, _, err := b.authenticate(r, keyInHeaders(r))
		if err != nil {
			return err
		}
		return route(b, w, r)
	})
}

// withForm makes a handler of a route that takes fields, among which its key may be.
func (f *Front) withForm(route func(*backend, http.ResponseWriter, *http.Request, *form) error) handler {
	return f.attached(func(b *backend, w http.ResponseWriter, r *http.Request) (err error) {
		var rights *tarryv1.Rights
		if key := keyInHeaders(r); key != "" {
			if r, rights, err = b.authenticate(r, key); err != nil {
				return err
			}
		}
		m := &meter{bodies: b.bodies, owner: rights.GetName()}
		defer m.release()
		keyless := b.keys && rights == nil
		body, err := b.readBody(w, r, m, keyless)
		if err != nil {
			return err
		}
		fields, err := parseForm(r.Header, r.URL.RawQuery, body)
		if err != nil {
			return err
		}
		if keyless {
			if r, rights, err = b.authenticate(r, strings.TrimSpace(fields.apiKey)); err != nil {
				return err
			}
			if err := m.moveTo(rights.GetName()); err != nil {
				return err
			}
		}
		fields.meter, fields.rights = m, rights
		return b.unlessEmpty(r.Context(), route(b, w, r, fields))
	})
}

// metrics takes any key. A scrape matters most when there is no stream to spare, and the server
// refuses one only after it has found the key.
func (b *backend) metrics(w http.ResponseWriter, r *http.Request) error {
	if _, _, err := b.authenticate(r, keyInHeaders(r)); err != nil && status.Code(err) != codes.ResourceExhausted {
		return err
	}
	b.cfg.Metrics.ServeHTTP(w, r)
	return nil
}

// checkRate refuses an array as a whole. Left to the server, its first texts would use up the
// rate at every attempt, and its last would never fit.
func checkRate(texts []string, rights *tarryv1.Rights) error {
	rate, characters := int(rights.GetRate()), 0
	if rate == 0 || len(texts) == 1 {
		return nil
	}
	for _, text := range texts {
		characters += utf8.RuneCountInString(text)
	}
	switch lacking := characters - int(rights.GetRateLeft()); {
	case characters > rate:
		return badRequest("q has %d characters; this API key's rate is %d a minute", characters, rate)
	case lacking > 0:
		return &failure{
			status:     http.StatusTooManyRequests,
			message:    fmt.Sprintf("this API key is past its rate of %d characters a minute", rate),
			retryAfter: time.Duration(lacking) * time.Minute / time.Duration(rate),
		}
	}
	return nil
}
