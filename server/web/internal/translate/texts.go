package translate

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/access"
	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/internal/pipeline"
	"github.com/tarry/tarry/server/web/internal/transport"
)

// sampleBytes is enough prose to detect a language.
const sampleBytes = 2 << 10

// Texts are the texts of one request.
type Texts struct {
	field  string // the field that they came in, for messages
	values []string
}

// NewTexts checks a field's values, so that the backend will not refuse one after it has worked on the others.
func NewTexts(r *transport.Request, field string, values []string) (Texts, error) {
	t := Texts{field, values}
	maxTexts, maxBytes := int(r.Limits.GetStreamWindow()), int(r.Limits.GetMaxTextBytes())
	if len(values) > maxTexts {
		return t, transport.BadRequest("%s has %d texts; the limit is %d", field, len(values), maxTexts)
	}
	for i, text := range values {
		if len(text) > maxBytes {
			return t, transport.BadRequest("%sthe text has %d bytes; the limit is %d", t.prefix(i), len(text), maxBytes)
		}
	}
	return t, nil
}

// prefix starts a message about one of several texts.
func (t Texts) prefix(i int) string {
	if len(t.values) == 1 {
		return ""
	}
	return fmt.Sprintf("%s[%d]: ", t.field, i)
}

// Sample returns some prose from the first texts. It skips a text that cannot be parsed, which the backend will refuse.
func (t Texts) Sample(format document.Format) string {
	var sample strings.Builder
	for _, text := range t.values {
		if sample.Len() >= sampleBytes {
			break
		}
		if doc, err := document.Parse(text, document.Options{Format: format}); err == nil {
			sample.WriteString(doc.Sample())
		}
	}
	return sample.String()
}

// checkRate refuses several texts as a whole. Left to the backend, the first ones would use up
// the rate at every attempt, and the last would never fit.
func (t Texts) checkRate(rights *tarryv1.Rights) error {
	rate := int(rights.GetRate())
	if rate == 0 || len(t.values) == 1 {
		return nil
	}
	characters := 0
	for _, text := range t.values {
		characters += utf8.RuneCountInString(text)
	}
	if characters > rate {
		return transport.BadRequest("%s has %d characters; this API key's rate is %d a minute", t.field, characters, rate)
	}
	if missing := characters - int(rights.GetRateLeft()); missing > 0 {
		return &transport.Error{
			Status:     http.StatusTooManyRequests,
			Message:    fmt.Sprintf("this API key is past its rate of %d characters a minute", rate),
			RetryAfter: time.Duration(missing) * time.Minute / time.Duration(rate),
		}
	}
	return nil
}

// TranslateTexts sends req once for each text. It fails if any text does, and at once if the queue is full.
func (s *Service) TranslateTexts(r *transport.Request, req client.Request, texts Texts) (result Result, err error) {
	if err := texts.checkRate(r.Rights); err != nil {
		return result, err
	}
	result.Warnings = setPatience(&req, access.TextPatience(s.textPatience, r.Rights), r.Rights)
	if lang.IsAuto(req.Source) {
		format := document.Text
		if req.Format == tarryv1.Format_FORMAT_HTML {
			format = document.HTML
		}
		result.Confidence, err = detectSource(r, &req, texts.Sample(format))
		if err != nil {
			return result, err
		}
	}
	result.Source = req.Source
	result.prefix = texts.prefix
	result.Translations = make([]string, len(texts.values))

	open := func(ctx context.Context) (pipeline.Stream, error) {
		stream, err := tarryv1.NewTranslationServiceClient(r.Conn).Translate(ctx)
		return noRetryStream{stream}, err
	}
	doc := &pipeline.Document{Request: req, Pieces: pipeline.Texts(texts.values), OnReply: result.record}
	err = pipeline.Pipeline{Open: open}.Translate(r.Context(), doc)
	return result, err
}

// A noRetryStream reports a full queue as a failure, where a [client.Stream] would wait and retry.
// It also saves the status call that opening one of those makes.
type noRetryStream struct {
	tarryv1.TranslationService_TranslateClient
}

func (s noRetryStream) Submit(_ context.Context, req client.Request) error {
	return s.Send(&tarryv1.TranslateRequest{Action: &tarryv1.TranslateRequest_Submit{Submit: &tarryv1.Submit{
		Text: req.Text, Source: req.Source, Target: req.Target, Patience: new(req.Patience),
		Format: req.Format, Model: req.Model, NoCache: req.NoCache,
	}}})
}

func (s noRetryStream) Recv() (client.Reply, error) {
	out, err := s.TranslationService_TranslateClient.Recv()
	reply := client.Reply{Index: out.GetIndex(), Text: out.GetText(), Warnings: out.GetWarnings()}
	if e := out.GetError(); e != nil {
		reply.Err = &client.Error{
			Reason: e.GetReason(), Message: e.GetMessage(), RetryAfter: e.GetRetryAfter().AsDuration(),
			TextSpecific: e.GetTextSpecific(), NoWorker: e.GetNoWorker(),
		}
	}
	return reply, err
}
