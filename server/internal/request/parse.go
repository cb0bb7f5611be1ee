package request

import (
	"context"
	"time"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/server/internal/failure"
)

const (
	// maxIDBytes bounds an id and an overlap key.
	maxIDBytes = 256
	// longTextBytes takes about a quarter of a millisecond to parse.
	longTextBytes = 4 << 10
)

// parse checks a submit, routes it and splits its text. If that fails, the request that it
// returns holds no text and is good only for a reply. The error is ctx's.
func (s *Session) parse(ctx context.Context, submit *tarryv1.Submit) (*request, *tarryv1.Error, error) {
	r := &request{
		id:       failure.Clip(submit.GetId(), maxIDBytes),
		received: time.Now(),
		timeout:  submit.GetTimeout().AsDuration(),
		noCache:  submit.GetNoCache(),
	}
	r.patience, r.isPatienceRaised = s.budget.Patience(submit.Patience)
	cfg := &s.service.cfg
	if failed := validate(submit, cfg); failed != nil {
		return r, failed, nil
	}

	// Long texts take turns. A thousand at once would hold the memory of all, and leave a
	// short text a thousandth of the processors.
	if len(submit.GetText()) > longTextBytes {
		if err := s.service.parsers.Acquire(ctx, 1); err != nil {
			return nil, nil, err
		}
		defer s.service.parsers.Release(1)
	}
	if failed := r.plan(submit, &s.router); failed != nil {
		return r, failed, nil
	}
	r.bytes = len(submit.GetText())
	r.cost = s.budget.Cost(submit.GetText())
	if submit.GetKey() != "" {
		r.overlap = &overlapOptions{overlapKey{submit.GetKey(), r.route.Target}, overlapRule(submit.GetOverlap(), cfg)}
	}
	return r, nil, nil
}

func validate(submit *tarryv1.Submit, cfg *Config) *tarryv1.Error {
	const tooLarge = tarryv1.ErrorReason_ERROR_REASON_TOO_LARGE
	switch {
	case len(submit.GetId()) > maxIDBytes:
		return failure.New(tooLarge, "the id has %d bytes; the limit is %d", len(submit.GetId()), maxIDBytes)
	case len(submit.GetKey()) > maxIDBytes:
		return failure.New(tooLarge, "the key has %d bytes; the limit is %d", len(submit.GetKey()), maxIDBytes)
	case len(submit.GetText()) > cfg.MaxTextBytes:
		return failure.TooLarge("the text has %d bytes; the limit is %d", len(submit.GetText()), cfg.MaxTextBytes)
	case submit.GetTimeout().AsDuration() < 0:
		return failure.Invalid("the timeout is negative")
	case overlapRule(submit.GetOverlap(), cfg).Policy == "":
		return failure.Invalid("overlap %d is no policy that this server knows", submit.GetOverlap())
	case documentFormat(submit.GetFormat()) == "":
		return failure.Invalid("format %d is none that this server knows", submit.GetFormat())
	}
	return nil
}

// documentFormat returns the zero value for a format that it does not know.
func documentFormat(format tarryv1.Format) document.Format {
	switch format {
	case tarryv1.Format_FORMAT_UNSPECIFIED, tarryv1.Format_FORMAT_TEXT:
		return document.Text
	case tarryv1.Format_FORMAT_HTML:
		return document.HTML
	case tarryv1.Format_FORMAT_MARKDOWN:
		return document.Markdown
	}
	return ""
}
