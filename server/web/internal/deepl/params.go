package deepl

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/server/web/internal/form"
	"github.com/tarry/tarry/server/web/internal/translate"
	"github.com/tarry/tarry/server/web/internal/transport"
)

// maxListItems bounds each of the listNames.
const maxListItems = 256

// These are the fields that are read, besides text, file and those of dictionaries. Others are ignored, as DeepL ignores them.
var (
	scalarNames = []string{
		"source_lang", "target_lang", "formality", "glossary_id", "patience",
		"tag_handling", "tag_handling_version", "outline_detection", "split_sentences", "preserve_formatting",
		"model_type", "show_billed_characters",
		"filename", "output_format", "enable_watermark", "document_key",
		"type", "resource", "name",
	}
	listNames = []string{"ignore_tags", "splitting_tags", "non_splitting_tags", "glossary_ids"}
	// unsupportedNames are options that Tarry cannot honour with any value.
	unsupportedNames = []string{"context", "custom_instructions", "style_id", "style_profile_id", "translation_memory_id"}
)

// params are a request's fields, whether they came as JSON, as a form or in the query.
type params struct {
	scalars      map[string]string
	lists        map[string][]string
	unsupported  string // the name of one of the unsupportedNames that has a value
	texts        []string
	file         *translate.File
	dictionary   dictionaryParams   // from the fields at the top level
	dictionaries []dictionaryParams // from the field of that name
}

type handler func(http.ResponseWriter, *transport.Request, *params) error

// withParams wraps a handler that needs an API key. Older clients send that as the field auth_key.
func withParams(h handler) transport.Handler {
	parse := func(r *transport.Request, body []byte) (*params, error) {
		return parseParams(r.Request, body, r.Limits)
	}
	return transport.WithBody(transport.BodyFormat[*params]{FindKey: form.KeyFinder("auth_key"), Parse: parse}, h)
}

// parseParams takes each field from the body, or else from the query.
func parseParams(r *http.Request, body []byte, limits *tarryv1.Limits) (*params, error) {
	all, err := form.Read(r, body, func(name string) int {
		switch {
		case name == "text":
			return max(int(limits.GetStreamWindow()), 1)
		case slices.Contains(listNames, name):
			return maxListItems
		case name == "file", slices.Contains(scalarNames, name), slices.Contains(unsupportedNames, name), isDictionaryField(name):
			return 1
		}
		return 0
	})
	if err != nil {
		return nil, err
	}
	p := &params{scalars: map[string]string{"patience": r.Header.Get("Patience")}, lists: make(map[string][]string)}
	for _, from := range all {
		if err := cmp.Or(p.addOptions(from), p.addTexts(from, limits), p.addFile(from), p.addDictionaries(from)); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *params) addOptions(from *form.Fields) error {
	for _, name := range scalarNames {
		value := p.scalars[name]
		if err := from.Scalar(name, &value); err != nil {
			return err
		}
		p.scalars[name] = value
	}
	for _, name := range listNames {
		items, err := readList(from, name)
		if err != nil {
			return err
		}
		if items != nil {
			p.lists[name] = items
		}
	}
	for _, name := range unsupportedNames {
		if strings.TrimSpace(from.Value(name)) != "" || !isEmptyJSON(from.JSON(name)) {
			p.unsupported = name
		}
	}
	return nil
}

// isEmptyJSON reports whether a value is missing, null, or a string or an array that holds nothing.
func isEmptyJSON(raw []byte) bool {
	return string(raw) == "null" || !slices.ContainsFunc(raw, func(c byte) bool { return !strings.ContainsRune("[\"] \t\r\n", rune(c)) })
}

// readList returns the items of a field that may be repeated or an array, and whose values may hold commas.
func readList(from *form.Fields, name string) (items []string, err error) {
	tooMany := transport.BadRequest("%s has more than %d items", name, maxListItems)
	values, err := readStrings(from, name, func(count int) error {
		if count > maxListItems {
			return tooMany
		}
		return nil
	})
	for _, value := range values {
		for item := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' || r == ' ' }) {
			switch {
			case len(items) == maxListItems:
				return nil, tooMany
			case len(item) > form.MaxScalarBytes:
				return nil, transport.BadRequest("an item of %s has more than %d bytes", name, form.MaxScalarBytes)
			}
			items = append(items, strings.Clone(item))
		}
	}
	return items, err
}

// readStrings returns the values of a form's field, or of a string or an array in JSON. It first checks how many there are.
func readStrings(from *form.Fields, name string, checkCount func(int) error) (values []string, err error) {
	raw := from.JSON(name)
	count, isArray := form.CountItems(raw)
	if err := checkCount(max(count, from.Count(name))); err != nil {
		return nil, err
	}
	switch {
	case raw == nil:
		values = from.Values(name)
	case isArray:
		err = json.Unmarshal(raw, &values)
	default:
		values = make([]string, 1)
		err = json.Unmarshal(raw, &values[0])
	}
	switch {
	case err != nil:
		return nil, transport.BadRequest("%s must be an array of strings", name)
	case slices.ContainsFunc(values, func(value string) bool { return !utf8.ValidString(value) }):
		return nil, transport.BadRequest("%s is not UTF-8", name)
	}
	return values, nil
}

func (p *params) addTexts(from *form.Fields, limits *tarryv1.Limits) error {
	texts, err := readStrings(from, "text", func(count int) error { return translate.CheckCount(limits, "text", count) })
	if texts != nil {
		p.texts = texts
	}
	return err
}

// addFile also takes a part that has no file name, since the field filename may give one.
func (p *params) addFile(from *form.Fields) (err error) {
	p.file, err = from.File()
	if p.file == nil && from.Count("file") > 0 {
		p.file = &translate.File{Content: []byte(from.Value("file"))}
	}
	return err
}

// choice returns a field in lower case, which must be empty or one of some values.
func (p *params) choice(name string, values ...string) (string, error) {
	value := strings.ToLower(strings.TrimSpace(p.scalars[name]))
	if value != "" && !slices.Contains(values, value) {
		return "", transport.BadRequest("%s must be one of %s, not %.40q", name, strings.Join(values, ", "), p.scalars[name])
	}
	return value, nil
}

// boolean returns a field that is true or false in JSON, and 1 or 0 in a form.
func (p *params) boolean(name string, byDefault bool) (bool, error) {
	value, err := p.choice(name, "0", "1", "false", "true")
	if value == "" {
		return byDefault, err
	}
	return value == "1" || value == "true", nil
}
