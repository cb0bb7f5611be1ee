package job

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/tarry/tarry/internal/jobspec"
)

func (s *syncer) inputPath(name string) string {
	return filepath.Join(s.spec.Input, filepath.FromSlash(name))
}

func (s *syncer) outputPath(key fileKey) string {
	return filepath.Join(s.spec.OutputFor(key.target), filepath.FromSlash(key.name))
}

// scan lists the input's files.
func (s *syncer) scan(ctx context.Context) ([]string, error) {
	root, err := os.Stat(s.spec.Input)
	if err == nil && !root.IsDir() {
		err = fmt.Errorf("%s is not a folder", s.spec.Input)
	}
	if err != nil {
		return nil, fmt.Errorf("the input: %w", err)
	}
	for _, folder := range s.spec.Outputs() {
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return nil, fmt.Errorf("the output: %w", err)
		}
		if info, err := os.Stat(folder); err == nil && os.SameFile(info, root) {
			return nil, fmt.Errorf("the output %s is the input", folder)
		}
	}

	excluded, err := s.findExcluded()
	if err != nil {
		return nil, err
	}
	return s.walk(ctx, "", excluded, nil)
}

// findExcluded returns the folders that are never input. They include the job's earlier outputs,
// since it may have had other targets, or another output, before.
func (s *syncer) findExcluded() ([]fs.FileInfo, error) {
	var below []string
	for _, folder := range s.spec.Outputs() {
		if name, ok := jobspec.Below(s.spec.Input, folder); ok {
			below = append(below, filepath.ToSlash(name))
		}
	}
	below, err := s.store.addOutputFolders(below)
	if err != nil {
		return nil, err
	}
	folders := slices.Clone(s.excluded)
	for _, name := range below {
		folders = append(folders, s.inputPath(name))
	}

	// Folders are compared by identity, since a link may give one a second name.
	var excluded []fs.FileInfo
	for _, folder := range folders {
		if info, err := os.Stat(folder); err == nil {
			excluded = append(excluded, info)
		}
	}
	return excluded, nil
}

// walk adds the files below a folder of the input to names. It follows links to files only.
func (s *syncer) walk(ctx context.Context, folder string, excluded []fs.FileInfo, names []string) ([]string, error) {
	entries, err := os.ReadDir(s.inputPath(folder))
	if err != nil && folder == "" {
		return nil, fmt.Errorf("the input: %w", err)
	}
	if err != nil {
		s.reportProblem(s.inputPath(folder), err)
	}
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		if !s.spec.Includes(name, entry.IsDir()) {
			continue
		}
		if entry.Type().IsRegular() {
			names = append(names, name)
			continue
		}
		switch info, err := os.Stat(s.inputPath(name)); {
		case err != nil:
			s.reportProblem(s.inputPath(name), err)
		case info.Mode().IsRegular():
			names = append(names, name)
		case entry.IsDir() && !slices.ContainsFunc(excluded, func(f fs.FileInfo) bool { return os.SameFile(f, info) }):
			names, err = s.walk(ctx, name, excluded, names)
			if err != nil {
				return nil, err
			}
		}
	}
	return names, context.Cause(ctx)
}

// inputDeleted reports whether an input file has certainly been deleted. One that cannot be
// read, or is no longer included, does not count.
func (s *syncer) inputDeleted(name string) bool {
	info, err := os.Lstat(s.inputPath(name))
	return isNotExist(err) || err == nil && info.IsDir()
}

// leadsToInput reports whether a link would make a write to the output change the input.
func (s *syncer) leadsToInput(key fileKey) bool {
	resolved := func(path string) string {
		target, _ := filepath.EvalSymlinks(path) // A missing path becomes "", which is below no folder.
		return target
	}
	folder := resolved(filepath.Dir(s.outputPath(key)))
	_, inInput := jobspec.Below(resolved(s.spec.Input), folder)
	_, inOutput := jobspec.Below(resolved(s.spec.OutputFor(key.target)), folder)
	return inInput && !inOutput || resolved(s.inputPath(key.name)) == filepath.Join(folder, path.Base(key.name))
}
