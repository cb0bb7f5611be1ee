package request

import (
	"context"
	"time"

	"google.golang.org/protobuf/proto"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/server/internal/budget"
	"github.com/tarry/tarry/server/internal/failure"
)

// maxIDBytes bounds an id and an overlap key.
const maxIDBytes = 256

// parse checks a submit, waits for room in the window, and then routes and splits the text. If that
// fails, the request that it returns holds no text and is good only for a reply. The error is
// that of [Session.Submit].
func (s *Session) parse(ctx context.Context, submit *tarryv1.Submit) (*request, *tarryv1.Error, error) {
	r := &request{
		id:       failure.Clip(submit.GetId(), maxIDBytes),
		received: time.Now(),
		queued:   notStarted,
		noCache:  submit.GetNoCache(),
		terms:    uint32(len(submit.GetTerms())),
	}
	r.patience, r.isPatienceRaised = s.budget.Patience(submit.Patience)
	cfg := &s.service.cfg
	if failed := validate(submit, cfg); failed != nil {
		return r, failed, nil
	}

	// The message waits for room unparsed, since only its size is known beforehand.
	defer s.message.Release()
	class, text := quota.ClassOf(r.patience), submit.GetText()
	if failed := s.budget.HoldMessage(&s.message, class, proto.Size(submit)+termBytes*int(r.terms)); failed != nil {
		return r, failed, nil
	}
	if err := s.lockWithRoom(ctx, len(text)); err != nil {
		return nil, nil, err
	}
	s.mu.Unlock()

	var failed *tarryv1.Error
	var err error
	file := cfg.Glossary()
	plan := func() *tarryv1.Error { return r.plan(submit, &s.router, file, s.service.maxReplyBytes) }
	if len(text) > quota.LongTextBytes {
		memory := documentFormat(submit.GetFormat()).ParseBytes(text)
		if file != nil || r.terms > 0 {
			memory += matchBytesPerByte * len(text)
		}
		failed, err = s.budget.Parse(ctx, class, memory, plan)
	} else {
		failed = plan()
	}
	if failed != nil || err != nil {
		return r, failed, err
	}
	r.bytes = len(text)
	r.cost = s.budget.Cost(text)
	if submit.GetKey() != "" {
		r.overlap = &overlapOptions{overlapKey{submit.GetKey(), r.route.Target}, overlapRule(submit.GetOverlap(), cfg)}
	}
	return r, nil, nil
}

// size returns what a request that has been parsed holds until it finishes.
func (r *request) size() budget.Size {
	const (
		requestBytes  = 768 // The request, its id and timer, and then its reply.
		sentenceBytes = 256 // A sentence's place in the queue, and its answer.
		textCopies    = 4   // The source, the same with placeholders, the answers, and the result.
	)
	sentences := max(r.pending(), 1)
	memory := requestBytes + sentences*sentenceBytes + textCopies*r.bytes
	if r.draft != nil {
		memory += r.doc.Bytes() + r.draft.Bytes()
	}
	return budget.Size{Sentences: sentences, Bytes: r.bytes, Memory: memory}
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
	return validateTerms(submit.GetTerms())
}

// documentFormat returns the zero value for a format that it does not know.
func documentFormat(format tarryv1.Format) document.Format {
	switch format {
	case tarryv1.Format_FORMAT_UNSPECIFIED, tarryv1.Format_FORMAT_TEXT, tarryv1.Format_FORMAT_SENTENCE:
		return document.Text
	case tarryv1.Format_FORMAT_HTML:
		return document.HTML
	case tarryv1.Format_FORMAT_MARKDOWN:
		return document.Markdown
	}
	return ""
}
