package text

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unsafe"

	"github.com/tarry/tarry/internal/warning"
)

// maxHalvings is how often a segment is split in half and tried again after a quality warning.
const maxHalvings = 2

// A Draft is one model's translation of some sentences, which may take it several rounds.
// Call NextRound, then Answer for each text that it gave, until it gives none. There are
// at most eight rounds, or four times as many if there are terms.
type Draft struct {
	sentences  []string
	markup     map[int32]*markup // of the sentences whose tags are placed by alignment
	termed     map[int32]*termedSentence
	unsettled  int // how many of those lack their translation
	model      Traits
	asked      []task // the current round
	unanswered int    // how many of those
	next       []task // the next round
	done       []translatedPart
	warnings   []warning.Warning
	heapBytes  int // see Bytes
}

// A task is a segment of one of the sentences, and what has been tried with it.
type task struct {
	segment
	sentence     int32
	style        uint8 // an index of placeholderStyles
	halvings     uint8
	partial      bool // It stops short of its sentence's end.
	retriedNames bool // Its lost names have been protected.
}

func (t task) modelInput(back *offsetMap) string {
	return t.withPlaceholders(placeholderStyles[t.style], back)
}

// A translatedPart is the final translation of a span of a sentence.
type translatedPart struct {
	Span
	sentence    int32
	translation string
	links       []Link // from the sentence to the part's translation; only if needsLinks
}

// Traits are what a draft must know of its model. The zero value suits any.
type Traits struct {
	// Alphabet is what the model can read.
	Alphabet *Alphabet
	// Aligns says that it can align a translation with its source.
	Aligns bool
	// IsFromEnglish and IsIntoEnglish say which side of it is English, if any.
	IsFromEnglish, IsIntoEnglish bool
}

// NewDraft starts a translation.
func NewDraft(sentences []string, model Traits) *Draft {
	return NewDraftWithTerms(sentences, nil, model)
}

// NewDraftWithTerms starts a translation in which each term comes out as its target. The terms of each
// sentence, by its index, are in order. They overlap neither each other nor a protected span, except
// that one may hold a whole [Word].
func NewDraftWithTerms(sentences []string, terms map[int][]Term, model Traits) *Draft {
	d := &Draft{sentences: sentences, model: model}
	if len(terms) > 0 {
		d.termed = make(map[int32]*termedSentence, len(terms))
		d.heapBytes += 2 * emptyMapBytes // with the caller's
	}
	for i, s := range sentences {
		if len(terms[i]) == 0 {
			d.begin(int32(i), wholeSegment(s))
		} else {
			d.beginWithTerms(int32(i), terms[i])
		}
	}
	d.unsettled = len(d.termed)
	d.checkTerms()
	d.heapBytes += cap(sentences)*int(unsafe.Sizeof("")) + cap(d.next)*int(unsafe.Sizeof(task{}))
	return d
}

// begin plans the translation of a whole sentence.
func (d *Draft) begin(sentence int32, whole segment) {
	d.beginPlain(sentence, d.withoutMarkup(sentence, whole))
}

// beginPlain does the same for what withoutMarkup has returned, whose protected spans it may overwrite.
func (d *Draft) beginPlain(sentence int32, whole segment) {
	hadProse := whole.hasProse()
	whole.protected = whole.withLookalikes(d.model.Alphabet.findUnreadable(whole.text, whole.protected))
	if hadProse && !whole.hasProse() && weightedLen(whole.text) > 2*placeholderCost {
		d.warn(sentence, warnUnreadable)
	}
	d.plan(task{segment: whole, sentence: sentence})
	d.heapBytes += cap(whole.protected) * int(unsafe.Sizeof(ProtectedSpan{}))
}

// Restart returns a new draft of the same sentences.
func (d *Draft) Restart(model Traits) *Draft {
	terms := make(map[int][]Term, len(d.termed))
	for i, t := range d.termed {
		terms[int(i)] = t.terms
	}
	return NewDraftWithTerms(d.sentences, terms, model)
}

// withoutMarkup returns the sentence as it would be with no tags if the model aligns, and keeps those for [Draft.Result].
func (d *Draft) withoutMarkup(sentence int32, whole segment) segment {
	if !d.model.Aligns {
		return whole
	}
	m, plain := stripMarkup(whole)
	if m == nil {
		delete(d.markup, sentence) // An earlier attempt may have had some.
		return whole
	}
	if d.markup == nil {
		d.markup = make(map[int32]*markup)
		d.heapBytes += emptyMapBytes
	}
	d.markup[sentence] = m
	d.heapBytes += mapEntryBytes + m.bytes()
	return plain
}

const emptyMapBytes, mapEntryBytes = 256, 48

