package page

import (
	"bytes"
	"errors"
	"io"
	"net/http"

	"github.com/tarry/tarry/internal/glossary"
	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/server/web/internal/transport"
)

// These codes are only for the page's own route.
const (
	codeNoColumn     transport.Code = "no_column"
	codeTooManyTerms transport.Code = "too_many_terms"
)

// rawBody passes on a body as it is. The API key must be in the headers.
var rawBody = transport.BodyFormat[[]byte]{
	FindKey: func(*http.Request, []byte) (string, error) { return "", nil },
	Parse:   func(_ *transport.Request, body []byte) ([]byte, error) { return body, nil },
}

// A term is spelled as in a submit, and in a form's field terms.
type term struct {
	Source   string `json:"source"`
	Target   string `json:"target"`
	Language string `json:"language,omitempty"`
}

// serveGlossary reads the body as a glossary's file, and answers with its terms for the query's source and target.
func serveGlossary(w http.ResponseWriter, r *transport.Request, body []byte) error {
	if err := r.Admit(quota.Normal, len(body)); err != nil {
		return err
	}
	var terms []term
	err := r.Parse(quota.Normal, glossary.ReadBytes(body), func() (err error) {
		terms, err = readTerms(r, body)
		return err
	})
	if err != nil {
		return err
	}
	transport.WriteJSON(w, http.StatusOK, terms)
	return nil
}

// readTerms refuses more terms than a request may bring.
func readTerms(r *transport.Request, body []byte) ([]term, error) {
	file, err := glossary.Read("the glossary", func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil })
	if err != nil {
		return nil, transport.BadRequest("%v", err)
	}
	query := r.URL.Query()
	all, err := file.Terms(query.Get("source"), query.Get("target"))
	if missing, ok := errors.AsType[*glossary.NoColumnError](err); ok {
		return nil, transport.Cause{Code: codeNoColumn, Language: missing.Language}.Errorf(http.StatusBadRequest, "%v", err)
	}
	if err != nil {
		return nil, transport.BadRequest("%v", err)
	}

	maxTerms, maxBytes := int(r.Limits.GetMaxTerms()), int(r.Limits.GetMaxTermsBytes())
	terms, size := []term{}, 0
	for t := range all {
		terms = append(terms, term{t.Source, t.Target, t.Language})
		size += len(t.Source) + len(t.Target) + len(t.Language)
		if len(terms) > maxTerms || size > maxBytes {
			cause := transport.Cause{Code: codeTooManyTerms, Limit: maxTerms}
			return nil, cause.Errorf(http.StatusBadRequest, "a request may bring %d terms, of %d bytes in all", maxTerms, maxBytes)
		}
	}
	return terms, nil
}
