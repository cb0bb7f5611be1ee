package document

import (
	"html"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/warning"
)

func TestBranchesGetWholeSentencesAndTheTargetsForms(t *testing.T) {
	for _, c := range []struct{ target, source, want string }{
		{"de", `{n, plural, one {# cat} other {# cats}}`, ``},
		{"de", `Hi. I saw {n, plural, one {a cat} other {# cats}} here. Bye.`, `Hi. {n, plural, one {I saw a cat here.} other {I saw # cats here.}} Bye.`},
		{"de", `Add file{n,plural,=1{}other{s}}`, `{n,plural,=1{Add file}other{Add files}}`},
		{"de", `Say "{g, select, a {yes} other {no}}"`, `{g, select, a {Say "yes"} other {Say "no"}}`},
		{"ja", `See <b>{n, plural, other {# cats}}</b> now`, `{n, plural, other {See <b># cats</b> now}}`},
		{"ja", `<b>Hi. See {n, plural, other {#}}</b> now`, `{n, plural, other {<b>Hi. See #</b> now}}`},
		{"ja", `Bug #{id} has {n, plural, other {# votes}} for 'yes'`, `{n, plural, other {Bug '#'{id} has # votes for 'yes''}}`},
		{
			"de", `{a, plural, one {A cat} other {# cats}} in {b, plural, one {a box} other {# boxes}}`,
			`{a, plural, one {{b, plural, one {A cat in a box} other {A cat in # boxes}}} ` +
				`other {{b, plural, one {{a, number} cats in a box} other {{a, number} cats in # boxes}}}}`,
		},
		{
			"ro", `There {n, plural, =0 {are} one {is} other {are}} {n, plural, one {# cat} other {# cats}}`,
			`{n, plural, =0 {{n, plural, one {There are # cat} few {There are # cats} other {There are # cats}}} ` +
				`one {There is # cat} few {There are # cats} other {There are # cats}}`,
		},
		{
			"ja", `## '' {a, plural, other {#}} {g, select, other {say}} 'no'`,
			`{a, plural, other {{g, select, other {## '' {a, number} say 'no''}}}}`,
		},
		{"ja", `Smile :} {g, select, other {now}}`, ``},
		{"ja", `Type {g, select, other {a}} '{ now`, ``},
		{"ja", `{a, plural, offset:1 other {# more saw {g, select, other {it}}}}`, ``},
		{"de", times(7, `{g, select, a {x} other {y}} and `), ``},

		{"pl", `{n, plural, one {A cat} other {# cats}}`, `{n, plural, one {A cat} few {# cats} many {# cats} other {# cats}}`},
		{"ru", `{n, plural, one {# cat} other {# cats}}`, `{n, plural, one {# cat} few {# cats} many {# cats} other {# cats}}`},
		{"ru", `{n, plural, one {A cat} other {# cats}}`, `{n, plural, =1 {A cat} one {# cats} few {# cats} many {# cats} other {# cats}}`},
		{"lv", `{n, plural, =0 {None} =1 {# cat} other {# cats}}`, `{n, plural, =0 {None} =1 {# cat} zero {# cats} one {# cat} other {# cats}}`},
		{"en", `{n, selectordinal, other {Place #}}`, `{n, selectordinal, one {Place #} two {Place #} few {Place #} other {Place #}}`},
		{"ja", `{n, plural, one {A cat} other {# cats}}`, ``},
	} {
		if c.want == "" {
			c.want = c.source
		}
		checkRewrite(t, Options{Format: JSON, Target: c.target}, strconv.Quote(c.source), strconv.Quote(c.want))
	}
	// In Flutter, =1 is another spelling of one.
	checkRewrite(t, Options{Format: ARB, Target: "ru"}, `"{n,plural, =1{Cat} other{Cats}}"`, `"{n,plural, =1{Cat} few{Cats} many{Cats} other{Cats}}"`)
}

