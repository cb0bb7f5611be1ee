package document

import (
	"errors"
	"testing"
)

func resources(s string) string { return "<resources>\n" + s + "\n</resources>" }

func TestAndroidTranslatesOnlyProse(t *testing.T) {
	checkProse(t, Android,
		resources(`<!-- A note --><string name="a">⟦Open⟧</string><string name="b" translatable="false">Tarry</string><string name="c"/>`),
		`<resources translatable="false"><string name="a">Open</string></resources>`,
		resources(`<color name="a">red</color><item type="string">⟦Hi⟧</item><item type="id">an id</item><string> @string/a</string><string>?attr/b</string>`),
		resources(`<string-array><item>⟦One⟧</item><item>@string/a</item></string-array><string-array translatable="false"><item>key</item></string-array>`),
		resources(`<string>⟦It\'s \"⟧%1$s⟦\", ⟧%2$,.1f%% ⟦more.⟧\n\n⟦Next⟧\t⟦one⟧</string><string>"  ⟦Two spaces⟧  "</string>`),
		resources(`<string>⟦Ask ⟧<b>⟦Tom⟧ &amp; ⟦Jo⟧</b> ⟦at⟧ <xliff:g id="a">the %s</xliff:g> &lt;i>⟦now⟧&lt;/i></string>`),
		resources(`<string><![CDATA[⟦See⟧ <a href=\"%s\">⟦Tom\'s page⟧</a> &amp; ⟦go⟧]]></string>`),
		resources("<string>\n  ⟦The train\n  leaves.⟧\n</string>"),
	)
}

func TestAndroidEscapes(t *testing.T) {
	for _, c := range []struct{ source, sentence, answer, want string }{
		{`Caf\u00e9\'s \"tea\"`, `Café's "tea"`, `@l'a "b" \ <c> & 5%`, `\@l\'a \"b\" \\ &lt;c&gt; &amp; 5％`},
		{"50% off", "50% off", "50 % weniger", "50 % weniger"},
		{"Why", "Why", "?Por qué?", `\?Por qué?`},
		{`"It's here"`, "It's here", "C'est ici", `"C\'est ici"`},
		{"%d percent", "{1} percent", "{1} %", "%d %%"},
		{"%s has %d", "{1} has {2}", "{2} bei {1}", "%2$d bei %1$s"},
		{"<![CDATA[Hi]]>", "Hi", "l'a & ]]>", `<![CDATA[l\'a & ]]]]><![CDATA[>]]>`},
	} {
		got, sentences := translated(t, resources("<string>"+c.source+"</string>"), Options{Format: Android}, answering(c.answer))
		if want := resources("<string>" + c.want + "</string>"); got != want || sentences[0] != c.sentence {
			t.Errorf("got %q from %q, want %q from %q", got, sentences, want, c.sentence)
		}
	}
}

func TestAndroidGivesTheTargetItsQuantities(t *testing.T) {
	plurals := func(quantitiesAndTexts ...string) string {
		s := "<plurals>"
		for i := 0; i < len(quantitiesAndTexts); i += 2 {
			s += "\n  <item quantity=\"" + quantitiesAndTexts[i] + `">` + quantitiesAndTexts[i+1] + "</item>"
		}
		return resources(s + "\n</plurals>")
	}
	const count = `<xliff:g id="n">%d</xliff:g>`
	files := plurals("one", "%d file", "other", "%d files")
	four := plurals("one", "%d файл", "few", "%d файла", "many", "%d файлов", "other", "%d файлов")
	checkCatalogs(t, Android, []catalogCase{
		{name: "the same forms", target: "de", source: files, want: plurals("one", "%d FILE", "other", "%d FILES")},
		{name: "one form", target: "ja", source: files, want: plurals("one", "%d FILE", "other", "%d FILES"), sentences: []string{"{1} file", "13 files"}},
		{name: "four forms", target: "ru", model: russian, source: files, want: four},
		{name: "one is also for 21", target: "ru", model: russian, source: plurals("one", "One file", "other", "%d files"), want: four},
		{
			name: "six forms", target: "ar", source: files, sentences: []string{"0 files", "1 file", "2 files", "103 files", "13 files", "100 files"},
			want: plurals("zero", "%d FILES", "one", "%d FILE", "two", "%d FILES", "few", "%d FILES", "many", "%d FILES", "other", "%d FILES"),
		},
		{
			name: "millions", target: "fr", source: plurals("other", count+" files", "one", "A file"), sentences: []string{"13 files", "13 files", "A file"},
			want: plurals("many", count+" FILES", "other", count+" FILES", "one", "A FILE"),
		},
		{
			name: "ICU in quotes", target: "de", source: resources(`<string> "It's {n, plural, one {a cat} other {# cats}}" </string>`),
			want: resources(`<string> "{n, plural, one {IT\'S A CAT} other {IT\'S # CATS}}" </string>`),
		},
		{
			name: "ICU in CDATA", target: "de", source: resources(`<string> <![CDATA[See <b>{n, plural, other {# cats}}</b>]]></string>`),
			want: resources(`<string> <![CDATA[{n, plural, one {SEE <b># CATS</b>} other {SEE <b># CATS</b>}}]]></string>`),
		},
		{name: "ICU in an item", target: "ja", source: plurals("other", "Hi {g, select, other {you}} {n} cats"), want: plurals("other", "HI {g, select, other {YOU}} {n} CATS")},
		{name: "the language mark", target: "de", source: `<resources tools:locale="en"/>`, want: `<resources tools:locale="de"/>`},
	})
}

func TestOnlyResourcesAreAndroids(t *testing.T) {
	if got, err := Detect("strings.xml", "<?xml version=\"1.0\"?>\n<!-- A licence -->\n<resources><str"); got != Android {
		t.Errorf("got %q, %v", got, err)
	}
	if got, err := Detect("pom.xml", "<project><resources>"); !errors.Is(err, ErrUnsupported) {
		t.Errorf("got %q, %v", got, err)
	}
	checkCatalogErrors(t, Android, map[string]string{resources("<string>A & B</string>"): "line 2: not well-formed XML"})
}
