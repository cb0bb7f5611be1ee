package document

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
)

func TestEmphasisThatWouldNotParseIsWrittenAsHTML(t *testing.T) {
	for _, c := range []struct{ source, translation, want string }{
		{"To the **train** **station**.", "Zum <g1>Bahn</g1><g2>hof</g2>.", "Zum <strong>Bahn</strong><strong>hof</strong>."},
		{"It is _very_ good.", "这<g1>很</g1>好。", "这<em>很</em>好。"},
		{"It is **very** good.", "这<g1>很</g1>好。", "这**很**好。"},
		{"Press ~~Save~~ now.", "按<g1>「保存」</g1>键。", "按<del>「保存」</del>键。"},
		{"It is ***very*** good.", "Es ist <g1><g2>sehr</g2></g1> gut.", "Es ist ***sehr*** gut."},
		{"See _the_ ![cat](a.png) now.", "看<g1>这</g1>个<x2/>。", "看<em>这</em>个![猫](a.png)。"},
	} {
		model := func(sentence string) string {
			if sentence == "cat" {
				return "猫"
			}
			return c.translation
		}
		if got, _ := translated(t, c.source, Options{Format: Markdown}, model); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestEmphasisIsOnItsWordsWhereverTheTagsLand(t *testing.T) {
	markdown := goldmark.New(goldmark.WithExtensions(extension.Strikethrough), goldmark.WithRendererOptions(html.WithUnsafe()))
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(list ...string) string { return list[random.IntN(len(list))] }
	for range 3000 {
		var source, translation, want string
		var open []int
		var elements []string
		fill := func() {
			prose := pick("", "", "a", "字", "a b", " a", "a ", "(", "」", "€", "*", "_", "~", " ~5", "a.")
			translation, want = translation+prose, want+prose
		}
		closeOne := func() {
			id := open[len(open)-1]
			open = open[:len(open)-1]
			translation, want = translation+closeTag(id), want+"</"+elements[id-1]+">"
			fill()
		}
		for id := 1; id <= 3; id++ {
			delimiter := pick("*", "_", "**", "__", "~~")
			source += "go " + delimiter + "on" + delimiter + " "
			open, elements = append(open, id), append(elements, emphasisElements[delimiter])
			translation, want = translation+openTag(id), want+"<"+elements[id-1]+">"
			fill()
			for len(open) > 0 && (id == 3 || random.IntN(3) > 0) {
				closeOne()
			}
		}
		start := pick("a", "a ", "(")
		got, _ := translated(t, source+"now.", Options{Format: Markdown}, func(string) string { return start + translation + "." })
		var page strings.Builder
		_ = markdown.Convert([]byte(got), &page) // Writing to a Builder never fails.
		if want = "<p>" + start + want + ".</p>\n"; !slices.Equal(styledCharacters(page.String()), styledCharacters(want)) {
			t.Fatalf("%q reads as %q, want %q", got, page.String(), want)
		}
	}
}

// styledCharacters returns each character of some HTML with the names of the elements that it is in.
func styledCharacters(page string) (characters []string) {
	var open []string
	for t := range htmlTokens(page, span(0, len(page))) {
		switch t.kind {
		case startTagToken:
			open = append(open, t.name)
		case endTagToken:
			open = open[:max(len(open)-1, 0)]
		default:
			for _, r := range t.Of(page) {
				characters = append(characters, string(r)+strings.Join(slices.Compact(slices.Sorted(slices.Values(open))), ","))
			}
		}
	}
	return characters
}

func TestEmphasisOverTwoSentencesStillParses(t *testing.T) {
	model := strings.NewReplacer("Go ", "去", "home.", "「家」。", "Stay", "留下", " there.", "吧。").Replace
	got, _ := translated(t, "Go **home. Stay** there.", Options{Format: Markdown}, model)
	if want := "去&#8203;**&#8203;「家」。 留下**吧。"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestACorrectionMayHaveEmphasisAsHTML(t *testing.T) {
	f := newTracedFile(t, Markdown, "To the _train_ station.\n")
	edits, err := f.trace("Zum <em>Bahn</em>hof.\n")
	if want := []string{"Zum <g1>Bahn</g1>hof."}; err != nil || !slices.Equal(textsOf(edits), want) {
		t.Errorf("got %q, %v", textsOf(edits), err)
	}
}
