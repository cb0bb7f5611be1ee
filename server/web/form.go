package web

import (
	"bytes"
	"cmp"
	"encoding/json"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// A form is a request's fields, whether they came as JSON, as a form or in the query.
type form struct {
	q     []string
	array bool // q was one
	file  *multipart.FileHeader

	meter  *meter
	rights *tarryv1.Rights // nil if the server has no keys

	source, target, format, apiKey  string
	alternatives, patience, noCache string
}

// scalars names the fields that hold one short value. Others are ignored.
func (f *form) scalars() map[string]*string {
	return map[string]*string{
		"source": &f.source, "target": &f.target, "format": &f.format, "api_key": &f.apiKey,
		"alternatives": &f.alternatives, "patience": &f.patience, "no_cache": &f.noCache,
	}
}

// parseForm takes each field from the body, or else from the query, or else from a header.
func parseForm(header http.Header, query string, body []byte) (*form, error) {
	f := &form{patience: header.Get("Patience")}
	if err := f.addEncoded(query); err != nil {
		return nil, err
	}
	var err error
	switch kind, params, _ := mime.ParseMediaType(header.Get("Content-Type")); {
	case len(body) == 0:
	case kind == "application/json" || strings.HasSuffix(kind, "+json"):
		err = f.addJSON(body)
	case kind == "multipart/form-data":
		err = f.addMultipart(body, params["boundary"])
	case kind == "application/x-www-form-urlencoded" && body[0] != '{':
		err = f.addEncoded(string(body))
	default:
		err = badRequest("the body must be a form, or JSON with the header Content-Type: application/json")
	}
	return f, err
}

// looseSign is a semicolon, or a percent sign that starts no escape. Forms typed for curl have
// them, and LibreTranslate takes them as text.
var looseSign = regexp.MustCompile(`;|%(?:[[:xdigit:]]{2})?`)

func (f *form) addEncoded(encoded string) error {
	values, err := url.ParseQuery(looseSign.ReplaceAllStringFunc(encoded, func(match string) string {
		if len(match) > 1 {
			return match
		}
		return url.QueryEscape(match)
	}))
	if err != nil {
		return badRequest("the form is broken: %v", err)
	}
	return f.addValues(values)
}

func (f *form) addMultipart(body []byte, boundary string) error {
	parts, err := multipart.NewReader(bytes.NewReader(body), boundary).ReadForm(int64(len(body))) // so all stays in memory
	if err != nil {
		return badRequest("the multipart form is broken: %.200v", err)
	}
	if files := parts.File["file"]; len(files) > 1 {
		return badRequest("there are %d files; send one at a time", len(files))
	} else if len(files) == 1 {
		f.file = files[0]
	}
	return f.addValues(parts.Value)
}

func (f *form) addValues(values url.Values) error {
	for name, field := range f.scalars() {
		if *field = cmp.Or(values.Get(name), *field); !utf8.ValidString(*field) {
			return badRequest("%s is not UTF-8", name)
		}
	}
	switch q := values["q"]; {
	case len(q) == 0:
	case len(q) > 1:
		return badRequest("a form takes one q; send several as an array, in JSON")
	case !utf8.ValidString(q[0]):
		return badRequest("q is not UTF-8")
	default: // browsers turn every line end in a form into CRLF
		f.q = []string{strings.ReplaceAll(strings.ReplaceAll(q[0], "\r\n", "\n"), "\r", "\n")}
	}
	return nil
}

func (f *form) addJSON(body []byte) error {
	body, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), body)
	if err != nil || !utf8.Valid(body) {
		return badRequest("the JSON is not UTF-8")
	}
	var object map[string]json.RawMessage
	if err := json.Unmarshal(body, &object); err != nil && !json.Valid(body) {
		return badRequest("the body is not JSON: %v", err)
	} else if object == nil {
		return badRequest("the JSON must be an object")
	}

	for name, field := range f.scalars() {
		if raw := object[name]; raw != nil && json.Unmarshal(raw, field) != nil {
			*field = string(raw) // a number, or something that will be refused by name
		}
	}
	switch raw := object["q"]; {
	case raw == nil:
	case raw[0] == '[':
		f.q, f.array = nil, true
		err = json.Unmarshal(raw, &f.q)
	default:
		f.q = make([]string, 1)
		err = json.Unmarshal(raw, &f.q[0])
	}
	if err != nil {
		return badRequest("q must be a string, or an array of strings")
	}
	return nil
}

// request returns what the form says about all its texts.
func (f *form) request(defaultPatience int32) (client.Request, error) {
	req := client.Request{Source: tagOf(f.source), Target: tagOf(f.target), ExplicitPatience: true}
	patience, err := strconv.ParseInt(cmp.Or(f.patience, strconv.Itoa(int(defaultPatience))), 10, 32)
	switch {
	case f.source == "":
		return req, badRequest("source is required; it may be auto")
	case f.target == "":
		return req, badRequest("target is required")
	case err != nil:
		return req, badRequest("patience must be a whole number that fits 32 bits, not %.40q", f.patience)
	}
	req.Patience = int32(patience)
	return req, nil
}
