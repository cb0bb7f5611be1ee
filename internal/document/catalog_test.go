package document

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/texttest"
)

// A catalogCase is a file and its translation by a model, which by default writes capitals.
type catalogCase struct {
	name, target, source, want string
	model                      func(string) string
	sentences                  []string // checked unless it is nil
}

// checkCatalogs tries each case with each kind of line end.
func checkCatalogs(t *testing.T, format Format, cases []catalogCase) {
	t.Helper()
	for _, c := range cases {
		if c.model == nil {
			c.model = uppercase
		}
		for _, end := range []string{"\n", "\r\n"} {
			source, want := strings.ReplaceAll(c.source, "\n", end), strings.ReplaceAll(c.want, "\n", end)
			got, sentences := translated(t, source, Options{Format: format, File: true, Source: "en", Target: c.target}, c.model)
			if got != want {
				t.Errorf("%s, with %q: got\n%s\nwant\n%s\nfrom %q", c.name, end, got, want, sentences)
				break
			}
			if c.sentences != nil && !slices.Equal(sentences, c.sentences) {
				t.Errorf("%s: the sentences are %q, want %q", c.name, sentences, c.sentences)
			}
		}
	}
}

// checkCatalogErrors takes sources and the start of their errors.
func checkCatalogErrors(t *testing.T, format Format, cases map[string]string) {
	t.Helper()
	for source, want := range cases {
		_, err := Parse(source, Options{Format: format, File: true, Source: "en", Target: "de"})
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", source, err, want)
		}
	}
}

func answering(translation string) func(string) string {
	return func(string) string { return translation }
}

// russian is a model that knows the forms of one noun.
func russian(sentence string) string {
	return regexp.MustCompile(`(\d+|One) files?`).ReplaceAllStringFunc(sentence, func(phrase string) string {
		return map[string]string{"1 file": "1 файл", "21 files": "21 файл", "22 files": "22 файла", "13 files": "13 файлов"}[phrase]
	})
}

func TestAModelsAnswerCannotBreakACatalog(t *testing.T) {
	const answer = "@a \"b\" 'c' \\ <d> & ]]> 5% {e}\x01f\n?g"
	for format, source := range map[Format]string{
		Gettext: "#, c-format\nmsgid \"Hi %s\"\nmsgstr \"\"\n",
		XLIFF:   `<xliff version="1.2"><trans-unit><source>Hi <![CDATA[there]]></source></trans-unit></xliff>`,
		Android: `<resources><string>Hi %s</string><string><![CDATA[there]]></string></resources>`,
	} {
		options := Options{Format: format, File: true, Target: "de"}
		got, _ := translated(t, source, options, answering(answer))
		if _, err := Parse(got, options); err != nil {
			t.Errorf("%s: %q: %v", format, got, err)
		}
		doc, _ := Parse(source, options)
		for _, s := range doc.sentences {
			if read := s.layout.unescape(s.layout.escape("", answer, "")); read != withoutControls(answer) {
				t.Errorf("%s: escaped and unescaped, the answer is %q", format, read)
			}
		}
	}
}

// The shapes are parsed with no target, so they get no plural forms.
func TestParseBytesBoundsACatalogWithSixForms(t *testing.T) {
	for _, s := range []shape{
		{"plurals", Gettext, `⟦msgid "%d file" msgid_plural "%d files" msgstr[0] "" ⟧`, ""},
		{"plurals", Android, `<resources>⟦<plurals><item quantity="other">%d files</item></plurals>⟧</resources>`, ""},
		{"ICU", XLIFF, `<xliff version="2.0">⟦<segment><source>{n, plural, other {a}}</source></segment>⟧</xliff>`, ""},
		{"short sentences", Gettext, `msgid "a" msgid_plural "⟦A! ⟧" msgstr[0] ""`, "too much larger"},
		{"short sentences", Android, `<resources><plurals><item>⟦A! ⟧</item></plurals></resources>`, "too much larger"},
	} {
		source := s.source(8 << 10)
		doc, err := Parse(source, Options{Format: s.format, Target: "ar"})
		switch {
		case s.refusal != "" && (!errors.Is(err, ErrTooComplex) || !strings.Contains(err.Error(), s.refusal)), s.refusal == "" && err != nil:
			t.Errorf("%v: got %v, want %q", s, err, s.refusal)
		case err == nil && doc.Bytes() > s.format.ParseBytes(source):
			t.Errorf("%v: the document has %d bytes, and the bound is %d", s, doc.Bytes(), s.format.ParseBytes(source))
		}
	}
}

