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
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana,
			unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan))
}

// WordSeparator returns what belongs between two words: a space, unless their script has none.
func WordSeparator(before, after string) string {
	if Spaceless(last(before)) && Spaceless(first(after)) {
		return ""
	}
	return " "
}

// SpaceBetween returns the separator for two translations whose sources touched, as Chinese
// sentences do. It is a space if the translations' script needs one.
func SpaceBetween(sourceBefore, before, after string) string {
	if Spaceless(last(sourceBefore)) && !Spaceless(last(before)) && !Spaceless(first(after)) {
		return " "
	}
	return ""
}

// IsAlphanumeric reports whether r is a letter or a digit, in any script.
func IsAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func isASCIILetter(r rune) bool { return r|0x20 >= 'a' && r|0x20 <= 'z' }

// InWord reports whether r is part of a word that spaces would bound.
func InWord(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && unicode.IsMark(r)) && !Spaceless(r)
}

// runeWeight is about how many Latin letters it takes to say what r says.
func runeWeight(r rune) int {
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

func weightedLen(s string) (total int) {
	for _, r := range s {
		if r < utf8.RuneSelf { // This is the usual case, and a call for each character would dominate the cost.
			total++
		} else {
			total += runeWeight(r)
		}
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
