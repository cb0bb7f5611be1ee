package document

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tarry/tarry/internal/texttest"
)

// shout translates a sentence into capitals, and leaves its tags alone.
func shout(sentence string) string {
	var b strings.Builder
	end := 0
	for tag := range Tags(sentence) {
		b.WriteString(strings.ToUpper(sentence[end:tag.Start]) + tag.Of(sentence))
		end = tag.End
	}
	return b.String() + strings.ToUpper(sentence[end:])
}

// A tracedFile is a source and its translation by shout.
type tracedFile struct {
	options      Options
	doc          *Document
	translations []string
	written      string
}

func newTracedFile(t rapid.TB, format Format, source string) tracedFile {
	t.Helper()
	f := tracedFile{options: Options{Format: format, File: true, Source: "en", Target: "de"}}
	var err error
	f.doc, err = Parse(source, f.options)
	if err != nil {
		t.Fatal(err)
	}
	for _, sentence := range f.doc.Sentences() {
		f.translations = append(f.translations, shout(sentence))
	}
	f.written = f.doc.Join(f.translations)
	return f
}

// edit replaces the first of each old text in the translation.
func (f tracedFile) edit(t *testing.T, oldAndNew ...string) string {
	t.Helper()
	edited := f.written
	for pair := range slices.Chunk(oldAndNew, 2) {
		if !strings.Contains(edited, pair[0]) {
			t.Fatalf("%q is not in\n%s", pair[0], edited)
		}
		edited = strings.Replace(edited, pair[0], pair[1], 1)
	}
	return edited
}

func (f tracedFile) trace(edited string) (Edits, error) {
	return f.doc.Trace(f.options, f.translations, nil, edited)
}

func textsOf(edits Edits) (texts []string) {
	for _, i := range slices.Sorted(maps.Keys(edits.Corrections)) {
		texts = append(texts, edits.Corrections[i])
	}
	return texts
}

const (
	tracedCues = "1\n00:00:01,000 --> 00:00:02,000\nPlease turn\n\n2\n00:00:02,000 --> 00:00:03,000\nthe lights off.\n\n" +
		"3\n00:00:09,000 --> 00:00:10,000\n<i>Good night.</i>\n"
	tracedPO = "#: a.c:1\nmsgid \"Open the door\"\nmsgstr \"\"\n\n#, c-format\nmsgid \"Move %s to %d\"\nmsgstr \"\"\n\n" +
		"#, c-format\nmsgid \"%d file\"\nmsgid_plural \"%d files\"\nmsgstr[0] \"\"\nmsgstr[1] \"\"\n\n#, c-format\nmsgid \"%s\"\nmsgstr \"\"\n"
	tracedXLIFF = `<xliff version="1.2"><file original="a" source-language="en"><body>
<trans-unit id="1"><source>Open <g id="b">the door</g> now</source></trans-unit>
<trans-unit id="2"><source>Close it</source></trans-unit>
</body></file></xliff>`
	tracedXLIFF2 = `<xliff version="2.0" srcLang="en"><file id="f">
<unit id="1"><segment><source>Close it</source></segment></unit>
</file></xliff>`
	tracedAndroid = "<resources>\n<string name=\"a\">Hello %1$s.\\nSee you.</string>\n<string name=\"b\">Save</string>\n</resources>\n"
)

