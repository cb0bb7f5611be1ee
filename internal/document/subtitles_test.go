package document

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/text"
	"github.com/tarry/tarry/internal/texttest"
)

// film returns WebVTT, which is also read as SRT, with a cue for each text and no pause between them.
func film(texts ...string) string {
	s := "WEBVTT\n"
	for i, words := range texts {
		s += fmt.Sprintf("\n%d\n%02d:00.000 --> %02d:00.000\n%s\n", i+1, i, i+1, words)
	}
	return s
}

func TestWhichCuesShareASentence(t *testing.T) {
	for _, c := range []struct{ source, want string }{
		{film("Please turn", "the lights off."), "Please turn the lights off."},
		{film("Hello. We went to the", "Louvre, and then,", "I think, home. Bye."), "Hello.|We went to the Louvre, and then, I think, home.|Bye."},
		{film("I was going...", "...to the shop.", "Well...", "Never mind."), "I was going to the shop.|Well...|Never mind."},
		{film("<i>Please</i>\n<i>turn</i>", "{\\an8}<i>the <b>lights</b> off.</i>"), "Please turn the <g1>lights</g1> off."},
		{film("<v Ann>Please turn", "<v Ann>it off", "<v Bob>if you can"), "Please turn it off|if you can"},
		{film("今日は、", "晴れです。"), "今日は、晴れです。"},
		{film("- Why?\n- Because the", "door is open", "- no"), "Why?|Because the door is open|no"},
		{film("<c.red>Please turn</c>", "<c.blue>not now</c>"), "Please turn|not now"},
		{film("Three years later", "What is it?", "[door slams]", "oh no"), "Three years later|What is it?|[door slams]|oh no"},
		{film("Please <00:00.500>turn", "it off."), "Please <x1/>turn|it off."},
		{film(strings.Fields("a b c d e f g h i j, k")...), "a b c d e f|g h i j,|k"},
		{strings.Replace(film("Please turn", "it off."), "\n01:00.000", "\n01:02.100", 1), "Please turn|it off."},
		{strings.Replace(film("Please turn", "it off."), "\n01:00.000", "\n00:59.000", 1), "Please turn|it off."},
	} {
		if _, got := translated(t, c.source, Options{Format: WebVTT}, unchanged); strings.Join(got, "|") != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
	if _, got := translated(t, film("Please turn", "it off."), Options{Format: SRT, Lines: true}, unchanged); len(got) != 2 {
		t.Errorf("with Lines: %q", got)
	}
}

func TestATranslationIsSharedOutOverItsCues(t *testing.T) {
	for _, c := range []struct{ source, translation, want string }{
		{film("Please turn", "the lights off."), "Bitte schalte das Licht aus.", film("Bitte schalte", "das Licht aus.")},
		{film("If it rains we", "will all stay in."), "Falls es regnet, so bleiben wir doch alle zu Hause.", film("Falls es regnet,", "so bleiben wir doch alle zu Hause.")},
		{film("One two\nthree four", "five six\nseven eight."), "Eins zwei drei vier fünf sechs sieben acht.", film("Eins zwei\ndrei vier", "fünf sechs\nsieben acht.")},
		{film("<i>Is it</i>\n<i>really</i>", "<i>quite</i>", "<i>so?</i>"), "Vraiment ?", film("<i>Vraiment ?</i>", "<i>…</i>", "<i>…</i>")},
		{film("I was going...", "...to the shop."), "店に行くところでした。", film("店に行くと...", "...ころでした。")},
		{film("It is <b>not good</b>", "at all, you know."), "Das ist <g1>gar nicht gut</g1>, nein.", film("Das ist <b>gar nicht</b>", "<b>gut</b>, nein.")},
	} {
		for _, end := range []string{"\n", "\r\n"} {
			source, want := strings.ReplaceAll(c.source, "\n", end), strings.ReplaceAll(c.want, "\n", end)
			if got, _ := translated(t, source, Options{Format: SRT}, func(string) string { return c.translation }); got != want {
				t.Errorf("got  %q\nwant %q", got, want)
			}
		}
	}
}

func TestEveryCueKeepsItsTimingSomeTextAndWellFormedTags(t *testing.T) {
	fragments := []string{"so we go ", "on ", "<b>to it</b> ", "<u>now. Then we</u> ", "End. ", "a\nb ", "¶", "¶", "far,¶", "out...¶"}
	models := []func(string) string{
		func(s string) string { return "Ja" + strings.Join(tags.FindAllString(s, -1), "") },
		func(s string) string { return "Viele lange Worte vor " + s },
		func(s string) string { return s + " und viele lange Worte danach" },
	}
	for mixture := range texttest.Mixtures(fragments, 300, 10) {
		texts := strings.FieldsFunc(mixture, func(r rune) bool { return r == '¶' })
		source := film(texts...)
		for _, model := range models {
			got, _ := translated(t, source, Options{Format: WebVTT}, model)
			before, after := strings.Split(source, "\n\n")[1:], strings.Split(got, "\n\n")[1:]
			isKept := func(before, after string) bool {
				a, b := strings.SplitN(before, "\n", 3), strings.SplitN(after, "\n", 3)
				return len(b) == 3 && a[1] == b[1] && strings.TrimSpace(styleTag.ReplaceAllString(b[2], "")) != "" && text.LoneTags(b[2], text.ProtectedSpans(b[2])) == nil
			}
			if !slices.EqualFunc(before, after, isKept) {
				t.Fatalf("%q became %q", source, got)
			}
		}
	}
}
