package openai

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tarry/tarry/internal/text"
	"github.com/tarry/tarry/worker"
)

func resultFor(source, target, answer string) worker.Result {
	var reply choice
	reply.Message.Content = answer
	return resultOf(worker.Item{Source: "en", Target: target, Text: source}, reply)
}

var wrappedAnswers = []string{
	" Guten Tag.\r\n",
	`"Guten Tag."`,
	`"Guten Tag.`,
	`"Guten Tag".`,
	"„Guten Tag.“",
	"« Guten Tag. »",
	"'Guten Tag.'",
	"**Guten Tag.**",
	"`Guten Tag.`",
	"```\nGuten Tag.\n```",
	"Here you go:\n```text\nGuten Tag.\n```\nAnything else?",
	"German: Guten Tag.",
	"**Deutsch:** Guten Tag.",
	"Übersetzung: „Guten Tag.“",
	`Sure! Here is the translation: "Guten Tag."`,
	"Sure!\n\nHere's the German translation:\n\n**\"Guten Tag.\"**\n\n---\n\nNote: this is formal.\n\nIt suits strangers.",
	"Of course, here is the translation.\nGuten Tag.",
	"Auf Deutsch heißt das:\nGuten Tag.",
	"Voici la traduction :\n\n> Guten Tag.\n\nRemarque : c'est poli.",
	"Hier ist die Übersetzung:\n»Guten Tag.«\nHinweis: Das ist förmlich.",
	"以下是翻译：\n「Guten Tag.」\n注：很正式。",
	"Вот перевод:\nGuten Tag.",
	"German translation: Guten Tag.",
	"Hier ist die Übersetzung:\n\n**Deutsch:**\nGuten Tag.",
	"## Translation\nGuten Tag.\n(This is formal.)",
	"Guten Tag. (Note: this is formal.)",
	"Guten Tag.\n\nLet me know if you need more!",
	"Guten\nTag.",
	"English: Good day.\nGerman: Guten Tag.",
	"Good day.\n\nGerman: Guten Tag.",
	`"Good day" in German is "Guten Tag."`,
	"<think>\nThe user says: hello.\n</think>\n\nGuten Tag.",
	"The user greets.</think>Guten Tag.",
	"[THINK]Hm.[/THINK]Guten Tag.",
}

func TestWhatSurroundsATranslationIsRemoved(t *testing.T) {
	for _, answer := range wrappedAnswers {
		if got := resultFor("Good day.", "de", answer); got.Text != "Guten Tag." || got.Err != nil || got.Warnings != nil {
			t.Errorf("%q gives %+v", answer, got)
		}
	}
}

func TestWhatTheSourceHasIsKept(t *testing.T) {
	for _, c := range []struct{ source, answer, want string }{
		{source: `"Good day."`, answer: "„Guten Tag.“"},
		{source: `'Good day.'`, answer: `"Guten Tag."`},
		{source: `"Good day`, answer: `"Guten Tag`},
		{source: `"Good day`, answer: "„Guten Tag“"},
		{source: `He said "hello`, answer: "„Hallo, sagte er“"},
		{source: `Press "A" or "B"`, answer: "„A“ oder „B“"},
		{source: `"OK" means "OK"`, answer: `"OK" heißt "OK"`},
		{source: "Translation: done", answer: "Übersetzung: fertig"},
		{source: "The translation follows – read it.", answer: "Die Übersetzung folgt: Lies sie."},
		{source: "German: a language", answer: "Deutsch: eine Sprache"},
		{source: "He said no.", answer: "Er sagte: nein."},
		{source: "Note: it is hot.", answer: "Note: es ist heiß."},
		{source: "Ingredients:", answer: "Zutaten:"},
		{source: "Sure!", answer: "Sure!"},
		{source: "(See below.)", answer: "(Siehe unten.)"},
		{source: "Hot (literally)", answer: "Heiß (literally)"},
		{source: "*Sigh*", answer: "*Seufz*"},
		{source: "Use </think> here.", answer: "Nimm </think> hier."},
		{source: "The screen has 5 inches", answer: `Der Bildschirm hat 5"`},
		{source: "The interpreter said no.", answer: "Der Übersetzer sagte: nein."},
		{source: "Note that it is hot.", answer: "Sure!\n\nHinweis: Es ist heiß.", want: "Hinweis: Es ist heiß."},
		{source: "Tolstoy, in Maude's version", answer: "Tolstoi (translated by Maude)"},
		{source: "Hot, note: do not touch", answer: "Heiß (Hinweis: nicht berühren)"},
		{source: "I'm sorry, I can't help.", answer: "Es tut mir leid, ich kann nicht helfen."},
		{source: "Hot (really)", answer: "Heiß\n(wirklich)", want: "Heiß (wirklich)"},
		{source: "Hot, note: do not touch", answer: "Heiß,\nHinweis: nicht berühren", want: "Heiß, Hinweis: nicht berühren"},
		{source: "Translation: done", answer: "Übersetzung:\nfertig", want: "Übersetzung: fertig"},
		{source: "German:", answer: "Deutsch:\n\nNote: a language.", want: "Deutsch:"},
		{source: "X1", answer: "X1"},
		{source: `"Good day."`, answer: `"„Guten Tag.“"`, want: "„Guten Tag.“"},
		{source: "It's the dogs' bowl.", answer: `"Wie geht's dem Napf."`, want: "Wie geht's dem Napf."},
		{source: "Status: done", answer: "German: Stand: fertig", want: "Stand: fertig"},
		{source: "He said: go.", answer: "Er sagte:\nGeh.", want: "Er sagte: Geh."},
		{source: "He said: go.", answer: "Here you go:\nEr sagte: Geh.", want: "Er sagte: Geh."},
		{source: "Ingredients:", answer: "Translation:\nZutaten:", want: "Zutaten:"},
		{source: "Ingredients:", answer: "Zutaten:\n\nNote: a plural.", want: "Zutaten:"},
		{source: "Note: it is hot.", answer: "Translation:\nNote: es ist heiß.", want: "Note: es ist heiß."},
		{source: "(See below.)", answer: "Auf Deutsch:\n(Siehe unten.)", want: "(Siehe unten.)"},
		{source: "a <|b|>", answer: "ein <\u2060|b|>", want: "ein <|b|>"},
	} {
		want := c.want
		if want == "" {
			want = c.answer
		}
		if got := resultFor(c.source, "de", c.answer); got.Text != want || got.Err != nil || got.Warnings != nil {
			t.Errorf("for %q, %q gives %+v; want %q", c.source, c.answer, got, want)
		}
	}
}

