package textfile

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tarry/tarry/internal/document"
)

// Detect opens the input, and returns it with its format and any encoding that it declares. The
// caller must then read it, or call its Open and close that. If the file is not one to translate,
// such as an image, the error is [document.ErrUnsupported]. No file is refused if the format is text.
func (in Input) Detect() (Input, error) {
	if in.isDetected {
		return in, nil
	}
	file, err := in.Open()
	if err != nil {
		return in, err
	}
	buffered := bufio.NewReaderSize(file, document.HeadBytes)
	in.Open = func() (io.ReadCloser, error) { return readCloser{buffered, file}, nil }
	if err := in.inspect(buffered); err != nil {
		_ = file.Close() // It was only read.
		return in, fmt.Errorf("%s: %w", in.Name, err)
	}
	in.isDetected = true
	return in, nil
}

// DetectFormat is like [Input.Detect], but closes the input. It does not suit a pipe, whose start would be lost.
func (in Input) DetectFormat() (document.Format, error) {
	in, err := in.Detect()
	if err != nil {
		return "", err
	}
	file, _ := in.Open() // It is open already.
	return in.Format, file.Close()
}

type readCloser struct {
	io.Reader
	io.Closer
}

// inspect sets the format and the encoding from the input's start, which it leaves unread.
func (in *Input) inspect(r *bufio.Reader) error {
	path := cmp.Or(in.Path, in.Name)
	head := ""
	// Plain text from a pipe is streamed, so it cannot wait for its start to come.
	if !in.Live || cmp.Or(in.Format, document.FormatOf(path)) != document.Text {
		start, err := r.Peek(document.HeadBytes)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		head, _, _ = transform.String(unicode.BOMOverride(encoding.Nop.NewDecoder()), string(start)) // Its last character may be cut.
	}
	if in.Format == "" {
		format, err := document.Detect(path, head)
		if err != nil {
			return err
		}
		in.Format = format
	}
	if in.Format == document.Text || in.Format.IsArchive() {
		return nil
	}
	in.Encoding = cmp.Or(in.Encoding, in.Format.DeclaredEncoding(head))
	return document.RefuseBinary(head)
}
