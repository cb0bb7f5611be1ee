package icu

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

var errTooLarge = LimitError(fmt.Sprintf("with the branches that it needs, an ICU message would pass %d KiB or %d parts",
	maxExpandedBytes>>10, maxExpandedParts))

// A Target says which branches the target language needs.
type Target struct {
	Cardinal, Ordinal []plural.Form
	// ExactIsForm says that =1 and one are the same branch, as they are in Flutter, and so for 0 and 2.
	ExactIsForm bool
}

// NewTarget takes a BCP 47 tag. For one that is empty or unknown, no branch is needed.
func NewTarget(language string) Target {
	return Target{Cardinal: plural.Cardinal(language), Ordinal: plural.Ordinal(language)}
}

// A File is where a message is written, with escapes of its own.
type File interface {
	// Written returns a span of the message as the file has it.
	Written(text.Span) string
	// Escaped returns new text as the file would have it.
	Escaped(string) string
}

// Expand returns a message as its file should have it before it is translated: with whole
// sentences in its branches, and with the target's plural forms.
//
//	I saw {n, plural, one {a cat} other {# cats}}.   {n, plural, one {I saw a cat.} other {I saw # cats.}}
func Expand(message string, file File, target Target, mayLackOther bool) (string, error) {
	if len(message) > maxExpandedBytes {
		return "", errTooLarge
	}
	parts, err := Parse(message, mayLackOther)
	if err != nil {
		return "", err
	}
	w := writer{message: message, file: file, target: target}
	w.writeBranch(parts, nil)
	if w.isFull() {
		return "", errTooLarge
	}
	return w.out.String(), nil
}

type writer struct {
	message string
	file    File
	target  Target
	parts   int // how many it has been given
	out     strings.Builder
	// apostropheEnd is where in the message the output ends, if it ends with a lone apostrophe. Otherwise it is 0.
	apostropheEnd int
}

func (w *writer) isFull() bool {
	return w.out.Len() > maxExpandedBytes || w.parts > maxExpandedParts
}

// copy writes a span of the message, and write some new syntax.
func (w *writer) copy(s text.Span) {
	if s.Start != w.apostropheEnd {
		w.closeApostrophe(s.Of(w.message))
	}
	w.apostropheEnd = 0
	w.out.WriteString(w.file.Written(s))
}

func (w *writer) write(syntax string) {
	w.closeApostrophe(syntax)
	w.apostropheEnd = 0
	w.out.WriteString(w.file.Escaped(syntax))
}

// closeApostrophe doubles an apostrophe at the end of the output if it would quote what comes next.
func (w *writer) closeApostrophe(next string) {
	if w.apostropheEnd > 0 && next != "" && strings.IndexByte("{}<#'", next[0]) >= 0 {
		w.out.WriteString(w.file.Escaped("'"))
	}
}

// writeBranch writes the parts of a branch of parent, or of the message if parent is nil.
func (w *writer) writeBranch(parts []Part, parent *Selector) {
	w.parts += len(parts)
	if w.isFull() {
		return
	}
	for _, group := range groupBySentence(w.message, parts) {
		if w.canHoist(group) {
			i := slices.IndexFunc(group, isSelect)
			w.writeSelector(group[i].Selector, group[:i], group[i+1:])
			continue
		}
		for _, part := range group {
			w.writePart(part, parent)
		}
	}
}

func isSelect(p Part) bool { return p.Kind == Select }

func (w *writer) writePart(p Part, parent *Selector) {
	switch {
	case p.Kind == Select:
		w.writeSelector(p.Selector, nil, nil)
	case p.Kind == Pound && p.Selector == nil && parent.IsPlural():
		w.write("'" + p.Of(w.message) + "'")
	case p.Kind == Pound && p.Selector != nil && !p.Selector.choosesLike(parent): // A # means the number of the nearest selector.
		w.write("{" + p.Selector.Name + ", number}")
	default:
		w.copy(p.Span)
		if endsInApostrophe(p, w.message) {
			w.apostropheEnd = p.End
		}
	}
}

// writeSelector writes s with the parts before and after it in each branch.
func (w *writer) writeSelector(s *Selector, before, after []Part) {
	w.copy(s.head)
	branches := w.branches(s)
	for _, branch := range branches {
		if w.isFull() {
			return
		}
		w.copy(branch.before)
		w.write(branch.Key)
		w.copy(branch.open)
		w.writeBranch(slices.Concat(before, branch.Parts, w.decided(after, s, branches, branch.Key)), s)
		w.write("}")
	}
	w.copy(s.tail)
}

