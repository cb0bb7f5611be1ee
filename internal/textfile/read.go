package textfile

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"iter"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tarry/tarry/internal/document"
)

// A Line is one line of an input.
type Line struct {
	File   string
	Number int    // from 1
	Text   string // without its end
	End    string // "\n", "\r\n", "\r", or nothing on a last line
}

// Where names the line for a message.
func (l Line) Where() string { return fmt.Sprintf("%s, line %d", l.File, l.Number) }

var errLongLine = errors.New("longer than the limit")

// ErrEncoding is among the causes of an error that another [Options.Encoding] might cure.
var ErrEncoding = errors.New("wrong encoding")

// An encodingError has its own text, and matches [ErrEncoding].
type encodingError string

func (e encodingError) Error() string { return string(e) }

func (encodingError) Unwrap() error { return ErrEncoding }

// Read opens the input and yields its lines. It stops with an error at a line that is not
// text, or has more than maxBytes.
func (in Input) Read(maxBytes int) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		r, err := in.Open()
		if err != nil {
			yield(Line{}, err)
			return
		}
		defer r.Close()
		decoder := unicode.BOMOverride(cmp.Or(in.Encoding, encoding.Nop).NewDecoder())
		scanner := bufio.NewScanner(transform.NewReader(r, decoder))
		scanner.Buffer(nil, maxBytes+len("\r\n"))
		scanner.Split(splitAfterLineEnd())

		line := Line{File: in.Name}
		for line.Number = 1; scanner.Scan(); line.Number++ {
			raw := scanner.Text()
			line.Text = strings.TrimRight(raw, "\r\n")
			line.End = raw[len(line.Text):]
			err = in.check(line, maxBytes)
			if err != nil {
				break
			}
			if !yield(line, nil) {
				return
			}
		}
		err = cmp.Or(err, scanner.Err())
		if errors.Is(err, bufio.ErrTooLong) {
			err = fmt.Errorf("%w of %d bytes; break it up, or raise the server's --max-text-bytes", errLongLine, maxBytes)
		}
		if err != nil {
			yield(Line{}, fmt.Errorf("%s: %w", line.Where(), err))
		}
	}
}

func (in Input) check(line Line, maxBytes int) error {
	isDecoded := in.Encoding != nil && in.Encoding != encoding.Nop
	switch {
	case in.Live && line.Number == 1 && strings.HasPrefix(line.Text, document.ZIPSignature): // Detect does not see a pipe's start.
		return errors.New("it is a ZIP archive; if it is a Word file or an EPUB, give --format docx or --format epub")
	case isDecoded && strings.ContainsRune(line.Text, '\uFFFD'): // A decoder writes that for what it cannot read.
		return encodingError(fmt.Sprintf("not text in %v; %s", in.Encoding, in.EncodingAdvice))
	case !utf8.ValidString(line.Text):
		return encodingError("not UTF-8 text; " + in.EncodingAdvice)
	case strings.ContainsRune(line.Text, 0):
		return encodingError("it has a NUL character, which is not text; remove it, or if the file is in UTF-16, " + in.EncodingAdvice)
	case len(line.Text) > maxBytes:
		return bufio.ErrTooLong
	}
	return nil
}

// splitAfterLineEnd is like [bufio.ScanLines], but keeps the end, knows a lone CR, and does
// not search a long line again each time that more of it has been read.
func splitAfterLineEnd() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		i := bytes.IndexAny(data[searched:], "\r\n")
		n := searched + i + 1
		switch {
		case i < 0 && atEOF && len(data) > 0:
			n = len(data)
		case i < 0, data[n-1] == '\r' && n == len(data) && !atEOF:
			searched = max(len(data)-1, 0)
			return 0, nil, nil
		case bytes.HasPrefix(data[n-1:], []byte("\r\n")):
			n++
		}
		searched = 0
		return n, data[:n], nil
	}
}
