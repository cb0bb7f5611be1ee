// Package atomicfile replaces a file completely or not at all. Unlike renameio, it builds on
// Windows too.
package atomicfile

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// A File is the next content of a path, kept beside it until [File.Commit]. Its Name need not lead to it.
type File struct {
	*os.File
	path     string
	tempPath string
	unnamed  bool // it gets tempPath only in Commit
}

// Create starts the next content of path, making its folder if need be. If path exists it
// must be a regular file or a link to one, and keeps its permissions. The caller must
// call Discard, also after Commit. On most of Linux's file systems, even a process that is
// killed leaves nothing behind.
func Create(path string) (*File, error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return create(path, filepath.Join(filepath.Dir(path), ".tarry-"+rand.Text()))
}

// CreateSingleWriter is Create for a path that has one writer at a time. It follows no link, and
// replaces what a writer that was killed has left beside the path.
func CreateSingleWriter(path string) (*File, error) {
	RemoveLeftover(path)
	return create(path, fixedTempPath(path))
}

// RemoveLeftover removes what a [CreateSingleWriter] that was killed has left beside the path.
func RemoveLeftover(path string) { _ = os.Remove(fixedTempPath(path)) }

func fixedTempPath(path string) string {
	dir, name := filepath.Split(path)
	return filepath.Join(dir, fmt.Sprintf(".tarry-%.12x", sha256.Sum256([]byte(name))))
}

func create(path, tempPath string) (*File, error) {
	old, err := os.Lstat(path)
	if err == nil && !old.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	f := &File{File: openUnnamed(filepath.Dir(path)), path: path, tempPath: tempPath}
	f.unnamed = f.File != nil
	if !f.unnamed {
		// os.CreateTemp is not used, because its mode 0600 would override the user's umask.
		f.File, err = os.OpenFile(tempPath, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return nil, err
		}
	}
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
	err := f.Sync()
	if err == nil && f.unnamed {
		err = link(f.File, f.tempPath) // A link cannot replace a file, so the rename is still needed.
	}
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	if err := os.Rename(f.tempPath, f.path); err != nil {
		return err
	}
	// Sync the folder, where the system can, so that the rename survives a power cut.
	if dir, err := os.Open(filepath.Dir(f.path)); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
	return nil
}

// Discard drops the content, unless it was committed.
func (f *File) Discard() {
	_ = f.Close()
	_ = os.Remove(f.tempPath)
}
