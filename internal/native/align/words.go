package align

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tarry/tarry/internal/native/codec"
)

// A word is a run of tokens between spaces and punctuation, or one punctuation token.
// In a script without spaces it is thus a clause.
type word struct {
	from, to int // its tokens
	// firstText is its first token that is not blank. Those before it are a space, or the first
	// bytes of a character.
	firstText     int
	letters       int
	isPunctuation bool
}

func (w word) span(tokens []codec.Span) codec.Span {
	return codec.Span{Start: tokens[w.from].Start, End: tokens[w.to-1].End}
}

// splitWords groups a text's tokens into words. Blank tokens at the end belong to none.
func splitWords(sentence string, tokens []codec.Span) []word {
	words := make([]word, 0, len(tokens))
	from := 0
	for i, span := range tokens {
		text := sentence[span.Start:span.End]
		kind := kindOf(text)
		if kind == blankToken {
			continue
		}
		first, _ := utf8.DecodeRuneInString(sentence[tokens[from].Start:])
		continuesWord := kind == wordToken && !unicode.IsSpace(first) && len(words) > 0 && !words[len(words)-1].isPunctuation
		if !continuesWord {
			words = append(words, word{from: from, firstText: i, isPunctuation: kind == punctuationToken})
		}
		last := &words[len(words)-1]
		last.to = i + 1
		last.letters += countLetters(text)
		from = i + 1
	}
	return words
}

type tokenKind int

const (
	blankToken tokenKind = iota
	punctuationToken
	wordToken
)

// wordSigns are punctuation to Unicode, but may be translated by words.
const wordSigns = "%&#@§"

func kindOf(text string) tokenKind {
	kind := blankToken
	for _, r := range text {
		switch {
		case unicode.IsSpace(r):
		case unicode.IsPunct(r) && !strings.ContainsRune(wordSigns, r):
			kind = punctuationToken
		default:
			return wordToken
		}
	}
	return kind
}

func countLetters(text string) (n int) {
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			n++
		}
	}
	return n
}
