package document

import (
	"cmp"
	"fmt"
	"iter"
	"sort"
	"strings"

	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/internal/text"
)

// The source of an archive is its parts one after another, each as NUL, name, NUL and text.
// XML allows no NUL, so the source can be cut again once it is translated.
const partMark = "\x00"

// A part is where a member of an archive is in a document.
type part struct {
	name        string
	start       int // in the source
	linesBefore int // the line ends before it, in the source as it was given
	lineName    string
}

// parts yields the name of each part in an archive's source, and where its text is.
func parts(source string) iter.Seq2[string, text.Span] {
	return func(yield func(string, text.Span) bool) {
		_, rest, found := strings.Cut(source, partMark)
		for found {
			var name, content string
			name, rest, _ = strings.Cut(rest, partMark)
			start := len(source) - len(rest)
			content, rest, found = strings.Cut(rest, partMark)
			if !yield(name, span(start, start+len(content))) {
				return
			}
		}
	}
}

// readParts rewrites the source with the edits of all its parts, and then reads each. Errors name the part.
func (b *builder) readParts(findEdits func(text.Span) ([]edit, error), read func(text.Span) error) error {
	var edits []edit
	lines, counted := 0, 0
	for name, content := range parts(b.doc.source) {
		found, err := findEdits(content)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		edits = append(edits, found...)
		lines += countLineEnds(b.doc.source[counted:content.Start])
		counted = content.Start
		b.doc.parts = append(b.doc.parts, part{name: name, linesBefore: lines, lineName: b.options.Format.spec().archive.lineName})
	}
	b.rewrite(edits)
	b.doc.heapBytes += sliceBytes(b.doc.parts)

	i := 0
	for name, content := range parts(b.doc.source) {
		b.doc.parts[i].start = content.Start
		err := read(content)
		b.flush()
		if err := cmp.Or(err, b.err); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		i++
	}
	return nil
}

// partOf returns the part that has sentence i. Outside an archive, it has no name.
func (d *Document) partOf(i int) part {
	n := sort.Search(len(d.parts), func(n int) bool { return d.parts[n].start > d.sentences[i].Start })
	if n == 0 {
		return part{}
	}
	return d.parts[n-1]
}

// parts adds what readParts holds.
func (e *estimate) parts(source string) {
	const partBytes = 128
	e.kept += copyBytes(source) + (strings.Count(source, partMark)+1)*(partBytes+editBytes)
}

// targetTag returns a language's usual tag, or "" if the code is not one.
func targetTag(code string) string {
	tag, err := lang.Parse(code)
	if err != nil {
		return ""
	}
	return tag.String()
}
