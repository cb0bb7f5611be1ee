package document

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/document/po"
	"github.com/tarry/tarry/internal/plural"
	"github.com/tarry/tarry/internal/text"
)

// A poHeader is the entry with an empty msgid, whose translation holds lines such as "Language: de\n".
type poHeader struct {
	source  string
	msgstr  po.Field // empty if the file has no header
	changes []edit
	added   []string // the lines that it lacked
}

var (
	// poHeaderLine matches a line's name and value. A long value goes on in the next string.
	poHeaderLine  = regexp.MustCompile(`(?i)\b([a-z-]+):((?:[^\\]|\\[^n])*)`)
	poContentType = regexp.MustCompile(`(?i)"Content-Type: *text/plain; *charset=([\w.:-]+)`)
	poStringGap   = regexp.MustCompile(`"\s*"`)
)

// get returns the value of a line, and where it is. The span is zero if there is no such line.
func (h *poHeader) get(name string) (string, text.Span) {
	lines := span(h.msgstr.Start, max(h.msgstr.End-len(`"`), 0))
	for line := range lines.Matches(h.source, poHeaderLine) {
		if found, value, _ := strings.Cut(line.Of(h.source), ":"); strings.EqualFold(found, name) {
			return strings.TrimSpace(poStringGap.ReplaceAllString(value, "")), span(line.End-len(value), line.End)
		}
	}
	return "", text.Span{}
}

func (h *poHeader) set(name, value string) {
	switch old, place := h.get(name); {
	case strings.EqualFold(old, value):
	case place.End == 0:
		h.added = append(h.added, name+": "+value+`\n`)
	default:
		h.changes = append(h.changes, edit{place, " " + value})
	}
}

// edits returns what has been set, in order.
func (h *poHeader) edits(lineEnd string) []edit {
	edits := slices.SortedFunc(slices.Values(h.changes), func(a, b edit) int { return a.Start - b.Start })
	if len(h.added) == 0 {
		return edits
	}
	lines := strings.Join(h.added, `"`+lineEnd+`"`)
	if h.msgstr.End == 0 {
		start := len(h.source) - len(strings.TrimPrefix(h.source, "\uFEFF"))
		return []edit{{span(start, start), `msgid ""` + lineEnd + `msgstr ""` + lineEnd + `"` + lines + `"` + lineEnd + lineEnd}}
	}
	if h.msgstr.Value != "" && !strings.HasSuffix(h.msgstr.Value, `\n`) {
		lines = `\n` + lines
	}
	return append(edits, edit{span(h.msgstr.End, h.msgstr.End), lineEnd + `"` + lines + `"`})
}

// poCharset returns the encoding that a PO file's header names, or "".
func poCharset(head string) string {
	if m := poContentType.FindStringSubmatch(head); m != nil {
		return m[1]
	}
	return ""
}

// retargetHeader returns the edits that make a PO file's header the target's, and the plural forms that it then has.
func retargetHeader(b *builder, entries []*po.Entry, lineEnd string) ([]edit, []plural.Form, error) {
	h := poHeader{source: b.doc.source}
	if i := slices.IndexFunc(entries, (*po.Entry).IsHeader); i >= 0 {
		h.msgstr = entries[i].Translations[0]
	}
	marked, _ := h.get("Language")
	if i := slices.IndexFunc(entries, (*po.Entry).IsTranslated); i >= 0 {
		if err := b.checkCatalogLanguage(marked, b.options.Source, entries[i].Translations[0].Start); err != nil {
			return nil, nil, err
		}
	}
	locale := b.catalogLanguage(marked)

	// Translated plurals are numbered by the file's own formula, which may differ from CLDR's.
	formula, place := h.get("Plural-Forms")
	forms, err := plural.ParseGettext(formula)
	isInUse := (marked == "" || isSameWrittenLanguage(marked, locale)) &&
		slices.ContainsFunc(entries, func(e *po.Entry) bool { return e.IsPlural() && e.IsTranslated() })
	switch standard := plural.Gettext(locale); {
	case err != nil && isInUse && place.End > 0:
		return nil, nil, fmt.Errorf("line %d: Plural-Forms: %w", lineAt(h.source, place.Start), err)
	case err != nil, !isInUse && standard != "":
		formula = cmp.Or(standard, plural.Gettext("en")) // English's forms are gettext's default.
		forms, _ = plural.ParseGettext(formula)
	}

	if b.options.Target != "" {
		h.set("Language", strings.ReplaceAll(locale, "-", "_"))
		h.set("Plural-Forms", formula)
	}
	if b.options.Target != "" || b.options.File {
		h.set("Content-Type", "text/plain; charset=UTF-8")
	}
	return h.edits(lineEnd), forms, nil
}
