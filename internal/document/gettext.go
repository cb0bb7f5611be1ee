package document

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/plural"
	"github.com/tarry/tarry/internal/text"
)

// Gettext is a PO file or its template. Each empty msgstr gets a copy of its msgid, and the copy is translated.
var Gettext = register(formatSpec{
	name:        "po",
	title:       "gettext",
	extensions:  []string{".po", ".pot"},
	aliases:     []string{"gettext"},
	read:        readGettext,
	estimate:    estimateGettext,
	reviewMarks: poReviewMarks,
	stringGap:   poWrap,
	charset:     poCharset,
})

// A poReader collects the edits that fill in a PO file.
type poReader struct {
	lineEnd string
	forms   []plural.Form
	edits   []edit
	copies  []poCopy
	growth  growthLimit
	icu     *icuExpander
}

// A poCopy is a message that an edit writes in the place of its translation.
type poCopy struct {
	edit   int             // an index of the edits
	prefix int             // the bytes of the edit before the first quote
	syntax *variableSyntax // nil for an ICU message
	// sample and counterpart are set for a plural form. See [catalogMessage.showCount].
	sample, counterpart string
}

func readGettext(b *builder) error {
	var entries []*poEntry
	for entry, err := range poEntries(b.doc.source) {
		if err != nil {
			return err
		}
		entries = append(entries, entry)
	}
	if len(entries) == 0 {
		return nil
	}
	lineEnd := firstLineEnd(b.doc.source)
	headerEdits, forms, err := retargetHeader(b, entries, lineEnd)
	if err != nil {
		return err
	}

	r := poReader{lineEnd: lineEnd, forms: forms, growth: newPluralsLimit(b.doc.source), icu: newICUExpander(b, escapePO, unescapePO)}
	for _, entry := range entries {
		// The header is nearly always first, but need not be.
		if len(headerEdits) > 0 && headerEdits[0].Start <= entry.translations[0].End {
			r.edits, headerEdits = append(r.edits, headerEdits...), nil
		}
		if err := r.fill(entry); err != nil {
			return err
		}
	}
	spans := b.rewrite(r.edits)
	for _, c := range r.copies {
		if err := cmp.Or(r.addCopy(b, c, spans[c.edit]), b.err); err != nil {
			return err
		}
	}
	return nil
}

// fill copies an entry's message into each translation that it lacks.
func (r *poReader) fill(e *poEntry) error {
	wanted := 1
	if e.isPlural() {
		wanted = len(r.forms)
	}
	has := e.translations
	if e.id.value == "" || len(has) == wanted && !slices.ContainsFunc(has, func(f poField) bool { return f.value == "" }) {
		return nil
	}
	r.markFuzzy(e)
	syntax, end := poVariables(e), has[len(has)-1].End
	for i := range wanted {
		var err error
		switch {
		case i >= len(has):
			err = r.copyMessage(e, syntax, i, span(end, end), r.lineEnd+pluralKeyword(i))
		case has[i].value == "":
			err = r.copyMessage(e, syntax, i, has[i].Span, has[i].keyword)
		}
		if err != nil {
			return err
		}
	}
	// Empty forms that the target does not have are dropped.
	kept := len(has)
	for kept > wanted && has[kept-1].value == "" {
		kept--
	}
	if kept < len(has) {
		r.edits = append(r.edits, edit{Span: span(has[kept-1].End, end)})
	}
	return nil
}

func (r *poReader) markFuzzy(e *poEntry) {
	place := span(e.flagsAt, e.flagsAt)
	switch {
	case slices.Contains(e.flags, "fuzzy"):
	case e.hasFlagLine:
		r.edits = append(r.edits, edit{place, " fuzzy,"})
	default:
		r.edits = append(r.edits, edit{place, "#, fuzzy" + r.lineEnd})
	}
}

func (r *poReader) copyMessage(e *poEntry, syntax *variableSyntax, form int, place text.Span, keyword string) (err error) {
	c := poCopy{edit: len(r.edits), prefix: len(keyword + " "), syntax: syntax}
	message := e.id.value
	switch {
	case e.isPlural():
		var isSingular bool
		isSingular, c.sample = pluralSource(r.forms, form, e.id.value, e.plural.value, syntax)
		c.counterpart = e.plural.value
		if !isSingular {
			message, c.counterpart = e.plural.value, e.id.value
		}
		err = r.growth.add(message, e.id.Start)
	case hasSelector(message):
		c.syntax = nil
		message, err = r.icu.expand(message, e.id.Start, addPOMessage)
	}
	r.edits = append(r.edits, edit{place, keyword + " " + quotePO(message, r.lineEnd)})
	r.copies = append(r.copies, c)
	return err
}