// Bytes returns how much memory the draft held when it was new, apart from its sentences' text.
// It errs on the high side.
func (d *Draft) Bytes() int {
	total := int(unsafe.Sizeof(*d)) + d.heapBytes
	return total + total/8 // The allocator rounds sizes up.
}

// plan adds the task to the next round, in clauses if it is too long. It skips a task with no prose.
func (d *Draft) plan(t task) {
	t.segment = t.trimmed()
	if !t.hasProse() {
		return
	}
	if t.cost() <= maxCost || !d.divide(t, t.clauses(maxCost)) {
		d.next = append(d.next, t)
	}
}

// divide plans a task for each span and returns true, unless there is only one span.
func (d *Draft) divide(t task, spans []Span) bool {
	if len(spans) < 2 {
		return false
	}
	for i, span := range spans {
		part := t
		part.segment = t.part(span)
		part.partial = t.partial || i+1 < len(spans)
		d.plan(part)
	}
	return true
}

// Pending returns how many texts the next round has so far.
func (d *Draft) Pending() int { return len(d.next) }

// Sentence returns the index of the sentence that the round's ith text comes from.
func (d *Draft) Sentence(i int) int { return int(d.asked[i].sentence) }

// NextRound starts a round, and returns the texts that the model must translate in it. It also
// says which of them need links in their answers, or returns nil if none do.
func (d *Draft) NextRound() (texts []string, align []bool) {
	d.asked, d.next, d.unanswered = d.next, nil, len(d.next)
	texts = make([]string, len(d.asked))
	for i, t := range d.asked {
		texts[i] = t.modelInput(nil)
		if d.markup != nil || d.termed != nil {
			align = append(align, d.needsLinks(t.sentence))
		}
	}
	return texts, align
}

// needsLinks reports whether alignments may be needed to place a sentence's tags or its terms.
func (d *Draft) needsLinks(sentence int32) bool {
	t := d.termed[sentence]
	return d.markup[sentence] != nil || d.model.Aligns && t != nil && t.method == asWritten
}

// An Answer is what a model made of a text.
type Answer struct {
	Text     string
	Warnings []warning.Warning
	// Links may be any spans at all. Those that lie outside the texts are ignored.
	Links []Link
}

// Answer takes the answer to the round's ith text. If that is plainly broken, it returns the text
// that was asked, and otherwise the empty string.
func (d *Draft) Answer(i int, answer Answer) (broken string) {
	broken = d.check(d.asked[i], answer)
	d.unanswered--
	if d.unanswered == 0 {
		d.checkTerms()
	}
	return broken
}

// check keeps the answer to a task, or plans another try. It returns what Answer does.
func (d *Draft) check(t task, answer Answer) (broken string) {
	// Links need to know how the input leads back to the sentence, and how each edit moves the answer.
	var toSentence, numberEdits, placeholderEdits *offsetMap
	if d.needsLinks(t.sentence) {
		toSentence, numberEdits, placeholderEdits = new(offsetMap), new(offsetMap), new(offsetMap)
	}
	input := t.modelInput(toSentence)

	fault := findJunk(input, answer)
	if fault.Text == "" {
		answer.Text, fault = t.checkNumbers(input, answer.Text, d.model, numberEdits)
	}
	if fault.Text == "" && isFarShorter(input, answer.Text) {
		fault = warnShort
	}
	if fault.Code == warning.Untranslated {
		broken = input
	}
	translation, ok := t.restore(answer.Text, placeholderEdits)
	switch {
	case !ok:
		d.retryLostPlaceholder(t)
		return broken
	case d.retryInHalves(t, fault):
		return broken
	case broken != "":
		d.warn(t.sentence, fault)
		return broken
	case d.retryLostNames(t, translation):
		return ""
	}

	d.warn(t.sentence, fault)
	for _, w := range answer.Warnings {
		d.warn(t.sentence, w)
	}
	part := translatedPart{Span: t.Span, sentence: t.sentence, translation: translation}
	if t.partial {
		part.translation = withoutAddedStop(t.String(), translation)
	}
	if toSentence != nil {
		part.links = followLinks(followLinks(answer.Links, *toSentence, *numberEdits), nil, *placeholderEdits)
	}
	d.done = append(d.done, part)
	return ""
}

// retryInHalves plans smaller parts of a task whose answer has a fault, and reports whether it could.
func (d *Draft) retryInHalves(t task, fault warning.Warning) bool {
	if fault.Text == "" || t.halvings == maxHalvings || t.cost() < minLenToCompare/2 {
		return false
	}
	t.halvings++
	return d.divide(t, t.clauses(t.cost()*3/4))
}

