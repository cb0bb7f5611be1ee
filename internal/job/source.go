package job

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/textfile"
)

const maxFileBytes = textfile.MaxDocumentBytes

// A source is an input file, read and split.
type source struct {
	path        string
	fingerprint fingerprint
	doc         *document.Document
}

func readSource(path string, options textfile.Options) (*source, error) {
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
	fresh := justModified(info)
	raw, err := io.ReadAll(io.LimitReader(file, maxFileBytes)) // If it has grown since, the next run sees that.
	if err != nil {
		return nil, err
	}

	input := textfile.Input{
		Name:           "the file",
		Path:           path,
		Open:           func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(raw)), nil },
		EncodingAdvice: "give the job an encoding, such as windows-1252 or utf-16le, or exclude the file",
		Options:        options,
	}
	content, err := input.Decode()
	if err != nil {
		return nil, err
	}
	doc, err := input.Parse(content)
	if err != nil {
		return nil, err
	}
	s := &source{path: path, fingerprint: fingerprintOf(info, hashOf(raw)), doc: doc}
	if fresh {
		s.fingerprint.Modified = 0
	}
	return s, nil
}