func TestTraceFindsCorrections(t *testing.T) {
	type list = []string
	for _, c := range []struct {
		name   string
		format Format
		source string
		edit   list
		want   list
	}{
		{"no change", Text, "One. Two.\n", nil, nil},
		{"a word", Text, "One is here. Two is there.\n", list{"THERE", "dort"}, list{"TWO IS dort."}},
		{"a first word", Text, "One. Two.", list{"TWO", "Und TWO"}, list{"Und TWO."}},
		{"neighbours", Text, "The cat sat. The dog ran.", list{"THE CAT SAT. THE DOG RAN.", "Da sitzt THE DOG nicht! Er lief."}, list{"Da sitzt THE DOG nicht!", "Er lief."}},
		{"one sentence into two", Text, "I came and I saw. Then I left.", list{" AND I", ". Ich"}, list{"I CAME. Ich SAW."}},
		{"lines with no full stops", Text, "Milk\nEggs\nTea\n", list{"MILK\nEGGS", "Die Milch\nDie Eier"}, list{"Die Milch", "Die Eier"}},
		{"a full stop dropped", Text, "One.\nTwo.\n", list{"ONE.", "Eins"}, list{"Eins"}},
		{"only wrapping", Text, "One is here. Two is\nthere.", list{"ONE IS HERE. TWO IS\n", "ONE\nIS HERE.\nTWO IS "}, nil},
		{"a last line end", Text, "One.", list{"ONE.", "Eins.\n"}, list{"Eins."}},
		{"no spaces", Text, "今日は晴れです。明日は雨です。", list{"雨", "雪"}, list{"明日は雪です。"}},

		{"links swapped", Markdown, "See [one](a) and [two](b).", list{"[ONE](a) AND [TWO](b)", "[zwei](b) vor [eins](a)"}, list{"SEE <g2>zwei</g2> vor <g1>eins</g1>."}},
		{"styles and code", Markdown, "Use *a **big** one* in `x_y` now.", list{"**BIG** ONE*", "ein_Wort **groß**.*", "NOW", "2 * 3"}, list{"USE <g1>A ein_Wort <g2>groß</g2>.</g1> IN {3} 2 * 3."}},
		{"escapes", Markdown, "Press it.", list{"IT", `\*a\* &auml; b[0]`}, list{"PRESS *a* ä b[0]."}},
		{"a heading", Markdown, "# First steps\n\nGo.\n", list{"FIRST STEPS", "Erste Schritte"}, list{"Erste Schritte"}},
		{"a link that is its own label", Markdown, "See [the guide] now.\n\n[the guide]: a.md\n", list{"THE GUIDE", "die Hilfe"}, list{"SEE <g1>die Hilfe</g1> NOW."}},
		{"a list", Markdown, "- One - two\n- Three\n\n1. Four.\n2. Five.\n", list{"ONE - TWO", "Eins", "FIVE", "z. B. fünf"}, list{"Eins", "z. B. fünf."}},
		{"a table", Markdown, "| a cat | a dog |\n|---|---|\n| yes | no |\n", list{"NO", `nein \| nie`}, list{"nein | nie"}},
		{"a wrapped quote", Markdown, "> One is\n> here now.\n", list{"ONE IS\n> HERE", "Eins\n> ist\n> hier"}, list{"Eins ist hier NOW."}},
		{"front matter", Markdown, "---\ntitle: My page\n---\n\nGo.\n", list{"MY PAGE", `"Seite: eins"`}, list{"Seite: eins"}},
		{"a component", MDX, "<Tip>\n\nUse {props.name} now.\n\n</Tip>\n", list{"NOW", "jetzt"}, list{"USE {1} jetzt."}},

		{"an entity", HTML, "<p>Fish <b>and</b> chips.</p>", list{"CHIPS", "Q &amp; A > B"}, list{"FISH <g1>AND</g1> Q & A > B."}},
		{"a line break", HTML, "<p>I went to the<br>big house.</p>", list{"HOUSE", "Haus"}, list{"I WENT TO THE BIG Haus."}},
		{"an attribute", HTML, `<p>See <img alt="a cat"> here.</p>`, list{"A CAT", "die &#34;Katze&#34;"}, list{`die "Katze"`}},
		{"an attribute and its sentence", HTML, `<p>See <a title="my map">it</a> here.</p>`, list{"MY MAP", "Karte", "HERE", "hier"}, list{"SEE <g1>IT</g1> hier.", "Karte"}},

		{"across cues", SRT, tracedCues, list{"PLEASE", "Bitte", "OFF", "aus", "NIGHT", "Nacht"}, list{"Bitte TURN THE LIGHTS aus.", "GOOD Nacht."}},
		{"a cue", WebVTT, "WEBVTT\n\n00:01.000 --> 00:02.000\nFish and chips.\n", list{"AND", "&amp;"}, list{"FISH & CHIPS."}},

		{"a value", JSON, `{"save": "Save", "open": "Open {name}"}`, list{`"SAVE"`, `"save \"it\" f\u00fcr"`, "OPEN {name}", "{name} öffnen"}, list{`save "it" für`, "{1} öffnen"}},
		{"another message's word", JSON, `{"a": "Cancel", "b": "Abort"}`, list{"ABORT", "Ende", "CANCEL", "ABORT"}, list{"ABORT", "Ende"}},
		{"a branch", ARB, `{"n": "{n, plural, one {One cat} other {Many cats}}"}`, list{"MANY CATS", "Viele Katzen"}, list{"Viele Katzen"}},
		{"a plain value", YAML, "a: Save it\nb: Open it\n", list{"SAVE IT", "'Achtung: speichern'", "OPEN IT", "Öffnen"}, list{"Achtung: speichern", "Öffnen"}},
		{"a folded value", YAML, "a: >\n  Save it now\n  or later.\n", list{"SAVE", "Sichere"}, list{"Sichere IT NOW OR LATER."}},
		{"a string", Android, tracedAndroid, list{"SEE YOU", `Wie geht\'s`, ">SAVE", ">Speichern"}, list{"Wie geht's.", "Speichern"}},

		{"a wrapped msgstr", Gettext, tracedPO, list{`msgstr "OPEN THE DOOR"`, "msgstr \"\"\n\"Öffne die \"\n\"\\\"Tür\\\"\""}, list{`Öffne die "Tür"`}},
		{"numbered arguments", Gettext, tracedPO, list{"MOVE %s TO %d", "Nach %2$d kommt %1$s"}, list{"Nach {2} kommt {1}"}},
		{"a count", Gettext, tracedPO, list{"%d FILES", "%d Dateien"}, list{"13 Dateien"}},
		{"a target", XLIFF, tracedXLIFF, list{"THE DOOR</g> NOW", "die Tür</g> > A &amp; B"}, list{"OPEN <g1>die Tür</g1> > A & B"}},
	} {
		t.Run(string(c.format)+"/"+c.name, func(t *testing.T) {
			f := newTracedFile(t, c.format, c.source)
			edited := f.edit(t, c.edit...)
			for _, lineEnd := range []string{"\n", "\r\n"} {
				edits, err := f.trace(strings.ReplaceAll(edited, "\n", lineEnd))
				if err != nil || !slices.Equal(textsOf(edits), c.want) || len(edits.Marks) > 0 {
					t.Errorf("with %q: got %q, %v, %v; want %q", lineEnd, textsOf(edits), edits.Marks, err, c.want)
				}
			}
		})
	}
}

