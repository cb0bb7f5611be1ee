package document

import (
	"regexp"
	"slices"
	"sort"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"

	"github.com/tarry/tarry/internal/text"
)

// maxDiffTime bounds the diff, whose cost is the square of the number of changed words. What it
// has not compared by then counts as changed, so that its edits cannot be traced.
const maxDiffTime = 20 * time.Second

// A place is where a sentence is in the text that was written, and in the edited one.
type place struct {
	sentence        int
	written, edited text.Span
}

// An alignment pairs the tokens of a written text with those of its edited version.
type alignment struct {
	written, edited tokenized
	partners        []int // for each written token, the index of an edited one, or -1
	places          []place
}

// tokenized is a text as words and signs. Spaces are not tokens, so that wrapping is no change. A blank line is one.
type tokenized struct {
	text  string
	spans []text.Span
	ids   []rune // Equal tokens have equal ids.
}

// An alignFailure is a change that no sentence accounts for, at a position of the edited text.
type alignFailure struct {
	position int
	cause    error
}

// align takes the places of some sentences, in order. It drops those that are empty or overlap.
func align(written, edited string, places []place) *alignment {
	ids := make(map[string]rune)
	a := &alignment{written: tokenize(written, ids), edited: tokenize(edited, ids)}
	a.partners = findPartners(a.written.ids, a.edited.ids)
	end := 0
	for _, p := range places {
		if tokens := a.written.covering(p.written); p.written.Start < p.written.End && tokens.Start >= end {
			a.places, end = append(a.places, p), tokens.End
		}
	}
	return a
}

// token matches a blank line, a list's or a heading's sign at the start of a line, an escape, a word or any other character.
var token = regexp.MustCompile(`(?m)\n(?:[ \t]*\n)+|^[ \t]*[-*+#][ \t]|\\u[\da-fA-F]{4}|\\[^\s]|[\pL\pN\pM]+|\S`)

func tokenize(s string, ids map[string]rune) tokenized {
	t := tokenized{text: s}
	add := func(found text.Span, key string) {
		if ids[key] == 0 {
			ids[key] = nthRune(len(ids))
		}
		t.spans, t.ids = append(t.spans, found), append(t.ids, ids[key])
	}
	for found := range span(0, len(strings.TrimRight(s, " \t\n"))).Matches(s, token) {
		word := found.Of(s)
		switch {
		case isBlank(strings.ReplaceAll(word, "\n", "")):
			add(found, "\n")
		case strings.ContainsFunc(word, text.Spaceless):
			for i, r := range word {
				add(span(found.Start+i, found.Start+i+utf8.RuneLen(r)), string(r))
			}
		case strings.ContainsAny(word, " \t"):
			add(trimSpace(s, found), "\n"+strings.TrimSpace(word))
		default:
			add(found, word)
		}
	}
	return t
}

// nthRune returns a valid rune above zero. The runes repeat after a million, which only blurs the diff.
func nthRune(n int) rune {
	const first = 0xE000 // It follows the surrogates.
	return first + rune(n%(unicode.MaxRune-first))
}

func findPartners(written, edited []rune) []int {
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 0 // A timeout here would turn on a shortcut that is quadratic in repetitive text.
	// DiffBisect needs two tokens on each side. The added ones pair up with each other.
	diffs := differ.DiffBisect("^"+string(written)+"$", "^"+string(edited)+"$", time.Now().Add(maxDiffTime))
	partners, next := make([]int, 0, len(written)), 0
	for _, d := range diffs {
		for range strings.Trim(d.Text, "^$") {
			switch d.Type {
			case diffmatchpatch.DiffEqual:
				partners = append(partners, next)
				next++
			case diffmatchpatch.DiffDelete:
				partners = append(partners, -1)
			case diffmatchpatch.DiffInsert:
				next++
			}
		}
	}
	return partners
}

// covering returns the indexes of the tokens that overlap a span.
func (t tokenized) covering(s text.Span) text.Span {
	return span(
		sort.Search(len(t.spans), func(i int) bool { return t.spans[i].End > s.Start }),
		sort.Search(len(t.spans), func(i int) bool { return t.spans[i].Start >= s.End }))
}

// position returns where token i starts, or the end of the text after the last.
func (t tokenized) position(i int) int {
	if i >= len(t.spans) {
		return len(strings.TrimRight(t.text, " \t\n"))
	}
	return trimSpace(t.text, span(t.spans[i].Start, min(t.spans[i].End+1, len(t.text)))).Start
}

