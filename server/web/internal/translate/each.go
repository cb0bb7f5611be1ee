package translate

import (
	"context"
	"errors"
	"fmt"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/access"
	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/internal/pipeline"
	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/internal/warning"
	"github.com/tarry/tarry/server/web/internal/transport"
)

// TextOptions say how [Service.TranslateEach] reads and writes a text.
type TextOptions struct {
	document.Options
	// Edit, if it is set, returns what takes the place of a sentence's translation.
	Edit func(sentence, translation string) string
}

// A Translation is that of one text.
type Translation struct{ Text, Source string }

// A parsedText is one of the texts of [Service.TranslateEach].
type parsedText struct {
	doc          *document.Document
	source       string
	translations []string // of its sentences
}

// TranslateEach is like [Service.TranslateTexts], but reads the texts here, with options that the
// backend lacks, and detects each one's language by itself.
func (s *Service) TranslateEach(r *transport.Request, req client.Request, texts Texts, options TextOptions) ([]Translation, []warning.Warning, error) {
	result := Result{prefix: texts.prefix}
	result.Warnings = setPatience(&req, access.TextPatience(s.textPatience, r.Rights), r.Rights)
	intent, err := texts.intent(req.Patience, r.Rights)
	if err != nil {
		return nil, nil, err
	}
	parsed, err := texts.parse(r, req, options.Options)
	if err != nil {
		return nil, nil, err
	}
	if options.NoSplit {
		req.Format = tarryv1.Format_FORMAT_SENTENCE
	}
	err = noRetryPipeline(r, intent).Run(r.Context(), func(_ context.Context, send func(*pipeline.Document) error) error {
		for i, p := range parsed {
			if err := send(p.pipelineDocument(req, i, &result)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	translations := make([]Translation, len(parsed))
	for i, p := range parsed {
		text, isTranslated := p.join(options)
		if !isTranslated {
			result.warn(i, warning.Warning{Code: warning.Untranslated, Text: "the text is left as it is, since its translation is not well-formed XML"})
		}
		translations[i] = Translation{Text: text, Source: p.source}
	}
	return translations, result.Warnings, nil
}

// parse admits the request, and finds each text's sentences and language.
func (t Texts) parse(r *transport.Request, req client.Request, options document.Options) ([]*parsedText, error) {
	class := quota.ClassOf(req.Patience)
	if err := t.admit(r, class); err != nil {
		return nil, err
	}
	detector, err := pipeline.NewDetector(r.Context(), r.Client, req.Source)
	if err != nil {
		return nil, err
	}
	detector = detector.Into(req.Target)
	options.MaxSentences = maxSentences

	parsed, docs, sentences := make([]*parsedText, len(t.values)), make([]*document.Document, len(t.values)), 0
	for i, text := range t.values {
		parse := func() (err error) {
			parsed[i], err = parseText(text, req, options, detector)
			return err
		}
		if i == 0 && len(text) <= quota.LongTextBytes {
			err = parse()
		} else {
			err = r.Parse(class, options.ParseBytes(text), parse)
		}
		if err != nil {
			return nil, fmt.Errorf("%s%w", t.prefix(i), err)
		}
		docs[i] = parsed[i].doc
		sentences += docs[i].Len()
		if sentences > maxSentences {
			return nil, errTooManySentences
		}
		if err := r.Charge(class, docs[i].Bytes()+docs[i].Len()*sentenceBytes); err != nil {
			return nil, err
		}
	}
	return parsed, chargeGlossary(r, req, docs...)
}

var errTooManySentences = transport.BadRequest("the request has more than %d sentences, which is the limit", maxSentences)

func parseText(text string, req client.Request, options document.Options, detector pipeline.Detector) (*parsedText, error) {
	doc, err := document.Parse(text, options)
	if errors.Is(err, document.ErrTooManySentences) {
		return nil, errTooManySentences
	}
	if err != nil {
		return nil, transport.BadRequest("%v", err)
	}
	p := &parsedText{doc: doc, source: req.Source, translations: make([]string, doc.Len())}
	if lang.IsAuto(req.Source) {
		p.source, _, err = detector.Detect(req, doc.Sample())
		if err != nil {
			return nil, transport.BadRequest("no source language is given, and %v", err)
		}
	}
	return p, nil
}

// pipelineDocument returns the work for the text with an index. Its warnings go to result.
func (p *parsedText) pipelineDocument(req client.Request, index int, result *Result) *pipeline.Document {
	req.Source = p.source
	pieces := pipeline.Sentences(p.doc)
	if p.doc.Len() == 0 {
		pieces = pipeline.Texts([]string{""}) // The backend still checks the languages.
	}
	return &pipeline.Document{Request: req, Pieces: pieces, OnReply: func(piece pipeline.Piece, reply client.Reply) error {
		if piece.Index < len(p.translations) {
			p.translations[piece.Index] = reply.Text
		}
		return result.check(index, reply)
	}}
}

// join returns the text's translation. It reports false if it returns the source in place of broken XML.
func (p *parsedText) join(options TextOptions) (text string, isTranslated bool) {
	if options.Edit != nil {
		for i, sentence := range p.doc.Sentences() {
			p.translations[i] = options.Edit(sentence, p.translations[i])
		}
	}
	if options.Format == document.XML {
		return p.doc.JoinXML(p.translations)
	}
	return p.doc.Join(p.translations), true
}
