package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// continues reports whether the sentence goes on past a boundary that UAX #29 puts
// between before and after. UAX #29 knows no abbreviations.
func continues(before, after string) bool {
	trimmed := strings.TrimRightFunc(before, unicode.IsSpace)
	if strings.ContainsAny(before[len(trimmed):], LineBreaks) {
		return false
	}
	next, _ := utf8.DecodeRuneInString(after)
	if unicode.IsLower(next) {
		return true // "Why?" she asked.
	}
	stem, ok := strings.CutSuffix(trimmed, ".")
	if !ok {
		return false
	}
	word := stem[len(strings.TrimRightFunc(stem, inAbbreviation)):]
	switch {
	case precedesName(word):
		return true
	case precedesNumber(word):
		return unicode.IsDigit(next)
	case isInitials(word):
		// "the U.S. Senate" or "J. Smith", but not "in the U.S. The next day".
		after = after[:min(len(after), maxWordBytes)]
		return !opensSentence(after[:len(after)-len(strings.TrimLeftFunc(after, inAbbreviation))])
	}
	return false
}

func inAbbreviation(r rune) bool { return unicode.IsLetter(r) || r == '.' }

// precedesName reports whether the abbreviation all but never ends a sentence.
func precedesName(word string) bool {
	switch word {
	case "Mr", "Mrs", "Ms", "Messrs", "Dr", "Prof", "Rev", "Fr", "St", "Mt", "Ft", "Hon", "Pres",
		"Gov", "Sen", "Rep", "Gen", "Col", "Maj", "Capt", "Lt", "Sgt", "Cpl", "Adm", "Det", "Insp", "Supt",
		"e.g", "E.g", "i.e", "I.e", "cf", "vs", "v", "viz",
		"Hr", "bzw", "vgl", "z.B", "d.h", // German
		"Mme", "Mlle", "MM", // French
		"Sra", "Srta", "Dra": // Spanish
		return true
	}
	return false
}

// precedesNumber reports whether the word is an abbreviation when a number follows.
func precedesNumber(word string) bool {
	switch strings.ToLower(word) {
	case "no", "nos", "nr", "p", "pp", "vol", "ch", "sec", "art", "fig", "eq", "tel", "ext", "approx", "ca", "est",
		"jan", "feb", "mar", "apr", "jun", "jul", "aug", "sep", "sept", "oct", "nov", "dec":
		return true
	}
	return false
}

// isInitials reports whether word is like "J", "U.S" or "p.m".
func isInitials(word string) bool {
	if first, size := utf8.DecodeRuneInString(word); size == len(word) {
		return unicode.IsUpper(first) && first != 'I'
	}
	for part := range strings.SplitSeq(word, ".") {
		if utf8.RuneCountInString(part) != 1 {
			return false
		}
	}
	return true
}

// opensSentence reports whether the capitalized word is too common to be a name.
func opensSentence(word string) bool {
	switch word {
	case "The", "A", "An", "This", "That", "These", "Those", "There", "It", "He", "She", "We", "They", "You", "I",
		"His", "Her", "Our", "Their", "But", "And", "So", "Then", "However", "If", "When", "What", "Why", "How",
		"In", "On", "At", "As", "For", "After", "Please":
		return true
	}
	return false
}
