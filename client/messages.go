package client

import (
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/types/known/durationpb"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// check refuses what gRPC cannot encode, since trying would end the whole stream.
func (r Request) check() error {
	for _, field := range [...]struct{ name, value string }{
		{"id", r.ID}, {"text", r.Text}, {"source", r.Source}, {"target", r.Target}, {"model", r.Model}, {"key", r.Key},
	} {
		if !utf8.ValidString(field.value) {
			return &Error{Reason: tarryv1.ErrorReason_ERROR_REASON_INVALID_REQUEST, Message: "the " + field.name + " is not valid UTF-8"}
		}
	}
	return nil
}

// worthResending reports whether a request of the given age should be sent again after its failure.
func (r Request) worthResending(failed *Error, age time.Duration) bool {
	return failed.RetryAfter > 0 && r.Key == "" && (r.Timeout == 0 || age+failed.RetryAfter < r.Timeout)
}

// timeoutAt returns what is left of the timeout at the given age.
func (r Request) timeoutAt(age time.Duration) *durationpb.Duration {
	switch {
	case r.Timeout == 0:
		return nil
	case r.Timeout < 0:
		return durationpb.New(r.Timeout) // The server refuses it.
	default:
		return durationpb.New(max(r.Timeout-age.Truncate(time.Millisecond), time.Nanosecond))
	}
}

// patience returns nil if the request names none.
func (r Request) patience() *int32 {
	if r.Patience == 0 && !r.ExplicitPatience {
		return nil
	}
	return new(r.Patience)
}

func (r Request) unary(age time.Duration, terms []*tarryv1.Term) *tarryv1.TranslateTextRequest {
	return &tarryv1.TranslateTextRequest{
		Id: r.ID, Text: r.Text, Source: r.Source, Target: r.Target,
		Patience: r.patience(), Timeout: r.timeoutAt(age), Model: r.Model, NoCache: r.NoCache,
		Key: r.Key, Overlap: r.Overlap, Format: r.Format, Terms: terms,
	}
}

func (r Request) submit(age time.Duration, terms []*tarryv1.Term) *tarryv1.TranslateRequest {
	return &tarryv1.TranslateRequest{Action: &tarryv1.TranslateRequest_Submit{Submit: &tarryv1.Submit{
		Id: r.ID, Text: r.Text, Source: r.Source, Target: r.Target,
		Patience: r.patience(), Timeout: r.timeoutAt(age), Model: r.Model, NoCache: r.NoCache,
		Key: r.Key, Overlap: r.Overlap, Format: r.Format, Terms: terms,
	}}}
}

func cancelMessage(id string) *tarryv1.TranslateRequest {
	return &tarryv1.TranslateRequest{Action: &tarryv1.TranslateRequest_Cancel{Cancel: &tarryv1.Cancel{Id: id}}}
}

func reprioritizeMessage(id string, patience int32) *tarryv1.TranslateRequest {
	return &tarryv1.TranslateRequest{Action: &tarryv1.TranslateRequest_Reprioritize{
		Reprioritize: &tarryv1.Reprioritize{Id: id, Patience: patience},
	}}
}

// A response is what the streaming and the unary replies have in common.
type response interface {
	GetId() string
	GetText() string
	GetSource() string
	GetTarget() string
	GetModel() string
	GetWarnings() []string
	GetWarningCodes() []tarryv1.WarningCode
	GetSameLanguage() bool
	GetTermsRead() uint32
	GetQueued() *durationpb.Duration
	GetRan() *durationpb.Duration
}

func replyOf(r response) Reply {
	return Reply{
		ID:       r.GetId(),
		Text:     r.GetText(),
		Source:   r.GetSource(),
		Target:   r.GetTarget(),
		Model:    r.GetModel(),
		Warnings: r.GetWarnings(),
		Queued:   r.GetQueued().AsDuration(),
		Ran:      r.GetRan().AsDuration(),

		WarningCodes: r.GetWarningCodes(),
		SameLanguage: r.GetSameLanguage(),
	}
}

func errorOf(e *tarryv1.Error) *Error {
	return &Error{
		Reason: e.GetReason(), Message: e.GetMessage(), RetryAfter: e.GetRetryAfter().AsDuration(),
		TextSpecific: e.GetTextSpecific(), NoWorker: e.GetNoWorker(), NotFetched: e.GetNotFetched(),
	}
}
