package document

import (
	"slices"
	"sort"
	"strings"

	"github.com/tarry/tarry/internal/text"
)

// An insertion is text that only a translation needs, such as a heading's old anchor, or quotes
// around a value that had none. It is written if a sentence that starts in the watched span has changed.
type insertion struct {
	at      int // in the source; inside a sentence, it must be before a byte of its markup
	text    string
	watched text.Span
}

// Join returns the source with each sentence translated.
func (d *Document) Join(translations []string) string {
	if len(d.sentences) == 1 && len(d.insertions) == 0 && d.sentences[0].Span == (text.Span{End: len(d.source)}) {
		return d.Render(0, translations[0])
	}
	j := newJoiner(d, 0, translations)
	j.writeSource(span(0, len(d.source)), 0, true)
	return j.out.String()
}

// JoinSpans is like [Document.Join], and also returns where each sentence is in the result. The span
// of an inner sentence lies inside that of the sentence around it, and may have moved with its markup.
func (d *Document) JoinSpans(translations []string) (string, []text.Span) {
	j := newJoiner(d, 0, translations)
	j.spans = make([]text.Span, len(d.sentences))
	j.writeSource(span(0, len(d.source)), 0, true)
	return j.out.String(), j.spans
}

// HasInsertions reports whether a translation may also change the source between its sentences, as by adding quotes.
func (d *Document) HasInsertions() bool { return len(d.insertions) > 0 }

// Gap returns a span of the source that has no sentence, as it is once all the sentences have changed.
func (d *Document) Gap(s text.Span) string {
	j := &joiner{doc: d, allChanged: true}
	j.writeGap(s, s)
	return j.out.String()
}

// JoinFrom returns what takes the place of some sentences in a row, and of the source between them.
// The translations are those of sentence first and the ones after it, and must include their inner sentences.
func (d *Document) JoinFrom(first int, translations []string) string {
	covered := d.sentences[first].Span
	for _, s := range d.sentences[first : first+len(translations)] {
		covered.End = max(covered.End, s.End)
	}
	j := newJoiner(d, first, translations)
	j.writeSource(covered, first, false)
	return j.out.String()
}

// A joiner writes the translation of some of a document's sentences.
type joiner struct {
	doc          *Document
	first        int // the sentence that translations starts with
	translations []string
	changed      []int // where each changed sentence starts, if an insertion may ask
	allChanged   bool

	out   strings.Builder
	spans []text.Span // of each sentence in out; nil if they are not wanted
}

func newJoiner(d *Document, first int, translations []string) *joiner {
	j := &joiner{doc: d, first: first, translations: translations}
	if len(d.insertions) == 0 {
		return j
	}
	for i, translation := range translations {
		if s := d.sentences[first+i]; translation != s.text {
			j.changed = append(j.changed, s.Start)
		}
	}
	return j
}

// writeSource writes a span of the source with its sentences translated, which are among those from i on.
// isWhole says that the span is the whole source. Otherwise it is within sentences, and leaves out the insertions around them.
func (j *joiner) writeSource(s text.Span, i int, isWhole bool) {
	sentences := j.doc.sentences[:j.first+len(j.translations)]
	insertable := s
	if !isWhole {
		insertable = span(max(s.Start, sentences[max(i-1, j.first)].Start+1), s.End-1)
	}
	i += sort.Search(len(sentences)-i, func(n int) bool { return sentences[i+n].Start >= s.Start })
	written, previous := s.Start, -1
	for ; i < len(sentences) && sentences[i].Start < s.End; i++ {
		next := sentences[i]
		if next.Start < written { // It was written with the sentence around it.
			continue
		}
		j.writeGap(span(written, next.Start), insertable)
		if previous >= 0 && written == next.Start {
			j.out.WriteString(text.SpaceBetween(sentences[previous].text, j.translations[previous-j.first], j.translations[i-j.first]))
		}
		j.writeSentence(i)
		written, previous = next.End, i
	}
	j.writeGap(span(written, s.End), insertable)
}

// writeGap writes a span that has no sentence. It adds the insertions that are due and
// lie in both spans, counting their ends.
func (j *joiner) writeGap(gap, insertable text.Span) {
	for _, in := range j.doc.insertionsFrom(max(gap.Start, insertable.Start)) {
		if in.at > min(gap.End, insertable.End) {
			break
		}
		if j.allChanged || j.hasChanged(in.watched) {
			j.out.WriteString(j.doc.source[gap.Start:in.at])
			j.out.WriteString(in.text)
			gap.Start = in.at
		}
	}
	j.out.WriteString(gap.Of(j.doc.source))
}

func (j *joiner) hasChanged(watched text.Span) bool {
	i, _ := slices.BinarySearch(j.changed, watched.Start)
	return i < len(j.changed) && j.changed[i] < watched.End
}

func (j *joiner) writeSentence(i int) {
	s, translation, start := j.doc.sentences[i], j.translations[i-j.first], j.out.Len()
	switch {
	case !j.doc.hasVariableMarkup(i):
		j.out.WriteString(j.doc.Render(i, translation))
	case translation == s.text:
		j.writeSource(s.Span, i+1, false)
	default:
		j.doc.layoutFor(i, translation).write(&j.out, translation, j.doc.source[s.End:], func(m taggedMarkup) { j.writeMarkup(i, m) })
	}
	if j.spans != nil {
		j.spans[i] = span(start, j.out.Len())
	}
}

// writeMarkup writes some markup of sentence i, with the sentences in it translated.
func (j *joiner) writeMarkup(i int, m taggedMarkup) {
	if m.start == notInSource {
		j.out.WriteString(m.source)
	} else {
		j.writeSource(span(m.start, m.start+len(m.source)), i+1, false)
	}
}

// hasVariableMarkup reports whether a translation may change the markup of sentence i, by an inner sentence or an insertion.
func (d *Document) hasVariableMarkup(i int) bool {
	s := d.sentences[i]
	inside := d.insertionsFrom(s.Start + 1)
	return len(inside) > 0 && inside[0].at < s.End || i+1 < d.Len() && d.sentences[i+1].Start < s.End
}

func (d *Document) insertionsFrom(position int) []insertion {
	return d.insertions[sort.Search(len(d.insertions), func(i int) bool { return d.insertions[i].at >= position }):]
}
