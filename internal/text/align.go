package text

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Link says that a span of a translation comes from a span of its source.
type Link struct{ Source, Target Span }

// An offsetMap follows the spans of a text into an edited copy. Its entries are in order.
type offsetMap []edit

type edit struct{ from, to Span }

// add records what a span has become. It does nothing to a nil map.
func (m *offsetMap) add(from, to Span) {
	if m != nil {
		*m = append(*m, edit{from, to})
	}
}

// follow returns what has become of a span, going by the entry that holds its last byte.
func (m offsetMap) follow(span Span) (_ Span, ok bool) {
	i, _ := slices.BinarySearchFunc(m, span.End, func(e edit, end int) int { return e.from.End - end })
	if span.Start >= span.End || i == len(m) || span.End <= m[i].from.Start {
		return Span{}, false
	}
	from, to := m[i].from, m[i].to
	if from.len() != to.len() {
		return to, true
	}
	return Span{max(span.Start, from.Start), span.End}.shifted(to.Start - from.Start), true
}

// followLinks moves links into the edited copies of their source and target. A nil map leaves its side alone.
// It drops the links that lie outside a map.
func followLinks(links []Link, source, target offsetMap) (moved []Link) {
	for _, link := range links {
		hasSource, hasTarget := true, true
		if source != nil {
			link.Source, hasSource = source.follow(link.Source)
		}
		if target != nil {
			link.Target, hasTarget = target.follow(link.Target)
		}
		if hasSource && hasTarget {
			moved = append(moved, link)
		}
	}
	return moved
}

// A token is what no tag may divide: a word, a number, a protected span, or any other character but a space.
type token struct {
	Span
	isProtected, isPunctuation bool
}

func tokenize(s string) []token { return tokenizeAround(s, ProtectedSpans(s)) }

func tokenizeAround(s string, protected []ProtectedSpan) (tokens []token) {
	for i := 0; i < len(s); {
		limit := len(s)
		if len(protected) > 0 {
			limit = protected[0].Start
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		t := token{Span: Span{i, i + size}}
		switch {
		case i >= limit:
			t = token{Span: protected[0].Span, isProtected: true}
			protected = protected[1:]
		case unicode.IsSpace(r):
			i += size
			continue
		case InWord(r):
			t.End = i + wordLength(s[i:limit])
		default:
			t.End = limit - len(strings.TrimLeftFunc(s[t.End:limit], unicode.IsMark))
			t.isPunctuation = !IsAlphanumeric(r)
		}
		tokens = append(tokens, t)
		i = t.End
	}
	return tokens
}

// wordLength returns the length of the word that s starts with. A separator between digits is part of it.
func wordLength(s string) int {
	for i, r := range s {
		joinsDigits := (r == '.' || r == ',' || r == ':') && unicode.IsDigit(last(s[:i])) && unicode.IsDigit(first(s[i+1:]))
		if !inWordOrSoftHyphen(r) && !joinsDigits {
			return i
		}
	}
	return len(s)
}

// An origin is a span of the source that a token of the translation comes from, and how much that counts.
type origin struct {
	Span
	weight float64
}

// copyWeight is that of a token that the source has too. The links of any other add up to at most 1.
const copyWeight = 4

// findOrigins returns the origins of each of a translation's tokens.
func findOrigins(source, translation string, tokens []token, links []Link) [][]origin {
	origins := make([][]origin, len(tokens))
	for _, link := range links {
		i, _ := slices.BinarySearchFunc(tokens, link.Target.Start, func(t token, start int) int { return t.End - 1 - start })
		from := link.Source.trimmed(source, unicode.IsSpace)
		for ; i < len(tokens) && tokens[i].Start < link.Target.End; i++ {
			if t := tokens[i]; !t.isPunctuation && from.len() > 0 && len(origins[i]) < maxOrigins {
				origins[i] = append(origins[i], origin{from, float64(t.overlap(link.Target)) / float64(t.len())})
			}
		}
	}

	// Names, numbers and protected spans are copied, which says more than a model's attention does.
	inSource, inTranslation := copyableTokens(source, tokenize(source)), copyableTokens(translation, tokens)
	for i, t := range tokens {
		key := copyKey(t.Of(translation))
		originals, nth := inSource[key], slices.Index(inTranslation[key], t.Span)
		if nth >= 0 && len(originals) == len(inTranslation[key]) {
			origins[i] = []origin{{originals[nth], copyWeight}}
		}
	}
	return origins
}

// maxOrigins bounds the work for an engine that links every word to every other.
const maxOrigins = 16

// copyableTokens returns the places of each token by its copyKey. It leaves out short words in
// lower case, which two languages may share by chance.
func copyableTokens(s string, tokens []token) map[string][]Span {
	const leastLetters = 4
	places := make(map[string][]Span)
	for _, t := range tokens {
		word := t.Of(s)
		isShortWord := t.len() < leastLetters && (unicode.IsLower(first(word)) || t.Start == 0 && unicode.IsLetter(first(word)))
		if !t.isPunctuation && !isShortWord {
			places[copyKey(word)] = append(places[copyKey(word)], t.Span)
		}
	}
	return places
}

// copyKey is the same for a word and its copy, whose number may be punctuated differently.
func copyKey(word string) string {
	if unicode.IsDigit(first(word)) {
		return strings.Join(strings.FieldsFunc(word, unicode.IsPunct), "")
	}
	return word
}
