package text

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// maxHalvings is how often a passage with a doubtful translation is tried again in halves.
const maxHalvings = 2

// A Draft is one model's translation of some sentences, which may take it several rounds.
// Call NextRound, then Answer for each text that it gave, until it gives none. There are at most
// five rounds.
type Draft struct {
	sentences []string
	asked     []task // this round's
	next      []task
	done      []finished
	warnings  []string
}

// A task is a passage of one of the sentences, and what has been tried with it.
type task struct {
	passage
	sentence int32
	spelling uint8
	halvings uint8
	partial  bool // it stops short of its sentence's end
}

type finished struct {
	Span
	sentence    int32
	translation string
}

// NewDraft starts a translation by a model that reads the alphabet.
func NewDraft(sentences []string, alphabet *Alphabet) *Draft {
	d := &Draft{sentences: sentences}
	for i, s := range sentences {
		whole := passage{s, Span{0, len(s)}, Atoms(s)}
		hadProse := whole.hasProse()
		whole.atoms = findLookalikes(s, alphabet.findUnreadable(s, whole.atoms))
		if hadProse && !whole.hasProse() && weightOf(s) > 2*standInLoad {
			d.warn(warnUnreadable)
		}
		d.plan(task{passage: whole, sentence: int32(i)})
	}
	return d
}

// plan has the next round translate whatever prose the task has.
func (d *Draft) plan(t task) {
	if t.passage = t.trimmed(); !t.hasProse() {
		return
	}
	if t.load() <= maxLoad || !d.divide(t, t.clauses(maxLoad)) {
		d.next = append(d.next, t)
	}
}

// divide plans a task for each span, unless there is only one.
func (d *Draft) divide(t task, spans []Span) bool {
	if len(spans) < 2 {
		return false
	}
	for i, span := range spans {
		part := t
		part.passage, part.partial = t.part(span), t.partial || i+1 < len(spans)
		d.plan(part)
	}
	return true
}

// Pending returns how many texts the next round has so far.
func (d *Draft) Pending() int { return len(d.next) }

// Sentence returns which sentence the round's ith text is of.
func (d *Draft) Sentence(i int) int { return int(d.asked[i].sentence) }

// NextRound starts a round, and returns the texts that the model must translate in it.
func (d *Draft) NextRound() []string {
	d.asked, d.next = d.next, nil
	texts := make([]string, len(d.asked))
	for i, t := range d.asked {
		texts[i] = t.protected(spellings[t.spelling])
	}
	return texts
}

// Answer takes the model's translation of the round's ith text, with its own doubts about it.
func (d *Draft) Answer(i int, translation string, warnings []string) {
	t := d.asked[i]
	restored, ok := t.restored(translation)
	if !ok {
		d.tryAgain(t)
		return
	}
	if isBlank(translation) {
		d.warn(warnEmpty)
		return
	}
	doubtful := doubt(t.protected(spellings[t.spelling]), translation)
	if doubtful != "" && t.halvings < maxHalvings && t.load() >= minWeightToCompare/2 {
		if t.halvings++; d.divide(t, t.clauses(t.load()*3/4)) {
			return
		}
	}
	if doubtful != "" {
		d.warn(doubtful)
	}
	for _, warning := range warnings {
		d.warn(warning)
	}
	if t.partial {
		restored = unfinished(t.String(), restored)
	}
	d.done = append(d.done, finished{t.Span, t.sentence, restored})
}

// tryAgain tries another spelling of the stand-ins, and at last none at all.
func (d *Draft) tryAgain(t task) {
	if t.spelling++; int(t.spelling) < len(spellings) {
		d.next = append(d.next, t)
		return
	}
	d.warn(warnPieces)
	t.spelling = 0
	for prose := range between(t.Span, t.atoms) {
		piece := t
		piece.passage = passage{text: t.text, Span: prose.trimmed(t.text, func(r rune) bool { return unicode.IsSpace(r) || isComma(r) })}
		piece.partial = t.partial || prose.End < t.End
		d.plan(piece)
	}
}

// unfinished takes away the full stop that a model gives to half a sentence.
func unfinished(source, translation string) string {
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

func (d *Draft) warn(warning string) {
	if len(d.warnings) < maxWarnings && !slices.Contains(d.warnings, warning) {
		d.warnings = append(d.warnings, warning)
	}
}

// Result returns the translation of each sentence, once NextRound has nothing left to ask.
func (d *Draft) Result() (translations, warnings []string) {
	slices.SortFunc(d.done, func(a, b finished) int { return cmp.Or(int(a.sentence-b.sentence), a.Start-b.Start) })
	translations = make([]string, len(d.sentences))
	rest := d.done
	for i, s := range d.sentences {
		n := 0
		for n < len(rest) && int(rest[n].sentence) == i {
			n++
		}
		translations[i], rest = join(s, rest[:n]), rest[n:]
	}
	return translations, d.warnings
}

func join(s string, parts []finished) string {
	if len(parts) == 1 && parts[0].Span == (Span{0, len(s)}) {
		return parts[0].translation
	}
	var b strings.Builder
	end := 0
	for _, part := range parts {
		if end > 0 && end == part.Start {
			b.WriteString(Seam(s[:end], b.String(), part.translation))
		}
		b.WriteString(s[end:part.Start])
		b.WriteString(part.translation)
		end = part.End
	}
	b.WriteString(s[end:])
	return b.String()
}
