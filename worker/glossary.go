package worker

import "strings"

// A Term says that some words of a sentence must be translated as Target.
type Term struct{ Source, Target string }

// A Glossary is the terms that match in one sentence. Unlike a slice it can be compared, which
// lets an [Item] be a key of the cache. The zero value has no terms.
type Glossary struct {
	fields string // each source and target, with separator after it
}

// separator is a control character, which no term has.
const separator = "\x00"

// NewGlossary returns a glossary of the terms.
func NewGlossary(terms ...Term) Glossary {
	var b strings.Builder
	for _, t := range terms {
		b.WriteString(t.Source + separator + t.Target + separator)
	}
	return Glossary{b.String()}
}

// Terms returns the terms, in the order of the sentence.
func (g Glossary) Terms() (terms []Term) {
	for rest := g.fields; rest != ""; {
		var t Term
		t.Source, rest, _ = strings.Cut(rest, separator)
		t.Target, rest, _ = strings.Cut(rest, separator)
		terms = append(terms, t)
	}
	return terms
}
