package translate

import (
	"html"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/server/web/internal/transport"
)

// termBytes is the memory of a term in a glossary or in a message, apart from its strings.
const termBytes = 128

// termsOf returns the terms that a request's text may match.
func termsOf(req client.Request) (terms []*tarryv1.Term) {
	if req.Glossary == nil {
		return nil
	}
	text := req.Text
	if req.Format == tarryv1.Format_FORMAT_HTML {
		text = html.UnescapeString(text)
	}
	for _, t := range req.Glossary.Lookup(text) {
		terms = append(terms, &tarryv1.Term{Source: t.Source, Target: t.Target, Language: t.Language})
	}
	return terms
}

// chargeGlossary charges an admitted request for its glossary, if it has one, at the largest size that is allowed.
// It adds the terms that each sentence of the documents holds until it is answered.
func chargeGlossary(r *transport.Request, req client.Request, docs ...*document.Document) error {
	if req.Glossary == nil {
		return nil
	}
	terms := int(r.Limits.GetMaxTerms())
	for _, doc := range docs {
		for _, sentence := range doc.Sentences() {
			terms += len(req.Glossary.Lookup(sentence))
		}
	}
	return r.Charge(quota.ClassOf(req.Patience), terms*termBytes+2*int(r.Limits.GetMaxTermsBytes()))
}