// poVariables returns the syntax that an entry's flags name, or else a guess.
func poVariables(e *poEntry) *variableSyntax {
	for _, flag := range e.flags {
		switch strings.TrimSuffix(strings.TrimPrefix(flag, "possible-"), "-format") {
		case "c", "objc", "php", "perl", "awk", "java-printf", "javascript", "ruby", "tcl":
			return &printfVariables
		case "python", "go", "lua", "elisp", "boost":
			return &fixedPrintfVariables
		case "python-brace", "csharp", "c++", "rust":
			return &braceVariables
		case "java":
			return &javaVariables
		}
	}
	if slices.Contains(e.flags, "no-c-format") || slices.Contains(e.flags, "no-python-format") {
		return &plainVariables
	}
	return guessVariables(e.id.value+" "+e.plural.value, &fixedPrintfVariables)
}

var (
	// poSpecial matches an escape, with the start of the next string if it ends a line.
	poSpecial   = regexp.MustCompile(`\\n"[\r\n]+"|` + poEscape)
	poEscaper   = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	poUnescaper = strings.NewReplacer(`\\`, `\`, `\"`, `"`)
)

func escapePO(_, prose, _ string) string { return poEscaper.Replace(withoutControls(prose)) }

// unescapePO also joins strings, since a translator's editor wraps long ones.
func unescapePO(written string) string {
	return poUnescaper.Replace(poWrap.ReplaceAllString(written, ""))
}

var poWrap = regexp.MustCompile(`"[\r\n]+"`)

// addCopy adds the prose of a copy, given where its edit is.
func (r *poReader) addCopy(b *builder, c poCopy, written text.Span) error {
	source := b.doc.source
	inside := span(written.Start+c.prefix+len(`"`), written.End-len(`"`))
	if strings.HasPrefix(inside.Of(source), `"`) { // The first of several strings is empty.
		inside.Start += len(poWrap.FindString(inside.Of(source)))
	}
	m := b.startMessage(inside, c.syntax)
	if c.syntax == nil {
		m = b.startICUMessage(inside, r.icu.escapes)
	}
	m.setEscapes(escapePO, unescapePO)
	if c.sample != "" {
		m.showCount(c.sample, c.counterpart)
	}
	addPOMessage(m)
	return m.finish()
}

func addPOMessage(m *catalogMessage) { m.addText(m.Span, func(s text.Span) { addPOProse(m, s) }) }

func addPOProse(m *catalogMessage, s text.Span) {
	b, end := m.b, s.Start
	for found := range s.Matches(b.doc.source, poSpecial) {
		b.literal(span(end, found.Start))
		switch sign := b.doc.source[found.Start+1]; sign {
		case '\\', '"':
			b.add(found, string(sign))
		case 'n':
			m.addBreak(found, hardBreak)
		case 't', 'r':
			m.endSentence(found)
		default:
			b.add(found, decorationTag)
		}
		end = found.End
	}
	b.literal(span(end, s.End))
}

func estimateGettext(e *estimate, source string) {
	const (
		entryBytes  = 400 // an entry, and the edit of its flags
		copyOfBytes = 600 // a copy's edit, keyword, span, line shifts and escapes
		stringBytes = 36  // a flag, or one of a field's strings
		fieldBytes  = 112
		headerBytes = 16 << 10 // with the plural forms
	)
	e.catalogSource(source)
	e.kept += headerBytes + strings.Count(source, `"`)/2*stringBytes
	for entry, err := range poEntries(source) {
		if err != nil {
			return
		}
		e.kept += entryBytes + len(entry.flags)*stringBytes + len(entry.translations)*fieldBytes
		messages := []string{entry.id.value}
		if entry.isPlural() {
			messages = append(messages, slices.Repeat([]string{entry.plural.value}, plural.MaxForms)...)
		}
		for _, message := range messages {
			e.kept += copyOfBytes
			e.catalogText(message)
			e.endBlock()
		}
	}
}
