package libretranslate

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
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

// fields are the wanted fields of a query or a body. All others are skipped as they are read,
// because the libraries' own maps and slices would take many times the size of a body of short ones.
type fields struct {
	wanted []string

	values map[string]string // of a form; the first of each name
	counts map[string]int    // how often each has come
	json   map[jsonName]jsonValue
	file   *translate.File // the first
	files  int
}

// readFields returns the fields of the query, and then those of the body.
func readFields(r *http.Request, body []byte, wanted ...string) ([2]*fields, error) {
	newFields := func() *fields {
		return &fields{wanted: wanted, values: make(map[string]string), counts: make(map[string]int)}
	}
	inQuery, inBody := newFields(), newFields()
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
	return [2]*fields{inQuery, inBody}, err
}

// isFirst counts a form's field, and reports whether its value is needed.
func (f *fields) isFirst(name string) bool {
	if !slices.Contains(f.wanted, name) {
		return false
	}
	f.counts[name]++
	return f.counts[name] == 1
}

// scalar sets a short value, if the field is there.
func (f *fields) scalar(name string, value *string) error {
	if raw := f.json[jsonName(name)]; raw != nil && json.Unmarshal(raw, value) != nil {
		*value = string(raw) // It is a number, or its field's own check will refuse it.
	}
	if f.values[name] != "" {
		*value = f.values[name]
	}
	if !utf8.ValidString(*value) {
		return transport.BadRequest("%s is not UTF-8", name)
	}
	return nil
}

func (f *fields) addEncoded(encoded []byte) {
	for field := range bytes.SplitSeq(encoded, []byte("&")) {
		escapedName, value, _ := bytes.Cut(field, []byte("="))
		if name := unescape(escapedName); f.isFirst(name) {
			f.values[name] = unescape(value)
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

func (f *fields) addMultipart(body []byte, boundary string) error {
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

func (f *fields) addPart(part *multipart.Part) error {
	name := part.FormName()
	if part.FileName() == "" {
		if !f.isFirst(name) {
			return nil
		}
		value, err := io.ReadAll(part)
		f.values[name] = string(value)
		return err
	}
	if name != "file" || !slices.Contains(f.wanted, name) {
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

func (f *fields) addJSON(body []byte) error {
	body, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), body)
	if err != nil || !utf8.Valid(body) {
		return transport.BadRequest("the JSON is not UTF-8")
	}
	err = json.Unmarshal(body, &f.json)
	if _, isSyntax := errors.AsType[*json.SyntaxError](err); isSyntax {
		return transport.BadRequest("the body is not JSON: %v", err)
	}
	if f.json == nil {
		return transport.BadRequest("the JSON must be an object")
	}
	return nil
}

// A jsonName is the name of a known field, or else empty. So all unknown fields share one entry of a map.
type jsonName string

func (n *jsonName) UnmarshalText(name []byte) error {
	*n = ""
	if i := slices.Index(fieldNames, string(name)); i >= 0 {
		*n = jsonName(fieldNames[i])
	}
	return nil
}

// A jsonValue is like a [json.RawMessage], but points into the body, which never changes.
type jsonValue []byte

func (v *jsonValue) UnmarshalJSON(raw []byte) error {
	*v = raw
	return nil
}

// A skippedValue takes no memory, so a slice of them counts an array for free.
type skippedValue struct{}

func (*skippedValue) UnmarshalJSON([]byte) error { return nil }