// findEnclosed returns the places of the sentences whose neighbouring tokens are both unchanged.
func (a *alignment) findEnclosed() (found []place) {
	for _, p := range a.places {
		tokens := a.written.covering(p.written)
		if tokens.Start == 0 || tokens.End == len(a.partners) {
			continue
		}
		before, after := a.partners[tokens.Start-1], a.partners[tokens.End]
		if before >= 0 && after > before+1 {
			found = append(found, a.locate(p, span(before+1, after)))
		}
	}
	return found
}

// locate gives a place its edited span, from the indexes of its edited tokens.
func (a *alignment) locate(p place, edited text.Span) place {
	written := a.written.covering(p.written)
	// A sentence may start or end inside a token.
	p.edited.Start = a.edited.spans[edited.Start].Start + p.written.Start - a.written.spans[written.Start].Start
	p.edited.End = a.edited.spans[edited.End-1].End - (a.written.spans[written.End-1].End - p.written.End)
	p.edited.Start = min(p.edited.Start, a.edited.spans[edited.End-1].End)
	p.edited.End = max(p.edited.End, p.edited.Start)
	return p
}

// findAll returns the places of all the sentences, if the gaps between them are unchanged. A gap
// of white space may be wrapped anew, unless keepsLines is set.
func (a *alignment) findAll(keepsLines bool) ([]place, *alignFailure) {
	var gap text.Span // the edited tokens before the sentence
	var previous place
	for i := range len(a.places) + 1 {
		next, failure := a.findGap(i, gap.End)
		if failure != nil {
			return nil, failure
		}
		if i > 0 {
			if next.Start <= gap.End {
				position := a.edited.position(next.Start)
				if gap.Start == gap.End && i > 1 { // It followed a sentence, and what comes next may be another paragraph.
					position = previous.edited.End
				}
				return nil, &alignFailure{position, errSentenceRemoved}
			}
			a.places[i-1] = a.locate(a.places[i-1], span(gap.End, next.Start))
			if failure := a.compareGap(previous, a.places[i-1], keepsLines); failure != nil {
				return nil, failure
			}
			previous = a.places[i-1]
		}
		gap = next
	}
	writtenEnd, editedEnd := a.written.position(len(a.partners)), a.edited.position(len(a.edited.ids))
	end := place{written: span(max(writtenEnd, previous.written.End), 0), edited: span(max(editedEnd, previous.edited.End), 0)}
	return a.places, a.compareGap(previous, end, keepsLines)
}

// sentenceTokens returns the written tokens of place i. Those before the first and after the last have none.
func (a *alignment) sentenceTokens(i int) text.Span {
	switch i {
	case -1:
		return span(0, 0)
	case len(a.places):
		return span(len(a.partners), len(a.partners))
	}
	return a.written.covering(a.places[i].written)
}

// findGap returns the edited tokens between place i and the one before it, which starts at the edited token from.
func (a *alignment) findGap(i, from int) (text.Span, *alignFailure) {
	left, right := a.sentenceTokens(i-1), a.sentenceTokens(i)
	gap, count := span(left.End, right.Start), len(a.edited.ids)
	isAt := func(start int) bool {
		end := start + gap.End - gap.Start
		return start >= from && end <= count && slices.Equal(a.written.ids[gap.Start:gap.End], a.edited.ids[start:end])
	}
	var starts []int
	switch {
	case i == 0:
		starts = []int{0}
	case i == len(a.places):
		starts = []int{count - (gap.End - gap.Start)}
	case gap.Start == gap.End:
		starts = []int{a.findBoundary(i, from)}
	default: // The diff may have paired a sign of the gap with one that a sentence has gained, so try both ends.
		starts = []int{a.partners[gap.Start], a.partners[gap.End-1] - (gap.End - 1 - gap.Start)}
	}
	if n := slices.IndexFunc(starts, isAt); n >= 0 {
		return span(starts[n], starts[n]+gap.End-gap.Start), nil
	}
	if gap.Start == gap.End {
		return gap, &alignFailure{a.edited.position(a.partnerBefore(gap.Start) + 1), errSentenceRemoved}
	}
	changed := gap.Start
	for changed < gap.End && a.partners[changed] == a.partnerBefore(changed)+1 {
		changed++
	}
	return gap, &alignFailure{a.edited.position(a.partnerBefore(changed) + 1), errOutsideSentence}
}

// partnerBefore returns the partner of the last written token before i that has one, or -1.
func (a *alignment) partnerBefore(i int) int {
	for _, partner := range slices.Backward(a.partners[:i]) {
		if partner >= 0 {
			return partner
		}
	}
	return -1
}

