package document

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/text"
)

// Tracing undoes [Document.Join] for a translation that someone has edited. It has five steps:
//
//	trace_saved.go     drop what only the way of saving has changed, such as line ends
//	trace_align.go     find each sentence in the edited text, with a diff
//	trace_sentence.go  turn each changed one back into plain text with tags
//	trace_moves.go     check that none has taken the text of another
//	trace.go           join those again, and check that the result reads as the edited text does

// Edits are all that someone has changed in a translation.
type Edits struct {
	// Corrections has the new translation of each sentence that was changed or approved, by its index.
	Corrections map[int]string
	// Marks are the earlier ones, with the changes since.
	Marks ReviewMarks
}

// These say why an edit is not the correction of a sentence.
var (
	errOutsideSentence = errors.New("something other than a sentence has changed, such as code, a key, a comment or the layout")
	errSentenceAdded   = errors.New("a sentence, a line or a paragraph has been added")
	errSentenceRemoved = errors.New("a sentence has been removed, moved or joined to another")
	errBreakChanged    = errors.New("a line break or a timing inside a sentence has changed")
	errMarkupChanged   = errors.New("a sentence has gained or lost a link, a style, a variable or other markup")
)

// Trace works out how edited differs from the document joined with translations and marks. The
// options are those that it was parsed with. It accounts for every change, or fails. Only line ends,
// the wrapping of sentences and the spelling of escapes may differ without a trace, and in an archive
// whatever [Format.AssetsDigest] covers.
func (d *Document) Trace(options Options, translations []string, marks ReviewMarks, edited string) (Edits, error) {
	if archive := options.Format.spec().archive; archive != nil && archive.undoResave != nil {
		edited = archive.undoResave(d.Join(translations), edited)
	}
	editedDoc, err := Parse(edited, options)
	if err != nil {
		return Edits{}, err
	}
	t := &tracer{doc: d, options: options, translations: slices.Clone(translations), corrections: make(map[int]string)}
	t.edited = asSaved(options.Format, edited)
	if slices.ContainsFunc(d.sentences, func(s sentence) bool { return s.isInner }) {
		t.traceInner()
	}
	if err := t.traceOuter(); err != nil {
		return Edits{}, err
	}
	if err := t.checkMoves(translations); err != nil {
		return Edits{}, err
	}
	if err := t.checkWritten(); err != nil {
		return Edits{}, err
	}
	if err := t.checkParsed(editedDoc); err != nil {
		return Edits{}, err
	}
	marks, err = t.traceMarks(marks)
	return Edits{Corrections: t.corrections, Marks: marks}, err
}

type tracer struct {
	doc          *Document
	options      Options
	translations []string // with the corrections so far
	corrections  map[int]string
	edited       savedText
	places       map[int]text.Span // of each corrected sentence that is not inner, in edited
}

func (t *tracer) errorAt(position int, cause error) error {
	return fmt.Errorf("%s: %w", t.edited.where(t.options.Format, position), cause)
}

func (t *tracer) correct(i int, translation string) {
	t.translations[i], t.corrections[i] = translation, translation
}

// join returns the translation as it now is, and the places in it of either the inner sentences or the others.
func (t *tracer) join(inner bool) (savedText, []place) {
	joined, spans := t.doc.JoinSpans(t.translations)
	written := asSaved(t.options.Format, joined)
	var places []place
	for i, s := range spans {
		if t.doc.IsInner(i) == inner {
			places = append(places, place{sentence: i, written: trimSpace(written.text, written.shorten(s))})
		}
	}
	slices.SortStableFunc(places, func(a, b place) int { return a.written.Start - b.written.Start })
	return written, places
}

// traceInner finds the corrections of inner sentences, and writes them into the edited text as
// Join does. So traceOuter finds the markup around them unchanged. It also finds whatever this cannot read.
func (t *tracer) traceInner() {
	written, places := t.join(true)
	reader := newSentenceReader(t)
	var respelled []edit
	for _, p := range align(written.text, t.edited.text, places).findEnclosed() {
		before, after := p.written.Of(written.text), p.edited.Of(t.edited.text)
		if before == after {
			continue
		}
		correction, err := reader.readChange(p.sentence, before, after)
		if err != nil {
			continue
		}
		if correction != "" {
			t.correct(p.sentence, correction)
		}
		respelled = append(respelled, edit{p.edited, toLineFeeds(t.doc.Render(p.sentence, t.translations[p.sentence]))})
	}
	t.edited = t.edited.with(respelled)
}

func (t *tracer) traceOuter() error {
	written, places := t.join(false)
	a := align(written.text, t.edited.text, places)
	places, failure := a.findAll(t.options.Lines)
	if failure != nil {
		return t.errorAt(failure.position, failure.cause)
	}
	reader := newSentenceReader(t)
	t.places = make(map[int]text.Span)
	for _, p := range places {
		before, after := p.written.Of(written.text), p.edited.Of(t.edited.text)
		if before == after {
			continue
		}
		if added, ok := findAddition(before, after); ok {
			return t.errorAt(p.edited.Start+added, errSentenceAdded)
		}
		correction, err := reader.readChange(p.sentence, before, after)
		if err != nil {
			return t.errorAt(p.edited.Start, err)
		}
		if correction != "" {
			t.correct(p.sentence, correction)
			t.places[p.sentence] = p.edited
		}
	}
	return nil
}

