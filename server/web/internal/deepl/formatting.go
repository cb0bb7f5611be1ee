package deepl

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tarry/tarry/client"
)

const (
	// fullStops has the full stop of each script that uses one.
	fullStops = ".。।։۔።"
	// endMarks may end a sentence.
	endMarks = fullStops + "!?…:;！？؟"
)

// preserveFormatting undoes what a model corrects unasked: the case of a sentence's first letter,
// and whether it ends with a full stop. terms may be nil.
func preserveFormatting(sentence, translation string, terms client.Glossary) string {
	if translation == "" {
		return ""
	}
	startsWithTerm := terms != nil && slices.ContainsFunc(terms.Lookup(sentence), func(t client.Term) bool {
		return t.Target != "" && strings.HasPrefix(translation, t.Target)
	})
	if !startsWithTerm {
		translation = withFirstCaseOf(sentence, translation)
	}
	return withEndOf(sentence, translation)
}

// withFirstCaseOf gives a translation's first letter the case of the sentence's. It leaves a word that
// may be a name: one that the sentence has too, or that has a capital inside.
func withFirstCaseOf(sentence, translation string) string {
	wanted, _ := utf8.DecodeRuneInString(sentence)
	first, size := utf8.DecodeRuneInString(translation)
	rest := translation[size:]
	word := translation[:len(translation)-len(strings.TrimLeftFunc(rest, unicode.IsLetter))]
	isCopied := slices.Contains(strings.FieldsFunc(sentence, func(r rune) bool { return !unicode.IsLetter(r) }), word)
	switch {
	case isCopied, word == "I", strings.ContainsFunc(word[size:], unicode.IsUpper):
		return translation
	case unicode.IsLower(wanted):
		return string(unicode.ToLower(first)) + rest
	case unicode.IsUpper(wanted):
		return string(unicode.ToTitle(first)) + rest
	}
	return translation
}

// withEndOf adds or removes a translation's last full stop, to match the sentence.
func withEndOf(sentence, translation string) string {
	wanted, _ := utf8.DecodeLastRuneInString(sentence)
	last, size := utf8.DecodeLastRuneInString(translation)
	// A sentence that ends in a tag or a quotation mark may have its full stop before that.
	ending := sentence[len(strings.TrimRightFunc(withoutLastTags(sentence), unicode.IsPunct)):]
	switch {
	case !strings.ContainsAny(ending, endMarks) && strings.ContainsRune(fullStops, last) && !strings.HasSuffix(translation, ".."):
		return translation[:len(translation)-size]
	case wanted == '.' && (unicode.In(last, unicode.Latin, unicode.Cyrillic, unicode.Greek) || unicode.IsDigit(last)):
		return translation + "."
	}
	return translation
}

func withoutLastTags(sentence string) string {
	for strings.HasSuffix(sentence, ">") {
		start := strings.LastIndexByte(sentence, '<')
		if start < 0 {
			break
		}
		sentence = sentence[:start]
	}
	return sentence
}
