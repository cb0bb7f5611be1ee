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

func (p *pass) inputPath(name string) string {
	return filepath.Join(p.spec.Input, filepath.FromSlash(name))
}

func (p *pass) outputPath(key fileKey) string {
	return filepath.Join(p.spec.OutputFor(key.target), filepath.FromSlash(key.name))
}

// scan lists the input's files.
func (p *pass) scan(ctx context.Context) ([]string, error) {
	root, err := os.Stat(p.spec.Input)
	if err == nil && !root.IsDir() {
		err = fmt.Errorf("%s is not a folder", p.spec.Input)
	}
	if err != nil {
		return nil, fmt.Errorf("the input: %w", err)
	}
	for _, folder := range p.spec.Outputs() {
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return nil, fmt.Errorf("the output: %w", err)
		}
		if info, err := os.Stat(folder); err == nil && os.SameFile(info, root) {
			return nil, fmt.Errorf("the output %s is the input", folder)
		}
	}

	// The job may have had other targets, or another output, before.
	var below []string
	for _, folder := range p.spec.Outputs() {
		if name, ok := jobspec.Below(p.spec.Input, folder); ok {
			below = append(below, filepath.ToSlash(name))
		}
	}
	if below, err = p.store.noteOutputs(below); err != nil {
		return nil, err
	}
	folders := slices.Clone(p.fences)
	for _, name := range below {
		folders = append(folders, p.inputPath(name))
	}

	// Folders are compared by identity, since a link may give one a second name.
	var fences []fs.FileInfo
	for _, folder := range folders {
		if info, err := os.Stat(folder); err == nil {
			fences = append(fences, info)
		}
	}
	return p.walk(ctx, "", fences, nil)
}

// walk adds the files below a folder of the input to names. It follows links to files only.
func (p *pass) walk(ctx context.Context, folder string, fences []fs.FileInfo, names []string) ([]string, error) {
	entries, err := os.ReadDir(p.inputPath(folder))
	if err != nil && folder == "" {
		return nil, fmt.Errorf("the input: %w", err)
	}
	if err != nil {
		p.problem(p.inputPath(folder), err)
	}
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		if !p.spec.Includes(name, entry.IsDir()) {
			continue
		}
		if entry.Type().IsRegular() {
			names = append(names, name)
			continue
		}
		switch info, err := os.Stat(p.inputPath(name)); {
		case err != nil:
			p.problem(p.inputPath(name), err)
		case info.Mode().IsRegular():
			names = append(names, name)
		case entry.IsDir() && !slices.ContainsFunc(fences, func(f fs.FileInfo) bool { return os.SameFile(f, info) }):
			if names, err = p.walk(ctx, name, fences, names); err != nil {
				return nil, err
			}
		}
	}
	return names, context.Cause(ctx)
}

// gone reports whether the input surely has no such file now. One that cannot be seen, or
// is no longer included, has not gone.
func (p *pass) gone(name string) bool {
	info, err := os.Lstat(p.inputPath(name))
	return absent(err) || err == nil && info.IsDir()
}

// leadsToInput reports whether links make writing the output a change to the input.
func (p *pass) leadsToInput(key fileKey) bool {
	resolved := func(path string) string {
		target, _ := filepath.EvalSymlinks(path) // what is not there is below nothing
		return target
	}
	folder := resolved(filepath.Dir(p.outputPath(key)))
	_, inInput := jobspec.Below(resolved(p.spec.Input), folder)
	_, inOutput := jobspec.Below(resolved(p.spec.OutputFor(key.target)), folder)
	return inInput && !inOutput || resolved(p.inputPath(key.name)) == filepath.Join(folder, path.Base(key.name))
}
