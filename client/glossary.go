package client

import (
	"unicode/utf8"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// A Term says how a word or phrase must be translated.
type Term struct {
	// Source is matched as whole words. An empty Target means that it stays as it is.
	Source, Target string
	// Language, unless empty, limits the term to text in that language. It is for a request
	// whose source is detected.
	Language string
}

// A Glossary gives a request its terms.
type Glossary interface {
	// Lookup returns the terms to send with a text. It may include some that do not match, but a
	// request has room for only so many: see the server's limits.
	Lookup(text string) []Term
}

// Terms returns a glossary that sends the same terms with every text.
func Terms(terms ...Term) Glossary { return &fixedTerms{terms} }

type fixedTerms struct{ terms []Term }

func (f *fixedTerms) Lookup(string) []Term { return f.terms }

// terms returns what the request's glossary has for its text.
func (r Request) terms() (terms []*tarryv1.Term, err error) {
	if r.Glossary == nil {
		return nil, nil
	}
	for _, t := range r.Glossary.Lookup(r.Text) {
		if !utf8.ValidString(t.Source) || !utf8.ValidString(t.Target) || !utf8.ValidString(t.Language) {
			return nil, &Error{Reason: tarryv1.ErrorReason_ERROR_REASON_INVALID_REQUEST, Message: "a term is not valid UTF-8"}
		}
		terms = append(terms, &tarryv1.Term{Source: t.Source, Target: t.Target, Language: t.Language})
	}
	return terms, nil
}

// checkTermsRead returns an error if a translation comes from a server that ignored the request's terms.
func checkTermsRead(terms []*tarryv1.Term, r response) error {
	if len(terms) == 0 || r.GetTermsRead() > 0 {
		return nil
	}
	return termsIgnoredError()
}

func termsIgnoredError() *Error {
	return &Error{
		Reason:  tarryv1.ErrorReason_ERROR_REASON_INVALID_REQUEST,
		Message: "the server is too old to use a glossary; upgrade it",
	}
}
