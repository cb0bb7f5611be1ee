package pipeline

import (
	"iter"

	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/text"
)

// A Piece is what one request translates: a sentence of a parsed document, or a line of
// streamed plain text together with the lines that its last sentence wraps onto.
type Piece struct {
	// Index is its position among the sentences or texts that it is one of.
	Index int
	// Text is what the server is sent, and Original what the input has.
	Text, Original string
	// Line is the number of its first line, from 1.
	Line int
	// Bytes is its share of the input, with the layout around it.
	Bytes int

	doc   *document.Document // nil unless it is a sentence
	after string             // the layout that follows it, unless the next piece begins with that
}

// Render returns what replaces the piece in the output: its translation in the input's format,
// and the layout around that. previous is the translation of the piece before it.
func (p Piece) Render(previous, translation string) (before, body, after string) {
	if p.doc == nil {
		return "", translation, p.after
	}
	return p.doc.Between(p.Index, previous, translation), p.doc.Render(p.Index, translation), p.after
}

// Texts yields a piece for each text.
func Texts(texts []string) iter.Seq2[Piece, error] {
	return func(yield func(Piece, error) bool) {
		for i, text := range texts {
			if !yield(Piece{Index: i, Text: text, Original: text, Bytes: len(text)}, nil) {
				return
			}
		}
	}
}

// Sentences yields a piece for each sentence of a document.
func Sentences(doc *document.Document) iter.Seq2[Piece, error] {
	return func(yield func(Piece, error) bool) {
		source := doc.Source()
		var previous text.Span
		for i, sentence := range doc.Sentences() {
			span := doc.Span(i)
			p := Piece{Index: i, Text: sentence, Original: span.Of(source), Line: doc.Line(i), doc: doc}
			if i == doc.Len()-1 {
				p.after = source[span.End:]
			}
			p.Bytes = span.End - previous.End + len(p.after)
			previous = span
			if !yield(p, nil) {
				return
			}
		}
	}
}
