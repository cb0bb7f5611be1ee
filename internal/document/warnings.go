package document

import (
	"regexp"
	"strings"

	"github.com/tarry/tarry/internal/text"
	"github.com/tarry/tarry/internal/warning"
)

var (
	warnMovedArguments = warning.Warning{
		Code: warning.Untranslated,
		Text: "the translation changes the order of variables that the program fills in one after another, so the text is left as it was",
	}
	warnAccelerator = warning.Warning{
		Code: warning.Untranslated,
		Text: "a word that seems to have a keyboard accelerator is left as it was",
	}
	warnOpaqueICU = warning.Warning{
		Code: warning.Untranslated,
		Text: "an ICU message has an element around its braces, or is only partly in CDATA, so its branches are left as they were",
	}
)

// Warnings returns those that a translation of sentence i earns by its place in the document, which the server cannot know of.
func (d *Document) Warnings(i int, translation string) (found []warning.Warning) {
	l := d.sentences[i].layout
	if l == nil {
		return nil
	}
	if l.arguments == neverMoved && l.movesArguments(l.tagSample(translation)) {
		found = append(found, warnMovedArguments)
	}
	if l.hasAccelerator && strings.Contains(translation, acceleratedWord(l.text)) {
		found = append(found, warnAccelerator)
	}
	if l.hasOpaqueICU {
		found = append(found, warnOpaqueICU)
	}
	return found
}

var (
	// menuLabel matches up to four words that start with a capital, as a menu's item or a button has.
	menuLabel = regexp.MustCompile(`^[_&]?\p{Lu}[\pL_&]*(?: [\pL_&]+){0,3}(?:\.\.\.|[…:?])?$`)
	// accelerated matches a word such as _Open, &File or E&xit, as its group, but not user_name or AT&T.
	accelerated = regexp.MustCompile(`(?:^| )([_&]\pL\p{Ll}+|\p{Lu}\p{Ll}*[_&]\p{Ll}+)(?:\PL|$)`)
)

// acceleratedWord returns the word of a label that marks its keyboard accelerator, or "".
func acceleratedWord(label string) string {
	if countSigns(label, "_&") != 1 || !menuLabel.MatchString(label) {
		return ""
	}
	if m := accelerated.FindStringSubmatch(label); m != nil {
		return m[1]
	}
	return ""
}

// markOpaqueICU gives a warning to a message of XML whose branches cannot be translated. Its sentences
// are those from first on. If it has none, it gets one that is only a tag, since a warning needs a sentence.
func (b *builder) markOpaqueICU(first int, content text.Span) {
	if first < len(b.doc.sentences) {
		b.doc.sentences[first].layout.hasOpaqueICU = true
		return
	}
	tag := tagOf(text.Word, 1)
	whole := taggedMarkup{tag: span(0, len(tag)), source: content.Of(b.doc.source), start: content.Start}
	l := &layout{escape: escapeXMLProse, text: tag, markup: []taggedMarkup{whole}, hasOpaqueICU: true}
	b.doc.heapBytes += len(tag) + l.bytes()
	b.keep(sentence{Span: content, text: tag, layout: l, startsParagraph: true})
}
