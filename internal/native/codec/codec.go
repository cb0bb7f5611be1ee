// Package codec turns a sentence into the ids that a model reads, and the ids that it writes
// into a sentence. Around the tokenizer, it makes up for what models are bad at: text in
// capitals, and characters that their vocabularies lack.
package codec

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/tarry/tarry/internal/sentencepiece"
)

// A Codec holds the vocabularies of one model. It is safe for concurrent use.
type Codec struct {
	// Source and Target may be the same.
	Source, Target *sentencepiece.Model
	// FillLetters guesses which letter an unknown token stands for. It suits only T5's vocabulary.
	FillLetters bool
}

// A Span is a range of bytes in a text. A token's span includes the space before it. It is
// empty if the token has no text, or is not the last of those that spell one character.
type Span = sentencepiece.Span

// A Source is a sentence as a model reads it.
type Source struct {
	// IDs has neither a prefix nor the end id.
	IDs []int32
	// Spans has each id's place in the text that was given to Encode. It is nil unless asked for.
	Spans []Span
	// HasUnknown says that the vocabulary lacks some of the characters.
	HasUnknown bool
	// Shouted says that the text was in capitals. Models tend to copy such text, so it is
	// encoded in lower case, and its translation is put in capitals.
	Shouted bool
}

// A Target is what a model wrote, as text.
type Target struct {
	Text string
	// Spans has each id's place in Text. It is nil unless the source has spans.
	Spans []Span
	// HasUnknown says that some ids stood for no text, and were left out.
	HasUnknown bool
}

// unknown stands for an id that has no text, until it is filled in or left out.
const unknown = "⁇"

// marker matches the user-defined pieces that are not text, such as <extra_id_0> and __source__.
var marker = regexp.MustCompile(`^ ?(<[a-z_]+\d*>|__[a-z]+\d*__)$`)

// Encode tokenizes a sentence, and finds each token's span if spans is set.
func (c *Codec) Encode(text string, spans bool) Source {
	source := Source{Shouted: isShouted(text)}
	prepared, origins := c.prepare(text, source.Shouted)
	if spans {
		source.IDs, source.Spans = c.Source.EncodeSpans(prepared)
		source.Spans = originalSpans(source.Spans, origins)
	} else {
		source.IDs = c.Source.Encode(prepared)
	}
	source.HasUnknown = slices.Contains(source.IDs, c.Source.Unknown())
	return source
}

// Decode returns the text of a translation of source into the language. The end id has no
// text. Other control ids, and ids outside the vocabulary, count as unknown.
func (c *Codec) Decode(source Source, lang string, ids []int32) Target {
	tokens := c.Target.Decode(ids)
	for i, id := range ids {
		if c.isUnknown(id, tokens[i]) {
			tokens[i] = unknown
		}
	}
	// If the source has an unknown token, the translation's may be a copy of it rather than a letter.
	if c.FillLetters && !source.HasUnknown {
		fillLetters(tokens, lang)
	}

	var target Target
	for i, token := range tokens {
		if token == unknown {
			tokens[i] = ""
			target.HasUnknown = true
		}
	}
	if source.Shouted {
		upper := cases.Upper(language.Make(lang))
		for i, token := range tokens {
			tokens[i] = upper.String(token)
		}
	}
	target.Text, target.Spans = join(tokens, source.Spans != nil)
	return target
}

// isUnknown reports whether the model wrote an id that is neither text nor the end.
func (c *Codec) isUnknown(id int32, text string) bool {
	switch c.Target.Kind(id) {
	case sentencepiece.Unknown:
		return true
	case sentencepiece.Control:
		return id != c.Target.End()
	case sentencepiece.UserDefined:
		return marker.MatchString(text)
	default:
		return false
	}
}

// join concatenates the tokens, with one space for each run of white space and none at the ends.
func join(tokens []string, withSpans bool) (string, []Span) {
	var spans []Span
	if withSpans {
		spans = make([]Span, len(tokens))
	}
	var text strings.Builder
	const usualTokenBytes = 6
	text.Grow(usualTokenBytes * len(tokens))
	needsSpace := false
	for i, token := range tokens {
		start := text.Len()
		for _, r := range token {
			if unicode.IsSpace(r) {
				needsSpace = text.Len() > 0
				continue
			}
			if needsSpace {
				text.WriteByte(' ')
				needsSpace = false
			}
			text.WriteRune(r)
		}
		if withSpans {
			spans[i] = Span{Start: start, End: text.Len()}
		}
	}
	return text.String(), spans
}
