package translate

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/access"
	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/internal/pipeline"
	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/server/web/internal/transport"
)

// sampleBytes is enough prose to detect a language.
const sampleBytes = 2 << 10

// Texts are the texts of one request.
type Texts struct {
	field  string // the field that they came in, for messages
	values []string
}

// CheckCount refuses more texts than fit a stream's window.
func CheckCount(limits *tarryv1.Limits, field string, count int) error {
	if most := int(limits.GetStreamWindow()); count > most {
		return transport.BadRequest("%s has %d texts; the limit is %d", field, count, most)
	}
	return nil
}

// NewTexts checks a field's values, so that the backend will not refuse one after it has worked on the others.
func NewTexts(r *transport.Request, field string, values []string) (Texts, error) {
	t, maxBytes := Texts{field, values}, int(r.Limits.GetMaxTextBytes())
	for i, text := range values {
		if len(text) > maxBytes {
			return t, transport.BadRequest("%sthe text has %d bytes; the limit is %d", t.prefix(i), len(text), maxBytes)
		}
	}
	return t, CheckCount(r.Limits, field, len(values))
}

// prefix starts a message about one of several texts.
func (t Texts) prefix(i int) string {
	if len(t.values) == 1 {
		return ""
	}
	return fmt.Sprintf("%s[%d]: ", t.field, i)
}

// admit charges the request for its texts, and for their translations and the reply that will hold those.
func (t Texts) admit(r *transport.Request, class quota.Class) error {
	const copies, textBytes = 4, 256
	bytes := 0
	for _, text := range t.values {
		bytes += textBytes + copies*len(text)
	}
	return r.Admit(class, bytes)
}

// SampleForDetection admits a request that translates nothing, and returns some prose from its first texts.
func (t Texts) SampleForDetection(r *transport.Request) (string, error) {
	if err := t.admit(r, quota.Normal); err != nil {
		return "", err
	}
	return t.sample(r, quota.Normal, document.Text)
}

// sample skips a text that cannot be parsed, which the backend will refuse.
func (t Texts) sample(r *transport.Request, class quota.Class, format document.Format) (string, error) {
	var sample strings.Builder
	for i := 0; i < len(t.values) && sample.Len() < sampleBytes; i++ {
		text := t.values[i]
		add := func() error {
			if doc, err := document.Parse(text, document.Options{Format: format}); err == nil {
				sample.WriteString(doc.Sample())
			}
			return nil
		}
		if i == 0 && len(text) <= quota.LongTextBytes {
			_ = add() // It has no error.
		} else if err := r.Parse(class, format.ParseBytes(text), add); err != nil {
			return "", err
		}
	}
	return sample.String(), nil
}

// intent tells the backend of all the texts at once. Charged one by one, the first ones would use up
// the rate at every attempt, and the last would never fit.
func (t Texts) intent(patience int32, rights *tarryv1.Rights) (access.Intent, error) {
	intent, rate := access.Intent{Patience: patience}, int(rights.GetRate())
	if rate == 0 {
		return intent, nil
	}
	for _, text := range t.values {
		intent.Characters += utf8.RuneCountInString(text)
	}
	if intent.Characters > rate {
		return intent, transport.BadRequest("%s has %d characters; this API key's rate is %d a minute", t.field, intent.Characters, rate)
	}
	return intent, nil
}

// detectSource replaces a request's "auto" with the texts' language, and returns a confidence from 0 to 1.
func (t Texts) detectSource(r *transport.Request, req *client.Request) (confidence float64, err error) {
	format := document.Text
	if req.Format == tarryv1.Format_FORMAT_HTML {
		format = document.HTML
	}
	sample, err := t.sample(r, quota.ClassOf(req.Patience), format)
	if err != nil {
		return 0, err
	}
	return detectSource(r, req, sample)
}

// TranslateTexts sends req once for each text. It fails if any text does, and at once if the queue is full.
func (s *Service) TranslateTexts(r *transport.Request, req client.Request, texts Texts) (result Result, err error) {
	result.Warnings = setPatience(&req, access.TextPatience(s.textPatience, r.Rights), r.Rights)
	intent := access.Intent{Patience: req.Patience}
	if len(texts.values) > 1 {
		intent, err = texts.intent(req.Patience, r.Rights)
		if err != nil {
			return result, err
		}
	}
	if err := texts.admit(r, quota.ClassOf(req.Patience)); err != nil {
		return result, err
	}
	if err := chargeGlossary(r, req); err != nil {
		return result, err
	}
	if lang.IsAuto(req.Source) {
		result.Confidence, err = texts.detectSource(r, &req)
		if err != nil {
			return result, err
		}
	}
	result.Source = req.Source
	result.prefix = texts.prefix
	result.Translations = make([]string, len(texts.values))

	doc := &pipeline.Document{Request: req, Pieces: pipeline.Texts(texts.values), OnReply: result.record}
	err = noRetryPipeline(r, intent).Translate(r.Context(), doc)
	return result, err
}

func noRetryPipeline(r *transport.Request, intent access.Intent) pipeline.Pipeline {
	return pipeline.Pipeline{Open: func(ctx context.Context) (pipeline.Stream, error) {
		stream, err := tarryv1.NewTranslationServiceClient(r.Conn).Translate(access.WithIntent(ctx, intent))
		return noRetryStream{stream}, err
	}}
}

// A noRetryStream reports a full queue as a failure, where a [client.Stream] would wait and retry.
// It also saves the status call that opening one of those makes.
type noRetryStream struct {
	tarryv1.TranslationService_TranslateClient
}

func (s noRetryStream) Submit(_ context.Context, req client.Request) error {
	return s.Send(&tarryv1.TranslateRequest{Action: &tarryv1.TranslateRequest_Submit{Submit: &tarryv1.Submit{
		Text: req.Text, Source: req.Source, Target: req.Target, Patience: new(req.Patience),
		Format: req.Format, Model: req.Model, NoCache: req.NoCache, Terms: termsOf(req),
	}}})
}

func (s noRetryStream) Recv() (client.Reply, error) {
	out, err := s.TranslationService_TranslateClient.Recv()
	reply := client.Reply{Index: out.GetIndex(), Text: out.GetText(), Warnings: out.GetWarnings(), WarningCodes: out.GetWarningCodes()}
	if e := out.GetError(); e != nil {
		reply.Err = &client.Error{
			Reason: e.GetReason(), Message: e.GetMessage(), RetryAfter: e.GetRetryAfter().AsDuration(),
			TextSpecific: e.GetTextSpecific(), NoWorker: e.GetNoWorker(), NotFetched: e.GetNotFetched(),
		}
	}
	return reply, err
}
