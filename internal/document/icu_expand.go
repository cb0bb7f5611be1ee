package document

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/plural"
	"github.com/tarry/tarry/internal/text"
)

const (
	// maxVariants is how many branches one sentence may become. Selectors in one sentence
	// multiply, so past this limit they stay where they are.
	maxVariants = 64
	// A message may have this many bytes and parts, counting each copy.
	maxExpandedBytes = 64 << 10
	maxExpandedParts = 4096
)

var errICUTooLarge = fmt.Errorf("%w: with the branches that it needs, an ICU message would pass %d KiB or %d parts",
	ErrTooComplex, maxExpandedBytes>>10, maxExpandedParts)

// An icuTarget says which branches the target language needs.
type icuTarget struct {
	cardinal, ordinal []plural.Form
	// exactIsForm says that =1 and one are the same branch, as they are in Flutter, and so for 0 and 2.
	exactIsForm bool
}

func newICUTarget(language string) icuTarget {
	if language == "" {
		return icuTarget{}
	}
	return icuTarget{cardinal: plural.Cardinal(language), ordinal: plural.Ordinal(language)}
}

// expand returns the message as the source should have it before it is translated: with whole
// sentences in its branches, and with the target's plural forms.
//
//	I saw {n, plural, one {a cat} other {# cats}}.   {n, plural, one {I saw a cat.} other {I saw # cats.}}
//
// The result is put together from spans of the source, so it has the file's own escapes.
func (m *message) expand(target icuTarget) (string, error) {
	if !hasSelector(m.flat) {
		return m.written(m.whole()), nil
	}
	if len(m.flat) > maxExpandedBytes {
		return "", m.withLine(errICUTooLarge)
	}
	parts, err := m.parse()
	if err != nil {
		return "", err
	}
	w := icuWriter{m: m, target: target}
	w.writeBranch(parts, nil)
	if w.isFull() {
		return "", m.withLine(errICUTooLarge)
	}
	return w.out.String(), nil
}

type icuWriter struct {
	m      *message
	target icuTarget
	parts  int // how many it has been given
	out    strings.Builder
	// apostropheEnd is where in the message the output ends, if it ends with a lone apostrophe. Otherwise it is 0.
	apostropheEnd int
}

func (w *icuWriter) isFull() bool {
	return w.out.Len() > maxExpandedBytes || w.parts > maxExpandedParts
}

// copy writes a span of the message, and write some new syntax.
func (w *icuWriter) copy(s text.Span) {
	if s.Start != w.apostropheEnd {
		w.closeApostrophe(s.Of(w.m.flat))
	}
	w.apostropheEnd = 0
	w.out.WriteString(w.m.written(s))
}

func (w *icuWriter) write(syntax string) {
	w.closeApostrophe(syntax)
	w.apostropheEnd = 0
	w.out.WriteString(w.m.escaped(syntax))
}

// closeApostrophe doubles an apostrophe at the end of the output if it would quote what comes next.
func (w *icuWriter) closeApostrophe(next string) {
	if w.apostropheEnd > 0 && next != "" && strings.IndexByte("{}<#'", next[0]) >= 0 {
		w.out.WriteString(w.m.escaped("'"))
	}
}

// writeBranch writes the parts of a branch of parent, or of the message if parent is nil.
func (w *icuWriter) writeBranch(parts []icuPart, parent *icuSelector) {
	w.parts += len(parts)
	if w.isFull() {
		return
	}
	for _, group := range w.m.groupBySentence(parts) {
		if w.canHoist(group) {
			i := slices.IndexFunc(group, isSelect)
			w.writeSelector(group[i].selector, group[:i], group[i+1:])
			continue
		}
		for _, part := range group {
			w.writePart(part, parent)
		}
	}
}

func isSelect(p icuPart) bool { return p.kind == icuSelect }

func (w *icuWriter) writePart(p icuPart, parent *icuSelector) {
	switch {
	case p.kind == icuSelect:
		w.writeSelector(p.selector, nil, nil)
	case p.kind == icuPound && p.selector == nil && parent.isPlural():
		w.write("'" + p.Of(w.m.flat) + "'")
	case p.kind == icuPound && p.selector != nil && !p.selector.choosesLike(parent): // A # means the number of the nearest selector.
		w.write("{" + p.selector.name + ", number}")
	default:
		w.copy(p.Span)
		if endsInApostrophe(p, w.m.flat) {
			w.apostropheEnd = p.End
		}
	}
}

// writeSelector writes s with the parts before and after it in each branch.
func (w *icuWriter) writeSelector(s *icuSelector, before, after []icuPart) {
	w.copy(s.head)
	branches := w.branches(s)
	for _, branch := range branches {
		if w.isFull() {
			return
		}
		w.copy(branch.before)
		w.write(branch.key)
		w.copy(branch.open)
		w.writeBranch(slices.Concat(before, branch.parts, w.decided(after, s, branches, branch.key)), s)
		w.write("}")
	}
	w.copy(s.tail)
}

// decided returns parts as they are within one of the branches of s. A selector that chooses by the
// same argument has only one possible branch there, which takes its place.
func (w *icuWriter) decided(parts []icuPart, s *icuSelector, branches []icuBranch, key string) (decided []icuPart) {
	isNew := func(b icuBranch) bool { return branchIndex(branches, b.key) < 0 }
	for _, p := range parts {
		if !isSelect(p) || !p.selector.choosesLike(s) {
			decided = append(decided, p)
			continue
		}
		inner := w.branches(p.selector) // It is short, or the sentence would not have been hoisted.
		if i := branchIndex(inner, key); i >= 0 && !slices.ContainsFunc(inner, isNew) {
			decided = append(decided, inner[i].parts...)
		} else {
			decided = append(decided, p)
		}
	}
	return decided
}

