package codec

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const softHyphen = '\u00AD'

// A char is a character of a prepared text, with the offset in the original text that it came from.
type char struct {
	r      rune
	origin int
}

// prepare returns the text as the tokenizer is to see it: composed, with substitutes for some
// characters, and in sentence case if it is shouted. It also returns the original offset of
// each byte and of the end, or nil if it had nothing to change.
func (c *Codec) prepare(text string, shouted bool) (string, []int) {
	if !shouted && norm.NFC.IsNormalString(text) && !strings.ContainsFunc(text, c.isReplaced) {
		return text, nil
	}
	chars := compose(text)
	if shouted {
		toSentenceCase(chars)
	}

	prepared := make([]byte, 0, len(text))
	origins := make([]int, 0, len(text)+1)
	for _, ch := range chars {
		if substitute := c.substitute(ch.r); substitute != "" {
			prepared = append(prepared, substitute...)
		} else {
			prepared = utf8.AppendRune(prepared, ch.r)
		}
		for len(origins) < len(prepared) {
			origins = append(origins, ch.origin)
		}
	}
	return string(prepared), append(origins, len(text))
}

// compose returns the characters of the text in Unicode's normal form C, without soft hyphens.
func compose(text string) []char {
	chars := make([]char, 0, len(text))
	var segments norm.Iter
	segments.InitString(norm.NFC, text)
	for !segments.Done() {
		origin := segments.Pos()
		for _, r := range string(segments.Next()) {
			if r != softHyphen {
				chars = append(chars, char{r, origin})
			}
		}
	}
	return chars
}

// originalSpans moves spans of a prepared text to the original one. The result is never nil,
// so that Decode can tell that spans were asked for.
func originalSpans(spans []Span, origins []int) []Span {
	if spans == nil {
		return []Span{}
	}
	if origins != nil {
		for i, span := range spans {
			spans[i] = Span{Start: origins[span.Start], End: origins[span.End]}
		}
	}
	return spans
}

// isReplaced reports whether prepare drops the character or puts another in its place.
func (c *Codec) isReplaced(r rune) bool {
	return r == softHyphen || c.substitute(r) != ""
}
