package text

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// lostNames returns the identifiers and acronyms of the segment that its translation lacks. They
// are not protected from the start, because a model that sees a name mostly copies it, and
// translates the words around it better. Acronyms count only in English text, where we know which are translated.
func (seg segment) lostNames(translation string, isEnglish bool) (lost []ProtectedSpan) {
	for prose := range between(seg.Span, seg.protected) {
		for i := prose.Start + 1; i < prose.End; i++ {
			if !isCapital(seg.text[i]) || !isASCIILetter(rune(seg.text[i-1])) {
				continue
			}
			word := wordAround(seg.text, prose, i)
			i = word.End
			name := strings.TrimSuffix(word.Of(seg.text), "s")
			if strings.Contains(translation, name) {
				continue
			}
			if isCamelCase(name) || isEnglish && isAcronym(name) && seg.isAmongLowerCase(word) && isMostlyLatin(translation) {
				lost = append(lost, ProtectedSpan{word, Word})
			}
		}
	}
	return lost
}

func isCapital(c byte) bool { return c >= 'A' && c <= 'Z' }

func wordAround(s string, within Span, i int) Span {
	before, after := strings.TrimRightFunc(s[within.Start:i], InWord), strings.TrimLeftFunc(s[i:within.End], InWord)
	return Span{within.Start + len(before), within.End - len(after)}
}

// isCamelCase reports whether a word is like StreamClosed, getUser or HTTPServer. A surname such as McDonald is not.
func isCamelCase(word string) bool {
	for _, prefix := range []string{"Mc", "Mac", "De", "Di", "La", "Le"} {
		if rest, ok := strings.CutPrefix(word, prefix); ok && unicode.IsUpper(first(rest)) {
			return false
		}
	}
	const leastLetters = 5 // Shorter ones are units and titles, such as kWh and PhD.
	return len(word) >= leastLetters && strings.ContainsFunc(word, unicode.IsLower)
}

// isAcronym reports whether a word is in capitals, and is neither an English word that is
// stressed that way, nor an acronym that other languages have their own form of.
func isAcronym(word string) bool {
	const leastLetters, mostLetters = 3, 6
	n := utf8.RuneCountInString(word)
	return n >= leastLetters && n <= mostLetters && !strings.ContainsFunc(word, unicode.IsLower) && !translatedCapitals.MatchString(word)
}

// translatedCapitals matches the shapes of ordinary words, the words that are often stressed, and the acronyms that have translations.
var translatedCapitals = regexp.MustCompile(`^(?:\w{2,}(?:ED|LY|ING)|` +
	`NOT|ALL|AND|ANY|ARE|BUT|CAN|DID|DON|ONE|OFF|OUT|TOO|WAY|WHY|NEVER|EVER|EVERY|ONLY|VERY|MUCH|MORE|MOST|MUST|SHOULD|SHALL|MAY|` +
	`YOU|YOUR|THAT|THE|NOW|NEW|FREE|BOTH|NONE|SAME|BEFORE|AFTER|FIRST|LAST|CANNOT|WILL|LOVE|HATE|HERE|BEST|BIG|HUGE|GOOD|GREAT|BAD|WRONG|` +
	`YES|THIS|DOES|ALWAYS|NOTE|DANGER|TIP|PLEASE|STOP|VIDEO|WATCH|` +
	`UNHCR|UNDP|UNEP|USA|UAE|USSR|NATO|NAFTA|OPEC|OECD|WHO|WTO|IMF|ECB|ISIS|NGO|GDP|VAT|CEO|AIDS|HIV|DNA|RNA|MRI|ICU|UFO|MEP|GDPR)$`)

// isAmongLowerCase reports whether the words on both sides of a word have small letters, so that it is not part of a shouted phrase.
func (seg segment) isAmongLowerCase(word Span) bool {
	notLetter := func(r rune) bool { return !unicode.IsLetter(r) }
	before := strings.TrimRightFunc(seg.text[seg.Start:word.Start], notLetter)
	after := strings.TrimLeftFunc(seg.text[word.End:seg.End], notLetter)
	neighbours := []string{before[len(strings.TrimRightFunc(before, unicode.IsLetter)):], after[:len(after)-len(strings.TrimLeftFunc(after, unicode.IsLetter))]}
	isShouted := func(s string) bool { return len(s) > 1 && !strings.ContainsFunc(s, unicode.IsLower) }
	return !slices.ContainsFunc(neighbours, isShouted) && strings.ContainsFunc(seg.String(), unicode.IsLower)
}

// isMostlyLatin reports whether a text is in the Latin script. Others spell acronyms in their own letters.
func isMostlyLatin(s string) bool {
	balance := 0
	for _, r := range s {
		if unicode.Is(unicode.Latin, r) {
			balance++
		} else if unicode.IsLetter(r) {
			balance--
		}
	}
	return balance > 0
}
