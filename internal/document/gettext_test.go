package document

import (
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/plural"
)

func poHeaderFor(locale string) string {
	return "msgid \"\"\nmsgstr \"\"\n\"Language: " + locale + "\\n\"\n\"Plural-Forms: " + plural.Gettext(locale) +
		"\\n\"\n\"Content-Type: text/plain; charset=UTF-8\\n\"\n\n"
}

func TestGettextFillsEmptyTranslations(t *testing.T) {
	de := poHeaderFor("de")
	checkCatalogs(t, Gettext, []catalogCase{
		{name: "comments and flags", target: "de", source: de + `#. A note
#: a.c:1
msgctxt "menu"
msgid "Open"
msgstr ""

#, c-format
#~ msgid "Old %s"
#~ msgstr ""

msgid "Done"
msgstr "Fertig"

#, c-format
#| msgid "Hi %s"
msgid "Hello %s"
msgstr ""

# A remark
#| msgid "By"
msgid "Bye"
msgstr ""

#, fuzzy
msgid "Again"
msgstr ""`, want: de + `#. A note
#: a.c:1
#, fuzzy
msgctxt "menu"
msgid "Open"
msgstr "OPEN"

#, c-format
#~ msgid "Old %s"
#~ msgstr ""

msgid "Done"
msgstr "Fertig"

#, fuzzy, c-format
#| msgid "Hi %s"
msgid "Hello %s"
msgstr "HELLO %s"

# A remark
#, fuzzy
#| msgid "By"
msgid "Bye"
msgstr "BYE"

#, fuzzy
msgid "Again"
msgstr "AGAIN"`},
		{
			name: "ICU", target: "de", source: de + `msgid "I saw {n, plural, one {a cat} other {# \"cats\"}}.\nBye"` + "\nmsgstr \"\"",
			want: de + "#, fuzzy\n" + `msgid "I saw {n, plural, one {a cat} other {# \"cats\"}}.\nBye"
msgstr ""
"{n, plural, one {I SAW A CAT.} other {I SAW # \"CATS\".}}\n"
"BYE"`,
		},
		{name: "lines", target: "de", source: de + `msgid ""
"\nSay \"hi\" to <a href=\"%(u"
"rl)s\">the dog</a>.\n\n"
"The train to the coast\n"
"leaves at noon.\tNow\n"
msgstr ""
`, want: de + `#, fuzzy
msgid ""
"\nSay \"hi\" to <a href=\"%(u"
"rl)s\">the dog</a>.\n\n"
"The train to the coast\n"
"leaves at noon.\tNow\n"
msgstr ""
"\n"
"SAY \"HI\" TO <a href=\"%(url)s\">THE DOG</a>.\n"
"\n"
"THE TRAIN TO THE COAST\n"
"LEAVES AT NOON.\tNOW\n"
`, sentences: []string{`Say "hi" to <g1>the dog</g1>.`, "The train to the coast leaves at noon.", "Now"}},
	})
}

