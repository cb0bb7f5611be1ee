package job

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/lines"
)

const maxFileBytes = lines.MaxDocumentBytes

// A source is an input file, read and split.
type source struct {
	path  string
	stamp stamp
	doc   *document.Document
}

func readSource(path string, options lines.Options) (*source, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > maxFileBytes {
		return nil, fmt.Errorf("it has %d bytes, and the limit is %d; split it, or exclude it", info.Size(), maxFileBytes)
	}
	fresh := tooFresh(info)
	raw, err := io.ReadAll(io.LimitReader(file, maxFileBytes)) // if it has grown, so has its stamp changed
	if err != nil {
		return nil, err
	}

	options.Format = cmp.Or(options.Format, document.FormatOf(path))
	input := lines.Input{Name: "the file", Options: options, Open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(raw)), nil }}
	s := &source{path: path, stamp: stampOf(info, hashOf(raw))}
	if s.doc, err = input.Document(); errors.Is(err, lines.ErrEncoding) {
		return nil, fmt.Errorf("%w (in a job, that is the key encoding), or exclude it", err)
	} else if err != nil {
		return nil, err
	}
	if fresh {
		s.stamp.Modified = 0
	}
	return s, nil
}

// at names the line of the ith sentence.
func (s *source) at(i int) string {
	return fmt.Sprintf("line %d", document.LineAt(s.doc.Source(), s.doc.Span(i).Start))
}