func TestTraceRefusesWhatItWouldLose(t *testing.T) {
	const page = "# Title\n\nOne is here. Two is [there](a).\n\n```py\nif x:\n  go()\n```\n\nThree.\n"
	type list = []string
	for _, c := range []struct {
		name   string
		format Format
		source string
		edit   list
		want   string
	}{
		{"a paragraph", Text, "One.\n\nTwo.\n", list{"TWO.", "TWO.\n\nNeu."}, "line 5: a sentence, a line"},
		{"a paragraph between", Text, "One.\n\nTwo.\n", list{"TWO.", "Neu.\n\nTWO."}, "a sentence, a line"},
		{"a sentence", Text, "One. Two.\n", list{"ONE.", "ONE. Neu."}, "line 1: a sentence, a line"},
		{"a sentence removed", Text, "Go.\n\nOne. Two. Three.\n", list{"TWO. ", ""}, "line 3: a sentence has been removed"},
		{"sentences joined", Text, "One is. Two is.\n", list{"IS. TWO", "IS, zwei"}, "line 1: a sentence has been removed"},
		{"a paragraph's end removed", Text, "One. Two.\n\nThree.\n", list{" TWO.", ""}, "line 1: a sentence has been removed"},
		{"a list sorted", Markdown, "Go.\n\n- Tree\n- Horse\n- Apple\n", list{"APPLE", "TREE", "TREE", "APPLE"}, "line 3: a sentence has been removed, moved"},
		{
			"joined and split", Text, "It rains. We stay home. We read books, and drink tea.\n",
			list{"RAINS. WE", "RAINS, so we", ", AND", ". We"},
			"line 1: a sentence has been removed, moved or joined",
		},
		{"all removed", Text, "One.\n", list{"ONE.\n", ""}, "line 1: a sentence has been removed"},
		{"code", Markdown, page, list{"go()", "stop()"}, "line 9: something other"},
		{"code's indentation", Markdown, page, list{"  go()", "    go()"}, "line 9: something other"},
		{"a link's target", Markdown, page, list{"(a)", "(b)"}, "line 5: a sentence has gained or lost"},
		{"a style", Markdown, page, list{"THREE", "**Drei**"}, "line 12: a sentence has gained or lost"},
		{"a code span", Markdown, "Run it now.", list{"IT", "`es`"}, "line 1: a sentence has gained or lost"},
		{"an element around all", HTML, "<p>One.</p>", list{"ONE.", "<b>Eins.</b>"}, "line 1: a sentence has gained or lost"},
		{"a heading's level", Markdown, page, list{"# TITLE", "## TITLE"}, "line 1: something other"},
		{"a list item", Markdown, "One is here\n", list{"IS HERE", "ist\n- hier"}, "line 1: a sentence has gained or lost"},
		{"an element", HTML, "<p>One.</p>\n<p>Two is.</p>", list{"IS", "<i>ist</i>"}, "line 2: a sentence has gained or lost"},
		{"an attribute", HTML, `<p>See <img alt="a cat"> here.</p>`, list{`A CAT"`, `Katze" class="x"`}, "line 1: a sentence has gained or lost"},
		{"a timing", SRT, tracedCues, list{"00:00:10,000", "00:00:11,000"}, "line 10: something other"},
		{"a timing in a sentence", SRT, tracedCues, list{"00:00:03,000", "00:00:04,000"}, "line 3: a line break or a timing"},
		{"a key", JSON, "{\n\"a\": \"Save\"\n}", list{`"SAVE"`, "\"Sichern\",\n\"b\": \"Neu\""}, "line 2: "},
		{"bad syntax", JSON, "{\n\"a\": \"Save\"\n}", list{`"SAVE"`, `"SA"VE"`}, "line 2: "},
		{"a variable", JSON, `{"a": "Open {name} now"}`, list{"{name}", "es"}, "line 1: a sentence has gained or lost"},
		{"a comment", YAML, "a: Save it\n", list{"SAVE IT", "Sichern # Anna"}, "line 1: a sentence has gained or lost"},
		{"a comment", Gettext, tracedPO, list{"#: a.c", "# Anna\n#: a.c"}, "something other"},
		{"a directive", Gettext, tracedPO, list{"MOVE %s", "%x MOVE %s"}, "a sentence has gained or lost"},
		{"the count's sample", Gettext, tracedPO, list{"%d FILES", "13 von %d"}, "a sentence has gained or lost"},
		{"a code", XLIFF, tracedXLIFF, list{"CLOSE IT", `Zu <x id="9"/> damit`}, "line 3: a sentence has gained or lost"},
	} {
		t.Run(string(c.format)+"/"+c.name, func(t *testing.T) {
			f := newTracedFile(t, c.format, c.source)
			edited := strings.ReplaceAll(f.edit(t, c.edit...), "\n", "\r\n")
			if edits, err := f.trace(edited); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %q, %v; want an error with %q", textsOf(edits), err, c.want)
			}
		})
	}
}