func TestWhichVariableIsTheCount(t *testing.T) {
	for _, c := range []struct{ singular, other, want string }{
		{"%d of %d file", "%d of %d files", "{1} of 13 files"},
		{"Use %(most)d letter, not %(has)d letters", "Use %(most)d letters, not %(has)d letters", "Use 13 letters, not {1} letters"},
		{"%(count)s %(name)s was changed", "%(count)s %(name)s were changed", "13 {1} were changed"},
		{"%s file", "%s files", "13 files"},
		{"%s has a file", "%s has files", "{1} has files"},
		{"%d file in 13 days", "%d files in 13 days", "{1} files in 13 days"},
		{"{{ count }} file", "{{ count }} files", "13 files"},
	} {
		source := "msgid \"" + c.singular + "\"\nmsgid_plural \"" + c.other + "\"\nmsgstr[0] \"\"\n"
		if _, sentences := translated(t, source, Options{Format: Gettext, Target: "de"}, uppercase); sentences[1] != c.want {
			t.Errorf("%q: got %q, want %q", c.other, sentences[1], c.want)
		}
	}
}

func TestTheCountTakesTheSamplesPlace(t *testing.T) {
	for answer, want := range map[string]string{
		"In {1}: 13 Dateien.":          "In %(dir)s: %(n)d Dateien.",
		"113 or 13.5 or ١٣ in {1}":     "113 or 13.5 or %(n)d in %(dir)s",
		"Dreizehn Dateien liegen {1}.": "Dreizehn Dateien liegen %(dir)s (%(n)d).",
	} {
		const source = "msgid \"a\"\nmsgid_plural \"%(n)d files in %(dir)s.\"\nmsgstr[0] \"b\"\n"
		got, _ := translated(t, source, Options{Format: Gettext}, answering(answer))
		if want = source + "msgstr[1] \"" + want + "\"\n"; got != "#, fuzzy\n"+want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestMixturesInCatalogsStayWellFormed(t *testing.T) {
	const selector = "{n, plural, one {a} other {"
	common := []string{"word", "The dog", " ", ". ", "%d ", "%s", "%%", "%", "{", "}", "'", "@", "?", "]]", "13", "é", "http://a.b/", selector, "}}", `\n`, `\\`, `\"`}
	inXML := append([]string{"\n", `"`, `\`, `\u00e9`, "&lt;", "&gt;", "&quot;", "&#10;", "<g>", "</g>", "<b>a</b>", "<x/>", "<!--a-->", cdataStart, cdataEnd}, common...)
	for format, c := range map[Format]struct {
		shell     string
		fragments []string
	}{
		Gettext: {`msgid "①" msgstr "" #, c-format` + "\n" + `msgid "a" msgid_plural "①" msgstr[0] ""`, append([]string{`\t`, `\101`, "\"\n\""}, common...)},
		XLIFF:   {`<xliff version="2.0"><segment><source>①</source></segment></xliff>`, inXML},
		Android: {`<resources><string>①</string><plurals><item quantity="other">①</item></plurals></resources>`, inXML},
	} {
		options := Options{Format: format, Target: "ru"}
		for mixture := range texttest.Mixtures(c.fragments, 300, 8) {
			source := strings.ReplaceAll(c.shell, "①", mixture)
			if _, err := Parse(source, options); err != nil {
				continue
			}
			for _, model := range []func(string) string{uppercase, answering(`> "a" <\ & ]]`)} {
				got, _ := translated(t, source, options, model)
				if _, err := Parse(got, options); err != nil {
					t.Fatalf("%q became %q: %v", source, got, err)
				}
			}
		}
	}
}
