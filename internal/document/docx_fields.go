package document

import (
	"slices"
	"strings"
)

// A field is a row of runs: its begin, its code, a separator, its result and its end.

// joinFields makes one inline of each field that lies wholly among some inlines. The parts of a
// longer one, such as a table of contents, stay where they are, and the text between them is prose.
func joinFields(out xmlOutput, inlines []*inline) []*inline {
	var begins []int // of the open fields, in joined
	joined := inlines[:0]
	for _, in := range inlines {
		joined = append(joined, in)
		switch {
		case in.field == "begin":
			begins = append(begins, len(joined)-1)
		case in.field == "end" && len(begins) > 0:
			begin := begins[len(begins)-1]
			begins = begins[:len(begins)-1]
			joined = append(joined[:begin], joinField(out, joined[begin:]))
		}
	}
	return joined
}

// joinField returns a container if the field's result is prose, and otherwise an object.
func joinField(out xmlOutput, field []*inline) *inline {
	var code strings.Builder
	for _, in := range field {
		code.WriteString(in.instruction)
	}
	separator := slices.IndexFunc(field, func(in *inline) bool { return in.field == "separate" })
	if end := len(field) - 1; separator >= 0 && hasProseResult(code.String()) {
		start, result := field[:separator+1], slices.Clone(field[separator+1:end])
		return newContainer(keyOfAll(start)+field[end].key, out.inlines(start), result, out.inlines(field[end:]))
	}
	in := &inline{tag: objectTag, key: keyOfAll(field), xml: out.inlines(field)}
	if separator < 0 && slices.Contains([]string{"XE", "TC", "TA"}, fieldType(code.String())) {
		in.tag = markTag // An entry for an index shows nothing.
	}
	return in
}

// keyOfAll returns one key for some inlines. Their XML would not do, since a text box in it may be translated by now.
func keyOfAll(inlines []*inline) string {
	var all []string
	for _, in := range inlines {
		all = append(all, in.key, in.text, in.format.key)
		if in.children != nil {
			all = append(all, keyOfAll(in.children))
		}
	}
	return keyOf(all...)
}

// hasProseResult reports whether a field shows words of the document, and not a number, a date or a citation.
func hasProseResult(code string) bool {
	return slices.Contains([]string{"HYPERLINK", "REF", "TOC"}, fieldType(code))
}

func fieldType(code string) string {
	name, _ := cutBefore(strings.TrimSpace(code), ` \"&`)
	return strings.ToUpper(name)
}