func TestTraceKeepsReviewMarks(t *testing.T) {
	type list = []string
	for _, c := range []struct {
		name   string
		format Format
		source string
		edit   list
		want   list
	}{
		{"corrected and approved", Gettext, tracedPO, list{"#, fuzzy\n", "", "OPEN THE DOOR", "Tür auf"}, list{"Tür auf"}},
		{"only approved", Gettext, tracedPO, list{"#, fuzzy, c-format", "#, c-format"}, list{"MOVE {1} TO {2}"}},
		{"no prose", Gettext, tracedPO, list{"#, fuzzy, c-format\nmsgid \"%s\"", "#, c-format\nmsgid \"%s\""}, nil},
		{"a stamp", Gettext, tracedPO, list{`"Language: de\n"`, "\"Language: de\\n\"\n\"X-Generator: Poedit\\n\""}, nil},
		{"a state", XLIFF, tracedXLIFF, list{`state="needs-review-translation" state-qualifier="mt-suggestion"`, `state="final"`}, list{"OPEN <g1>THE DOOR</g1> NOW"}},
		{"an approval", XLIFF, tracedXLIFF, list{`id="2"`, `id="2" approved="yes"`, "CLOSE IT", "Zu"}, list{"Zu"}},
		{"a rejection", XLIFF, tracedXLIFF, list{"needs-review-translation", "needs-translation"}, nil},
		{"a segment", XLIFF, tracedXLIFF2, list{`state="translated"`, `state="reviewed"`}, list{"CLOSE IT"}},
	} {
		t.Run(string(c.format)+"/"+c.name, func(t *testing.T) {
			f := newTracedFile(t, c.format, c.source)
			edited := f.edit(t, c.edit...)
			edits, err := f.trace(strings.ReplaceAll(edited, "\n", "\r\n"))
			if err != nil || !slices.Equal(textsOf(edits), c.want) {
				t.Fatalf("got %q, %v; want %q", textsOf(edits), err, c.want)
			}
			for i, text := range edits.Corrections {
				f.translations[i] = text
			}
			if got := edits.Marks.Apply(c.format, f.doc.Join(f.translations)); got != edited {
				t.Errorf("with the marks it is\n%s\nwant\n%s", got, edited)
			}

			again, err := f.doc.Trace(f.options, f.translations, edits.Marks, edited)
			if err != nil || len(again.Corrections) > 0 || !maps.Equal(again.Marks, edits.Marks) {
				t.Errorf("a second trace gives %v, %v; want the same marks and no correction", again, err)
			}
		})
	}
}

