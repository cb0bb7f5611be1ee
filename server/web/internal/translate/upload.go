package translate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/access"
	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/internal/pipeline"
	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/internal/textfile"
	"github.com/tarry/tarry/internal/warning"
	"github.com/tarry/tarry/server/web/internal/transport"
)

const (
	// maxNameBytes is the most that file systems allow.
	maxNameBytes = 255
	// maxSentences bounds a file, since each sentence takes about sentenceBytes however short it is.
	maxSentences  = 100_000
	sentenceBytes = 400
	// decodeCopies is how many times its size a file may take while it is turned into UTF-8.
	decodeCopies = 4
	// resultCopies are the translated sentences, the file that they are joined into, and its encoding.
	resultCopies = 3
)

// A File is an uploaded file.
type File struct {
	Name    string
	Content []byte
}

// An Upload is a file that has been parsed and checked.
type Upload struct {
	Doc        *document.Document
	Request    client.Request // is sent for each sentence
	OutputName string
	Warnings   []warning.Warning // about the request, not about any one sentence
	client     *client.Client
}

// NewUpload parses a file, and returns whatever error would stop its translation. It drops the file's content.
func (s *Service) NewUpload(r *transport.Request, req client.Request, file *File) (*Upload, error) {
	warnings := setPatience(&req, access.BulkPatience(s.filePatience, r.Rights), r.Rights)
	doc, err := parse(r, req, file)
	if err != nil {
		return nil, err
	}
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
	extension := path.Ext(file.Name)
	name := strings.TrimSuffix(file.Name, extension) + "_" + route.Target + extension
	return &Upload{Doc: doc, Request: req, OutputName: name, Warnings: warnings, client: r.Client}, nil
}

func parse(r *transport.Request, req client.Request, file *File) (doc *document.Document, err error) {
	if len(file.Name) > maxNameBytes {
		return nil, transport.BadRequest("the file's name has more than %d bytes", maxNameBytes)
	}
	if known := document.Extensions(); !slices.Contains(known, strings.ToLower(path.Ext(file.Name))) {
		return nil, transport.BadRequest(
			"%q is not a kind of file that this server translates: %s", file.Name, strings.Join(known, ", "))
	}
	class, size := quota.ClassOf(req.Patience), len(file.Content)
	if err := r.Admit(class, size); err != nil {
		return nil, err
	}

	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(file.Content)), nil }
	in := textfile.Input{Name: file.Name, Open: open, EncodingAdvice: "save it as UTF-8", MaxSentences: maxSentences}
	in.Source, in.Target = req.Source, req.Target
	var source string
	err = r.Parse(class, decodeCopies*size, func() (err error) {
		source, err = in.Decode()
		file.Content = nil
		return badFile(err)
	})
	if err != nil {
		return nil, err
	}
	// The source takes the place of the content, and is longer if that was UTF-16.
	if err := r.Charge(class, max(len(source)-size, 0)); err != nil {
		return nil, err
	}
	err = r.Parse(class, in.DocumentFormat().ParseBytes(source), func() (err error) {
		doc, err = in.Parse(source)
		return badFile(err)
	})
	if err != nil {
		return nil, err
	}
	return doc, r.Charge(class, doc.Bytes()+doc.Len()*sentenceBytes+resultCopies*len(source))
}

// badFile returns nil for nil.
func badFile(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, document.ErrTooManySentences):
		return transport.BadRequest("the file has more than %d sentences, which is the limit; split it, or use tarry translate", maxSentences)
	}
	return transport.BadRequest("%v", err)
}

// Stream calls onReply as each sentence's reply arrives, until it returns an error. While the queue
// is full, or the API key is past its rate, it waits. ctx must derive from the request's, which has the key.
func (u *Upload) Stream(ctx context.Context, onReply func(pipeline.Piece, client.Reply) error) error {
	doc := &pipeline.Document{Request: u.Request, Pieces: pipeline.Sentences(u.Doc), OnReply: onReply}
	return pipeline.New(u.client).Translate(ctx, doc)
}

// Translate is like Stream, but returns the whole translated file, and fails if any sentence does.
func (u *Upload) Translate(ctx context.Context) (content string, warnings []warning.Warning, err error) {
	prefix := func(i int) string { return fmt.Sprintf("line %d: ", u.Doc.Line(i)) }
	result := Result{Translations: make([]string, u.Doc.Len()), Warnings: u.Warnings, prefix: prefix}
	if err := u.Stream(ctx, result.record); err != nil {
		return "", nil, err
	}
	return u.Doc.Join(result.Translations), result.Warnings, nil
}
