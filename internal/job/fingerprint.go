package job

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"
)

// A fingerprint identifies a file's content, and lets a stat show that it is unchanged. The zero
// value stands for a missing file.
type fingerprint struct {
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"` // in Unix nanoseconds; zero if it cannot be relied on
	Hash     string `json:"sha256"`
}

func fingerprintOf(info fs.FileInfo, hash string) fingerprint {
	return fingerprint{Size: info.Size(), Modified: info.ModTime().UnixNano(), Hash: hash}
}

func hashOf(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// matches reports whether info, which may be nil, shows that the file is unchanged.
func (f fingerprint) matches(info fs.FileInfo) bool {
	return info != nil && f.Modified != 0 && f == fingerprintOf(info, f.Hash)
}

// justModified reports whether the file could be written again without its time changing.
func justModified(info fs.FileInfo) bool {
	tick := 20 * time.Millisecond
	if info.ModTime().Nanosecond() == 0 { // The file system may count in whole seconds, or in steps of two.
		tick = 2 * time.Second
	}
	return time.Since(info.ModTime()).Abs() < tick
}

func isNotExist(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// readFingerprint reads and hashes the output file at path.
func readFingerprint(path string) (fingerprint, error) {
	info, err := os.Lstat(path)
	switch {
	case isNotExist(err):
		return fingerprint{}, nil
	case err != nil:
		return fingerprint{}, err
	case !info.Mode().IsRegular():
		return fingerprint{}, errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return fingerprint{}, err
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return fingerprintOf(info, hex.EncodeToString(sum.Sum(nil))), err
}

// digestOf returns a short hash of a text, apart from its spacing.
func digestOf(text string) string {
	const digits = 16
	return hashOf([]byte(strings.Join(strings.Fields(text), " ")))[:digits]
}
