package document

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// JSON and ARB hold an app's messages as string values. ARB is Flutter's kind of JSON.
var (
	JSON = register(formatSpec{
		name:       "json",
		extensions: []string{".json"},
		read:       fieldFormat{parse: jsonFields, valueBytes: jsonValueBytes}.read,
		estimate:   estimateJSON,
		hasKeys:    true,
	})

	ARB = register(formatSpec{
		name:       "arb",
		extensions: []string{".arb"},
		read:       fieldFormat{parse: jsonFields, mark: markARB, isARB: true, valueBytes: jsonValueBytes}.read,
		estimate:   estimateJSON,
		hasKeys:    true,
	})
)

// markARB sets @@locale, which Flutter spells with underscores.
func markARB(b *builder, fields []field) (edits []edit) {
	for _, f := range fields {
		if f.depth == 1 && f.key == "@@locale" && f.style != nil {
			edits = append(edits, edit{f.content, escapeDoubleQuoted("", strings.ReplaceAll(b.options.Target, "-", "_"), "")})
		}
	}
	return edits
}

func jsonFields(source string) ([]field, error) {
	if strings.TrimSpace(source) == "" {
		return nil, nil
	}
	// The decoder's own errors have no usable position, so the syntax is checked first.
	err := json.Unmarshal([]byte(source), new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d: invalid JSON: %w", lineAt(source, max(int(syntax.Offset)-1, 0)), err)
	}
	r := jsonReader{source: source, decoder: json.NewDecoder(strings.NewReader(source))}
	r.decoder.UseNumber()
	err = r.readValue(field{parent: -1, inFlow: true})
	return r.fields, err
}

type jsonReader struct {
	source  string
	decoder *json.Decoder
	fields  []field
}

// next returns the next token, and where it starts and ends.
func (r *jsonReader) next() (token json.Token, start, end int, err error) {
	start = len(r.source) - len(strings.TrimLeft(r.source[r.decoder.InputOffset():], " \t\r\n,:"))
	token, err = r.decoder.Token()
	return token, start, int(r.decoder.InputOffset()), err
}

// readValue reads the value of f, and adds f and the fields inside it.
func (r *jsonReader) readValue(f field) error {
	token, start, end, err := r.next()
	if err != nil {
		return err
	}
	if f.depth > maxDepth {
		return tooDeep(r.source, start)
	}
	if _, isString := token.(string); isString {
		f.style, f.value, f.content = doubleQuoted, span(start, end), span(start+1, end-1)
	}
	r.fields = append(r.fields, f)
	if _, isNested := token.(json.Delim); !isNested {
		return nil
	}
	child := field{key: f.key, parent: int32(len(r.fields) - 1), depth: f.depth + 1, inFlow: true}
	for r.decoder.More() {
		if token == json.Delim('{') {
			key, start, end, err := r.next()
			if err != nil {
				return err
			}
			child.key, _ = key.(string)
			child.keySpan = span(start, end)
		}
		if err := r.readValue(child); err != nil {
			return err
		}
	}
	_, err = r.decoder.Token()
	return err
}
