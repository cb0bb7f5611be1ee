package document

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/document/icu"
	"github.com/tarry/tarry/internal/text"
)

// A field is a key and its value in JSON or YAML, or an item of a list.
type field struct {
	key     string    // An item has the key of its list.
	keySpan text.Span // with its quotes; empty for an item
	parent  int32     // the index of the field whose value holds this one, or -1
	depth   int16     // 0 for the whole document, which is a field too
	inFlow  bool      // Commas divide it from its siblings, as they do in JSON.

	// The rest is set only if the value is a string.
	style   *stringStyle
	value   text.Span // with its quotes or its header
	content text.Span // without them
}

func (f *field) isItem() bool { return f.keySpan.Start == f.keySpan.End }

// A fieldFormat is a format whose messages are the strings of a tree.
type fieldFormat struct {
	// parse returns the fields of a source, in order.
	parse func(source string) ([]field, error)
	// mark, if it is set, returns the edits that change the file's language marks, in order.
	mark       func(b *builder, fields []field) []edit
	isARB      bool
	valueBytes int // the most memory that a value takes while it is parsed
}

func (format fieldFormat) read(b *builder) error {
	fields, err := format.parse(b.doc.source)
	if err != nil {
		return err
	}
	r := newFieldReader(b, fields)
	r.target.ExactIsForm = format.isARB
	edits, err := r.edits(format, fields)
	if err != nil {
		return err
	}
	if len(edits) > 0 {
		b.rewrite(edits)
		fields, err = format.parse(b.doc.source)
		if err != nil {
			return err
		}
	}
	for f := range messageFields(fields, format.isARB) {
		if err := r.add(f); err != nil {
			return err
		}
	}
	return nil
}

// A fieldReader passes the strings of one file to a builder.
type fieldReader struct {
	b       *builder
	target  icu.Target
	doubles bool // see doublesApostrophes
}

func newFieldReader(b *builder, fields []field) *fieldReader {
	return &fieldReader{b: b, target: icu.NewTarget(b.options.Target), doubles: doublesApostrophes(b.doc.source, fields)}
}

// add adds the sentences of a field whose value is a string.
func (r *fieldReader) add(f *field) (err error) {
	m, first := r.message(f), len(r.b.doc.sentences)
	var count messageCount
	if !strings.Contains(f.key, "_ordinal_") {
		count = namedCount("count", r.target.Cardinal, pluralCategory(f.key))
	}
	switch {
	case isSetting(f.key, m.flat):
		return nil
	case f.style.renderer != nil:
		err = r.b.addWholeMessage(m, count, f.style.renderer)
	default:
		err = r.b.addMessage(m, count)
	}
	if looksLikePrintf(m.flat) {
		r.b.ruleArguments(first, m.flat, false)
	}
	return err
}

// message undoes the escapes of a field's string.
func (r *fieldReader) message(f *field) *message {
	b := r.b
	end := f.content.Start
	for found := range f.content.Matches(b.doc.source, f.style.special) {
		b.literal(span(end, found.Start))
		written := found.Of(b.doc.source)
		read := f.style.read(written)
		switch ends := strings.ContainsAny(read, text.LineBreaks) || b.options.Lines && countLineEnds(written) > 0; {
		case ends && f.style.renderer != nil:
			read = decorationTag
		case ends && (b.options.Lines || countLineEnds(written) != 1):
			read = paragraphBreak
		}
		b.add(found, read)
		end = found.End
	}
	b.literal(span(end, f.content.End))
	return b.takeMessage(messageStyle{file: fileEscapes{f.style.escape, f.style.unescape}, syntax: appSyntax, doublesApostrophes: r.doubles, needsOther: true})
}

var doubledApostrophe = regexp.MustCompile(`\pL''\pL`)

// doublesApostrophes reports whether the file writes words such as don't with two apostrophes, as some readers of ICU messages demand.
func doublesApostrophes(source string, fields []field) bool {
	return strings.Contains(source, "''") && slices.ContainsFunc(fields, func(f field) bool {
		content := f.content.Of(source)
		return strings.Contains(content, "''") && doubledApostrophe.MatchString(f.style.unescape(content))
	})
}

// edits returns all that must change before the file is translated.
func (r *fieldReader) edits(format fieldFormat, fields []field) (edits []edit, err error) {
	b, source := r.b, r.b.doc.source
	plurals := newPluralKeys(source, fields, r.target)
	var added estimate
	for f := range messageFields(fields, format.isARB) {
		value, err := r.expand(f)
		if err != nil {
			return nil, err
		}
		start := len(edits)
		if !format.isARB {
			edits = append(edits, plurals.missing(f, value)...)
		}
		if value != f.value.Of(source) {
			edits = append(edits, edit{f.value, value})
		}
		for _, e := range edits[start:] {
			added.messages(e.text)
			added.kept += format.valueBytes + 3*len(e.text)
			added.endBlock()
		}
		if added.total() > growthBytes(source) {
			return nil, tooMuchGrowth(source, f.value.Start)
		}
	}
	if format.mark != nil && b.options.Target != "" {
		edits = append(edits, format.mark(b, fields)...)
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return a.Start - b.Start })
	return edits, nil
}

// expand returns a field's value, with its quotes, as [message.expand] leaves it.
func (r *fieldReader) expand(f *field) (string, error) {
	source := r.b.doc.source
	if !strings.ContainsAny(f.content.Of(source), `{\`) {
		return f.value.Of(source), nil
	}
	m := r.message(f)
	expanded, err := m.expand(r.target)
	if err != nil {
		return "", messageError(source, f.value.Start, err)
	}
	if f.style.renderer != nil && m.hasSelector() { // No renderer sees all its branches, so it is quoted now.
		return quoteYAML(expanded), nil
	}
	return source[f.value.Start:f.content.Start] + expanded + source[f.content.End:f.value.End], nil
}
