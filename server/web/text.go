package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/access"
	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/lang"
)

// A textReply is LibreTranslate's. Each field is one value, or an array if q was one.
type textReply struct {
	TranslatedText   any `json:"translatedText"`
	DetectedLanguage any `json:"detectedLanguage,omitempty"`
	Alternatives     any `json:"alternatives,omitempty"`
}

func (b *backend) translate(w http.ResponseWriter, r *http.Request, f *form) error {
	req, requestErr := f.request(access.TextPatience(b.cfg.Patience, f.rights))
	format, formatErr := f.textFormat(&req)
	alternatives, alternativesErr := f.wantsAlternatives()
	if err := cmp.Or(b.checkTexts(f), requestErr, alternativesErr, formatErr, checkRate(f.q, f.rights)); err != nil {
		return err
	}

	var reply textReply
	if lang.IsAuto(req.Source) {
		detected, err := b.settleSource(r.Context(), &req, sampleOf(f.q, format))
		if err != nil {
			return err
		}
		reply.DetectedLanguage = shaped(f, slices.Repeat([]detection{detected}, len(f.q)))
	}
	texts, warnings, err := b.translateTexts(r.Context(), req, f.q)
	if err != nil {
		return err
	}
	reply.TranslatedText = shaped(f, texts)
	if alternatives {
		reply.Alternatives = shaped(f, slices.Repeat([][]string{{}}, len(f.q)))
	}
	warnings.write(w.Header())
	writeJSON(w, http.StatusOK, reply)
	return nil
}

func shaped[T any](f *form, values []T) any {
	if f.array {
		return values
	}
	return values[0]
}

// checkTexts refuses, before any work is done, what the server would refuse in the middle of it.
func (b *backend) checkTexts(f *form) error {
	if len(f.q) == 0 || !f.array && f.q[0] == "" {
		return badRequest("q is required")
	}
	if limit := int(b.limits.GetStreamWindow()); len(f.q) > limit {
		return badRequest("q has %d texts; the limit is %d", len(f.q), limit)
	}
	for i, text := range f.q {
		if limit := int(b.limits.GetMaxTextBytes()); len(text) > limit {
			return badRequest("%sthe text has %d bytes; the limit is %d", position(i, f.q), len(text), limit)
		}
	}
	return nil
}

// position starts a message about one of several texts.
func position(i int, texts []string) string {
	if len(texts) == 1 {
		return ""
	}
	return fmt.Sprintf("q[%d]: ", i)
}

// textFormat sets the request's format, and returns it as package document knows it.
func (f *form) textFormat(req *client.Request) (document.Format, error) {
	switch strings.ToLower(f.format) {
	case "", "text":
		return document.Text, nil
	case "html":
		req.Format = tarryv1.Format_FORMAT_HTML
		return document.HTML, nil
	}
	return "", badRequest("format must be text or html, not %.40q", f.format)
}

func (f *form) wantsAlternatives() (bool, error) {
	n, err := strconv.Atoi(cmp.Or(f.alternatives, "0"))
	if err != nil {
		return false, badRequest("alternatives must be a whole number, not %.40q", f.alternatives)
	}
	return n > 0, nil
}

// translateTexts sends the texts on one stream, and fails with the first that does. It uses the
// bare stub, since a full queue must become a 429 where package client would send again.
func (b *backend) translateTexts(ctx context.Context, req client.Request, texts []string) ([]string, warnings, error) {
	var sender sync.WaitGroup
	defer sender.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := b.stub.Translate(ctx)
	if err != nil {
		return nil, nil, err
	}
	sender.Go(func() {
		for _, text := range texts {
			submit := &tarryv1.Submit{Text: text, Source: req.Source, Target: req.Target, Patience: &req.Patience, Format: req.Format}
			if stream.Send(&tarryv1.TranslateRequest{Action: &tarryv1.TranslateRequest_Submit{Submit: submit}}) != nil {
				return // Recv tells why
			}
		}
		_ = stream.CloseSend() // which cannot fail
	})

	translations := make([]string, len(texts))
	var doubts warnings
	for range texts {
		reply, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return nil, nil, err
		}
		i := int(reply.GetIndex())
		if failed := reply.GetError(); failed != nil {
			return nil, nil, &failure{statusOfReason(failed.GetReason()), position(i, texts) + failed.GetMessage(), failed.GetRetryAfter().AsDuration()}
		}
		translations[i] = reply.GetText()
		for _, warning := range reply.GetWarnings() {
			doubts.add(warning, func() string { return position(i, texts) })
		}
	}
	_, _ = stream.Recv() // once the stream has ended, the client's next request can have its place
	return translations, doubts, nil
}
