package translate

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"path"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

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
	// Encoding is as in [textfile.Options].
	Encoding encoding.Encoding
}

// An Upload is a file that has been parsed and checked.
type Upload struct {
	Doc        *document.Document
	Request    client.Request // is sent for each sentence
	OutputName string
	Warnings   []warning.Warning // about the request, not about any one sentence
	// Confidence is from 0 to 1 if the source was detected.
	Confidence float64
	// IsSameLanguage says that the source is the target's own language, so that nothing will change.
	IsSameLanguage bool

	r       *transport.Request
	class   quota.Class
	content textfile.Content
}

// NewUpload parses a file, and returns whatever error would stop its translation. It drops the file's content.
func (s *Service) NewUpload(r *transport.Request, req client.Request, file *File) (*Upload, error) {
	warnings := setPatience(&req, access.BulkPatience(s.filePatience, r.Rights), r.Rights)
	u := &Upload{Warnings: warnings, r: r, class: quota.ClassOf(req.Patience)}
	in := textfile.Input{Name: file.Name, EncodingAdvice: "save it as UTF-8", MaxSentences: maxSentences}
	in.Source, in.Target, in.Encoding = req.Source, req.Target, file.Encoding
	if err := u.decode(in, file); err != nil {
		return nil, err
	}
	if err := u.parse(in); err != nil {
		return nil, err
	}
	if lang.IsAuto(req.Source) {
		confidence, err := detectSource(r, &req, u.Doc.Sample())
		if err != nil {
			return nil, err
		}
		u.Confidence = confidence
	}
	route, err := r.Client.Translate(r.Context(), req) // With no text, this only resolves the languages.
	if err != nil {
		return nil, err
	}
	if err := u.checkLengths(); err != nil {
		return nil, err
	}
	if err := chargeGlossary(r, req, u.Doc); err != nil {
		return nil, err
	}
	extension := path.Ext(file.Name)
	u.Request, u.OutputName = req, strings.TrimSuffix(file.Name, extension)+"_"+route.Target+extension
	u.IsSameLanguage = route.SameLanguage
	return u, nil
}

// decode finds the text of a file, and drops the file's content.
func (u *Upload) decode(in textfile.Input, file *File) error {
	format, err := formatOf(file.Name)
	if err != nil {
		return err
	}
	size := len(file.Content)
	if err := u.r.Admit(u.class, size); err != nil {
		return err
	}
	if format.IsArchive() {
		if err := u.chargeUnpacking(file.Content); err != nil {
			return err
		}
	}
	in.Open = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(file.Content)), nil }
	err = u.r.Parse(u.class, decodeCopies*size, func() (err error) {
		u.content, err = in.Decode()
		file.Content = nil
		return badFile(err)
	})
	if err != nil {
		return err
	}
	// The content takes the place of the file, and is larger if that was packed or in UTF-16.
	return u.r.Charge(u.class, max(u.content.Bytes()-size, 0))
}

// chargeUnpacking keeps the memory for the request's whole life. Packing takes as much, and must not be refused once all is translated.
func (u *Upload) chargeUnpacking(archive []byte) error {
	needed := 0
	err := u.r.Parse(u.class, document.ArchiveIndexBytes(archive), func() error {
		needed = document.ArchiveBytes(archive)
		return nil
	})
	if err != nil {
		return err
	}
	return u.r.Charge(u.class, needed)
}

// formatOf returns the format that a name's extension stands for. An upload has no default.
func formatOf(name string) (document.Format, error) {
	if len(name) > maxNameBytes {
		return "", transport.BadRequest("the file's name has more than %d bytes", maxNameBytes)
	}
	format, err := document.ParseFormat(strings.TrimPrefix(path.Ext(name), "."))
	if err != nil {
		known := strings.Join(document.Extensions(), ", ")
		cause := transport.Cause{Code: transport.CodeUnknownFormat}
		return "", cause.Errorf(http.StatusBadRequest, "%q is not a kind of file that this server translates: %s", name, known)
	}
	return format, nil
}

