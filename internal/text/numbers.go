package text

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tarry/tarry/internal/numeral"
	"github.com/tarry/tarry/internal/warning"
)

// numeralTexts marks the side of a translation that is English, if any, since only its number words can be read.
func (model Traits) numeralTexts(source, translation string) (from, to numeral.Text) {
	from.Text, to.Text = source, translation
	if model.IsFromEnglish {
		from.Language = numeral.English
	}
	if model.IsIntoEnglish {
		to.Language = numeral.English
	}
	return from, to
}

// checkNumbers returns the answer with the source's numbers in place of those that a model has
// garbled, and what is still wrong with its numbers. It records its edits in moved, unless that is nil.
func (seg segment) checkNumbers(input, answer string, model Traits, moved *offsetMap) (string, warning.Warning) {
	if slices.Equal(digitRuns(input), digitRuns(answer)) {
		return answer, warning.Warning{}
	}
	from, to := model.numeralTexts(seg.withoutPlaceholders(input), seg.withoutPlaceholders(answer))
	var b strings.Builder
	write := func(s string, old Span) {
		moved.add(old, Span{b.Len(), b.Len() + len(s)})
		b.WriteString(s)
	}
	end := 0
	for _, m := range numeral.Mismatches(from, to) {
		wrong := Span{m.Start, m.End}
		switch {
		case m.Converted: // The check below flags it.
		case m.Garbled:
			write(answer[end:wrong.Start], Span{end, wrong.Start})
			write(m.Correction, wrong)
			end = wrong.End
		case model.IsFromEnglish || m.Correction != "" || !mayTranslateWords(wrong.Of(answer), from.Text):
			return answer, warnInvented
		}
	}
	write(answer[end:], Span{end, len(answer)})

	to.Text = seg.withoutPlaceholders(b.String())
	if numeral.Lacks(from, to) {
		return b.String(), warnNumber
	}
	return b.String(), warning.Warning{}
}

// digitRuns returns a text's digits, in runs that include the points and commas between them, and a point before them.
func digitRuns(s string) (runs []string) {
	for {
		start := strings.IndexFunc(s, unicode.IsDigit)
		if start < 0 {
			return runs
		}
		rest := strings.TrimLeftFunc(s[start:], func(r rune) bool { return unicode.IsDigit(r) || r == '.' || r == ',' })
		start = len(strings.TrimSuffix(s[:start], "."))
		runs = append(runs, strings.TrimRight(s[start:len(s)-len(rest)], ".,"))
		s = rest
	}
}

// mayTranslateWords reports whether a number may stand for words of a source whose language we cannot read.
// People spell out only round numbers, except in the scripts that have a character for each digit.
func mayTranslateWords(number, source string) bool {
	const leastWords, mostDigits = 3, 2
	if strings.ContainsFunc(source, func(r rune) bool { return Spaceless(r) || unicode.Is(unicode.Hangul, r) }) {
		return true
	}
	return len(strings.Trim(number, "0., \u00a0\u202f")) <= mostDigits && len(strings.Fields(source)) >= leastWords
}
