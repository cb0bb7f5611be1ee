package text

import (
	"unicode"
	"unicode/utf8"
)

// LineBreaks are the characters that end a line.
const LineBreaks = "\n\r\u0085\u2028\u2029"

// Spaceless reports whether r is of a script that puts no spaces between its words, or is
// such a script's punctuation.
func Spaceless(r rune) bool {
	return r >= 'ก' && (r >= '、' && r <= 'ヿ' || r >= '！' && r <= '｠' ||
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan))
}

// Gap returns what belongs between two words: a space, unless their script has none.
func Gap(before, after string) string {
	if Spaceless(last(before)) && Spaceless(first(after)) {
		return ""
	}
	return " "
}

// Seam returns the space that two translations need if their sources touched, as Chinese
// sentences do, and their own script does not allow that.
func Seam(sourceBefore, before, after string) string {
	if Spaceless(last(sourceBefore)) && !Spaceless(last(before)) && !Spaceless(first(after)) {
		return " "
	}
	return ""
}

// inWord reports whether r is part of a word that spaces would bound.
func inWord(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && unicode.IsMark(r)) && !Spaceless(r)
}

// weight is about how many Latin letters it takes to say what r says.
func weight(r rune) int {
	switch {
	case r < 'ᄀ':
		return 1
	case unicode.Is(unicode.Han, r):
		return 3
	case unicode.In(r, unicode.Hiragana, unicode.Katakana, unicode.Hangul):
		return 2
	}
	return 1
}

func weightOf(s string) (total int) {
	for _, r := range s {
		total += weight(r)
	}
	return total
}

func first(s string) rune {
	r, _ := utf8.DecodeRuneInString(s)
	return r
}

func last(s string) rune {
	r, _ := utf8.DecodeLastRuneInString(s)
	return r
}
