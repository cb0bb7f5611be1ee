package text

import (
	"cmp"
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
// at most five rounds.
type Draft struct {
	sentences []string
	asked     []task // the current round
	next      []task // the next round
	done      []translatedPart
	warnings  []warning.Warning
	heapBytes int // see Bytes
}

// A task is a segment of one of the sentences, and what has been tried with it.
type task struct {
	segment
	sentence int32
	style    uint8 // an index of placeholderStyles
	halvings uint8
	partial  bool // It stops short of its sentence's end
}

func (t task) modelInput() string { return t.withPlaceholders(placeholderStyles[t.style]) }

// A translatedPart is the final translation of a span of a sentence.
type translatedPart struct {
	Span
	sentence    int32
	translation string
}

// Traits are what a draft must know of its model. The zero value suits any.
type Traits struct {
	// Alphabet is what the model can read.
	Alphabet *Alphabet
	// Aligns says that it can align a translation with its source.
	Aligns bool
}

// NewDraft starts a translation.
func NewDraft(sentences []string, model Traits) *Draft {
	d := &Draft{sentences: sentences}
	for i, s := range sentences {
		whole := wholeSegment(s)
		hadProse := whole.hasProse()
		whole.protected = findLookalikes(s, model.Alphabet.findUnreadable(s, whole.protected))
		if hadProse && !whole.hasProse() && weightedLen(s) > 2*placeholderCost {
			d.warn(warnUnreadable)
		}
		d.plan(task{segment: whole, sentence: int32(i)})
		d.heapBytes += cap(whole.protected) * int(unsafe.Sizeof(ProtectedSpan{}))
	}
	d.heapBytes += cap(sentences)*int(unsafe.Sizeof("")) + cap(d.next)*int(unsafe.Sizeof(task{}))
	return d
}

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

// NextRound starts a round, and returns the texts that the model must translate in it.
func (d *Draft) NextRound() []string {
	d.asked, d.next = d.next, nil
	texts := make([]string, len(d.asked))
	for i, t := range d.asked {
		texts[i] = t.modelInput()
	}
	return texts
}

// Answer takes the model's translation of the round's ith text, with the engine's warnings about it.
func (d *Draft) Answer(i int, translation string, warnings []warning.Warning) {
	t := d.asked[i]
	restored, ok := t.restore(translation)
	if !ok {
		d.retryLostPlaceholder(t)
		return
	}
	if isBlank(translation) {
		d.warn(warnEmpty)
		return
	}
	fault := qualityWarning(t.modelInput(), translation)
	if fault.Text != "" && t.halvings < maxHalvings && t.cost() >= minLenToCompare/2 {
		t.halvings++
		if d.divide(t, t.clauses(t.cost()*3/4)) {
			return
		}
	}
	if fault.Text != "" {
		d.warn(fault)
	}
	for _, w := range warnings {
		d.warn(w)
	}
	if t.partial {
		restored = withoutAddedStop(t.String(), restored)
	}
	d.done = append(d.done, translatedPart{Span: t.Span, sentence: t.sentence, translation: restored})
}

// retryLostPlaceholder tries the next style of placeholder. After the last, it translates the
// prose between the protected spans piece by piece.
func (d *Draft) retryLostPlaceholder(t task) {
	t.style++
	if int(t.style) < len(placeholderStyles) {
		d.next = append(d.next, t)
		return
	}
	d.warn(warnPieces)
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

func (d *Draft) warn(w warning.Warning) {
	if len(d.warnings) < maxWarnings && !slices.Contains(d.warnings, w) {
		d.warnings = append(d.warnings, w)
	}
}

// Result returns the translation of each sentence, once no text is pending.
func (d *Draft) Result() (translations []string, warnings []warning.Warning) {
	slices.SortFunc(d.done, func(a, b translatedPart) int { return cmp.Or(int(a.sentence-b.sentence), a.Start-b.Start) })
	translations = make([]string, len(d.sentences))
	rest := d.done
	for i, s := range d.sentences {
		n := 0
		for n < len(rest) && int(rest[n].sentence) == i {
			n++
		}
		translations[i] = join(s, rest[:n])
		rest = rest[n:]
	}
	return translations, d.warnings
}

func join(s string, parts []translatedPart) string {
	if len(parts) == 1 && parts[0].Span == (Span{0, len(s)}) {
		return parts[0].translation
	}
	var b strings.Builder
	end := 0
	for _, part := range parts {
		if end > 0 && end == part.Start {
			b.WriteString(SpaceBetween(s[:end], b.String(), part.translation))
		}
		b.WriteString(s[end:part.Start])
		b.WriteString(part.translation)
		end = part.End
	}
	b.WriteString(s[end:])
	return b.String()
}
