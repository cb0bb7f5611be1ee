// Package textfile reads files as users save them, and writes their translations.
package textfile

import (
	"errors"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/tarry/tarry/internal/document"
)

// An Input is one file to translate.
type Input struct {
	Name string
	// Path is what the format is told from, if Name is not the file's.
	Path string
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

	isDetected bool // It has come from [Input.Detect].
}

// Options say how to read files.
type Options struct {
	// Format, if it is empty, follows from each file's name and start.
	Format document.Format
	// Lines makes every line break end a sentence.
	Lines bool
	// Encoding is that of a file with no byte-order mark. Nil means what the file declares, or else UTF-8.
	Encoding encoding.Encoding
}

// ParseEncoding reads the name of an encoding as browsers do.
func ParseEncoding(name string) (encoding.Encoding, error) {
	e, err := htmlindex.Get(name)
	if err != nil {
		return nil, errors.New("expected an encoding such as utf-8, windows-1252, iso-8859-2, shift_jis or utf-16le")
	}
	if e == unicode.UTF8 {
		return encoding.Nop, nil // The UTF-8 decoder would replace invalid bytes, which must be an error.
	}
	return e, nil
}