// retryLostNames plans the task again with placeholders for the names that its translation lacks,
// and reports whether there were any.
func (d *Draft) retryLostNames(t task, translation string) bool {
	if t.retriedNames {
		return false
	}
	lost := t.lostNames(translation, d.model.IsFromEnglish)
	if lost == nil {
		return false
	}
	t.retriedNames = true
	t.protected = t.withLookalikes(mergeOverlapping(slices.Concat(t.protected, lost)))
	d.plan(t)
	return true
}

// retryLostPlaceholder tries the next style of placeholder. After the last, it translates the
// prose between the protected spans piece by piece.
func (d *Draft) retryLostPlaceholder(t task) {
	t.style++
	if int(t.style) < len(placeholderStyles) {
		d.next = append(d.next, t)
		return
	}
	d.warn(t.sentence, warnPieces)
	t.style = 0
	for prose := range between(t.Span, t.protected) {
		piece := t
		piece.segment = segment{text: t.text, Span: prose.trimmed(t.text, isSpaceOrComma)}
		piece.partial = t.partial || prose.End < t.End
		d.plan(piece)
	}
}

func isSpaceOrComma(r rune) bool { return unicode.IsSpace(r) || isComma(r) }

// withoutAddedStop removes the full stop that a model gives to half a sentence.
func withoutAddedStop(source, translation string) string {
	stem := strings.TrimRight(translation, ".。")
	if stem == translation || strings.ContainsRune(".。…", last(source)) {
		return translation
	}
	if end := last(source); isComma(end) || end == ';' || end == ':' {
		return stem + string(end)
	}
	return stem
}

// maxWarnings bounds the different warnings of a draft.
const maxWarnings = 16

// warn records a warning. That of a sentence with terms counts only if its attempt is chosen.
func (d *Draft) warn(sentence int32, w warning.Warning) {
	if t := d.termed[sentence]; t != nil {
		t.current.warnings = addWarning(t.current.warnings, w)
	} else {
		d.warnings = addWarning(d.warnings, w)
	}
}

func addWarning(all []warning.Warning, w warning.Warning) []warning.Warning {
	if w.Text == "" || len(all) == maxWarnings || slices.Contains(all, w) {
		return all
	}
	return append(all, w)
}

// Result returns the translation of each sentence, once no text is pending.
func (d *Draft) Result() (translations []string, warnings []warning.Warning) {
	translations = make([]string, len(d.sentences))
	for i, parts := range d.partsBySentence() {
		if t := d.termed[i]; t != nil {
			translations[i] = t.best.text
			continue
		}
		m := d.markup[i]
		plain, links := join(m.without(d.sentences[i]), parts, m != nil)
		translations[i] = m.restore(d.sentences[i], plain, links)
	}
	return translations, d.warnings
}

// partsBySentence yields the index of every sentence, and its translated parts in order.
func (d *Draft) partsBySentence() iter.Seq2[int32, []translatedPart] {
	return func(yield func(int32, []translatedPart) bool) {
		slices.SortFunc(d.done, func(a, b translatedPart) int { return cmp.Or(int(a.sentence-b.sentence), a.Start-b.Start) })
		rest := d.done
		for i := range int32(len(d.sentences)) {
			n := 0
			for n < len(rest) && rest[n].sentence == i {
				n++
			}
			if !yield(i, rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

// join puts the parts' translations in their places in a sentence. If it is to link, it also returns
// their links, and links each word that stays as it was to itself.
func join(s string, parts []translatedPart, link bool) (_ string, links []Link) {
	if len(parts) == 1 && parts[0].Span == (Span{0, len(s)}) {
		return parts[0].translation, parts[0].links
	}
	var b strings.Builder
	// A piece such as "'s name" may be translated as words, which must not run into what is kept beside it.
	separate := func(at int, next string) {
		wasOneWord := InWord(last(s[:at])) && InWord(first(s[at:]))
		if !wasOneWord && InWord(last(b.String())) && InWord(first(next)) {
			b.WriteByte(' ')
		}
	}
	keep := func(span Span) {
		separate(span.Start, span.Of(s))
		if link {
			for _, t := range tokenize(span.Of(s)) {
				links = append(links, Link{t.shifted(span.Start), t.shifted(b.Len())})
			}
		}
		b.WriteString(span.Of(s))
	}
	end := 0
	for _, part := range parts {
		if end > 0 && end == part.Start {
			b.WriteString(SpaceBetween(s[:end], b.String(), part.translation))
		}
		keep(Span{end, part.Start})
		separate(part.Start, part.translation)
		for _, l := range part.links {
			links = append(links, Link{l.Source, l.Target.shifted(b.Len())})
		}
		b.WriteString(part.translation)
		end = part.End
	}
	keep(Span{end, len(s)})
	return b.String(), links
}