func endsInApostrophe(p icuPart, flat string) bool {
	return p.kind == icuText && (p.End-p.Start-len(strings.TrimRight(p.Of(flat), "'")))%2 == 1
}

// canHoist reports whether a sentence can move into the branches of its selectors.
func (w *icuWriter) canHoist(sentence []icuPart) bool {
	variants, selectors := 1, 0
	for _, p := range sentence {
		switch {
		case p.kind == icuPound && p.selector != nil && p.selector.hasOffset:
			return false // No argument can replace this #.
		case p.kind == icuPound && p.selector == nil && strings.HasPrefix(w.m.flat[p.End:], "'"):
			return false // This # would need quotes, which would run into the apostrophe.
		case p.kind == icuVerbatim && isUnpaired(p.Of(w.m.flat)):
			return false
		case isSelect(p) && p.selector.branch("other") < 0:
			return false // For a value that has no branch, the whole sentence would be lost.
		case isSelect(p):
			variants = min(variants*max(len(w.branches(p.selector)), 2), maxVariants+1)
			selectors++
		}
	}
	return selectors == 1 || selectors > 1 && variants <= maxVariants
}

// isUnpaired reports whether a part is a stray brace or an unended quote. Those are text only outside any branch.
func isUnpaired(part string) bool {
	return part == "}" || part[0] == '\'' && strings.Count(part, "'")%2 == 1
}

// exactKeys holds the number that each of these categories is named after.
var exactKeys = map[string]string{"zero": "=0", "one": "=1", "two": "=2"}

// branches returns those of s, and before its other, a copy for each form of the target that it lacks.
// None is dropped, since some libraries choose zero and one in any language.
func (w *icuWriter) branches(s *icuSelector) []icuBranch {
	var forms []plural.Form
	switch s.kind {
	case "plural":
		forms = w.target.cardinal
	case "selectordinal":
		forms = w.target.ordinal
	}
	other := s.branch("other")
	if other < 0 {
		return s.branches
	}
	branches := slices.Clone(s.branches)
	var added []icuBranch
	for _, form := range forms {
		own, exact := s.branch(form.Category), -1
		if !s.hasOffset {
			exact = s.branch(exactKeys[form.Category])
		}
		isExact := w.target.exactIsForm || form.IsOneNumber()
		copied := s.branches[other]
		switch {
		case own < 0 && exact >= 0 && isExact:
			continue
		case own < 0 && exact >= 0 && countArguments(s.branches[exact]) >= countArguments(copied):
			copied.parts = s.branches[exact].parts
		case own >= 0 && form.Category == "one" && exact < 0 && !isExact && !s.hasOffset && countArguments(s.branches[own]) < countArguments(copied):
			branches[own].key = "=1" // "A cat" is wrong for 21, which is one in Russian.
		case own >= 0:
			continue
		}
		copied.key = form.Category
		added = append(added, copied)
	}
	return slices.Insert(branches, other, added...)
}

func countArguments(b icuBranch) (n int) {
	for _, p := range b.parts {
		if p.kind != icuText {
			n++
		}
	}
	return n
}

// groupBySentence cuts parts into groups, so that each sentence with a selector is a group.
// If such a sentence has a tag whose partner is outside it, all the parts are one group.
func (m *message) groupBySentence(parts []icuPart) (groups [][]icuPart) {
	if len(parts) < 2 || !slices.ContainsFunc(parts, isSelect) {
		return [][]icuPart{parts}
	}
	masked, starts := m.mask(parts)
	protected := text.ProtectedSpans(masked)
	end := 0
	for s := range text.SplitSeq(masked, protected) {
		sentence := cutParts(parts, starts, s)
		if !slices.ContainsFunc(sentence, isSelect) {
			continue
		}
		if hasLoneTag(masked, text.Within(protected, s)) {
			return [][]icuPart{parts}
		}
		groups = append(groups, cutParts(parts, starts, span(end, s.Start)), sentence)
		end = s.End
	}
	return append(groups, cutParts(parts, starts, span(end, len(masked))))
}

// mask returns the text of parts with a word for each selector and a tag for each argument.
// It also returns where each part starts in that text.
func (m *message) mask(parts []icuPart) (masked string, starts []int) {
	var b strings.Builder
	for _, p := range parts {
		starts = append(starts, b.Len())
		switch p.kind {
		case icuText:
			b.WriteString(p.Of(m.flat))
		case icuSelect:
			b.WriteString("Word")
		default:
			b.WriteString(wordTag)
		}
	}
	return b.String(), starts
}

// cutParts returns the parts that start in a span of their masked text. Text is cut to the span.
func cutParts(parts []icuPart, starts []int, s text.Span) (cut []icuPart) {
	first, _ := slices.BinarySearch(starts, s.Start)
	for i := max(first-1, 0); i < len(parts) && starts[i] < s.End; i++ {
		p := parts[i]
		if p.kind == icuText {
			p.Span = span(p.Start+max(s.Start-starts[i], 0), min(p.End, p.Start+s.End-starts[i]))
		}
		if p.Start < p.End && (p.kind == icuText || i >= first) {
			cut = append(cut, p)
		}
	}
	return cut
}

func hasLoneTag(s string, protected []text.ProtectedSpan) bool {
	for i, partner := range text.MatchTags(s, protected) {
		if kind := protected[i].Kind; partner < 0 && (kind == text.OpenTag || kind == text.CloseTag) {
			return true
		}
	}
	return false
}
