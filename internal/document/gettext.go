package document

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/document/icu"
	"github.com/tarry/tarry/internal/document/po"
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
	hasKeys:     true,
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
	edit   int // an index of the edits
	prefix int // the bytes of the edit before the first quote
	syntax *messageSyntax
	// These are set for a plural form. The counterpart is the entry's other message.
	count       messageCount
	counterpart string
}

func readGettext(b *builder) error {
	var entries []*po.Entry
	for entry, err := range po.Entries(b.doc.source) {
		if syntax, ok := errors.AsType[*po.SyntaxError](err); ok {
			return fmt.Errorf("line %d: %w", lineAt(b.doc.source, syntax.Offset), err)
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

	r := poReader{lineEnd: lineEnd, forms: forms, growth: newPluralsLimit(b.doc.source), icu: newICUExpander(b)}
	for _, entry := range entries {
		// The header is nearly always first, but need not be.
		if len(headerEdits) > 0 && headerEdits[0].Start <= entry.Translations[0].End {
			r.edits, headerEdits = append(r.edits, headerEdits...), nil
		}
		if err := r.fill(entry); err != nil {
			return err
		}
	}
	spans := b.rewrite(r.edits)
	for _, c := range r.copies {
		if err := c.add(b, spans[c.edit]); err != nil {
			return err
		}
	}
	return nil
}

// fill copies an entry's message into each translation that it lacks.
func (r *poReader) fill(e *po.Entry) error {
	wanted := 1
	if e.IsPlural() {
		wanted = len(r.forms)
	}
	has := e.Translations
	if e.ID.Value == "" || len(has) == wanted && !slices.ContainsFunc(has, func(f po.Field) bool { return f.Value == "" }) {
		return nil
	}
	r.markFuzzy(e)
	syntax, end := poSyntax(e), has[len(has)-1].End
	for i := range wanted {
		var err error
		switch {
		case i >= len(has):
			err = r.copyMessage(e, syntax, i, span(end, end), r.lineEnd+po.PluralKeyword(i))
		case has[i].Value == "":
			err = r.copyMessage(e, syntax, i, has[i].Span, has[i].Keyword)
		}
		if err != nil {
			return err
		}
	}
	// Empty forms that the target does not have are dropped.
	kept := len(has)
	for kept > wanted && has[kept-1].Value == "" {
		kept--
	}
	if kept < len(has) {
		r.edits = append(r.edits, edit{Span: span(has[kept-1].End, end)})
	}
	return nil
}

func (r *poReader) markFuzzy(e *po.Entry) {
	place := span(e.FlagsAt, e.FlagsAt)
	switch {
	case slices.Contains(e.Flags, "fuzzy"):
	case e.HasFlagLine:
		r.edits = append(r.edits, edit{place, " fuzzy,"})
	default:
		r.edits = append(r.edits, edit{place, "#, fuzzy" + r.lineEnd})
	}
}

func (r *poReader) copyMessage(e *po.Entry, syntax *messageSyntax, form int, place text.Span, keyword string) (err error) {
	c := poCopy{edit: len(r.edits), prefix: len(keyword + " "), syntax: syntax}
	message := e.ID.Value
	switch {
	case e.IsPlural():
		isSingular := takesSingular(r.forms, form, e.ID.Value, e.Plural.Value, syntax)
		c.count, c.counterpart = newCount(r.forms, form, isSingular), e.Plural.Value
		if !isSingular {
			message, c.counterpart = e.Plural.Value, e.ID.Value
		}
		err = r.growth.add(message, e.ID.Start)
	case icu.HasSelector(message):
		c.syntax = appSyntax
		joined := &builder{doc: &Document{source: message}} // The file may have the message in several strings.
		message, err = r.icu.expand(poMessage(joined, span(0, len(message)), c.syntax), e.ID.Start)
	}
	r.edits = append(r.edits, edit{place, keyword + " " + po.Quote(message, r.lineEnd)})
	r.copies = append(r.copies, c)
	return err
}

// poSyntax returns the syntax that an entry's flags name, or else a guess.
func poSyntax(e *po.Entry) *messageSyntax {
	for _, flag := range e.Flags {
		switch strings.TrimSuffix(strings.TrimPrefix(flag, "possible-"), "-format") {
		case "c", "objc", "php", "perl", "awk", "java-printf", "javascript", "ruby", "tcl":
			return printfSyntax
		case "python", "go", "lua", "elisp", "boost":
			return fixedPrintfSyntax
		case "python-brace", "csharp", "c++", "rust":
			return braceSyntax
		case "java":
			return javaSyntax
		}
	}
	if slices.Contains(e.Flags, "no-c-format") || slices.Contains(e.Flags, "no-python-format") {
		return plainSyntax
	}
	return guessSyntax(e.ID.Value+" "+e.Plural.Value, fixedPrintfSyntax)
}

var (
	// poSpecial matches an escape, with the start of the next string if it ends a line.
	poSpecial   = regexp.MustCompile(`\\n"[\r\n]+"|` + po.EscapePattern)
	poEscaper   = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	poUnescaper = strings.NewReplacer(`\\`, `\`, `\"`, `"`)
)

func escapePO(_, prose, _ string) string { return poEscaper.Replace(withoutControls(prose)) }

// unescapePO also joins strings, since a translator's editor wraps long ones.
func unescapePO(written string) string {
	return poUnescaper.Replace(poWrap.ReplaceAllString(written, ""))
}

var poWrap = regexp.MustCompile(`"[\r\n]+"`)

// add adds the prose of the copy, given where its edit is.
func (c poCopy) add(b *builder, written text.Span) error {
	source := b.doc.source
	inside := span(written.Start+c.prefix+len(`"`), written.End-len(`"`))
	if strings.HasPrefix(inside.Of(source), `"`) { // The first of several strings is empty.
		inside.Start += len(poWrap.FindString(inside.Of(source)))
	}
	first := len(b.doc.sentences)
	c.count.differsAt = inside.Start + commonPrefix(inside.Of(source), c.counterpart)
	err := b.addMessage(poMessage(b, inside, c.syntax), c.count)
	if c.syntax.isPrintf {
		b.ruleArguments(first, inside.Of(source), c.syntax.canNumber)
	}
	return err
}

// poMessage undoes the escapes of what lies inside a field's outermost quotes.
func poMessage(b *builder, s text.Span, syntax *messageSyntax) *message {
	end := s.Start
	for found := range s.Matches(b.doc.source, poSpecial) {
		b.literal(span(end, found.Start))
		switch sign := b.doc.source[found.Start+1]; sign {
		case '\\', '"':
			b.add(found, string(sign))
		case 'n':
			b.addMessageBreak(found, hardBreak)
		case 't', 'r':
			b.add(found, paragraphBreak)
		default:
			b.add(found, decorationTag)
		}
		end = found.End
	}
	b.literal(span(end, s.End))
	return b.takeMessage(messageStyle{file: fileEscapes{escapePO, unescapePO}, syntax: syntax})
}

func estimateGettext(e *estimate, source string) {
	const (
		entryBytes  = 400 // an entry, and the edit of its flags
		copyOfBytes = 700 // a copy's edit, keyword, span, line shifts and escapes
		stringBytes = 36  // a flag, or one of a field's strings
		fieldBytes  = 112
		headerBytes = 16 << 10 // with the plural forms
	)
	e.catalogSource(source)
	e.kept += headerBytes + strings.Count(source, `"`)/2*stringBytes
	for entry, err := range po.Entries(source) {
		if err != nil {
			return
		}
		e.kept += entryBytes + len(entry.Flags)*stringBytes + len(entry.Translations)*fieldBytes
		messages := []string{entry.ID.Value}
		if entry.IsPlural() {
			messages = append(messages, slices.Repeat([]string{entry.Plural.Value}, plural.MaxForms)...)
		}
		for _, message := range messages {
			e.kept += copyOfBytes
			e.catalogText(message)
			e.endBlock()
		}
	}
}
