// Package form reads the fields of a request for any API: from its query, and from a body that is
// JSON, an encoded form or a multipart form.
package form

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"encoding/json"
	"io"
	"iter"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tarry/tarry/server/web/internal/translate"
	"github.com/tarry/tarry/server/web/internal/transport"
)

// MaxScalarBytes bounds a field that holds an option, none of which is valid at that length.
const MaxScalarBytes = 1 << 10

// A Filter returns how many of a field's values are kept. It returns 0 for a field that is not wanted.
type Filter func(name string) int

// Once returns a filter that keeps the first value of each of some fields.
func Once(names ...string) Filter {
	return func(name string) int {
		if slices.Contains(names, name) {
			return 1
		}
		return 0
	}
}

// Fields are the wanted fields of a query or a body. All others are skipped as they are read,
// because the libraries' own maps and slices would take many times the size of a body of short ones.
type Fields struct {
	filter Filter

	values map[string][]string // of a form
	counts map[string]int      // how often each has come
	json   map[string][]byte   // points into the body, which never changes
	file   *translate.File     // the first
	files  int
}

// Read returns the fields of the query, and then those of the body.
func Read(r *http.Request, body []byte, filter Filter) ([2]*Fields, error) {
	inQuery, inBody := newFields(filter), newFields(filter)
	inQuery.addEncoded([]byte(r.URL.RawQuery))

	var err error
	kind, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	switch {
	case len(body) == 0:
	case kind == "application/json" || strings.HasSuffix(kind, "+json"):
		err = inBody.addJSON(body)
	case kind == "multipart/form-data":
		err = inBody.addMultipart(body, params["boundary"])
	case kind == "application/x-www-form-urlencoded" && body[0] != '{':
		inBody.addEncoded(body)
	default:
		err = transport.BadRequest("the body must be a form, or JSON with the header Content-Type: application/json")
	}
	return [2]*Fields{inQuery, inBody}, err
}

func newFields(filter Filter) *Fields {
	return &Fields{filter: filter, values: make(map[string][]string), counts: make(map[string]int), json: make(map[string][]byte)}
}

// KeyFinder returns a [transport.BodyFormat]'s FindKey, for an API key in the named field.
func KeyFinder(name string) func(*http.Request, []byte) (string, error) {
	return func(r *http.Request, body []byte) (apiKey string, err error) {
		all, err := Read(r, body, Once(name))
		for _, f := range all {
			err = cmp.Or(err, f.Text(name, &apiKey))
		}
		return strings.TrimSpace(apiKey), err
	}
}

// Names yields the names of a form's wanted fields, in no order.
func (f *Fields) Names() iter.Seq[string] { return maps.Keys(f.counts) }

// Count returns how often a form has a field, which may be more often than its values were kept.
func (f *Fields) Count(name string) int { return f.counts[name] }

// Values returns the kept values of a form's field. They may not be UTF-8.
func (f *Fields) Values(name string) []string { return f.values[name] }

// Value returns the first of [Fields.Values], or "".
func (f *Fields) Value(name string) string {
	if len(f.values[name]) == 0 {
		return ""
	}
	return f.values[name][0]
}

// JSON returns a field of a JSON object as it is written, or nil.
func (f *Fields) JSON(name string) []byte { return f.json[name] }

// File returns the multipart form's field "file", or nil.
func (f *Fields) File() (*translate.File, error) {
	if f.files > 1 {
		return nil, transport.BadRequest("there are %d files; send one at a time", f.files)
	}
	return f.file, nil
}

// Text sets a value, if the field is there.
func (f *Fields) Text(name string, value *string) error {
	if raw := f.json[name]; raw != nil && json.Unmarshal(raw, value) != nil {
		*value = string(raw) // It is a number or a boolean, or its field's own check will refuse it.
	}
	*value = cmp.Or(f.Value(name), *value)
	if !utf8.ValidString(*value) {
		return transport.BadRequest("%s is not UTF-8", name)
	}
	return nil
}

