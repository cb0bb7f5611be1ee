package document

import (
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// checkMoves fails if text has moved from one sentence's place to another's, as when a list is sorted, or when
// two sentences are joined and the next is split. As corrections, those would give sentences each other's meaning.
func (t *tracer) checkMoves(written []string) error {
	if t.options.Format.spec().hasKeys {
		return nil // A message moves together with its key, which is a change outside a sentence.
	}
	replaced := make(map[string]bool)
	for i := range t.places {
		replaced[written[i]] = true
	}
	previous := -1
	for _, i := range slices.Sorted(maps.Keys(t.places)) {
		now := sentenceChange{written[i], t.translations[i]}
		if now.after != now.before && replaced[now.after] {
			return t.errorAt(t.places[i].Start, errSentenceRemoved)
		}
		if previous >= 0 && previous == i-1 {
			last := sentenceChange{written[previous], t.translations[previous]}
			if last.takesFrom(now) || now.takesFrom(last) {
				return t.errorAt(t.places[previous].Start, errSentenceRemoved)
			}
		}
		previous = i
	}
	return nil
}

// A sentenceChange is a sentence's translation before and after an edit.
type sentenceChange struct{ before, after string }

// takesFrom reports whether a sentence has gained several words that another has lost, and they were most of that one.
func (c sentenceChange) takesFrom(other sentenceChange) bool {
	had, has, offered, kept := longWords(c.before), longWords(c.after), longWords(other.before), longWords(other.after)
	taken := 0
	for word := range offered {
		if has[word] && !had[word] && !kept[word] {
			taken++
		}
	}
	return taken > 1 && 2*taken > len(offered)
}

// longWords returns a sentence's words in lower case, apart from short ones such as articles.
func longWords(sentence string) map[string]bool {
	const minLetters = 4
	words := make(map[string]bool)
	for word := range strings.FieldsFuncSeq(strings.ToLower(sentence), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M) }) {
		if utf8.RuneCountInString(word) >= minLetters {
			words[word] = true
		}
	}
	return words
}
