// Package atomicfile replaces a file whole or not at all. Unlike renameio, it builds on
// Windows too.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// A File is the next content of a path, kept beside it until [File.Commit].
type File struct {
	*os.File
	path string
}

// Create starts the next content of path, making its folder if need be. If path exists it
// must be a regular file or a link to one, and keeps its permissions. The caller owes the
// file a Discard.
func Create(path string) (*File, error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	old, err := os.Stat(path)
	if err == nil && !old.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	// Not os.CreateTemp, whose mode 0600 would override the user's umask.
	temp, err := os.OpenFile(filepath.Join(dir, ".tarry-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	f := &File{File: temp, path: path}
	if old != nil {
		if err := f.Chmod(old.Mode().Perm()); err != nil {
			f.Discard()
			return nil, err
		}
	}
	return f, nil
}

// Commit puts the content in place.
func (f *File) Commit() error {
	if err := errors.Join(f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), f.path)
}

// Discard drops the content, unless it was committed.
func (f *File) Discard() {
	_ = f.Close()
	_ = os.Remove(f.Name())
}
