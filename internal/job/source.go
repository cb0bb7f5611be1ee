package job

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/textfile"
)

// A source is an input file that has been read.
type source struct {
	path        string
	fingerprint fingerprint
	// open reads the file again. It is set only for one that is copied, which has no content.
	open    func() (io.ReadCloser, error)
	content textfile.Content
	text    blob // content's
}

func (s *source) isCopied() bool { return s.open != nil }

// readSource decodes an input file. One that is not for translation, such as an image, is only hashed.
func readSource(ctx context.Context, path string, options textfile.Options) (*source, error) {
	s := &source{path: path}
	var err error
	s.fingerprint, err = readHashing(ctx, path, func(r io.Reader) error {
		s.content, err = decode(r, path, options, "give the job an encoding, such as windows-1252 or utf-16le, or exclude the file")
		if errors.Is(err, document.ErrUnsupported) && !isNamedAsDocument(path) {
			s.open = func() (io.ReadCloser, error) { return openCancellable(ctx, path) }
			return nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	s.text = newBlob([]byte(s.content.Text))
	return s, nil
}

func decode(r io.Reader, path string, options textfile.Options, encodingAdvice string) (textfile.Content, error) {
	open := func() (io.ReadCloser, error) { return io.NopCloser(r), nil }
	return textfile.Input{Name: "the file", Path: path, Open: open, EncodingAdvice: encodingAdvice, Options: options}.Decode()
}

// isNamedAsDocument reports whether a file's name alone gives it a format. If such a file is
// binary it is damaged, and a copy of it must not replace its translation.
func isNamedAsDocument(path string) bool {
	_, extensionErr := document.ParseFormat(strings.TrimPrefix(filepath.Ext(path), "."))
	_, err := document.Detect(path, "")
	return extensionErr == nil && err == nil
}

// readHashing lets use read as much of a file as it needs, and returns the fingerprint of the whole.
func readHashing(ctx context.Context, path string, use func(io.Reader) error) (fingerprint, error) {
	file, err := openCancellable(ctx, path)
	if err != nil {
		return fingerprint{}, err
	}
	defer file.Close()
	info, err := file.file.Stat()
	if err != nil {
		return fingerprint{}, err
	}
	fresh := justModified(info)

	sum := sha256.New()
	if err := use(io.TeeReader(file, sum)); err != nil {
		return fingerprint{}, err
	}
	if _, err := io.Copy(sum, file); err != nil {
		return fingerprint{}, err
	}
	found := fingerprintOf(info, hex.EncodeToString(sum.Sum(nil)))
	if fresh {
		found.Modified = 0
	}
	return found, nil
}

// A cancellableFile fails once its context ends, so that a large file cannot hold up a cancel.
type cancellableFile struct {
	ctx  context.Context
	file *os.File
}

func openCancellable(ctx context.Context, path string) (cancellableFile, error) {
	file, err := os.Open(path)
	return cancellableFile{ctx, file}, err
}

func (f cancellableFile) Read(p []byte) (int, error) {
	if err := f.ctx.Err(); err != nil {
		return 0, err
	}
	return f.file.Read(p)
}

func (f cancellableFile) Close() error { return f.file.Close() }
