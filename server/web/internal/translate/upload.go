package translate

import (
	"context"
	"fmt"
	"io"
	"mime/multipart"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/access"
	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/internal/pipeline"
	"github.com/tarry/tarry/internal/textfile"
	"github.com/tarry/tarry/server/web/internal/transport"
)

const (
	// maxNameBytes is the most that file systems allow.
	maxNameBytes = 255
	// maxSentences bounds a file, since each sentence takes about sentenceBytes however short it is.
	maxSentences  = 100_000
	sentenceBytes = 400
	// maxParsing bounds the files that are being parsed, whose sentences are not counted yet.
	maxParsing = 2
)

// An Upload is a file that has been parsed and checked.
type Upload struct {
	Doc        *document.Document
	Request    client.Request // is sent for each sentence
	OutputName string
	Warnings   []string // about the request, not about any one sentence
	client     *client.Client
}

// NewUpload parses a file, and returns whatever error would stop its translation.
func (s *Service) NewUpload(r *transport.Request, req client.Request, file *multipart.FileHeader) (*Upload, error) {
	doc, err := s.parse(r, file)
	if err != nil {
		return nil, err
	}
	warnings := setPatience(&req, access.BulkPatience(s.filePatience, r.Rights), r.Rights)
	if lang.IsAuto(req.Source) {
		if _, err := detectSource(r, &req, doc.Sample()); err != nil {
			return nil, err
		}
	}
	route, err := r.Client.Translate(r.Context(), req) // With no text, this only resolves the languages.
	if err != nil {
		return nil, err
	}
	limit, rate := int(r.Limits.GetMaxTextBytes()), int(r.Rights.GetRate())
	for i, sentence := range doc.Sentences() {
		if len(sentence) > limit {
			return nil, transport.BadRequest("line %d: a sentence has %d bytes; the limit is %d", doc.Line(i), len(sentence), limit)
		}
		if n := utf8.RuneCountInString(sentence); rate > 0 && n > rate {
			return nil, transport.BadRequest("line %d: a sentence has %d characters; this API key's rate is %d a minute", doc.Line(i), n, rate)
		}
	}
	extension := path.Ext(file.Filename)
	name := strings.TrimSuffix(file.Filename, extension) + "_" + route.Target + extension
	return &Upload{Doc: doc, Request: req, OutputName: name, Warnings: warnings, client: r.Client}, nil
}

func (s *Service) parse(r *transport.Request, file *multipart.FileHeader) (*document.Document, error) {
	if len(file.Filename) > maxNameBytes {
		return nil, transport.BadRequest("the file's name has more than %d bytes", maxNameBytes)
	}
	if known := document.Extensions(); !slices.Contains(known, strings.ToLower(path.Ext(file.Filename))) {
		return nil, transport.BadRequest(
			"%q is not a kind of file that this server translates: %s", file.Filename, strings.Join(known, ", "))
	}
	if err := s.parsing.Acquire(r.Context(), 1); err != nil {
		return nil, err
	}
	defer s.parsing.Release(1)
	open := func() (io.ReadCloser, error) { return file.Open() }
	doc, err := textfile.Input{Name: file.Filename, Open: open, EncodingAdvice: "save it as UTF-8"}.Document()
	if err != nil {
		return nil, transport.BadRequest("%v", err)
	}
	if doc.Len() > maxSentences {
		return nil, transport.BadRequest(
			"the file has %d sentences, and the limit is %d; split it, or use tarry translate", doc.Len(), maxSentences)
	}
	return doc, r.Hold(doc.Len() * sentenceBytes)
}

// Stream calls onReply as each sentence's reply arrives, until it returns an error. While the queue
// is full, or the API key is past its rate, it waits. ctx must derive from the request's, which has the key.
func (u *Upload) Stream(ctx context.Context, onReply func(pipeline.Piece, client.Reply) error) error {
	doc := &pipeline.Document{Request: u.Request, Pieces: pipeline.Sentences(u.Doc), OnReply: onReply}
	return pipeline.New(u.client).Translate(ctx, doc)
}

// Translate is like Stream, but returns the whole translated file, and fails if any sentence does.
func (u *Upload) Translate(ctx context.Context) (content string, warnings []string, err error) {
	prefix := func(i int) string { return fmt.Sprintf("line %d: ", u.Doc.Line(i)) }
	result := Result{Translations: make([]string, u.Doc.Len()), Warnings: u.Warnings, prefix: prefix}
	if err := u.Stream(ctx, result.record); err != nil {
		return "", nil, err
	}
	return u.Doc.Join(result.Translations), result.Warnings, nil
}
