// Package lines translates files line for line, in bounded memory.
package lines

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// An Input is one file to translate.
type Input struct {
	Name string
	Open func() (io.ReadCloser, error)
}

// Lines opens the input and yields its lines, as [Read] does.
func (in Input) Lines(maxBytes int) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		r, err := in.Open()
		if err != nil {
			yield(Line{}, err)
			return
		}
		defer r.Close()
		Read(in.Name, r, maxBytes)(yield)
	}
}

// A Line is one line of an input.
type Line struct {
	File   string
	Number int    // from 1
	Text   string // without its end
	End    string // "\n", "\r\n", "\r", or nothing on a last line
}

// Where names the line for a message.
func (l Line) Where() string { return fmt.Sprintf("%s, line %d", l.File, l.Number) }

// Read yields the lines of r, which is UTF-8, or UTF-16 with a byte-order mark. It stops
// with an error at a line that is not text, or has more than maxBytes.
func Read(name string, r io.Reader, maxBytes int) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		scanner := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
		scanner.Buffer(nil, maxBytes+len("\r\n"))
		scanner.Split(splitAfterLineEnd())

		line := Line{File: name}
		tooLong := fmt.Errorf("longer than the limit of %d bytes; break it up, or raise the server's --max-text-bytes", maxBytes)
		var err error
		for line.Number = 1; scanner.Scan(); line.Number++ {
			raw := scanner.Text()
			line.Text = strings.TrimRight(raw, "\r\n")
			line.End = raw[len(line.Text):]
			if !utf8.ValidString(raw) || strings.ContainsRune(raw, 0) {
				err = errors.New("not UTF-8 text; save the file as UTF-8")
				break
			}
			if len(line.Text) > maxBytes {
				err = tooLong
				break
			}
			if !yield(line, nil) {
				return
			}
		}
		if err = cmp.Or(err, scanner.Err()); errors.Is(err, bufio.ErrTooLong) {
			err = tooLong
		}
		if err != nil {
			yield(Line{}, fmt.Errorf("%s: %w", line.Where(), err))
		}
	}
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
