package libretranslate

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
	"github.com/tarry/tarry/server/web/internal/transport"
)

// A Form is a request's fields, whether they came as JSON, as a form or in the query.
type Form struct {
	q       []string
	isArray bool // whether q was an array
	file    *multipart.FileHeader

	source, target, format, apiKey, alternatives, patience string
	// NoCache is the field no_cache, which only the page's route reads.
	NoCache string
}

// WithForm wraps a handler that takes a form. The API key may be one of its fields.
func WithForm(h func(http.ResponseWriter, *transport.Request, *Form) error) transport.Handler {
	return transport.WithBody(parseForm, h)
}

// scalars names the fields that hold one short value. Others are ignored.
func (f *Form) scalars() map[string]*string {
	return map[string]*string{
		"source": &f.source, "target": &f.target, "format": &f.format, "api_key": &f.apiKey,
		"alternatives": &f.alternatives, "patience": &f.patience, "no_cache": &f.NoCache,
	}
}

// parseForm takes each field from the body, or else from the query, or else from a header.
func parseForm(r *http.Request, body []byte) (f *Form, apiKey string, err error) {
	f = &Form{patience: r.Header.Get("Patience")}
	if err := f.addEncoded(r.URL.RawQuery); err != nil {
		return nil, "", err
	}
	kind, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	switch {
	case len(body) == 0:
	case kind == "application/json" || strings.HasSuffix(kind, "+json"):
		err = f.addJSON(body)
	case kind == "multipart/form-data":
		err = f.addMultipart(body, params["boundary"])
	case kind == "application/x-www-form-urlencoded" && body[0] != '{':
		err = f.addEncoded(string(body))
	default:
		err = transport.BadRequest("the body must be a form, or JSON with the header Content-Type: application/json")
	}
	return f, strings.TrimSpace(f.apiKey), err
}

// semicolonOrPercent matches a semicolon, or a percent sign with its escape if it has one. Forms that
// are typed for curl leave both signs unescaped, and LibreTranslate takes them as text.
var semicolonOrPercent = regexp.MustCompile(`;|%(?:[[:xdigit:]]{2})?`)

func (f *Form) addEncoded(encoded string) error {
	values, err := url.ParseQuery(semicolonOrPercent.ReplaceAllStringFunc(encoded, func(match string) string {
		if len(match) > 1 {
			return match
		}
		return url.QueryEscape(match)
	}))
	if err != nil {
		return transport.BadRequest("the form is broken: %v", err)
	}
	return f.addValues(values)
}

func (f *Form) addMultipart(body []byte, boundary string) error {
	parts, err := multipart.NewReader(bytes.NewReader(body), boundary).ReadForm(int64(len(body))) // This limit keeps it in memory.
	if err != nil {
		return transport.BadRequest("the multipart form is broken: %.200v", err)
	}
	files := parts.File["file"]
	if len(files) > 1 {
		return transport.BadRequest("there are %d files; send one at a time", len(files))
	}
	if len(files) == 1 {
		f.file = files[0]
	}
	return f.addValues(parts.Value)
}

func (f *Form) addValues(values url.Values) error {
	for name, field := range f.scalars() {
		*field = cmp.Or(values.Get(name), *field)
		if !utf8.ValidString(*field) {
			return transport.BadRequest("%s is not UTF-8", name)
		}
	}
	switch q := values["q"]; {
	case len(q) == 0:
	case len(q) > 1:
		return transport.BadRequest("a form takes one q; send several as an array, in JSON")
	case !utf8.ValidString(q[0]):
		return transport.BadRequest("q is not UTF-8")
	default: // Browsers turn every line end in a form into CRLF.
		f.q = []string{strings.ReplaceAll(strings.ReplaceAll(q[0], "\r\n", "\n"), "\r", "\n")}
	}
	return nil
}

func (f *Form) addJSON(body []byte) error {
	body, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), body)
	if err != nil || !utf8.Valid(body) {
		return transport.BadRequest("the JSON is not UTF-8")
	}
	var object map[string]json.RawMessage
	if err := json.Unmarshal(body, &object); err != nil && !json.Valid(body) {
		return transport.BadRequest("the body is not JSON: %v", err)
	}
	if object == nil {
		return transport.BadRequest("the JSON must be an object")
	}

	for name, field := range f.scalars() {
		if raw := object[name]; raw != nil && json.Unmarshal(raw, field) != nil {
			*field = string(raw) // It is a number, or its field's own check will refuse it.
		}
	}
	switch raw := object["q"]; {
	case raw == nil:
	case raw[0] == '[':
		f.q = nil
		f.isArray = true
		err = json.Unmarshal(raw, &f.q)
	default:
		f.q = make([]string, 1)
		err = json.Unmarshal(raw, &f.q[0])
	}
	if err != nil {
		return transport.BadRequest("q must be a string, or an array of strings")
	}
	return nil
}

// request returns the languages and the patience, which apply to all of the form's texts.
func (f *Form) request() (client.Request, error) {
	patience, err := strconv.ParseInt(cmp.Or(f.patience, "0"), 10, 32)
	switch {
	case f.source == "":
		err = transport.BadRequest("source is required; it may be auto")
	case f.target == "":
		err = transport.BadRequest("target is required")
	case err != nil:
		err = transport.BadRequest("patience must be a whole number that fits 32 bits, not %.40q", f.patience)
	}
	return client.Request{
		Source: tagOf(f.source), Target: tagOf(f.target), Patience: int32(patience), ExplicitPatience: f.patience != "",
	}, err
}