// decided returns parts as they are within one of the branches of s. A selector that chooses by the
// same argument has only one possible branch there, which takes its place.
func (w *writer) decided(parts []Part, s *Selector, branches []Branch, key string) (decided []Part) {
	isNew := func(b Branch) bool { return branchIndex(branches, b.Key) < 0 }
	for _, p := range parts {
		if !isSelect(p) || !p.Selector.choosesLike(s) {
			decided = append(decided, p)
			continue
		}
		inner := w.branches(p.Selector) // It is short, or the sentence would not have been hoisted.
		if i := branchIndex(inner, key); i >= 0 && !slices.ContainsFunc(inner, isNew) {
			decided = append(decided, inner[i].Parts...)
		} else {
			decided = append(decided, p)
		}
	}
	return decided
}

func endsInApostrophe(p Part, message string) bool {
	return p.Kind == Text && (p.End-p.Start-len(strings.TrimRight(p.Of(message), "'")))%2 == 1
}

// canHoist reports whether a sentence can move into the branches of its selectors.
func (w *writer) canHoist(sentence []Part) bool {
	variants, selectors := 1, 0
	for _, p := range sentence {
		switch {
		case p.Kind == Pound && p.Selector != nil && p.Selector.hasOffset:
			return false // No argument can replace this #.
		case p.Kind == Pound && p.Selector == nil && strings.HasPrefix(w.message[p.End:], "'"):
			return false // This # would need quotes, which would run into the apostrophe.
		case p.Kind == Verbatim && isUnpaired(p.Of(w.message)):
			return false
		case isSelect(p) && p.Selector.branch("other") < 0:
			return false // For a value that has no branch, the whole sentence would be lost.
		case isSelect(p):
			variants = min(variants*max(len(w.branches(p.Selector)), 2), maxVariants+1)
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
func (w *writer) branches(s *Selector) []Branch {
	var forms []plural.Form
	switch s.Kind {
	case "plural":
		forms = w.target.Cardinal
	case "selectordinal":
		forms = w.target.Ordinal
	}
	other := s.branch("other")
	if other < 0 {
		return s.Branches
	}
	branches := slices.Clone(s.Branches)
	var added []Branch
	for _, form := range forms {
		own, exact := s.branch(form.Category), -1
		if !s.hasOffset {
			exact = s.branch(exactKeys[form.Category])
		}
		isExact := w.target.ExactIsForm || form.IsOneNumber()
		copied := s.Branches[other]
		switch {
		case own < 0 && exact >= 0 && isExact:
			continue
		case own < 0 && exact >= 0 && countArguments(s.Branches[exact]) >= countArguments(copied):
			copied.Parts = s.Branches[exact].Parts
		case own >= 0 && form.Category == "one" && exact < 0 && !isExact && !s.hasOffset && countArguments(s.Branches[own]) < countArguments(copied):
			branches[own].Key = "=1" // "A cat" is wrong for 21, which is one in Russian.
		case own >= 0:
			continue
		}
		copied.Key = form.Category
		added = append(added, copied)
	}
	return slices.Insert(branches, other, added...)
}

func countArguments(b Branch) (n int) {
	for _, p := range b.Parts {
		if p.Kind != Text {
			n++
		}
	}
	return n
}

// groupBySentence cuts parts into groups, so that each sentence with a selector is a group.
// If such a sentence has a tag whose partner is outside it, all the parts are one group.
func groupBySentence(message string, parts []Part) (groups [][]Part) {
	if len(parts) < 2 || !slices.ContainsFunc(parts, isSelect) {
		return [][]Part{parts}
	}
	masked, starts := mask(message, parts)
	protected := text.ProtectedSpans(masked)
	end := 0
	for s := range text.SplitSeq(masked, protected) {
		sentence := cutParts(parts, starts, s)
		if !slices.ContainsFunc(sentence, isSelect) {
			continue
		}
		if text.LoneTags(masked, text.Within(protected, s)) != nil {
			return [][]Part{parts}
		}
		groups = append(groups, cutParts(parts, starts, span(end, s.Start)), sentence)
		end = s.End
	}
	return append(groups, cutParts(parts, starts, span(end, len(masked))))
}

// mask returns the text of parts with a word for each selector and a tag for each argument.
// It also returns where each part starts in that text.
func mask(message string, parts []Part) (masked string, starts []int) {
	var b strings.Builder
	for _, p := range parts {
		starts = append(starts, b.Len())
		switch p.Kind {
		case Text:
			b.WriteString(p.Of(message))
		case Select:
			b.WriteString("Word")
		default:
			b.WriteString("{0}")
		}
	}
	return b.String(), starts
}

// cutParts returns the parts that start in a span of their masked text. Text is cut to the span.
func cutParts(parts []Part, starts []int, s text.Span) (cut []Part) {
	first, _ := slices.BinarySearch(starts, s.Start)
	for i := max(first-1, 0); i < len(parts) && starts[i] < s.End; i++ {
		p := parts[i]
		if p.Kind == Text {
			p.Span = span(p.Start+max(s.Start-starts[i], 0), min(p.End, p.Start+s.End-starts[i]))
		}
		if p.Start < p.End && (p.Kind == Text || i >= first) {
			cut = append(cut, p)
		}
	}
	return cut
}