// partnerFrom returns the partner of the first written token from i on that has one, or the end.
func (a *alignment) partnerFrom(i int) int {
	for _, partner := range a.partners[i:] {
		if partner >= 0 {
			return partner
		}
	}
	return len(a.edited.ids)
}

func (a *alignment) isUnchanged(tokens text.Span) bool {
	partners := a.partners[tokens.Start:tokens.End]
	return !slices.Contains(partners, -1) && partners[len(partners)-1]-partners[0] == len(partners)-1
}

// findBoundary returns the edited token that starts place i, which has only white space before it, or -1. The place
// before it starts at from. The diff is only a guide here, since it pairs common words across sentences.
func (a *alignment) findBoundary(i, from int) int {
	left, right := a.sentenceTokens(i-1), a.sentenceTokens(i)
	low, high := max(a.partnerBefore(left.End), from)+1, a.partnerFrom(right.Start)
	if low == high && a.partners[left.End-1] >= 0 && a.partners[right.Start] >= 0 {
		return low
	}
	for _, isBreak := range []breakTest{followsSentence, startsLine} {
		if !isBreak(a.written.text, a.written.spans[right.Start].Start) {
			continue
		}
		// If the changed sentences in a row have as many such breaks as before, they pair up in order.
		end := a.endOfChanges(i)
		before, after := a.written.breaks(span(left.Start+1, end), isBreak), a.edited.breaks(span(from+1, a.partnerFrom(end)), isBreak)
		if n := slices.Index(before, right.Start); n >= 0 && len(before) == len(after) {
			return after[n]
		}
		if near := a.edited.breaks(span(low, high+1), isBreak); len(near) > 0 {
			return near[len(near)-1]
		}
	}
	switch {
	case a.isUnchanged(right):
		return high
	case a.isUnchanged(left):
		return low
	}
	return -1
}

// endOfChanges returns the written token after the changed sentences from place i on that only white space divides.
func (a *alignment) endOfChanges(i int) int {
	const maxSentences = 64 // It keeps the cost linear.
	end := a.sentenceTokens(i).Start
	for n := i; n < min(i+maxSentences, len(a.places)); n++ {
		tokens := a.sentenceTokens(n)
		if tokens.Start != end || a.isUnchanged(tokens) {
			break
		}
		end = tokens.End
	}
	return end
}

// A breakTest reports whether a sentence may start at a position.
type breakTest func(s string, position int) bool

// breaks returns those among some tokens at which a sentence may start.
func (t tokenized) breaks(tokens text.Span, isBreak breakTest) (found []int) {
	for i := tokens.Start; i < min(tokens.End, len(t.spans)); i++ {
		if isBreak(t.text, t.spans[i].Start) {
			found = append(found, i)
		}
	}
	return found
}

// followsSentence reports whether the text before a position ends as a sentence does.
func followsSentence(s string, position int) bool {
	trimmed := strings.TrimRightFunc(s[:position], unicode.IsSpace)
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRightFunc(trimmed, func(r rune) bool {
		return unicode.In(r, unicode.Quotation_Mark, unicode.Pe) || r == '*' || r == '_'
	}))
	return unicode.Is(unicode.Sentence_Terminal, last) && (len(trimmed) < position || last > unicode.MaxASCII)
}

func startsLine(s string, position int) bool {
	return strings.HasSuffix(strings.TrimRight(s[:position], " \t"), "\n")
}

var (
	// idleSpace matches white space that editors trim, and that means nothing. Two spaces at a line's end do, in Markdown.
	idleSpace = regexp.MustCompile(`(?m)(?:^[ \t]+|(\S) )\n`)
	wrapSpace = regexp.MustCompile(`^(?:[ \t]+| ?\n[ \t]*)$`)
)

// compareGap fails if the text between two sentences has changed.
func (a *alignment) compareGap(left, right place, keepsLines bool) *alignFailure {
	written, edited := span(left.written.End, right.written.Start).Of(a.written.text), span(left.edited.End, right.edited.Start).Of(a.edited.text)
	isRewrapped := wrapSpace.MatchString(written) && wrapSpace.MatchString(edited) && !keepsLines
	if written == edited || isRewrapped || withoutIdleSpace(written) == withoutIdleSpace(edited) {
		return nil
	}
	return &alignFailure{left.edited.End + commonPrefix(written, edited), errOutsideSentence}
}

// withoutIdleSpace removes idleSpace from a gap. The added full stop stands for the sentence before the gap.
func withoutIdleSpace(gap string) string { return idleSpace.ReplaceAllString("."+gap, "$1\n") }
