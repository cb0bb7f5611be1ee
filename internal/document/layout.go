package document

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tarry/tarry/internal/text"
)

// A layout is the markup and line breaks that were taken out of a sentence. They are put back
// into its translation.
type layout struct {
	escape   escaper
	unescape func(string) string
	markup   []taggedMarkup
	breaks   []lineBreak
	text     string   // the sentence
	renderer renderer // nil unless the format has its own way

	arguments    argumentRule // see layout.orderArguments
	mayOmitCount bool         // A translation may spell out its sample number. See layout.tagSample.

	hasAccelerator, hasOpaqueICU bool // see [Document.Warnings]
}

// A renderer takes the place of layout.render.
type renderer func(l *layout, translation string) string

// A taggedMarkup is some markup of the source, and the tag that replaces it in the sentence.
type taggedMarkup struct {
	tag    text.Span // in the layout's text
	source string
	start  int // of source in the document's, or notInSource
}

const notInSource = -1

// A lineBreak is the end of a line and the indentation of the next, at a position of the text.
type lineBreak struct {
	at     int
	source string
}

// An escaper escapes whatever in the prose would be read as markup. previous is the markup
// before it, which is empty at the start of a line. next is some of what will follow it.
type escaper func(previous, prose, next string) string

var tags = regexp.MustCompile(`\{\d+\}|</?g\d+>|<x\d+/>`)

// render writes a translation in the sentence's layout. rest is the source after the sentence.
func (l *layout) render(translation, rest string) string {
	var b strings.Builder
	l.write(&b, translation, rest, func(m taggedMarkup) { b.WriteString(m.source) })
	return b.String()
}

// write is like render, but leaves it to writeMarkup to write each piece of markup to b.
func (l *layout) write(b *strings.Builder, translation, rest string, writeMarkup func(taggedMarkup)) {
	unused := make(map[string]taggedMarkup, len(l.markup))
	for _, m := range l.markup {
		unused[l.tagFor(m)] = m
	}
	translation = l.orderArguments(l.tagSample(translation), unused)

	places := l.placeBreaks(translation)
	start := 0
	for i, place := range places {
		l.writeLine(b, translation[start:place.Start], "", unused, writeMarkup)
		b.WriteString(l.breaks[i].source)
		start = place.End
	}
	l.writeLine(b, translation[start:], rest, unused, writeMarkup)

	// Markup whose tag is missing goes at the end. A Draft loses none, but the translation may come from anywhere.
	for _, m := range l.markup {
		if left, ok := unused[l.tagFor(m)]; ok && (!l.mayOmitCount || !l.isSample(m)) {
			writeMarkup(left)
		}
	}
	// Breaks that found no place are dropped, since a blank line would end the block. A <br> must stay.
	for _, left := range l.breaks[len(places):] {
		if strings.Contains(left.source, "<") {
			b.WriteString(strings.TrimSpace(left.source))
		}
	}
}

// writeLine writes one line, and deletes the markup that it uses from unused.
func (l *layout) writeLine(b *strings.Builder, line, rest string, unused map[string]taggedMarkup, writeMarkup func(taggedMarkup)) {
	end, previous := 0, ""
	writeProse := func(upTo int, next string) {
		if prose := line[end:upTo]; l.escape == nil {
			b.WriteString(prose)
		} else {
			b.WriteString(l.escape(previous, prose, next))
		}
	}
	for _, m := range tags.FindAllStringIndex(line, -1) {
		if markup, ok := unused[line[m[0]:m[1]]]; ok {
			delete(unused, line[m[0]:m[1]])
			writeProse(m[0], markup.source)
			writeMarkup(markup)
			end, previous = m[1], markup.source
		}
	}
	writeProse(len(line), rest)
}

// betweenStyledLines matches a line break between two tags, as in </i>⏎<i>. Such a break stays between them.
var betweenStyledLines = regexp.MustCompile(`^> <g\d+>`)

// placeBreaks chooses a space of the translation for each line break, as far through it as the
// break was through the source. If there are too few, the last breaks get none.
func (l *layout) placeBreaks(translation string) (places []text.Span) {
	if len(l.breaks) == 0 {
		return nil
	}
	spaces := breakPoints(translation)
	tagStarts := make(map[string]int)
	for tag := range span(0, len(translation)).Matches(translation, tags) {
		tagStarts[tag.Of(translation)] = tag.Start
	}
	for i, br := range l.breaks[:min(len(l.breaks), len(spaces))] {
		ideal := br.at * len(translation) / len(l.text)
		if tag := betweenStyledLines.FindString(l.text[max(br.at-1, 0):]); tag != "" {
			if start := tagStarts[tag[len("> "):]]; start >= spaces[0].Start {
				ideal = start
			}
		}
		spare := len(spaces) - (len(l.breaks) - i)
		for ; spare > 0 && spaces[1].Start-ideal < ideal-spaces[0].Start; spare-- {
			spaces = spaces[1:]
		}
		places = append(places, spaces[0])
		spaces = spaces[1:]
	}
	return places
}

// breakPoints returns the spaces of s, and the empty ones between the words of a script that has none.
func breakPoints(s string) (spaces []text.Span) {
	for i := 0; i < len(s); {
		before, size := utf8.DecodeRuneInString(s[i:])
		i += size
		rest := strings.TrimLeft(s[i:], " ")
		after, _ := utf8.DecodeRuneInString(rest)
		switch space := span(i, len(s)-len(rest)); {
		case rest == "", before == ' ', strings.HasPrefix(rest, "<x"): // A comment at a line's start would open an HTML block.
		case strings.ContainsRune(":;!?»", after): // French has a space before these.
		case space.Start < space.End, text.Spaceless(before) && text.Spaceless(after) && unicode.IsLetter(after):
			spaces = append(spaces, space)
		}
		i = len(s) - len(rest)
	}
	return spaces
}
