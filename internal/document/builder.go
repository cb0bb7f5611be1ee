package document

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tarry/tarry/internal/text"
)

// A builder collects one block at a time, such as a paragraph or a cue, as flat text in
// which tags stand for the markup. A format's reader gives it the block's pieces in order,
// with no gap between them.
type builder struct {
	doc     *Document
	options Options
	shifts  []lineShift // see rewrite

	escape escaper // for the block's format; nil for plain text
	// unescape reads prose as the block's format writes it. Nil leaves it as it is.
	unescape func(string) string

	endsAtBlankLine bool // A span with a blank line in it ends the block.

	err error // Once it is set, the builder keeps no more sentences.

	flat   strings.Builder
	pieces []piece
}

// A piece is a span of the source, and where it starts in the flat text.
type piece struct {
	text.Span
	at      int32
	literal bool // The flat text is a copy of the span.
}

// In the flat text, wordTag stands for markup that acts as a word, such as code, and
// decorationTag for markup that does not, such as an image.
const (
	wordTag       = "{0}"
	decorationTag = "<x/>"
)

func openTag(id int) string  { return "<g" + strconv.Itoa(id) + ">" }
func closeTag(id int) string { return "</g" + strconv.Itoa(id) + ">" }

func span(start, end int) text.Span { return text.Span{Start: start, End: end} }

// literal adds prose that reads as it is written.
func (b *builder) literal(s text.Span) {
	if s.Start < s.End {
		b.pieces = append(b.pieces, piece{Span: s, at: int32(b.flat.Len()), literal: true})
		b.flat.WriteString(s.Of(b.doc.source))
	}
}

// add adds a span that reads as flat: one tag, or one character. Word tags in a row become one.
func (b *builder) add(s text.Span, flat string) {
	if b.endsAtBlankLine && hasBlankLine(s.Of(b.doc.source)) {
		b.flush()
		return
	}
	n := len(b.pieces) - 1
	if flat == wordTag && n >= 0 && !b.pieces[n].literal && b.flat.String()[b.pieces[n].at:] == wordTag {
		b.pieces[n].End = s.End
		return
	}
	b.pieces = append(b.pieces, piece{Span: s, at: int32(b.flat.Len())})
	b.flat.WriteString(flat)
}

// extend makes a span part of the markup that ends where it starts, and reports whether there is such markup.
func (b *builder) extend(s text.Span) bool {
	n := len(b.pieces) - 1
	if n < 0 || b.pieces[n].literal || b.pieces[n].End != s.Start {
		return false
	}
	b.pieces[n].End = s.End
	return true
}

// hasBlankLine reports whether s has two line ends with only spaces and tabs between them.
func hasBlankLine(s string) bool {
	for line := range text.Lines(s) {
		if line.Start > 0 && line.End < len(s) && isBlank(line.Of(s)) {
			return true
		}
	}
	return false
}

func isBlank(line string) bool { return strings.TrimLeft(line, " \t") == "" }

// In the flat text, a softBreak means no more than a space. A hardBreak ends a sentence, unless
// the sentence plainly goes on.
const softBreak, hardBreak = " ", "\n"

// addBreak adds a line break, which is a softBreak or a hardBreak.
func (b *builder) addBreak(s text.Span, kind string) {
	if b.options.Lines {
		b.flush()
	} else {
		b.add(s, kind)
	}
}

const (
	entity    = `&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z][a-zA-Z\d]{1,31})`
	wideSpace = `[ \t]{2,}|\t`
)

// prose adds text that may have parts that do not read as they are written. The pattern special
// finds those: entities, backslash escapes, formulas, keys, and white space that reads as one space.
func (b *builder) prose(s text.Span, special *regexp.Regexp) {
	end := s.Start
	for found := range s.Matches(b.doc.source, special) {
		written := found.Of(b.doc.source)
		b.literal(span(end, found.Start))
		switch {
		case written[0] == '\\' && len(written) == 2:
			b.add(found, written[1:])
		case written[0] == '\\', written[0] == '+':
			b.add(found, wordTag)
		case strings.ContainsAny(written, "\r\n"):
			b.addBreak(found, softBreak)
		case written[0] != '&':
			b.add(found, " ")
		default:
			b.addEntity(found)
		}
		end = found.End
	}
	b.literal(span(end, s.End))
}

func (b *builder) addEntity(s text.Span) {
	written := s.Of(b.doc.source)
	switch read := html.UnescapeString(written); {
	case utf8.RuneCountInString(read) == 1 && !unicode.In([]rune(read)[0], unicode.So, unicode.Sc):
		b.add(s, read)
	case strings.HasSuffix(written, ";"):
		b.add(s, wordTag)
	default:
		b.literal(s) // AT&T
	}
}

// inner reads a block that lies in markup, such as an attribute's value, and leaves the current block open.
func (b *builder) inner(read func(*builder)) {
	inner := &builder{doc: b.doc, options: b.options, err: b.err}
	read(inner)
	inner.flush()
	b.err = inner.err
}

// insert adds text that is written only if a sentence that it watches has changed.
func (b *builder) insert(in insertion) { b.doc.insertions = append(b.doc.insertions, in) }

// enclose puts a span in quotes if any of its sentences changes.
func (b *builder) enclose(s text.Span, quote string) {
	b.insert(insertion{at: s.Start, text: quote, watched: s})
	b.insert(insertion{at: s.End, text: quote, watched: s})
}

