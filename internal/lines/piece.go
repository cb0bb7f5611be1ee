package lines

import (
	"iter"

	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/text"
)

// A Piece is what one request translates. Of plain text that is a line, or the lines that
// wrapped sentences join. Of a document it is a sentence.
type Piece struct {
	// Line has the piece as its input has it, and the number of its first line.
	Line
	// Bytes is its share of the input.
	Bytes int

	request string
	doc     *document.Document // nil for plain text
	index   int                // of the sentence
}

// Written returns what stands for the piece in the output, given its translation and that of
// the piece before it: the translation in the input's format, and the layout around it.
func (p Piece) Written(previous, translation string) (before, body, after string) {
	if p.doc == nil {
		return "", translation, p.End
	}
	return p.doc.Between(p.index, previous, translation), p.doc.Render(p.index, translation), p.End
}

// Untranslated returns the translation that leaves the piece as it is.
func (p Piece) Untranslated() string { return p.request }

func sentencesOf(name string, doc *document.Document) iter.Seq2[Piece, error] {
	return func(yield func(Piece, error) bool) {
		source := doc.Source()
		if doc.Len() == 0 {
			yield(Piece{Line: Line{File: name, Number: 1, End: source}, Bytes: len(source)}, nil)
		}
		number, previous := 1, text.Span{}
		for i, sentence := range doc.Sentences() {
			span := doc.Span(i)
			number += document.LineAt(source[previous.Start:], span.Start-previous.Start) - 1
			p := Piece{Line{name, number, span.Of(source), ""}, span.End - previous.End, sentence, doc, i}
			if i == doc.Len()-1 {
				p.End, p.Bytes = source[span.End:], len(source)-previous.End
			}
			if previous = span; !yield(p, nil) {
				return
			}
		}
	}
}

func joinWrapped(run []Line) (pieces []Piece) {
	texts := make([]string, len(run))
	for i, line := range run {
		texts[i] = line.Text
	}
	wraps := text.Wraps(texts)
	for i, line := range run {
		if i > 0 && wraps[i-1] {
			before := pieces[len(pieces)-1].Line
			line.Number, line.Text, pieces = before.Number, before.Text+before.End+line.Text, pieces[:len(pieces)-1]
		}
		pieces = append(pieces, Piece{Line: line, Bytes: len(line.Text) + len(line.End), request: line.Text})
	}
	return pieces
}
