package libretranslate

import (
	"encoding/json"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/glossary"
	"github.com/tarry/tarry/server/web/internal/form"
	"github.com/tarry/tarry/server/web/internal/translate"
	"github.com/tarry/tarry/server/web/internal/transport"
)

// fieldNames are the fields that are read. Others are ignored.
var fieldNames = []string{
	"q", "file", "source", "target", "format", "api_key", "alternatives", "patience", "model", "no_cache", "terms", "encoding",
}

// A Form is a request's fields, whether they came as JSON, as a form or in the query.
type Form struct {
	q       []string
	isArray bool // whether q was an array
	file    *translate.File
	terms   []glossary.Term

	source, target, format, alternatives, patience, model, noCache, encoding string
}

// WithForm wraps a handler that takes a form. The API key may be one of its fields.
func WithForm(h func(http.ResponseWriter, *transport.Request, *Form) error) transport.Handler {
	parse := func(r *transport.Request, body []byte) (*Form, error) {
		return parseForm(r.Request, body, r.Limits)
	}
	return transport.WithBody(transport.BodyFormat[*Form]{FindKey: form.KeyFinder("api_key"), Parse: parse}, h)
}

// parseForm takes each field from the body, or else from the query, or else from a header.
func parseForm(r *http.Request, body []byte, limits *tarryv1.Limits) (*Form, error) {
	all, err := form.Read(r, body, form.Once(fieldNames...))
	f := &Form{patience: r.Header.Get("Patience")}
	for _, from := range all {
		if err == nil {
			err = f.add(from, limits)
		}
	}
	return f, err
}

func (f *Form) add(from *form.Fields, limits *tarryv1.Limits) error {
	for name, value := range map[string]*string{
		"source": &f.source, "target": &f.target, "format": &f.format, "encoding": &f.encoding,
		"alternatives": &f.alternatives, "patience": &f.patience, "model": &f.model, "no_cache": &f.noCache,
	} {
		if err := from.Scalar(name, value); err != nil {
			return err
		}
	}
	if err := f.setTerms(from, limits); err != nil {
		return err
	}
	file, err := from.File()
	if err != nil {
		return err
	}
	f.file = file
	switch q := from.Value("q"); {
	case from.JSON("q") != nil:
		return f.setJSONTexts(from.JSON("q"), limits)
	case from.Count("q") > 1:
		return transport.BadRequest("a form takes one q; send several as an array, in JSON")
	case !utf8.ValidString(q):
		return transport.BadRequest("q is not UTF-8")
	case from.Count("q") == 1: // Browsers turn every line end in a form into CRLF.
		f.q = []string{strings.ReplaceAll(strings.ReplaceAll(q, "\r\n", "\n"), "\r", "\n")}
	}
	return nil
}

func (f *Form) setJSONTexts(raw []byte, limits *tarryv1.Limits) error {
	f.isArray = raw[0] == '['
	f.q = make([]string, 1)
	var into any = &f.q[0]
	if f.isArray {
		count, _ := form.CountItems(raw)
		if err := translate.CheckCount(limits, "q", count); err != nil {
			return err
		}
		into = &f.q
	}
	if json.Unmarshal(raw, into) != nil {
		return transport.BadRequest("q must be a string, or an array of strings")
	}
	return nil
}

// request returns the options that apply to all of the form's texts.
func (f *Form) request() (client.Request, error) {
	patience, err := translate.ParsePatience(f.patience)
	switch {
	case f.source == "":
		err = transport.BadRequest("source is required; it may be auto")
	case f.target == "":
		err = transport.BadRequest("target is required")
	}
	req := client.Request{
		Source: tagOf(f.source), Target: tagOf(f.target), Patience: patience, ExplicitPatience: f.patience != "",
		Model: f.model, NoCache: f.noCache == "true",
	}
	if len(f.terms) > 0 {
		req.Glossary = glossary.New(f.terms)
	}
	return req, err
}
