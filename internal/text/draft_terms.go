package text

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unsafe"

	"github.com/tarry/tarry/internal/warning"
)

// A termMethod is a way to get a sentence's terms into its translation. They are tried in order.
type termMethod uint8

const (
	// asWritten translates the sentence as it is. A model often chooses the terms by itself, and then its words are best.
	// A missing term replaces its aligned words, which is enough unless an article comes before them.
	asWritten termMethod = iota
	// copied puts the missing targets into the source, for the model to copy. It then makes the words
	// around them agree. If that fails, the first translation stays, if it has all the terms.
	copied
	// missingProtected has placeholders for the missing targets, which tell the model nothing of them.
	missingProtected
	// allProtected has them for all, which cannot fail. But each is one more that the model may lose.
	allProtected
	// settled means that the sentence has its translation.
	settled
)

// Looking for terms takes time in proportion to their number times the sentence's length. A sentence
// with more, or with more than maxMarkupBytes, has them as placeholders from the start.
const maxSearchedTerms = 32

// A termedSentence is a sentence with terms, and what has been tried with it.
type termedSentence struct {
	terms   []Term
	missing []Term // those that the first translation lacked
	method  termMethod
	// current is the attempt under way, whose text is the sentence as the method has changed it.
	current attempt
	// unmarked has the terms as they lie in the text without its markup, while the method is asWritten.
	unmarked []Term
	// best is the translation so far. Its text is empty until one has all the terms.
	best attempt
	// mayAgree says that no term in best has replaced a word after an article, which might not suit it.
	mayAgree bool
}

type attempt struct {
	text     string
	warnings []warning.Warning
}

// bytes returns how much memory the sentence may come to hold, beyond what one without terms does.
func (t *termedSentence) bytes(sentence string) int {
	const (
		copies       = 6 // the changed source, the model's input and answer, the best translation, and two of the result
		perTermBytes = 5 * int(unsafe.Sizeof(Term{}))
	)
	total := mapEntryBytes + int(unsafe.Sizeof(*t)) + len(sentence)*(2+linkBytesPerByte)
	for _, term := range t.terms {
		total += perTermBytes + copies*len(term.Target)
	}
	return total
}

// beginWithTerms plans the first attempt at a sentence that has terms.
func (d *Draft) beginWithTerms(i int32, terms []Term) {
	sentence, t := d.sentences[i], &termedSentence{terms: terms}
	d.termed[i] = t
	d.heapBytes += t.bytes(sentence)
	onlyTerms := segment{text: sentence, Span: Span{0, len(sentence)}, protected: withTerms(ProtectedSpans(sentence), terms)}
	if len(terms) > maxSearchedTerms || len(sentence) > maxMarkupBytes || !onlyTerms.hasProse() {
		d.protectTerms(i, terms)
		return
	}
	whole := wholeSegment(sentence)
	t.current = attempt{text: sentence}
	plain := d.withoutMarkup(i, whole)
	t.unmarked = unmark(terms, whole, plain)
	d.beginPlain(i, plain)
}

// unmark moves terms from a sentence to what is left of it without its markup.
func unmark(terms []Term, whole, plain segment) []Term {
	moved := make([]Term, len(terms))
	all, kept, removed := whole.protected, plain.protected, 0
	for i, t := range terms {
		for ; len(all) > 0 && all[0].Start < t.Start; all = all[1:] {
			if len(kept) > 0 && kept[0] == (ProtectedSpan{all[0].shifted(-removed), all[0].Kind}) {
				kept = kept[1:]
			} else {
				removed += all[0].len()
			}
		}
		moved[i] = Term{t.shifted(-removed), t.Target}
	}
	return moved
}

func withTerms(protected []ProtectedSpan, terms []Term) []ProtectedSpan {
	all := make([]ProtectedSpan, len(terms))
	for i, t := range terms {
		all[i] = ProtectedSpan{t.Span, Word}
	}
	return mergeOverlapping(append(all, protected...))
}

// protectTerms plans an attempt with placeholders for some of the sentence's terms.
func (d *Draft) protectTerms(i int32, terms []Term) {
	t := d.termed[i]
	changed, placed, _ := substitute(d.sentences[i], terms)
	whole := wholeSegment(changed)
	whole.protected = withTerms(whole.protected, placed)
	t.method, t.current = missingProtected, attempt{text: changed}
	if len(terms) == len(t.terms) {
		t.method = allProtected
	}
	d.begin(i, whole)
}