func TestAReviewMarkEndsWithItsTranslation(t *testing.T) {
	f := newTracedFile(t, Gettext, tracedPO)
	edits, err := f.trace(f.edit(t, "#, fuzzy\n", ""))
	f.translations[0] = "Anders"
	joined := f.doc.Join(f.translations)
	if got := edits.Marks.Apply(Gettext, joined); err != nil || len(edits.Marks) != 1 || got != joined {
		t.Errorf("got %v, %v, and\n%s\nwant the flag back", edits, err, got)
	}
}

func TestALongIDIsNotCopiedForEachXLIFFUnit(t *testing.T) {
	const units, idBytes = 1000, 100_000
	marksUnder := func(id string) (marks []reviewMark, allocated int) {
		source := `<xliff version="1.2"><file><body><group id="` + id + `">` +
			strings.Repeat(`<trans-unit id="1"><source>a</source><target>b</target></trans-unit>`, units) + "</group></body></file></xliff>"
		allocated = texttest.Allocated(func() { marks = xliffReviewMarks(source) })
		return marks, allocated
	}
	long := strings.Repeat("x", idBytes)
	_, withShort := marksUnder("x")
	first, withLong := marksUnder(long + "1")
	second, _ := marksUnder(long + "2")
	if withLong-withShort > 50*idBytes {
		t.Errorf("the long id took %d bytes", withLong-withShort)
	}
	if len(first) != 2*units || first[0].message == second[0].message {
		t.Errorf("there are %d marks, or two groups share theirs", len(first))
	}
}