func TestGettextEscapesForTheEntrysFlags(t *testing.T) {
	for _, c := range []struct{ flag, message, sentence, answer, want string }{
		{"c-format", "%'d is 5%% more", "{1} is 5% more", `{1} "5%" \`, `%'d \"5%%\" \\`},
		{"c-format", "%s has %d", "{1} has {2}", "{2} bei {1}", "%2$d bei %1$s"},
		{"c-format", "%s has %*d", "{1} has {2}", "{2} bei {1}", "%s has %*d"},
		{"python-format", "%s has %d", "{1} has {2}", "{2} bei {1}", "%s has %d"},
		{"python-format", "%(a)s has %(b)d", "{1} has {2}", "{2} bei {1}", "%(b)d bei %(a)s"},
		{"python-brace-format", "Hi {name!r:>{w}}", "Hi {1}", "{1} } 5%", "{name!r:>{w}} }} 5%"},
		{"java-format", "It''s {0}", "It's {1}", "C'est {1}", "C''est {0}"},
		{"no-c-format", "50% of it", "50% of it", "50% davon", "50% davon"},
	} {
		source := "#, fuzzy, " + c.flag + "\nmsgid \"" + c.message + "\"\nmsgstr "
		got, sentences := translated(t, source+`""`, Options{Format: Gettext}, answering(c.answer))
		if got != source+`"`+c.want+`"` || sentences[0] != c.sentence {
			t.Errorf("%s: got %q from %q, want %q from %q", c.flag, got, sentences, c.want, c.sentence)
		}
	}
}

func TestGettextGivesTheTargetItsPluralForms(t *testing.T) {
	const (
		files = "#, fuzzy, c-format\nmsgid \"%d file\"\nmsgid_plural \"%d files\"\n"
		one   = "#, fuzzy, c-format\nmsgid \"One file\"\nmsgid_plural \"%d files\"\n"
		empty = "msgstr[0] \"\"\nmsgstr[1] \"\"\n"
		three = "msgstr[0] \"%d файл\"\nmsgstr[1] \"%d файла\"\nmsgstr[2] \"%d файлов\"\n"
	)
	ownFormula := strings.Replace(poHeaderFor("ru"), plural.Gettext("ru"), "nplurals=3; plural=n==1 ? 2 : \"\n\"n<5 ? 1 : 0;", 1)
	checkCatalogs(t, Gettext, []catalogCase{
		{name: "three forms", target: "ru", model: russian, source: files + empty, want: poHeaderFor("ru") + files + three},
		{name: "one is also for 21", target: "ru", model: russian, source: one + empty, want: poHeaderFor("ru") + one + three},
		{name: "one is only for 1", target: "de", source: one + empty, want: poHeaderFor("de") + one + "msgstr[0] \"ONE FILE\"\nmsgstr[1] \"%d FILES\"\n"},
		{name: "one form", target: "ja", source: files + empty, want: poHeaderFor("ja") + files + "msgstr[0] \"%d FILES\"\n"},
		{
			name: "the file's own formula", target: "ru", model: russian,
			source: ownFormula + files + "msgstr[0] \"\"\nmsgstr[1] \"%d штуки\"\n",
			want:   ownFormula + files + "msgstr[0] \"%d файлов\"\nmsgstr[1] \"%d штуки\"\nmsgstr[2] \"%d файл\"\n",
		},
	})
}

func TestGettextHeader(t *testing.T) {
	const entry = "\n#, fuzzy\nmsgid \"1\"\nmsgstr \"1\"\n"
	checkCatalogs(t, Gettext, []catalogCase{
		{name: "a template", target: "pt-BR", source: `#, fuzzy
msgid ""
msgstr ""
"Language-Team: LANGUAGE <LL@li.org>\n"
"Language: \n"
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; "
"plural=EXPRESSION;\n"
` + entry, want: `#, fuzzy
msgid ""
msgstr ""
"Language-Team: LANGUAGE <LL@li.org>\n"
"Language: pt_BR\n"
"Content-Type: text/plain; charset=UTF-8\n"
"Plural-Forms: nplurals=2; plural=(n > 1);\n"
` + entry},
		{name: "a region, and missing lines", target: "pt", source: "msgid \"\"\nmsgstr \"Language: pt_PT\"\n" + entry, want: `msgid ""
msgstr "Language: pt_PT"
"\nPlural-Forms: nplurals=2; plural=(n != 1);\n"
"Content-Type: text/plain; charset=UTF-8\n"
` + entry},
	})
	if Gettext.DeclaredEncoding(strings.Replace(poHeaderFor("de"), "UTF-8", "ISO-8859-1", 1)) == nil {
		t.Error("the header's charset is ignored")
	}
}

func TestGettextErrors(t *testing.T) {
	const plurals = "msgid \"a\"\nmsgid_plural \"b\"\nmsgstr[0] \"c\"\n"
	checkCatalogErrors(t, Gettext, map[string]string{
		"\nHello":                           "line 2: not a valid PO file: expected msgid",
		"msgid \"a\"\n\nmsgid \"b\"":        "line 3: not a valid PO file: expected msgstr",
		"msgid \"a\"\nmsgstr \"b\nmsgid \"": "line 2: not a valid PO file: a string has no closing quote",
		"msgid \"a\\":                       "line 1: not a valid PO file: a backslash",
		plurals + "msgstr[2] \"\"":          "line 4: not a valid PO file: expected msgstr[1]",
		poHeaderFor("fr") + plurals:         "line 9: the file already has translations into fr",

		strings.Replace(poHeaderFor("de"), "!= 1", "!=", 1) + plurals: "line 4: Plural-Forms: the formula is malformed",
	})
}
