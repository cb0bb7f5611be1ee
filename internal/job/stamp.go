package job

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// A stamp identifies a file's content, and lets a stat show that it is unchanged. The zero
// value is that of no file.
type stamp struct {
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"` // in Unix nanoseconds; zero if it cannot be relied on
	Hash     string `json:"sha256"`
}

func stampOf(info fs.FileInfo, hash string) stamp {
	return stamp{info.Size(), info.ModTime().UnixNano(), hash}
}

func hashOf(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// fits reports whether info, which may be nil, is of the file as it was stamped.
func (s stamp) fits(info fs.FileInfo) bool {
	return info != nil && s.Modified != 0 && s == stampOf(info, s.Hash)
}

// tooFresh reports whether the file could be written again without its time changing.
func tooFresh(info fs.FileInfo) bool {
	tick := 20 * time.Millisecond
	if info.ModTime().Nanosecond() == 0 { // a file system that counts in seconds, or in twos
		tick = 2 * time.Second
	}
	return time.Since(info.ModTime()).Abs() < tick
}

func absent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) }

// stampOnDisk reads the output file at path.
func stampOnDisk(path string) (stamp, error) {
	info, err := os.Lstat(path)
	switch {
	case absent(err):
		return stamp{}, nil
	case err != nil:
		return stamp{}, err
	case !info.Mode().IsRegular():
		return stamp{}, errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return stamp{}, err
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return stampOf(info, hex.EncodeToString(sum.Sum(nil))), err
}
