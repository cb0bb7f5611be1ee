package pipeline

import (
	"iter"
	"slices"
	"strconv"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/document"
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
	// End is the line end that follows a piece of plain text.
	End string

	doc *document.Document // nil unless it is a sentence
}

// Where names the piece's place in its file, for a message.
func (p Piece) Where() string {
	if p.doc == nil {
		return "line " + strconv.Itoa(p.Line)
	}
	return p.doc.Where(p.Index)
}

// Render returns a translation of the piece in its input's format.
func (p Piece) Render(translation string) string {
	if p.doc == nil {
		return translation
	}
	return p.doc.Render(p.Index, translation)
}

// addWarnings adds to a reply the warnings that only the piece's document can give.
func (p Piece) addWarnings(reply *client.Reply) {
	if p.doc == nil || reply.Err != nil {
		return
	}
	for _, w := range p.doc.Warnings(p.Index, reply.Text) { // They go first, since an older server gives no codes for its own.
		reply.Warnings, reply.WarningCodes = slices.Insert(reply.Warnings, 0, w.Text), slices.Insert(reply.WarningCodes, 0, w.Code)
	}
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
		counted := 0 // the bytes of the source that earlier pieces have
		for i := range doc.Len() {
			span := doc.Span(i)
			p := Piece{Index: i, Text: doc.Sentence(i), Original: span.Of(source), Line: doc.Line(i), doc: doc}
			if i == doc.Len()-1 {
				span.End = len(source)
			}
			p.Bytes = max(span.End-counted, 0)
			counted += p.Bytes
			if !yield(p, nil) {
				return
			}
		}
	}
}
