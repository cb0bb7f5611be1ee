package textfile

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tarry/tarry/internal/document"
)

const (
	// MaxDocumentBytes bounds a text file that is read whole.
	MaxDocumentBytes = 16 << 20
	// MaxArchiveBytes bounds an archive, such as a Word file, most of which may be pictures.
	MaxArchiveBytes = 128 << 20
)

// Content is an input that has been read whole. Every caller takes the same steps:
//
//	content, err := in.Decode()                        // bytes to text
//	doc, err := in.Parse(content)                      // text to sentences, once for each target
//	output, err := content.Encode(doc.Join(translations)) // text to bytes
type Content struct {
	Format document.Format
	// Text is in UTF-8. For an archive, it is the parts that have prose, one after another.
	Text string

	archive []byte // nil unless the format is an archive
}

// Bytes returns how much memory the content holds.
func (c Content) Bytes() int { return len(c.Text) + cap(c.archive) }

// AssetsDigest returns a hash of what the file has apart from its text. It is empty unless that is an archive.
func (c Content) AssetsDigest() string { return c.Format.AssetsDigest(c.archive) }

// Encode returns the file that has a translation of the content's text in its place.
func (c Content) Encode(translated string) ([]byte, error) {
	if !c.Format.IsArchive() {
		return []byte(translated), nil
	}
	return c.Format.Pack(c.archive, translated)
}

// Decode reads the whole input. Like [Input.Detect], it may fail with [document.ErrUnsupported].
func (in Input) Decode() (Content, error) {
	in, err := in.Detect()
	if err != nil {
		return Content{}, err
	}
	if in.Format.IsArchive() {
		return in.decodeArchive()
	}
	var b strings.Builder
	for line, err := range in.Read(MaxDocumentBytes) {
		if errors.Is(err, errLongLine) || b.Len()+len(line.Text)+len(line.End) > MaxDocumentBytes {
			return Content{}, in.tooLarge(MaxDocumentBytes)
		}
		if err != nil {
			return Content{}, err
		}
		b.WriteString(line.Text)
		b.WriteString(line.End)
	}
	return Content{Format: in.Format, Text: b.String()}, nil
}

func (in Input) decodeArchive() (Content, error) {
	r, err := in.Open()
	if err != nil {
		return Content{}, err
	}
	defer r.Close()
	archive, err := io.ReadAll(io.LimitReader(r, MaxArchiveBytes+1))
	if err != nil {
		return Content{}, fmt.Errorf("%s: %w", in.Name, err)
	}
	if len(archive) > MaxArchiveBytes {
		return Content{}, in.tooLarge(MaxArchiveBytes)
	}
	text, err := in.Format.Unpack(archive)
	if err != nil {
		return Content{}, fmt.Errorf("%s: %w", in.Name, err)
	}
	return Content{Format: in.Format, Text: text, archive: archive}, nil
}

func (in Input) tooLarge(limit int) error {
	return fmt.Errorf("%s has more than %d MiB, which is the limit for a document; split it", in.Name, limit>>20)
}

// Parse finds the sentences of what [Input.Decode] returned.
func (in Input) Parse(content Content) (*document.Document, error) {
	options := document.Options{Format: content.Format, Lines: in.Lines, File: true, MaxSentences: in.MaxSentences}
	options.Source, options.Target = in.Source, in.Target
	doc, err := document.Parse(content.Text, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", in.Name, err)
	}
	return doc, nil
}