// Whatever sentences are rewritten, with words that their neighbours have too, the trace finds exactly those.
func TestTraceUndoesJoin(t *testing.T) {
	sources := map[Format]string{
		Text:     "One is here. Two is\nthere. Three is not.\n\nFour is.\n",
		Markdown: "# One\n\nTwo is *here*. Three is\n[there](a) now. Four is `not` in.\n\n- Five is.\n- Six is.\n",
		HTML:     "<h1>One</h1>\n<p>Two is <b>here</b> now. Three <img alt=\"Four\"> is.</p>\n",
		JSON:     `{"a": "One is. Two is.", "b": "Three {n} is", "c": "Four"}`,
		YAML:     "a: One is\nb: \"Two is. Three is.\"\n",
		SRT:      tracedCues, Gettext: tracedPO, XLIFF: tracedXLIFF, Android: tracedAndroid,
	}
	word := rapid.SampledFrom([]string{"IS", "TWO", "HERE", "der", "Tür", "a&b", "l'eau", `"x"`, "3,", "a_b"})
	rapid.Check(t, func(t *rapid.T) {
		format := rapid.SampledFrom(slices.Sorted(maps.Keys(sources))).Draw(t, "format")
		f := newTracedFile(t, format, sources[format])
		corrected := slices.Clone(f.translations)
		for i, old := range corrected {
			words := strings.Fields(old)
			for n, w := range words {
				stem := strings.TrimSuffix(w, ".")
				if !strings.ContainsAny(w, "<{0123456789") && rapid.Bool().Draw(t, "changes") {
					words[n] = "Neu " + strings.Join(rapid.SliceOfN(word, 0, 2).Draw(t, "words"), " ") + " da" + w[len(stem):]
				}
			}
			corrected[i] = strings.Join(strings.Fields(strings.Join(words, " ")), " ")
		}
		edited := f.doc.Join(corrected)
		edits, err := f.trace(edited)
		got := slices.Clone(f.translations)
		for i, text := range edits.Corrections {
			got[i] = text
		}
		if err != nil || !slices.Equal(got, corrected) {
			t.Fatalf("got %q, %v; want %q from\n%s", got, err, corrected, edited)
		}
	})
}

// Whatever bytes are changed, a trace that succeeds has lost none of the letters.
func TestTraceNeverLosesText(t *testing.T) {
	sources := map[Format]string{
		Text: "One is here. Two is\nthere.\n\nFour\n", Markdown: "# One\n\nTwo *is* [here](a).\n\n    code\n\n- Three\n",
		HTML: "<p class=a>One <img alt=\"Two\"> is.</p>", JSON: `{"a": "One {n}. Two", "b": 1}`, YAML: "a: One\nb: |\n  Two.\n",
		SRT: tracedCues, Gettext: tracedPO, XLIFF: tracedXLIFF, Android: tracedAndroid,
	}
	countAdded := func(s string) int { return strings.Count(s, "Ж") }
	rapid.Check(t, func(t *rapid.T) {
		format := rapid.SampledFrom(slices.Sorted(maps.Keys(sources))).Draw(t, "format")
		f := newTracedFile(t, format, sources[format])
		edited := f.written
		for range rapid.IntRange(1, 2).Draw(t, "edits") {
			runes := []rune(edited)
			start := rapid.IntRange(0, len(runes)).Draw(t, "start")
			end := min(start+rapid.IntRange(0, 6).Draw(t, "length"), len(runes))
			edited = string(runes[:start]) + rapid.StringOfN(rapid.RuneFrom([]rune("ЖЖЖ .\n\"<*\\")), 0, 3, -1).Draw(t, "text") + string(runes[end:])
		}
		edits, err := f.trace(edited)
		if err != nil {
			return
		}
		for i, text := range edits.Corrections {
			f.translations[i] = text
		}
		if kept := edits.Marks.Apply(format, f.doc.Join(f.translations)); countAdded(kept) != countAdded(edited) {
			t.Fatalf("the edit\n%s\nbecame\n%s", edited, kept)
		}
	})
}

func TestTraceHandlesALargeRepetitiveFile(t *testing.T) {
	f := newTracedFile(t, Text, strings.Repeat("The same line again.\n\n", 5000))
	edited := "Erste " + strings.TrimSuffix(f.written, "AGAIN.\n\n") + "zuletzt.\n"
	edits, err := f.trace(edited)
	if got := fmt.Sprint(edits.Corrections); err != nil || got != "map[0:Erste THE SAME LINE AGAIN. 4999:THE SAME LINE zuletzt.]" {
		t.Errorf("got %.200s, %v", got, err)
	}
}
