// Package textfile reads text files as users save them, and writes their translations.
package textfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/tarry/tarry/internal/document"
)

// MaxDocumentBytes bounds a file that is read whole.
const MaxDocumentBytes = 16 << 20

// An Input is one file to translate.
type Input struct {
	Name string
	Open func() (io.ReadCloser, error)
	// Live says that it is a pipe or a terminal, whose next line may be long in coming.
	Live bool
	// EncodingAdvice ends the error for bytes that are not text. It says what the user can do.
	EncodingAdvice string
	// MaxSentences bounds a file that is read whole, unless it is zero. See [document.Options].
	MaxSentences int
	// Source and Target are the languages of the translation. See [document.Options].
	Source, Target string
	Options
}

// Options say how to read files.
type Options struct {
	// Format, if it is empty, follows from each file's extension.
	Format document.Format
	// Lines makes every line break end a sentence.
	Lines bool
	// Encoding is that of a file with no byte-order mark. Nil means UTF-8.
	Encoding encoding.Encoding
}

// ParseEncoding reads the name of an encoding as browsers do.
func ParseEncoding(name string) (encoding.Encoding, error) {
	e, err := htmlindex.Get(name)
	if err != nil {
		return nil, errors.New("expected an encoding such as utf-8, windows-1252, iso-8859-2, shift_jis or utf-16le")
	}
	if e == unicode.UTF8 {
		return nil, nil // The UTF-8 decoder would replace invalid bytes, which must be an error.
	}
	return e, nil
}

// DocumentFormat returns the format of the options, or else that of the name's extension.
func (in Input) DocumentFormat() document.Format {
	return cmp.Or(in.Format, document.FormatOf(in.Name))
}

// Document reads the whole input, and finds its sentences.
func (in Input) Document() (*document.Document, error) {
	source, err := in.Decode()
	if err != nil {
		return nil, err
	}
	return in.Parse(source)
}

// Decode reads the whole input, and returns it as UTF-8.
func (in Input) Decode() (string, error) {
	var b strings.Builder
	for line, err := range in.Read(MaxDocumentBytes) {
		if errors.Is(err, errLongLine) || b.Len()+len(line.Text)+len(line.End) > MaxDocumentBytes {
			return "", fmt.Errorf("%s has more than %d MiB, which is the limit for a document; split it", in.Name, MaxDocumentBytes>>20)
		}
		if err != nil {
			return "", err
		}
		b.WriteString(line.Text)
		b.WriteString(line.End)
	}
	return b.String(), nil
}

// Parse finds the sentences of what [Input.Decode] returned.
func (in Input) Parse(source string) (*document.Document, error) {
	options := document.Options{Format: in.DocumentFormat(), Lines: in.Lines, File: true, MaxSentences: in.MaxSentences}
	options.Source, options.Target = in.Source, in.Target
	doc, err := document.Parse(source, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", in.Name, err)
	}
	return doc, nil
}
