package document

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tarry/tarry/internal/text"
)

// A Document is a source and its sentences. It never changes.
//
// The sentences are in the order in which they start. They do not overlap, except that a sentence's
// markup may hold inner sentences, such as the alt text of an image in the middle of it.
type Document struct {
	source     string
	sentences  []sentence
	insertions []insertion // in order
	parts      []part      // of an archive, in order
	heapBytes  int         // what the sentences point to, and the source if it is a copy
}

type sentence struct {
	text.Span // in the source
	text      string
	layout    *layout // nil if the text is the span, and needs no escaping

	line            int32 // the number of the line on which it starts
	startsParagraph bool
	isInner         bool
}

// Options say how to read a source.
type Options struct {
	Format Format
	// Lines makes every line break end a sentence.
	Lines bool
	// Unwrap keeps the line breaks within a paragraph of plain text from ending a sentence.
	Unwrap bool
	// NoSplit makes each block, such as a paragraph, one sentence.
	NoSplit bool
	// Tags apply to [HTML] and [XML].
	Tags TagRules
	// File says that the source is a whole file, whose translation will be saved as UTF-8.
	// A format whose files declare their encoding then corrects that declaration.
	File bool
	// NoAnchors keeps translated headings from being given their old anchors.
	NoAnchors bool
	// Source and Target are the languages of the translation, as BCP 47 tags. A file's language
	// marks and plural forms become the target's. Either may be empty, and Source may be "auto".
	Source, Target string
	// MaxSentences, unless it is zero, makes Parse stop with [ErrTooManySentences] at the sentence after that many.
	MaxSentences int
}

// Parse finds the sentences of source. Its errors name a line where they can.
func Parse(source string, options Options) (*Document, error) {
	spec := options.Format.spec()
	doc := &Document{source: source}
	b := &builder{doc: doc, options: options}
	if err := spec.read(b); err != nil {
		return nil, err
	}
	b.flush()
	if b.err != nil {
		return nil, b.err
	}
	b.doc.sort()
	b.numberLines()
	return b.doc, nil
}

// sort puts the sentences and insertions in order, and marks the inner sentences. A reader finds
// those before the sentence around them, and Markdown's footnotes are visited out of order.
func (d *Document) sort() {
	slices.SortFunc(d.sentences, func(a, b sentence) int { return a.Start - b.Start })
	slices.SortStableFunc(d.insertions, func(a, b insertion) int { return a.at - b.at })
	end := 0
	for i := range d.sentences {
		s := &d.sentences[i]
		s.isInner = s.Start < end
		s.startsParagraph = s.startsParagraph && !s.isInner
		end = max(end, s.End)
	}
}

// Source returns what was parsed, with the changes that the format needs apart from its sentences.
func (d *Document) Source() string { return d.source }

// Len returns how many sentences there are.
func (d *Document) Len() int { return len(d.sentences) }

// Span returns where sentence i is in the source.
func (d *Document) Span(i int) text.Span { return d.sentences[i].Span }

// Line returns the number of the line on which sentence i starts, counting from 1 in its file or part.
func (d *Document) Line(i int) int { return int(d.sentences[i].line) - d.partOf(i).linesBefore }

// Where names the place of sentence i for a message, as in "line 3". In an archive, it names the part too.
func (d *Document) Where(i int) string {
	if p := d.partOf(i); p.name != "" {
		return p.name + ", " + p.lineName + " " + strconv.Itoa(d.Line(i))
	}
	return "line " + strconv.Itoa(d.Line(i))
}

// StartsParagraph reports whether sentence i is the first of a block, such as a list item or
// a cue, or has a line break or a tag before it. Plain text of one line is one paragraph.
func (d *Document) StartsParagraph(i int) bool { return i == 0 || d.sentences[i].startsParagraph }

// IsInner reports whether sentence i lies in the markup of another, which is the latest before it that is not inner.
func (d *Document) IsInner(i int) bool { return d.sentences[i].isInner }

// Sentence returns what there is to translate of sentence i.
func (d *Document) Sentence(i int) string { return d.sentences[i].text }

// Sentences returns what there is to translate, in order.
func (d *Document) Sentences() []string {
	all := make([]string, len(d.sentences))
	for i, s := range d.sentences {
		all[i] = s.text
	}
	return all
}

// Render returns what takes the place of sentence i in the source: the translation, escaped
// for the format, with the markup and the line breaks put back. Its inner sentences stay as they
// are in the source, so only [Document.Join] gives a whole translation.
func (d *Document) Render(i int, translation string) string {
	switch s := d.sentences[i]; {
	case translation == s.text:
		return s.Of(d.source)
	case s.layout == nil:
		return translation
	case s.layout.renderer != nil:
		return s.layout.renderer(s.layout, translation)
	default:
		return d.layoutFor(i, translation).render(translation, d.source[s.End:])
	}
}

// sampleBytes is enough prose to tell a language by.
const sampleBytes = 2 << 10

// Sample returns some prose from all over the document, without its markup and addresses.
func (d *Document) Sample() string {
	const spots = 32
	var b strings.Builder
	for i := 0; i < len(d.sentences) && b.Len() < sampleBytes; i += 1 + len(d.sentences)/spots {
		s := d.sentences[i].text
		s = strings.ToValidUTF8(s[:min(len(s), sampleBytes)], "")
		b.Grow(len(s) + 1)
		for prose := range text.Prose(s) {
			b.WriteString(prose.Of(s))
			b.WriteByte(' ')
		}
	}
	return b.String()
}