func TestOnlyTheProseOfBranchesIsTranslated(t *testing.T) {
	checkProse(t, JSON,
		`"{n, plural, offset:1\n =0 {⟦Nobody⟧} other {{who} ⟦and⟧ # ⟦more on⟧ {day, date, long}}}"`,
		`"{g, select, female {⟦She typed⟧ '{a} b'} other {{n, plural, other {⟦They⟧''⟦ve⟧ #}}}}"`,
	)
	_, got := translated(t, `"You have {n, plural, one {# cat} other {# cats}} at {place}."`, Options{Format: JSON}, unchanged)
	if want := []string{"You have {1} cat at {2}.", "You have {1} cats at {2}."}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestTheModelSeesANumberForTheCount(t *testing.T) {
	for _, c := range []struct {
		format         Format
		target, source string
		want           []string
	}{
		{JSON, "ro", `"{n, plural, one {# cat} other {<b>#</b> cats in {m}}}"`, []string{"1 cat", "<g1>13</g1> cats in {2}", "<g1>20</g1> cats in {2}"}},
		{ARB, "ru", `"{n, plural, other {{g, select, other {Hi\n{n} of {n}}}}}"`, []string{"Hi", "21 of {1}", "Hi", "22 of {1}", "Hi", "13 of {1}", "Hi", "13 of {1}"}},
		{JSON, "ro", `{"a_other": "{{count}} cats"}`, []string{"1 cats", "13 cats", "20 cats"}},
		{YAML, "ro", "a:\n  other: See %{count} of 20", []string{"See 1 of 20", "See 13 of 20", "See {1} of 20"}},
		{JSON, "ro", `"{n, plural, few {#.5 cats} other {#x cats}}"`, []string{"{1}.5 cats", "{1}x cats", "{1}x cats"}},
		{JSON, "fr", `"{n, plural, one {# cat} other {# cats}}"`, []string{"1 cat", "13 cats", "13 cats"}},
	} {
		options := Options{Format: c.format, Target: c.target}
		echoed, _ := translated(t, c.source, options, unchanged)
		got, sentences := translated(t, c.source, options, func(s string) string { return s + "~" })
		if !slices.Equal(sentences, c.want) || strings.ReplaceAll(got, "~", "") != echoed {
			t.Errorf("%s: the model saw %q, and the result is %s", c.source, sentences, got)
		}
	}
}

func TestTranslationsAreEscapedForICU(t *testing.T) {
	const plural = `{n, plural, other {%}}`
	for _, c := range []struct{ around, source, translation, want string }{
		{`%`, `By {name}`, `C'est d'{1}`, `C'est d’{name}`},
		{`%`, `By {name}`, `Von '{1}' {2} <b> 1 < 2`, `Von ‘{name}’ (2) ‹b> 1 < 2`},
		{`%`, `It''s by {name}`, `C'est d'{1}`, `C''est d''{name}`},
		{plural, `de l'{a}`, `of {1}`, `of {a}`}, // Flutter has no quotes.
		{plural, `Top #`, `L'{1} est #1 {x} d'`, `L’# est '#'1 '{'x'}' d’`},
		{plural, `Top {a}`, `{1}'s #'s`, `{a}'s '#'’s`},
		{plural, `It''s #`, `L'{1} '{' d'`, `L''# '''{''' d''`},
		{`{g, select, other {%}}`, `Top`, `#1 }`, `#1 '}'`},
	} {
		within := func(s string) string { return strconv.Quote(strings.Replace(c.around, "%", s, 1)) }
		if got, _ := translated(t, within(c.source), Options{Format: JSON}, func(string) string { return c.translation }); got != within(c.want) {
			t.Errorf("got %s, want %s", got, within(c.want))
		}
	}
}

// inEachFormat returns a file with one message, for each format of messages. The message must need no escapes.
func inEachFormat(message string) map[Format]string {
	return map[Format]string{
		Gettext: `msgid "` + message + `" msgstr ""`,
		XLIFF:   `<xliff version="2.0"><segment><source>` + html.EscapeString(message) + `</source></segment></xliff>`,
		Android: resources(`<string>` + html.EscapeString(message) + `</string>`),
		JSON:    `"` + message + `"`,
		YAML:    `a: "` + message + `"`,
	}
}

func TestAMessageReadsAlikeInEveryFormat(t *testing.T) {
	for message, want := range map[string][]string{
		"<p>One</p><p>Run <code>git push</code> now</p>":      {"One", "Run {1} now"},
		"I saw {n, plural, one {a cat} other {# cats}} here.": {"I saw a cat here.", "I saw 13 cats here."},
		"MMM d, yyyy": nil,
		"6 a.m.":      {"6 a.m."},
		"Do":          {"Do"},
		"saveFile":    nil,
	} {
		for format, source := range inEachFormat(message) {
			if _, got := translated(t, source, Options{Format: format, Target: "de"}, uppercase); !slices.Equal(got, want) {
				t.Errorf("%s, %q: got %q, want %q", format, message, got, want)
			}
		}
	}
}

func TestSwappedArgumentsAreNumberedOrWarnedOf(t *testing.T) {
	for format, source := range inEachFormat("Give %s to %d") {
		doc, err := Parse(source, Options{Format: format})
		if err != nil {
			t.Fatal(err)
		}
		want, wantWarnings := "Give %s to %d", []warning.Warning{warnMovedArguments}
		if format == Android {
			want, wantWarnings = "An %2$d gib %1$s", nil
		}
		const swapped = "An {2} gib {1}"
		if got, warnings := doc.Render(0, swapped), doc.Warnings(0, swapped); got != want || !slices.Equal(warnings, wantWarnings) {
			t.Errorf("%s: got %q and %v", format, got, warnings)
		}
		if warnings := doc.Warnings(0, "Gib {1} an {2}"); warnings != nil {
			t.Errorf("%s: in order, got %v", format, warnings)
		}
	}
}

func TestAnAcceleratorThatStaysIsWarnedOf(t *testing.T) {
	for label, isWarned := range map[string]bool{
		"_Open": true, "&File": true, "E&xit": true, "Save _as...": true, "_Übersicht:": true,
		"_blank": false, "_OK": false, "AT&T": false, "Save & Exit": false, "Invalid user_name": false, "Then open the file _config": false,
	} {
		for format, source := range inEachFormat(label) {
			doc, err := Parse(source, Options{Format: format})
			if err != nil {
				t.Fatal(err)
			}
			var warnings []warning.Warning
			for i, sentence := range doc.Sentences() {
				warnings = append(warnings, doc.Warnings(i, sentence)...)
			}
			if slices.Contains(warnings, warnAccelerator) != isWarned {
				t.Errorf("%s: %q got %v", format, label, warnings)
			}
			if isWarned && doc.Warnings(0, "_Datei") != nil {
				t.Errorf("%s: %q is warned of although it was translated", format, label)
			}
		}
	}
}

func TestAnICUMessageThatStaysIsWarnedOf(t *testing.T) {
	const plural = "{n, plural, one {# cat} other {# cats}}"
	for content, isWarned := range map[string]bool{
		"<b>" + plural + "</b>":                            true,
		"I saw <b>" + plural + "</b>. It ran.":             true,
		"{n, plural, other {<![CDATA[# cats]]>}}":          true,
		"{n, plural, one {<b>#</b> cat} other {<b>#</b>}}": false,
	} {
		source := resources("<string>" + content + "</string>")
		doc, err := Parse(source, Options{Format: Android})
		if err != nil {
			t.Fatal(err)
		}
		if got := doc.Warnings(0, doc.Sentence(0)); slices.Contains(got, warnOpaqueICU) != isWarned {
			t.Errorf("%q got %v", content, got)
		}
		if got := doc.Join(doc.Sentences()); got != source {
			t.Errorf("%q became %q", source, got)
		}
	}
}

func TestASpelledOutCountIsEnoughWhereTheProgramAllowsIt(t *testing.T) {
	entry := func(flag, message string) string {
		return "#, " + flag + "\nmsgid \"" + message + "\" msgid_plural \"" + message + "s\" msgstr[0] \"\""
	}
	for _, c := range []struct {
		format               Format
		target, source, want string
	}{
		{JSON, "ro", `"{n, plural, one {# cat} other {}}"`, "{Una}"},
		{JSON, "fr", `"{n, plural, one {# cat} other {}}"`, "{Una (#)}"}, // The form is also for 0.
		{Android, "ro", resources(`<plurals><item quantity="one">%d cat</item><item quantity="other">%d cats</item></plurals>`), `"one">Una<`},
		{Gettext, "ro", entry("c-format", "%d cat"), `[0] "Una"`},
		{Gettext, "ro", entry("c-format", "%s: %d cat"), `[0] "%s: Una (%d)"`},
		{Gettext, "ro", entry("python-format", "%d cat"), `[0] "Una (%d)"`},
		{Gettext, "ro", entry("python-format", "%(n)d cat"), `[0] "Una"`},
	} {
		model := func(sentence string) string { return strings.Replace(sentence, "1 cat", "Una", 1) }
		if got, _ := translated(t, c.source, Options{Format: c.format, Target: c.target}, model); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, which lacks %s", c.target, got, c.want)
		}
	}
}
