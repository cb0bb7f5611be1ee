package document

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tarry/tarry/internal/text"
)

// Whether * or _ marks emphasis depends on the characters beside it, and a translation changes those.
// None of **Bah****nhof**, 很_重要_ and 按**「保存」**键 parses, so such a sentence gets HTML's elements.

// emphasisElements has the element that each of Markdown's delimiters stands for.
var emphasisElements = map[string]string{"*": "em", "_": "em", "**": "strong", "__": "strong", "~": "del", "~~": "del"}

// isEmphasis reports whether some markup opens or closes Markdown's emphasis. In other formats, such signs are prose.
func (l *layout) isEmphasis(m taggedMarkup) bool {
	return emphasisElements[m.source] != "" && strings.Contains(m.tag.Of(l.text), "g")
}

// layoutFor returns the layout in which to write a translation of sentence i.
func (d *Document) layoutFor(i int, translation string) *layout {
	s := d.sentences[i]
	if !slices.ContainsFunc(s.layout.markup, s.layout.isEmphasis) {
		return s.layout
	}
	before, _ := utf8.DecodeLastRuneInString("\n" + d.source[max(s.Start-utf8.UTFMax, 0):s.Start])
	if s.layout.emphasisParses(before, translation, d.source[s.End:]) {
		return s.layout
	}
	return s.layout.withEmphasisAsHTML()
}

// withEmphasisAsHTML returns a copy of a layout whose emphasis parses wherever it lands.
func (l *layout) withEmphasisAsHTML() *layout {
	present := make(map[string]bool)
	for _, m := range l.markup {
		present[m.tag.Of(l.text)] = true
	}
	changed := *l
	changed.markup = slices.Clone(l.markup)
	for n, m := range l.markup {
		if !l.isEmphasis(m) {
			continue
		}
		start, id, _ := strings.Cut(m.tag.Of(l.text), "g")
		written := start + emphasisElements[m.source] + ">"
		if !present["<g"+id] || !present["</g"+id] {
			// Its partner is in another sentence, so it must stay a delimiter. One between two entities always parses.
			written = "&#8203;" + m.source + "&#8203;"
		}
		changed.markup[n] = taggedMarkup{tag: m.tag, source: written, start: notInSource}
	}
	return &changed
}

// A delimiterRun is a delimiter, or two in a row that make ***.
type delimiterRun struct {
	text.Span
	opens bool
}

// writeRuns writes a translation after what b has, and returns where its delimiters are.
func (l *layout) writeRuns(b *strings.Builder, translation, rest string) (runs []delimiterRun) {
	l.write(b, translation, rest, func(m taggedMarkup) {
		run := delimiterRun{span(b.Len(), b.Len()+len(m.source)), !strings.HasPrefix(m.tag.Of(l.text), "</")}
		b.WriteString(m.source)
		if !l.isEmphasis(m) {
			return
		}
		if last := len(runs) - 1; last >= 0 && runs[last].opens == run.opens && isTriple(b.String()[runs[last].Start:]) {
			runs[last].End = run.End
		} else {
			runs = append(runs, run)
		}
	})
	return runs
}

func isTriple(s string) bool { return s == "***" || s == "___" }

// emphasisParses reports whether each delimiter of a translation would open or close as it should.
// before and rest are the source around the sentence. In doubt, it reports false.
func (l *layout) emphasisParses(before rune, translation, rest string) bool {
	var b strings.Builder
	b.WriteRune(before)
	runs := l.writeRuns(&b, translation, rest)
	written := b.String() + rest[:min(len(rest), utf8.UTFMax)] + "\n"

	open := make(map[byte]int) // how many of each sign are not closed yet
	hasTilde := strings.Contains(translation, "~")
	for _, run := range runs {
		sign := written[run.Start]
		left, _ := utf8.DecodeLastRuneInString(written[:run.Start])
		right, _ := utf8.DecodeRuneInString(written[run.End:])
		switch {
		case sign == '~' && hasTilde: // That of ~5 is not escaped, and could be taken for the opener.
			return false
		case !run.opens && canDelimit(sign, right, left):
			open[sign] = max(open[sign]-(run.End-run.Start), 0)
		case run.opens && canDelimit(sign, left, right) && (open[sign] == 0 || !mayClose(left, right)):
			open[sign] += run.End - run.Start
		default:
			return false
		}
	}
	return true
}

// canDelimit follows CommonMark's rules for flanking. inside is the character beside a run that is emphasised, and outside is the other.
func canDelimit(sign byte, outside, inside rune) bool {
	if unicode.IsSpace(inside) || inside == rune(sign) || outside == rune(sign) {
		return false
	}
	return unicode.IsSpace(outside) || isSurelyPunctuation(outside) || sign != '_' && !mayBePunctuation(inside)
}

// mayClose reports whether a run that is meant to open could be taken to close an earlier one.
func mayClose(left, right rune) bool {
	return !unicode.IsSpace(left) && (!isSurelyPunctuation(left) || mayBePunctuation(right))
}

func mayBePunctuation(r rune) bool { return unicode.IsPunct(r) || unicode.IsSymbol(r) }

// isSurelyPunctuation leaves out the symbols beyond ASCII, which count only since CommonMark 0.31.
func isSurelyPunctuation(r rune) bool {
	return unicode.IsPunct(r) || r < utf8.RuneSelf && unicode.IsSymbol(r)
}
