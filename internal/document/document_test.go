package document

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/document/icu"
)

// outsideTags applies change to the prose of a sentence.
func outsideTags(change func(string) string) func(string) string {
	pieces := regexp.MustCompile(tags.String() + `|[^<{]+`)
	return func(sentence string) string {
		return pieces.ReplaceAllStringFunc(sentence, func(piece string) string {
			if tags.MatchString(piece) {
				return piece
			}
			return change(piece)
		})
	}
}

var uppercase = outsideTags(strings.ToUpper)

func translated(t *testing.T, source string, options Options, model func(string) string) (string, []string) {
	t.Helper()
	doc, err := Parse(source, options)
	if err != nil {
		t.Fatalf("%q: %v", source, err)
	}
	translations := doc.Sentences()
	for i, sentence := range translations {
		translations[i] = model(sentence)
	}
	return doc.Join(translations), doc.Sentences()
}

// checkProse takes sources in which ⟦ and ⟧ mark all that is prose, with each kind of line end.
func checkProse(t *testing.T, format Format, cases ...string) {
	t.Helper()
	prose := regexp.MustCompile(`(?s)⟦.*?⟧`)
	unmark := strings.NewReplacer("⟦", "", "⟧", "").Replace
	for _, c := range cases {
		for _, end := range []string{"\n", "\r\n"} {
			marked := strings.ReplaceAll(c, "\n", end)
			want := unmark(prose.ReplaceAllStringFunc(marked, strings.ToUpper))
			if got, sentences := translated(t, unmark(marked), Options{Format: format}, uppercase); got != want {
				t.Errorf("got  %q\nwant %q\nfrom %q", got, want, sentences)
			}
		}
	}
}

func TestPlainTextKeepsItsLayout(t *testing.T) {
	checkProse(t, Text, "", " \n", "  ⟦One.⟧  ⟦Two.⟧\n\n- 3 -\n", "\t⟦The train to the coast\n\tleaves at noon.⟧\n", "a) ⟦first⟧\nb) ⟦second⟧")
}

func TestSentencesHaveTagsForTheirMarkup(t *testing.T) {
	for _, c := range []struct {
		options Options
		source  string
		want    []string
	}{
		{Options{}, "The train to the coast\nleaves at noon.", []string{"The train to the coast leaves at noon."}},
		{Options{Lines: true}, "The train to the coast\nleaves at noon.", []string{"The train to the coast", "leaves at noon."}},
		{Options{Format: Markdown}, "See [the <b>new</b>\nguide](a.md) or `man`. *Now!*", []string{"See <g1>the <g2>new</g2> guide</g1> or {3}.", "Now!"}},
		{Options{Format: Markdown, Lines: true}, "One\ntwo", []string{"One", "two"}},
		{Options{Format: HTML}, "<p>Tom &amp; <a href=x>Jo</a>\n  ran<img src=y> off.<p>Caf&eacute;", []string{"Tom & <g1>Jo</g1> ran<x2/> off.", "Café"}},
		{Options{Format: HTML}, "Wide \t  apart", []string{"Wide apart"}},
		{Options{Format: Markdown}, "Wide \t  apart", []string{"Wide apart"}},
		{Options{Format: HTML}, "<a href=a>Home</a> | <a href=b>Sport</a>", []string{"Home", "Sport"}},
		{Options{Format: SRT}, "1\n00:00:01,000 --> 00:00:02,000\nI went <i>to</i>\nParis.\n- Why?\n", []string{"I went <g1>to</g1> Paris.", "Why?"}},
	} {
		if _, got := translated(t, c.source, c.options, uppercase); !slices.Equal(got, c.want) {
			t.Errorf("%q: got %q, want %q", c.source, got, c.want)
		}
	}
}

func TestTranslationsAreEscaped(t *testing.T) {
	const cue = "00:01.000 --> 00:02.000\n"
	for _, c := range []struct {
		format                    Format
		source, translation, want string
	}{
		{Text, "Hi", "<b> & *", "<b> & *"},
		{HTML, "<p>Hi</p>", "<script>a & b", "<p>&lt;script&gt;a &amp; b</p>"},
		{Markdown, "Hi", "1. *a* [b](c) <d> `e` snake_case 2 * 3", "1\\. \\*a\\* \\[b\\](c) &lt;d> \\`e\\` snake_case 2 * 3"},
		{Markdown, "| Hi |\n|-|", "a|b", "| a\\|b |\n|-|"},
		{WebVTT, "WEBVTT\n\n" + cue + "Hi", "a --> <b>", "WEBVTT\n\n" + cue + "a --&gt; &lt;b&gt;"},
		{SRT, cue + "Hi", "a --> <b> & 1 < 2", cue + "a → ‹b> & 1 < 2"},
	} {
		if got, _ := translated(t, c.source, Options{Format: c.format}, func(string) string { return c.translation }); got != c.want {
			t.Errorf("%s: got %q, want %q", c.format, got, c.want)
		}
	}
}

func TestSentencesThatTouchedGetASpaceIfTheirTranslationsNeedOne(t *testing.T) {
	if got, _ := translated(t, "晴れです。雨です。", Options{}, func(string) string { return "It is." }); got != "It is. It is." {
		t.Errorf("got %q", got)
	}
}

