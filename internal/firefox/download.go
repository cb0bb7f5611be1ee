package firefox

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"
)

const (
	// stallTimeout bounds the wait for the next bytes, and not a whole download.
	stallTimeout = 30 * time.Second
	// gzipOverheadBytes is far more than gzip adds to a file that it cannot compress.
	gzipOverheadBytes = 1 << 20
)

// download writes a file into dir, uncompressed, and checks it. After a failure the caller must remove dir.
// progress is told how many of the file's bytes are there.
func (r *Registry) download(ctx context.Context, base *url.URL, f file, dir string, progress func(done int64)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallTimeout, func() { cancel(fmt.Errorf("nothing arrived for %v", stallTimeout)) })
	defer stall.Stop()

	// The path is escaped, so that "%2e%2e" in it stays a name.
	response, err := r.get(ctx, base.JoinPath((&url.URL{Path: f.path}).EscapedPath()))
	if err != nil {
		return err
	}
	defer response.Body.Close()

	out, err := os.Create(filepath.Join(dir, f.name))
	if err != nil {
		return err
	}
	defer out.Close()
	sum := sha256.New()
	var size int64
	count := writerFunc(func(p []byte) {
		size += int64(len(p))
		stall.Reset(stallTimeout)
		progress(size)
	})
	err = decompress(io.MultiWriter(out, sum, count), response, f.maxBytes)
	if err != nil {
		return err
	}
	if err := f.verify(size, hex.EncodeToString(sum.Sum(nil))); err != nil {
		return err
	}
	return errors.Join(out.Sync(), out.Close())
}

// decompress copies the content of a gzip file to w. It stops one byte after maxBytes.
func decompress(w io.Writer, response *http.Response, maxBytes int64) error {
	// The compressed bytes need a bound too, because any number of them can decode to nothing.
	body := bufio.NewReader(io.LimitReader(response.Body, maxBytes+gzipOverheadBytes))
	var content io.Reader = body
	var err error
	// If a server labels the file "Content-Encoding: gzip", net/http has already decoded it.
	magic, _ := body.Peek(2)
	if !response.Uncompressed || bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		content, err = gzip.NewReader(body)
	}
	if err == nil {
		_, err = io.Copy(w, io.LimitReader(content, maxBytes+1))
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return errors.New("the download was cut short")
	}
	if errors.Is(err, gzip.ErrHeader) {
		return errors.New("the server sent something other than a gzip file, such as a login page or a copy that was unpacked")
	}
	return err
}

// verify fails if what arrived is not the file that the registry describes.
func (f file) verify(size int64, sum string) error {
	switch {
	case size > f.maxBytes:
		return fmt.Errorf("it unpacks to more than the %d bytes that it may have", f.maxBytes)
	case f.sha256 == "":
		return nil
	case size != f.maxBytes:
		return fmt.Errorf("it has %d bytes, and the registry states %d", size, f.maxBytes)
	case sum != f.sha256:
		return fmt.Errorf("its hash is %s, and the registry states %s", sum, f.sha256)
	}
	return nil
}

// A writerFunc is shown all that is written to it.
type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) {
	f(p)
	return len(p), nil
}
