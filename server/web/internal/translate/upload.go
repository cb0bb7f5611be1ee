package translate

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path"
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
	// indexCopies is how many times its size an archive may take with the list of its members, and
	// unpackCopies how many times its text may take while that is unpacked and turned into UTF-8.
	indexCopies, unpackCopies = 8, 6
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

	content textfile.Content
	client  *client.Client
}

// NewUpload parses a file, and returns whatever error would stop its translation. It drops the file's content.
func (s *Service) NewUpload(r *transport.Request, req client.Request, file *File) (*Upload, error) {
	warnings := setPatience(&req, access.BulkPatience(s.filePatience, r.Rights), r.Rights)
	class := quota.ClassOf(req.Patience)
	in := textfile.Input{Name: file.Name, EncodingAdvice: "save it as UTF-8", MaxSentences: maxSentences, Source: req.Source, Target: req.Target}
	content, err := decode(r, class, in, file)
	if err != nil {
		return nil, err
	}
	doc, err := parse(r, class, in, content)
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
			return nil, transport.BadRequest("%s: a sentence has %d bytes; the limit is %d", doc.Where(i), len(sentence), limit)
		}
		if n := utf8.RuneCountInString(sentence); rate > 0 && n > rate {
			return nil, transport.BadRequest("%s: a sentence has %d characters; this API key's rate is %d a minute", doc.Where(i), n, rate)
		}
	}
	extension := path.Ext(file.Name)
	name := strings.TrimSuffix(file.Name, extension) + "_" + route.Target + extension
	return &Upload{Doc: doc, Request: req, OutputName: name, Warnings: warnings, content: content, client: r.Client}, nil
}

// decode returns the text of a file, and drops the file's content.
func decode(r *transport.Request, class quota.Class, in textfile.Input, file *File) (content textfile.Content, err error) {
	if len(file.Name) > maxNameBytes {
		return content, transport.BadRequest("the file's name has more than %d bytes", maxNameBytes)
	}
	format, err := document.ParseFormat(strings.TrimPrefix(path.Ext(file.Name), "."))
	if err != nil {
		return content, transport.BadRequest(
			"%q is not a kind of file that this server translates: %s", file.Name, strings.Join(document.Extensions(), ", "))
	}
	size := len(file.Content)
	if err := r.Admit(class, size); err != nil {
		return content, err
	}
	needed := decodeCopies * size
	if format.IsArchive() {
		err := r.Parse(class, indexCopies*size, func() error {
			needed = indexCopies*size + unpackCopies*document.UnpackedBytes(file.Content)
			return nil
		})
		if err != nil {
			return content, err
		}
	}
	in.Open = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(file.Content)), nil }
	err = r.Parse(class, needed, func() (err error) {
		content, err = in.Decode()
		file.Content = nil
		return badFile(err)
	})
	if err != nil {
		return content, err
	}
	// The content takes the place of the file, and is larger if that was packed or in UTF-16.
	return content, r.Charge(class, max(content.Bytes()-size, 0))
}

func parse(r *transport.Request, class quota.Class, in textfile.Input, content textfile.Content) (doc *document.Document, err error) {
	err = r.Parse(class, content.Format.ParseBytes(content.Text), func() (err error) {
		doc, err = in.Parse(content)
		return badFile(err)
	})
	if err != nil {
		return nil, err
	}
	return doc, r.Charge(class, doc.Bytes()+doc.Len()*sentenceBytes+resultCopies*content.Bytes())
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
	prefix := func(i int) string { return u.Doc.Where(i) + ": " }
	result := Result{Translations: make([]string, u.Doc.Len()), Warnings: u.Warnings, prefix: prefix}
	if err := u.Stream(ctx, result.record); err != nil {
		return "", nil, err
	}
	output, err := u.Join(result.Translations)
	return string(output), result.Warnings, err
}

// Format returns the file's format.
func (u *Upload) Format() document.Format { return u.content.Format }

// Join returns the translated file, given a translation of each sentence.
func (u *Upload) Join(translations []string) ([]byte, error) {
	output, err := u.content.Encode(u.Doc.Join(translations))
	return output, badFile(err)
}
