package weights

import (
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"strings"
)

// A gzip file may expand to maxExpansion times its size, plus expansionSlack bytes.
// Bergamot's files expand two or three times, and a gzip bomb a thousand times.
const (
	maxExpansion   = 16
	expansionSlack = 1 << 20
)

// Open opens a regular file and returns its size. It refuses pipes and devices, which may
// block or never end.
func Open(path string) (*os.File, int64, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() {
		return nil, 0, fmt.Errorf("%s: it is not a regular file", path)
	}
	file, err := os.Open(path)
	return file, info.Size(), err
}

// ReadFile returns the content of a file, decompressed if its name ends in .gz. It refuses
// one of more than limit bytes. Its errors name the file.
func ReadFile(path string, limit int64) ([]byte, error) {
	file, size, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	var data []byte
	switch {
	case size > limit:
		err = fmt.Errorf("it has %d bytes, and the limit is %d", size, limit)
	case strings.HasSuffix(path, ".gz"):
		data, err = gunzip(file, min(limit, maxExpansion*size+expansionSlack))
	default:
		data = make([]byte, size)
		_, err = io.ReadFull(file, data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}

func gunzip(r io.Reader, limit int64) ([]byte, error) {
	content, err := gzip.NewReader(r)
	if err != nil {
		return nil, fmt.Errorf("it is not a gzip file: %w", err)
	}
	data, err := io.ReadAll(io.LimitReader(content, limit+1))
	if err != nil {
		return nil, fmt.Errorf("it is cut short or damaged: %w", err)
	}
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("it expands to more than %d bytes", limit)
	}
	return data, nil
}