// flush ends the block, and adds its sentences to the document.
func (b *builder) flush() {
	if len(b.pieces) > 0 && b.err == nil {
		b.keepSentences()
	}
	b.clearBlock()
}

func (b *builder) clearBlock() {
	b.flat.Reset()
	b.pieces = b.pieces[:0]
}

func (b *builder) keepSentences() {
	flat := b.flat.String()
	protected := text.ProtectedSpans(flat)
	var previous text.Span
	split := text.SplitSeq
	if b.options.NoSplit {
		split = text.Unsplit
	}
	for s := range split(flat, protected) {
		next := b.sentence(flat, s, text.Within(protected, s))
		next.startsParagraph = previous.End == 0 || b.breaksParagraph(previous, s)
		b.keep(next)
		if b.err != nil {
			return
		}
		previous = s
	}
}

// keep adds a sentence to the document, unless it is one too many.
func (b *builder) keep(s sentence) {
	switch {
	case b.err != nil:
	case b.options.MaxSentences > 0 && len(b.doc.sentences) == b.options.MaxSentences:
		b.err = fmt.Errorf("line %d: %w: the limit is %d", lineAt(b.doc.source, s.Start), ErrTooManySentences, b.options.MaxSentences)
	default:
		b.doc.sentences = append(b.doc.sentences, s)
	}
}

// breaksParagraph reports whether the block has a line break or a tag between two of its sentences.
func (b *builder) breaksParagraph(previous, next text.Span) bool {
	flat := b.flat.String()[previous.End:next.Start]
	start := b.inSource(previous).End
	written := b.doc.source[start:max(start, b.inSource(next).Start)]
	return strings.Contains(flat, hardBreak) || strings.ContainsAny(written, "\r\n<")
}

// inSource returns the span of the source that a span of the flat text came from.
func (b *builder) inSource(s text.Span) text.Span {
	holding := func(position int) piece {
		return b.pieces[sort.Search(len(b.pieces), func(i int) bool { return int(b.pieces[i].at) > position })-1]
	}
	first, last := holding(s.Start), holding(s.End-1)
	found := span(first.Start, last.End)
	if first.literal {
		found.Start += s.Start - int(first.at)
	}
	if last.literal {
		found.End = last.Start + s.End - int(last.at)
	}
	return found
}

// sentence builds the sentence at s. Each protected span becomes a tag, numbered from 1. Even a
// URL in the prose does, so that it comes back as the source has it and is not escaped again.
func (b *builder) sentence(flat string, s text.Span, protected []text.ProtectedSpan) sentence {
	if b.escape == nil && !strings.ContainsAny(s.Of(flat), "\r\n") {
		return sentence{Span: b.inSource(s), text: b.inSource(s).Of(b.doc.source)}
	}
	l := &layout{escape: b.escape, unescape: b.unescape, markup: slices.Grow([]taggedMarkup(nil), len(protected))}
	var out strings.Builder
	out.Grow(longestText(s, protected))
	partners := text.MatchTags(flat, protected)
	numbers := make([]int, len(protected))
	end, count := s.Start, 0
	for i, p := range protected {
		b.unwrap(&out, l, flat, span(end, p.Start))
		if p.Kind == text.CloseTag && partners[i] >= 0 {
			numbers[i] = numbers[partners[i]]
		} else {
			count++
			numbers[i] = count
		}
		tagStart := out.Len()
		out.WriteString(tagOf(p.Kind, numbers[i]))
		written := b.inSource(p.Span)
		l.markup = append(l.markup, taggedMarkup{span(tagStart, out.Len()), written.Of(b.doc.source), written.Start})
		end = p.End
	}
	b.unwrap(&out, l, flat, span(end, s.End))
	l.text = out.String()
	b.doc.heapBytes += out.Cap() + l.bytes()
	return sentence{Span: b.inSource(s), text: l.text, layout: l}
}

// longestText returns the most bytes that a sentence has once tags stand for its protected spans.
func longestText(s text.Span, protected []text.ProtectedSpan) int {
	n, tagBytes := s.End-s.Start, len(closeTag(len(protected)))
	for _, p := range protected {
		n += tagBytes - (p.End - p.Start)
	}
	return n
}

func tagOf(kind text.Kind, number int) string {
	switch kind {
	case text.OpenTag:
		return openTag(number)
	case text.CloseTag:
		return closeTag(number)
	case text.Decoration:
		return "<x" + strconv.Itoa(number) + "/>"
	default:
		return "{" + strconv.Itoa(number) + "}"
	}
}

// unwrap writes some of the flat prose on one line, and records in l where the source broke it.
func (b *builder) unwrap(out *strings.Builder, l *layout, flat string, prose text.Span) {
	for prose.Start < prose.End {
		n := strings.IndexFunc(prose.Of(flat), unicode.IsSpace)
		if n < 0 {
			out.WriteString(prose.Of(flat))
			return
		}
		out.WriteString(prose.Of(flat)[:n])
		space := span(prose.Start+n, prose.End-len(strings.TrimLeftFunc(prose.Of(flat)[n:], unicode.IsSpace)))
		switch written := b.inSource(space).Of(b.doc.source); {
		case strings.ContainsAny(written, "\r\n<"):
			l.breaks = append(l.breaks, lineBreak{out.Len(), written})
			out.WriteString(text.WordSeparator(flat[:space.Start], flat[space.End:]))
		case strings.ContainsAny(space.Of(flat), text.LineBreaks):
			out.WriteByte(' ')
		default:
			out.WriteString(space.Of(flat))
		}
		prose.Start = space.End
	}
}