// Terms yields the source and the target of each term in the round's ith text, for a model that takes terms.
func (d *Draft) Terms(i int) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		task := d.asked[i]
		t := d.termed[task.sentence]
		if t == nil || t.method != asWritten {
			return
		}
		for _, term := range t.unmarked {
			if term.overlap(task.Span) == term.len() && !yield(term.Of(task.text), term.Target) {
				return
			}
		}
	}
}

// checkTerms settles the sentences with terms, or plans their next attempts. It waits until no text is pending.
func (d *Draft) checkTerms() {
	for len(d.next) == 0 && d.unsettled > 0 {
		var kept []translatedPart
		for i, parts := range d.partsBySentence() {
			if t := d.termed[i]; t == nil {
				kept = append(kept, parts...)
			} else if t.method != settled {
				d.checkAttempt(i, parts)
				d.nextAttempt(i)
			}
		}
		d.done = kept
	}
}

// checkAttempt takes the translated parts of the current attempt at sentence i, and keeps them if they have the terms.
func (d *Draft) checkAttempt(i int32, parts []translatedPart) {
	t, m := d.termed[i], d.markup[i]
	source := m.without(t.current.text)
	translation, links := join(source, parts, d.needsLinks(i))
	searched := t.terms[:min(len(t.terms), maxSearchedTerms)]
	search := findTargets(translation, searched)
	if t.method == asWritten {
		t.missing, t.best.warnings = search.missing(searched), t.current.warnings
		if t.missing != nil && d.model.Aligns {
			search.findAligned(source, t.unmarked, links)
		}
	}

	// Copying is worth nothing if it damages the rest of the sentence.
	isWorse := t.method == copied && len(t.current.warnings) > len(t.best.warnings)
	if t.method == allProtected || search.missing(searched) == nil && !isWorse {
		translation, links = search.write(links, func(term int) bool { return mayCapitalize(d.sentences[i], t.terms[term]) })
		t.best = attempt{m.restore(t.current.text, translation, links), t.current.warnings}
		t.mayAgree = !search.replacesAfterArticle()
	}
}

// nextAttempt plans the next method that is worth trying for sentence i, or else settles it.
func (d *Draft) nextAttempt(i int32) {
	t := d.termed[i]
	if t.method == asWritten && !t.mayAgree && d.copyTerms(i) {
		return
	}
	switch {
	case t.best.text != "", t.method == allProtected:
		t.method = settled
		d.unsettled--
		for _, w := range t.best.warnings {
			d.warnings = addWarning(d.warnings, w)
		}
	case t.method == missingProtected:
		d.protectTerms(i, t.terms)
	default:
		d.protectTerms(i, t.missing)
	}
}

// copyTerms plans an attempt with the missing targets in the source, and reports whether that changes the source.
func (d *Draft) copyTerms(i int32) bool {
	sentence, missing := d.sentences[i], slices.Clone(d.termed[i].missing)
	for j, term := range missing {
		isFirst := !wholeSegment(sentence[:term.Start]).hasProse()
		if isFirst && mayCapitalize(sentence, term) {
			missing[j].Target = Capitalize(term.Target)
		}
	}
	changed, _, _ := substitute(sentence, missing)
	if changed == sentence {
		return false
	}
	d.termed[i].method, d.termed[i].current = copied, attempt{text: changed}
	d.begin(i, wholeSegment(changed))
	return true
}

// mayCapitalize reports whether a term gets a capital if it starts its sentence's translation. One that
// stays as it is, such as "npm", or has capitals of its own, such as "iPhone", does not.
func mayCapitalize(sentence string, term Term) bool {
	if term.Target == term.Of(sentence) || strings.ContainsFunc(term.Target, unicode.IsUpper) {
		return false
	}
	for prose := range Prose(sentence) {
		if i := strings.IndexFunc(prose.Of(sentence), unicode.IsLetter); i >= 0 {
			return !unicode.IsLower(first(sentence[prose.Start+i:]))
		}
	}
	return false
}
