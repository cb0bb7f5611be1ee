package glossary

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/tarry/tarry/internal/lang"
)

// A File is a glossary with a column for each language. It is safe for concurrent use, and nil is an empty one.
type File struct {
	name      string
	languages []lang.Tag
	rows      [][]string // Each has a cell for each language, and at least one is not empty.
	digest    string

	mu    sync.Mutex
	pairs map[[2]int]*Glossary // by the columns of the source and the target
}

// anyColumn stands for a source language that is not known yet.
const anyColumn = -1

// For returns the terms for a pair of languages, or an error if either has no column.
//
// If the source is empty or "auto", it returns the terms of every language, each marked with
// its own. The server then uses those of the language that it detects.
func (f *File) For(source, target string) (*Glossary, error) {
	if f == nil {
		return nil, nil
	}
	from, to, err := f.columns(source, target)
	if err != nil {
		return nil, err
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	pair := [2]int{from, to}
	if f.pairs[pair] == nil {
		f.pairs[pair] = New(slices.Collect(f.terms(from, to)))
	}
	return f.pairs[pair], nil
}

// Terms yields the terms that [File.For] would search.
func (f *File) Terms(source, target string) (iter.Seq[Term], error) {
	from, to, err := f.columns(source, target)
	if err != nil {
		return nil, err
	}
	return f.terms(from, to), nil
}

// columns returns the columns for a pair of languages.
func (f *File) columns(source, target string) (from, to int, err error) {
	to, err = f.column(target)
	if err != nil || lang.IsUnknown(source) {
		return anyColumn, to, err
	}
	from, err = f.column(source)
	return from, to, err
}

// A NoColumnError says that a file has no column for a language.
type NoColumnError struct {
	Language string
	file     *File
}

func (e *NoColumnError) Error() string {
	return fmt.Sprintf("%s has no column for %s; it has %s", e.file.name, e.Language, strings.Join(e.file.Languages(), ", "))
}

// column returns the column that fits a language best.
func (f *File) column(code string) (int, error) {
	wanted, err := lang.Parse(code)
	if err != nil {
		return 0, err
	}
	best := slices.MaxFunc(f.languages, func(a, b lang.Tag) int { return cmp.Compare(a.Fit(wanted), b.Fit(wanted)) })
	if best.Fit(wanted) == lang.NoFit {
		return 0, &NoColumnError{Language: code, file: f}
	}
	return slices.Index(f.languages, best), nil
}

func (f *File) terms(from, to int) iter.Seq[Term] {
	return func(yield func(Term) bool) {
		for column, language := range f.Languages() {
			if column == to || from != anyColumn && from != column {
				continue
			}
			if from != anyColumn {
				language = ""
			}
			for _, row := range f.rows {
				// A language with an empty cell has kept the term as the row first gives it.
				if !yield(Term{Source: cmp.Or(row[column], cmp.Or(row...)), Target: row[to], Language: language}) {
					return
				}
			}
		}
	}
}

// Languages returns the columns' tags.
func (f *File) Languages() (tags []string) {
	if f == nil {
		return nil
	}
	for _, l := range f.languages {
		tags = append(tags, l.String())
	}
	return tags
}

// Digest returns a hash of the terms, which does not depend on how they were saved. It is empty for nil.
func (f *File) Digest() string {
	if f == nil {
		return ""
	}
	return f.digest
}

func (f *File) hash() string {
	sum := sha256.New()
	fmt.Fprintln(sum, strings.Join(f.Languages(), "\t"))
	for _, row := range f.rows {
		fmt.Fprintln(sum, strings.Join(row, "\t"))
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}