var blankLine = regexp.MustCompile(`\n[ \t]*\n\s*`)

// findAddition finds where a sentence has been given a new neighbour, and not been corrected. As a
// correction, the neighbour would spread to every file that has the sentence.
func findAddition(before, after string) (position int, ok bool) {
	if found := blankLine.FindStringIndex(after); found != nil && !blankLine.MatchString(before) {
		return found[1], true
	}
	if strings.HasPrefix(after, before) {
		position = trimSpace(after, span(len(before), len(after))).Start
		return position, followsSentence(after, position) || startsLine(after, position)
	}
	position = len(after) - len(before)
	return 0, strings.HasSuffix(after, before) && (followsSentence(after, position) || startsLine(after, position))
}

// checkWritten checks that each correction is written with the words and the markup of its edit.
func (t *tracer) checkWritten() error {
	written, places := t.join(false)
	reader := newSentenceReader(t)
	for _, p := range places {
		edited, ok := t.places[p.sentence]
		if !ok {
			continue
		}
		want, _ := reader.read(p.sentence, edited.Of(t.edited.text))
		got, err := reader.read(p.sentence, p.written.Of(written.text))
		// A sign that the edit leaves unescaped may be harmless, which checkParsed can tell. But it does not see a
		// catalog's translations, and it takes an escaped tag, variable or code span for the real thing.
		hidesMarkup := want.hasBareOpener || want.lacksEscape && t.options.Format.spec().reviewMarks != nil
		if err != nil || got.tagged != want.tagged || hidesMarkup {
			return t.errorAt(edited.Start, errMarkupChanged)
		}
	}
	return nil
}

// checkParsed checks that the format's reader finds the same sentences in the edited text as in
// the corrected one. It does not if an edit has added markup, which would be written as prose.
func (t *tracer) checkParsed(want *Document) error {
	if t.options.Format.spec().name == Text { // It has no markup, and its sentences depend on its wrapping.
		return nil
	}
	got, err := Parse(t.doc.Join(t.translations), t.options)
	if err != nil {
		return err
	}
	wantProse, wantIndexes := proseOf(want)
	gotProse, _ := proseOf(got)
	for i, prose := range wantProse {
		if i == len(gotProse) || prose != gotProse[i] {
			return fmt.Errorf("%s: %w", want.Where(wantIndexes[i]), errMarkupChanged)
		}
	}
	if len(gotProse) > len(wantProse) {
		return t.errorAt(len(t.edited.text), errMarkupChanged)
	}
	return nil
}

// proseOf returns a document's sentences, apart from their spacing and their tags' numbers. One that
// holds several is split, so it also returns the index that each has in the document.
func proseOf(d *Document) (prose []string, indexes []int) {
	for i, s := range d.sentences {
		for _, part := range text.Sentences(s.text) {
			prose = append(prose, strings.Join(strings.Fields(tags.ReplaceAllString(part, wordTag)), ""))
			indexes = append(indexes, i)
		}
	}
	return prose, indexes
}

// traceMarks returns the earlier marks with the edited text's changes. The sentences of a message
// that has just been approved become corrections, so that no model replaces them.
func (t *tracer) traceMarks(earlier ReviewMarks) (ReviewMarks, error) {
	marks := make(ReviewMarks)
	maps.Copy(marks, earlier)
	joined, spans := t.doc.JoinSpans(t.translations)
	writtenMarks := findReviewMarks(t.options.Format, joined)
	if len(writtenMarks) != len(t.edited.marks) {
		return nil, t.errorAt(0, errOutsideSentence)
	}
	next := 0 // the first sentence that is in no message so far
	for n, written := range writtenMarks {
		edited := t.edited.marks[n]
		key, mark := written.key(joined), toLineFeeds(edited.Of(t.edited.original))
		old, wasKept := earlier[key]
		if mark == toLineFeeds(written.Of(joined)) {
			delete(marks, key)
			continue
		}
		marks[key] = mark
		for ; next < len(spans) && spans[next].Start < written.translation.End; next++ {
			isNew := !wasKept || old != mark
			if spans[next].Start >= written.translation.Start && edited.isApproved && isNew {
				t.corrections[next] = t.translations[next]
			}
		}
	}
	return marks, nil
}

// where names a position of the text as it is in the file.
func (s savedText) where(format Format, position int) string {
	before := s.original[:s.restore(position)]
	// In an archive, each part starts with its name between two marks.
	pieces := strings.Split(before, partMark)
	line := 1 + countLineEnds(pieces[len(pieces)-1])
	if len(pieces) >= 3 && len(pieces)%2 == 1 {
		return fmt.Sprintf("%s, %s %d", pieces[len(pieces)-2], format.spec().archive.lineName, line)
	}
	return fmt.Sprintf("line %d", line)
}
