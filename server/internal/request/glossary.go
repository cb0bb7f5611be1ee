package request

import (
	"cmp"
	"slices"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/glossary"
	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/internal/text"
	"github.com/tarry/tarry/server/internal/failure"
)

// MaxTerms bounds the terms of one request, and MaxTermsBytes the bytes of their strings.
const (
	MaxTerms      = 1000
	MaxTermsBytes = 64 << 10
)

const (
	// termBytes is the memory of a term in a message and in a glossary, apart from its strings.
	termBytes = 256
	// matchBytesPerByte bounds the memory that finding terms takes for each byte of a text.
	matchBytesPerByte = 96
)

func validateTerms(terms []*tarryv1.Term) *tarryv1.Error {
	if len(terms) > MaxTerms {
		return failure.TooLarge("there are %d terms; the limit is %d, so send only those that the text has", len(terms), MaxTerms)
	}
	bytes, tags := 0, make(lang.Cache)
	for i, t := range terms {
		err := glossary.Check(glossary.Term{Source: t.GetSource(), Target: t.GetTarget()})
		if err == nil && t.GetLanguage() != "" {
			_, err = tags.Parse(t.GetLanguage())
		}
		if err != nil {
			return failure.Invalid("terms[%d]: %v", i, err)
		}
		bytes += len(t.GetSource()) + len(t.GetTarget()) + len(t.GetLanguage())
	}
	if bytes > MaxTermsBytes {
		return failure.TooLarge("the terms have %d bytes; the limit is %d, so send only those that the text has", bytes, MaxTermsBytes)
	}
	return nil
}

// findTerms returns the matches of a submit's terms and of the server's, for each sentence that has any.
func findTerms(sentences []string, submit *tarryv1.Submit, source string, file *glossary.File) map[int][]text.Term {
	if file == nil && len(submit.GetTerms()) == 0 {
		return nil
	}
	// The submit's languages are used, since they may name a region that the model's do not.
	if submit.GetSource() != "" && !lang.IsAuto(submit.GetSource()) {
		source = submit.GetSource()
	}
	servers, _ := file.For(source, submit.GetTarget()) // The server's glossary need not cover every pair.
	own := glossary.New(termsFor(source, submit.GetTerms()))
	matches := make(map[int][]text.Term)
	for i, sentence := range sentences {
		if found := glossary.Find(sentence, own, servers); found != nil {
			matches[i] = found
		}
	}
	return matches
}

// termsFor returns those of some valid terms that hold for a source language, the best fit first.
func termsFor(source string, all []*tarryv1.Term) (terms []glossary.Term) {
	tags := make(lang.Cache)
	fit := func(t glossary.Term) lang.Fit {
		if t.Language == "" {
			return lang.Exact
		}
		tag, _ := tags.Parse(t.Language)
		wanted, _ := tags.Parse(source)
		return tag.Fit(wanted)
	}
	for _, t := range all {
		term := glossary.Term{Source: t.GetSource(), Target: t.GetTarget(), Language: t.GetLanguage()}
		if fit(term) != lang.NoFit {
			terms = append(terms, term)
		}
	}
	slices.SortStableFunc(terms, func(a, b glossary.Term) int { return cmp.Compare(fit(b), fit(a)) })
	return terms
}

// targetBytes returns how many bytes the matches put into a translation.
func targetBytes(matches map[int][]text.Term) (bytes int) {
	for _, terms := range matches {
		for _, t := range terms {
			bytes += len(t.Target)
		}
	}
	return bytes
}

// keepTargets returns the matches for a pivot's second step. The first has put each term's final
// form into the English sentence, so the second must keep it.
func keepTargets(english []string, first map[int][]text.Term) map[int][]text.Term {
	second := make(map[int][]text.Term, len(first))
	for i, matches := range first {
		terms := make([]glossary.Term, len(matches))
		for j, match := range matches {
			terms[j] = glossary.Term{Source: match.Target, Target: match.Target}
		}
		second[i] = glossary.Find(english[i], glossary.New(terms))
	}
	return second
}