func TestNestingHasALimit(t *testing.T) {
	for format, unit := range map[Format]string{HTML: "<div>", Markdown: "> "} {
		if _, err := Parse(strings.Repeat(unit, maxDepth-2)+"Hi", Options{Format: format}); err != nil {
			t.Errorf("%s below the limit: %v", format, err)
		}
		_, err := Parse("\n"+strings.Repeat(unit, maxDepth+1)+"Hi", Options{Format: format})
		if !errors.Is(err, ErrTooComplex) || !strings.HasPrefix(err.Error(), "line 2:") {
			t.Errorf("%s past the limit: %v", format, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("# A *b*\n\n> [c](d) <i>e</i>  \n> f &amp; `g`\n\n| h |\n|-|\n| i \\| j |")
	f.Add("WEBVTT\n\n00:01.000 --> 00:02.000\n<v A>Hi\nthere &lt;")
	f.Add(film("<i>So we</i>\n<i>go...</i>", "<i>...on. And <b>on</b></i>", "<i>and on.</i>"))
	f.Add("<p>A<br>b <code>c</code><script>d</script> {e} &x")
	f.Add(`{"a": ["It''s \u00e9\n<b>x</b>", "I saw {n, plural, =0 {'{'} other {# {g, select, other {a}}}}."], "b": 1}`)
	f.Add("en:\n  a: &x Hi there\n    you\n  b: !!str 'It''s'\n  c: >-\n    One\n\n    two\n  d: [e, \"f\\\n g\", *x]\n")
	f.Add("msgid \"\"\nmsgstr \"Plural-Forms: nplurals=2; plural=n>1;\\n\"\n#, c-format\nmsgid \"A\\n\"\nmsgid_plural \"%d \\\"b %s\"\nmsgstr[0] \"\"")
	f.Add(`<xliff version="1.2"><trans-unit><source>A <g>b &lt;</g><ph>c</ph><![CDATA[d %s]]></source><target/></trans-unit></xliff>`)
	f.Add(`<resources><plurals><item quantity="one">"%d a\'\u00e9"</item><item quantity="other"><b>b</b>\n<g>%d</g> c</item></plurals></resources>`)
	f.Add("---\ntitle: A\n---\nimport A from 'a'\n\n## B {.c}\n<Tabs>\n    <TabItem label=\"D\" e={'}'}>\n    ![f](g \"h\") {i}\n\n!!! j \"k\"\n\tl\n:::m[n]")
	f.Fuzz(checkParse)
}

func checkParse(t *testing.T, source string) {
	for _, format := range Formats() {
		doc, err := Parse(source, Options{Format: format})
		if err != nil {
			continue
		}
		if bound := format.ParseBytes(source); doc.Bytes() > bound {
			t.Errorf("%s: the document has %d bytes, and the bound on its parsing is %d", format, doc.Bytes(), bound)
		}
		mayGrow := icu.HasSelector(source) || format == Gettext || format == XLIFF
		if got := doc.Join(doc.Sentences()); got != doc.Source() || got != source && !mayGrow {
			t.Errorf("%s: parse and join gave %q", format, got)
		}
		if slices.ContainsFunc(doc.Sentences(), func(s string) bool { return strings.ContainsAny(s, "\r\n") }) {
			t.Errorf("%s: a sentence has a line break: %q", format, doc.Sentences())
		}
		translated(t, source, Options{Format: format}, uppercase)
		if format == Markdown || format == MDX || format == HTML {
			checkAllAreWritten(t, source, Options{Format: format, File: true, Target: "ar"})
		}
	}
}

// checkAllAreWritten checks that each sentence's translation is in the result once, although some lie inside others.
func checkAllAreWritten(t *testing.T, source string, options Options) {
	doc, err := Parse(source, options)
	if err != nil || strings.Contains(source, "Ω") {
		return
	}
	if got, _ := translated(t, source, options, func(s string) string { return s + "Ω" }); strings.Count(got, "Ω") != doc.Len() {
		t.Errorf("%s: %q became %q", options.Format, doc.Sentences(), got)
	}
}

func TestLinesAndParagraphs(t *testing.T) {
	for _, c := range []struct {
		format Format
		source string
		lines  []int
		starts []bool
	}{
		{Text, "One. Two.", []int{1, 1}, []bool{true, false}},
		{Text, "\nOne. Two.\r\nThree.\rFour.", []int{2, 2, 3, 4}, []bool{true, false, true, true}},
		{HTML, "<p>One. Two. <b>Three.</b><p>Four.", []int{1, 1, 1, 1}, []bool{true, false, true, true}},
		{Markdown, "[^a]: One. Two.\n\nThree.[^a]\nFour. *Five.*", []int{1, 1, 3, 4, 4}, []bool{true, false, true, true, false}},
		{Markdown, "|One|Two|\n|-|-|", []int{1, 1}, []bool{true, true}},
	} {
		doc, err := Parse(c.source, Options{Format: c.format})
		if err != nil {
			t.Fatal(err)
		}
		var lines []int
		var starts []bool
		for i := range doc.Len() {
			lines = append(lines, doc.Line(i))
			starts = append(starts, doc.StartsParagraph(i))
		}
		if !slices.Equal(lines, c.lines) || !slices.Equal(starts, c.starts) {
			t.Errorf("%q: %q are on lines %v, and start paragraphs: %v", c.source, doc.Sentences(), lines, starts)
		}
	}
}
