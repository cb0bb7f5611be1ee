package glossary

import (
	"cmp"
	"crypto/sha256"
	"fmt"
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
	to, err := f.column(target)
	if err != nil {
		return nil, err
	}
	from := anyColumn
	if !lang.IsUnknown(source) {
		from, err = f.column(source)
		if err != nil {
			return nil, err
		}
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	pair := [2]int{from, to}
	if f.pairs[pair] == nil {
		f.pairs[pair] = New(f.terms(from, to))
	}
	return f.pairs[pair], nil
}

// column returns the column that fits a language best.
func (f *File) column(code string) (int, error) {
	wanted, err := lang.Parse(code)
	if err != nil {
		return 0, err
	}
	best := slices.MaxFunc(f.languages, func(a, b lang.Tag) int { return cmp.Compare(a.Fit(wanted), b.Fit(wanted)) })
	if best.Fit(wanted) == lang.NoFit {
		return 0, fmt.Errorf("%s has no column for %s; it has %s", f.name, code, strings.Join(f.Languages(), ", "))
	}
	return slices.Index(f.languages, best), nil
}

func (f *File) terms(from, to int) (terms []Term) {
	for column, language := range f.Languages() {
		if column == to || from != anyColumn && from != column {
			continue
		}
		if from != anyColumn {
			language = ""
		}
		for _, row := range f.rows {
			// A language with an empty cell has kept the term as the row first gives it.
			terms = append(terms, Term{Source: cmp.Or(row[column], cmp.Or(row...)), Target: row[to], Language: language})
		}
	}
	return terms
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
