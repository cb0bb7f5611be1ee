package document

import (
	"hash/fnv"
	"io"
	"iter"
	"regexp"
	"strconv"
	"strings"

	"github.com/tarry/tarry/internal/text"
)

// This file has the syntax of the extract that docx.go describes.

// mapEntryBytes is the most that a key of the extract takes in a map.
const mapEntryBytes = 64

var (
	extractSpecial = regexp.MustCompile(`&(?:amp|lt);`)
	extractEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", "\r", " ", "\n", " ")
)

func escapeExtract(_, prose, _ string) string {
	return extractEscaper.Replace(withoutControls(prose))
}

// keyOf returns the key for some XML. It depends on nothing else, so equal things share a key.
func keyOf(xml ...string) string {
	hash := fnv.New64a()
	for _, s := range xml {
		_, _ = io.WriteString(hash, s) // A hash never fails.
	}
	return strconv.FormatUint(hash.Sum64(), 36)
}

// An extractToken is a tag of a line, or the text between two.
type extractToken struct {
	text.Span
	tag, key string // empty for text
}

func extractTokens(source string, line text.Span) iter.Seq[extractToken] {
	return func(yield func(extractToken) bool) {
		for rest := line.Of(source); rest != ""; {
			t := extractToken{Span: span(line.End-len(rest), 0)}
			if rest[0] == '<' {
				var inside string
				inside, rest, _ = strings.Cut(rest[1:], ">")
				t.tag, t.key, _ = strings.Cut(strings.TrimSuffix(inside, "/"), " ")
			} else {
				_, rest = cutBefore(rest, "<")
			}
			t.End = line.End - len(rest)
			if !yield(t) {
				return
			}
		}
	}
}

// An extractWriter writes the line of a paragraph, and remembers what each key stands for.
type extractWriter struct {
	line  strings.Builder
	byKey map[string]*inline
	// ranges are the starts and ends of bookmarks and the like, in order. They share one key, so
	// that no translation can put an end before its start.
	ranges []*inline
}

// write adds inlines that are all in one paragraph or container. Text in its own format needs no tags.
func (w *extractWriter) write(inlines []*inline, own runFormat) {
	current := own
	change := func(next runFormat) {
		if next.key == current.key {
			return
		}
		if current.key != own.key {
			w.tag("/"+groupTag, current.key, ">")
		}
		if next.key != own.key {
			w.tag(groupTag, next.key, ">")
			w.byKey[next.key] = &inline{tag: groupTag, key: next.key, format: next}
		}
		current = next
	}
	for i, in := range inlines {
		change(formatAt(inlines[i:], current, own))
		w.inline(in)
	}
	change(own)
}

// formatAt returns the format whose tags go around the first of some inlines. A lone space or
// a mark has none of its own, and does not divide two words that have the same.
func formatAt(inlines []*inline, current, own runFormat) runFormat {
	switch first := inlines[0]; {
	case first.hasFormat():
		return first.format
	case first.tag != "" && first.tag != markTag:
		return own
	}
	const mostSkipped = 4
	for _, next := range inlines[:min(len(inlines), mostSkipped)] {
		if next.hasFormat() && next.format.key == current.key {
			return current
		}
		if next.hasFormat() || next.tag != "" && next.tag != markTag {
			break
		}
	}
	return own
}

func (w *extractWriter) inline(in *inline) {
	switch {
	case in.tag == "":
		w.line.WriteString(extractEscaper.Replace(in.text))
	case in.tag == groupTag:
		w.byKey[in.key] = in
		w.tag(groupTag, in.key, ">")
		w.write(in.children, in.format)
		w.tag("/"+groupTag, in.key, ">")
	case in.key == rangeKey:
		w.ranges = append(w.ranges, in)
		w.tag(in.tag, in.key, "/>")
	default:
		w.byKey[in.key] = in
		w.tag(in.tag, in.key, "/>")
	}
}

func (w *extractWriter) tag(name, key, end string) { w.line.WriteString("<" + name + " " + key + end) }