// Scalar is [Fields.Text] for a value of at most [MaxScalarBytes].
func (f *Fields) Scalar(name string, value *string) error {
	if err := f.Text(name, value); err != nil {
		return err
	}
	if len(*value) > MaxScalarBytes {
		return transport.BadRequest("%s has more than %d bytes", name, MaxScalarBytes)
	}
	return nil
}

// count counts a form's field, and reports whether its value is needed.
func (f *Fields) count(name string) (isKept bool) {
	most := f.filter(name)
	if most == 0 {
		return false
	}
	f.counts[name]++
	return f.counts[name] <= most
}

func (f *Fields) addEncoded(encoded []byte) {
	for field := range bytes.SplitSeq(encoded, []byte("&")) {
		escapedName, value, _ := bytes.Cut(field, []byte("="))
		name := unescape(escapedName)
		if f.count(name) {
			f.values[name] = append(f.values[name], unescape(value))
		}
	}
}

// unescape is like url.QueryUnescape, but takes a percent sign that starts no escape as text, as
// LibreTranslate does. Forms that are typed for curl have them.
func unescape(escaped []byte) string {
	var plain strings.Builder
	plain.Grow(len(escaped))
	for i := 0; i < len(escaped); i++ {
		c := [1]byte{escaped[i]}
		switch {
		case c[0] == '+':
			c[0] = ' '
		case c[0] == '%' && i+2 < len(escaped):
			if _, err := hex.Decode(c[:], escaped[i+1:i+3]); err == nil {
				i += 2
			}
		}
		plain.WriteByte(c[0])
	}
	return plain.String()
}

func (f *Fields) addMultipart(body []byte, boundary string) error {
	const maxParts = 1000 // as in multipart.Reader.ReadForm
	parts := multipart.NewReader(bytes.NewReader(body), boundary)
	for range maxParts + 1 {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // A form that is cut short gives an error that wraps EOF.
			return nil
		}
		if err == nil {
			err = f.addPart(part)
		}
		if err != nil {
			return transport.BadRequest("the multipart form is broken: %.200v", err)
		}
	}
	return transport.BadRequest("the multipart form has more than %d parts", maxParts)
}

func (f *Fields) addPart(part *multipart.Part) error {
	name := part.FormName()
	if part.FileName() == "" {
		if !f.count(name) {
			return nil
		}
		value, err := io.ReadAll(part)
		f.values[name] = append(f.values[name], string(value))
		return err
	}
	if name != "file" || f.filter(name) == 0 {
		return nil
	}
	f.files++
	if f.file != nil {
		return nil
	}
	content, err := io.ReadAll(part)
	f.file = &translate.File{Name: part.FileName(), Content: content}
	return err
}

func (f *Fields) addJSON(body []byte) error {
	body, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), body)
	if err != nil || !utf8.Valid(body) {
		return transport.BadRequest("the JSON is not UTF-8")
	}
	if err := json.Unmarshal(body, new(skippedValue)); err != nil {
		return transport.BadRequest("the body is not JSON: %v", err)
	}
	// The body is valid, so the decoder cannot fail.
	decoder := json.NewDecoder(bytes.NewReader(body))
	first, _ := decoder.Token()
	if first != json.Delim('{') {
		return transport.BadRequest("the JSON must be an object")
	}
	for decoder.More() {
		token, _ := decoder.Token()
		start := decoder.InputOffset()
		_ = decoder.Decode(new(skippedValue))
		name, _ := token.(string)
		if f.filter(name) > 0 {
			f.json[name] = bytes.TrimLeft(body[start:decoder.InputOffset()], ": \t\r\n")
		}
	}
	return nil
}

// CountItems returns the length of a JSON array, and takes no memory for its items.
func CountItems(raw []byte) (count int, isArray bool) {
	var items []skippedValue
	err := json.Unmarshal(raw, &items)
	return len(items), err == nil
}

// A skippedValue takes no memory, so a slice of them counts an array for free.
type skippedValue struct{}

func (*skippedValue) UnmarshalJSON([]byte) error { return nil }
