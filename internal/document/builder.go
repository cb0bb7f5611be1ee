package document

import (
	"fmt"
	"html"
	"regexp"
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
	doc    *Document
	lines  bool    // see [Options.Lines]
	escape escaper // for the block's format; nil for plain text

	maxSentences int   // see [Options.MaxSentences]
	err          error // Once it is set, the builder keeps no more sentences.

	flat   strings.Builder
	pieces []piece
}

// A piece is a span of the source, and where it starts in the flat text.
type piece struct {
	text.Span
	at      int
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
		b.pieces = append(b.pieces, piece{Span: s, at: b.flat.Len(), literal: true})
		b.flat.WriteString(s.Of(b.doc.source))
	}
}

// add adds a span that reads as flat: one tag, or one character. Word tags in a row become one.
func (b *builder) add(s text.Span, flat string) {
	n := len(b.pieces) - 1
	if flat == wordTag && n >= 0 && !b.pieces[n].literal && b.flat.String()[b.pieces[n].at:] == wordTag {
		b.pieces[n].End = s.End
		return
	}
	b.pieces = append(b.pieces, piece{Span: s, at: b.flat.Len()})
	b.flat.WriteString(flat)
}

// In the flat text, a softBreak means no more than a space. A hardBreak ends a sentence, unless
// the sentence plainly goes on.
const softBreak, hardBreak = " ", "\n"

// addBreak adds a line break, which is a softBreak or a hardBreak.
func (b *builder) addBreak(s text.Span, kind string) {
	if b.lines {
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
// finds those: entities, backslash escapes, formulas, and white space that reads as one space.
func (b *builder) prose(s text.Span, special *regexp.Regexp) {
	end := s.Start
	for _, m := range special.FindAllStringIndex(s.Of(b.doc.source), -1) {
		found := span(s.Start+m[0], s.Start+m[1])
		written := found.Of(b.doc.source)
		b.literal(span(end, found.Start))
		switch read := html.UnescapeString(written); {
		case written[0] == '\\' && len(written) == 2:
			b.add(found, written[1:])
		case written[0] == '\\':
			b.add(found, wordTag)
		case strings.ContainsAny(written, "\r\n"):
			b.addBreak(found, softBreak)
		case written[0] != '&':
			b.add(found, " ")
		case utf8.RuneCountInString(read) == 1 && !unicode.In([]rune(read)[0], unicode.So, unicode.Sc):
			b.add(found, read)
		case strings.HasSuffix(written, ";"):
			b.add(found, wordTag)
		default:
			b.literal(found) // AT&T
		}
		end = found.End
	}
	b.literal(span(end, s.End))
}

// flush ends the block, and adds its sentences to the document.
func (b *builder) flush() {
	if len(b.pieces) == 0 {
		return
	}
	flat := b.flat.String()
	protected := text.ProtectedSpans(flat)
	spans := text.Split(flat)
	for i := 0; i < len(spans) && b.err == nil; i++ {
		s := spans[i]
		next := b.sentence(flat, s, text.Within(protected, s))
		next.startsParagraph = i == 0 || b.breaksParagraph(spans[i-1], s)
		b.keep(next)
	}
	b.flat.Reset()
	b.pieces = b.pieces[:0]
}

// keep adds a sentence to the document, unless it is one too many.
func (b *builder) keep(s sentence) {
	switch {
	case b.err != nil:
	case b.maxSentences > 0 && len(b.doc.sentences) == b.maxSentences:
		b.err = fmt.Errorf("line %d: %w: the limit is %d", lineAt(b.doc.source, s.Start), ErrTooManySentences, b.maxSentences)
	default:
		b.doc.sentences = append(b.doc.sentences, s)
		b.doc.heapBytes += s.layout.bytes()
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
		return b.pieces[sort.Search(len(b.pieces), func(i int) bool { return b.pieces[i].at > position })-1]
	}
	first, last := holding(s.Start), holding(s.End-1)
	found := span(first.Start, last.End)
	if first.literal {
		found.Start += s.Start - first.at
	}
	if last.literal {
		found.End = last.Start + s.End - last.at
	}
	return found
}

// sentence builds the sentence at s. Each protected span becomes a tag, numbered from 1. Even a
// URL in the prose does, so that it comes back as the source has it and is not escaped again.
func (b *builder) sentence(flat string, s text.Span, protected []text.ProtectedSpan) sentence {
	if b.escape == nil && !strings.ContainsAny(s.Of(flat), "\r\n") {
		return sentence{Span: b.inSource(s), text: b.inSource(s).Of(b.doc.source)}
	}
	l := &layout{escape: b.escape}
	var out strings.Builder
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
		l.markup = append(l.markup, taggedMarkup{tagOf(p.Kind, numbers[i]), b.inSource(p.Span).Of(b.doc.source)})
		out.WriteString(l.markup[i].tag)
		end = p.End
	}
	b.unwrap(&out, l, flat, span(end, s.End))
	l.text = out.String()
	return sentence{Span: b.inSource(s), text: l.text, layout: l}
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