func (u *Upload) parse(in textfile.Input) error {
	err := u.r.Parse(u.class, u.content.Format.ParseBytes(u.content.Text), func() (err error) {
		u.Doc, err = in.Parse(u.content)
		return badFile(err)
	})
	if err != nil {
		return err
	}
	return u.r.Charge(u.class, u.Doc.Bytes()+u.Doc.Len()*sentenceBytes+resultCopies*u.content.Bytes())
}

// checkLengths refuses a sentence that the server would, before any other is translated.
func (u *Upload) checkLengths() error {
	limit, rate := int(u.r.Limits.GetMaxTextBytes()), int(u.r.Rights.GetRate())
	for i, sentence := range u.Doc.Sentences() {
		if len(sentence) > limit {
			cause := transport.Cause{Code: transport.CodeSentenceTooLong, Where: u.Doc.Where(i)}
			return cause.Errorf(http.StatusBadRequest, "%s: a sentence has %d bytes; the limit is %d", u.Doc.Where(i), len(sentence), limit)
		}
		if n := utf8.RuneCountInString(sentence); rate > 0 && n > rate {
			return transport.BadRequest("%s: a sentence has %d characters; this API key's rate is %d a minute", u.Doc.Where(i), n, rate)
		}
	}
	return nil
}

// characters returns how many characters the file's sentences have, which is what they take from an API key's rate.
func (u *Upload) characters() (count int) {
	for _, sentence := range u.Doc.Sentences() {
		count += utf8.RuneCountInString(sentence)
	}
	return count
}

// badFile returns nil for nil.
func badFile(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, document.ErrTooManySentences):
		return transport.Cause{Code: transport.CodeTooManySentences, Limit: maxSentences}.Errorf(http.StatusBadRequest,
			"the file has more than %d sentences, which is the limit; split it, or use tarry translate", maxSentences)
	case errors.Is(err, textfile.ErrEncoding):
		return transport.Cause{Code: transport.CodeBadEncoding}.Errorf(http.StatusBadRequest, "%v", err)
	}
	return transport.BadRequest("%v", err)
}

// Stream calls onReply as each sentence's reply arrives, until it returns an error. While the queue
// is full, or the API key is past its rate, it waits. ctx must derive from the request's, which has the key.
func (u *Upload) Stream(ctx context.Context, onReply func(pipeline.Piece, client.Reply) error) error {
	doc := &pipeline.Document{Request: u.Request, Pieces: pipeline.Sentences(u.Doc), OnReply: onReply}
	return pipeline.New(u.r.Client).Translate(ctx, doc)
}

// Translate is like Stream, but returns the whole translated file, and fails if any sentence does.
func (u *Upload) Translate(ctx context.Context) (content string, warnings []warning.Warning, err error) {
	return u.translate(ctx, func() {})
}

// translate calls onSentence after each sentence.
func (u *Upload) translate(ctx context.Context, onSentence func()) (content string, warnings []warning.Warning, err error) {
	prefix := func(i int) string { return u.Doc.Where(i) + ": " }
	result := Result{Translations: make([]string, u.Doc.Len()), Warnings: u.Warnings, prefix: prefix}
	record := func(piece pipeline.Piece, reply client.Reply) error {
		onSentence()
		return result.record(piece, reply)
	}
	if err := u.Stream(ctx, record); err != nil {
		return "", nil, err
	}
	output, err := u.Join(result.Translations)
	return string(output), result.Warnings, err
}

// IsArchive reports whether the file is binary.
func (u *Upload) IsArchive() bool { return u.content.Format.IsArchive() }

// Join returns the translated file, given a translation of each sentence.
func (u *Upload) Join(translations []string) ([]byte, error) {
	output, err := u.content.Encode(u.Doc.Join(translations))
	return output, badFile(err)
}