func TestAnAnswerWithNoTranslationIsAnError(t *testing.T) {
	for answer, want := range map[string]error{
		"": errEmpty, " \n": errEmpty, `""`: errEmpty, "Here is the translation:": errEmpty,
		"<think>Hm.</think>": errEmpty, "<think>Hm, Guten Tag.": errEmpty,
		"I'm sorry, but I can't assist with that.":           errRefused,
		"I can't translate this, because:\n\nIt is rude.":    errRefused,
		"I cannot translate this text.":                      errRefused,
		"As an AI language model, I am unable to help here.": errRefused,
	} {
		if got := resultFor("Good day.", "de", answer); !errors.Is(got.Err, want) || got.Text != "" {
			t.Errorf("%q gives %+v, want %v", answer, got, want)
		}
	}
}

func TestADoubtfulAnswerHasAWarning(t *testing.T) {
	for _, c := range []struct{ source, target, answer, want string }{
		{"Ich kann nicht helfen.", "en-GB", "I can't help.", "I can't help."},
		{"Good day.", "de", "Guten Tag.\n\nDas ist förmlich.", "Guten Tag."},
		{"Good day.", "de", "Guten Tag.\nDas ist förmlich.", "Guten Tag. Das ist förmlich."},
		{"Good day.", "de", "Guten Tag.\n\nExample:\n```\nhello\n```", "Guten Tag."},
		{"Good day.", "de", "# Guten Tag.\n\nThis is a greeting.", "# Guten Tag."},
		{"Good day.", "de", "Bitte sehr:\n\nGuten Tag.", "Guten Tag."},
		{"He said no.", "de", "Er sagte:\nNein.", "Nein."},
		{"Okay, let's go.", "de", "Okay.\nGehen wir.", "Okay. Gehen wir."},
		{"Klar!", "en", "Sure!\n\nThis is informal.", "Sure!"},
		{"Danke, hoffentlich geht es.", "en", "Thanks.\nI hope it works.", "Thanks. I hope it works."},
		{"Översättningen säger nej.", "en", "The translation says: no.", "no."},
		{"In German it is Hund.", "de", "Auf Deutsch: Hund.", "Auf Deutsch: Hund."},
		{"Translation: done", "de", "Hier ist die Übersetzung:\n\n„Übersetzung: fertig“", "Übersetzung: fertig"},
		{"Översättning – Anna", "de", "Übersetzung: Anna", "Übersetzung: Anna"},
		{"Note: it is hot.", "de", "Bitte sehr:\nHinweis: Es ist heiß.", "Hinweis: Es ist heiß."},
		{"Tarry", "de", "Tarry\n\nThis is a name.", "Tarry"},
		{"Ingredients:", "de", "Zutaten:\n\nThis heads a recipe.", "Zutaten:"},
	} {
		if got := resultFor(c.source, c.target, c.answer); got.Text != c.want || len(got.Warnings) != 1 {
			t.Errorf("%q gives %+v, want %q with a warning", c.answer, got, c.want)
		}
	}
}

func TestAnApologyIsATranslation(t *testing.T) {
	for _, answer := range []string{"I'm sorry.", "I'm sorry, but I can't come."} {
		if got := resultFor("Es tut mir leid.", "en", answer); got.Text != answer || got.Err != nil || got.Warnings != nil {
			t.Errorf("%q gives %+v", answer, got)
		}
	}
}

func FuzzAnswer(f *testing.F) {
	for _, answer := range wrappedAnswers {
		f.Add("Good day.", answer)
	}
	f.Fuzz(func(t *testing.T, source, answer string) {
		if !utf8.ValidString(answer) {
			return // The JSON decoder has replaced such bytes.
		}
		got := resultFor(source, "de", answer)
		if (got.Text == "") != (got.Err != nil) || len(got.Text) > len(answer) || !utf8.ValidString(got.Text) || strings.ContainsAny(got.Text, text.LineBreaks) {
			t.Errorf("got %+v", got)
		}
	})
}
