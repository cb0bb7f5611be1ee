package document

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tarry/tarry/internal/text"
)

// A form is what was taken out of a sentence, to be put into its translation.
type form struct {
	escape escaper
	marks  []mark
	breaks []lineBreak
	text   string // the sentence
}

// A mark is markup, and the tag that stands for it.
type mark struct{ tag, source string }

// A lineBreak is the end of a line and the indentation of the next, at a position of the text.
type lineBreak struct {
	at     int
	source string
}

// An escaper makes prose mean only itself. previous is the markup before it, which is empty
// at the start of a line, and next is some of what will follow it.
type escaper func(previous, prose, next string) string

var tags = regexp.MustCompile(`\{\d+\}|</?g\d+>|<x\d+/>`)

// render writes a translation in the sentence's form. rest is the source after the sentence.
func (f *form) render(translation, rest string) string {
	unused := make(map[string]string, len(f.marks))
	for _, m := range f.marks {
		unused[m.tag] = m.source
	}

	var b strings.Builder
	places, start := f.places(translation), 0
	for i, place := range places {
		f.line(&b, translation[start:place.Start], unused, "")
		b.WriteString(f.breaks[i].source)
		start = place.End
	}
	f.line(&b, translation[start:], unused, rest)

	for _, m := range f.marks { // a Draft loses none, but the translation may come from anywhere
		b.WriteString(unused[m.tag])
	}
	for _, left := range f.breaks[len(places):] { // a blank line would end the block, but a <br> must stay
		if strings.Contains(left.source, "<") {
			b.WriteString(strings.TrimSpace(left.source))
		}
	}
	return b.String()
}

// line writes one line, and takes the marks that it uses out of unused.
func (f *form) line(b *strings.Builder, line string, unused map[string]string, rest string) {
	end, previous := 0, ""
	writeProse := func(upTo int, next string) {
		if prose := line[end:upTo]; f.escape == nil {
			b.WriteString(prose)
		} else {
			b.WriteString(f.escape(previous, prose, next))
		}
	}
	for _, m := range tags.FindAllStringIndex(line, -1) {
		if source, ok := unused[line[m[0]:m[1]]]; ok {
			delete(unused, line[m[0]:m[1]])
			writeProse(m[0], source)
			b.WriteString(source)
			end, previous = m[1], source
		}
	}
	writeProse(len(line), rest)
}

// reopening is a line break between two styled lines, as in </i>⏎<i>. It stays between them.
var reopening = regexp.MustCompile(`^> <g\d+>`)

// places chooses a space of the translation for each line break, as far through it as the
// break was through the source. If there are too few, the last breaks get none.
func (f *form) places(translation string) (places []text.Span) {
	if len(f.breaks) == 0 {
		return nil
	}
	spaces := breakable(translation)
	for i, br := range f.breaks[:min(len(f.breaks), len(spaces))] {
		ideal := br.at * len(translation) / len(f.text)
		if tag := reopening.FindString(f.text[max(br.at-1, 0):]); tag != "" {
			if n := strings.Index(translation[spaces[0].Start:], tag[len("> "):]); n >= 0 {
				ideal = spaces[0].Start + n
			}
		}
		spare := len(spaces) - (len(f.breaks) - i)
		for ; spare > 0 && spaces[1].Start-ideal < ideal-spaces[0].Start; spare-- {
			spaces = spaces[1:]
		}
		places, spaces = append(places, spaces[0]), spaces[1:]
	}
	return places
}

// breakable returns the spaces of s, and the empty ones between the words of a script that has none.
func breakable(s string) (spaces []text.Span) {
	for i := 0; i < len(s); {
		before, size := utf8.DecodeRuneInString(s[i:])
		i += size
		rest := strings.TrimLeft(s[i:], " ")
		after, _ := utf8.DecodeRuneInString(rest)
		switch space := span(i, len(s)-len(rest)); {
		case rest == "", before == ' ', strings.HasPrefix(rest, "<x"): // a comment would start a block of HTML
		case space.Start < space.End, text.Spaceless(before) && text.Spaceless(after) && unicode.IsLetter(after):
			spaces = append(spaces, space)
		}
		i = len(s) - len(rest)
	}
	return spaces
}
