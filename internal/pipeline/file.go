package pipeline

import (
	"context"
	"iter"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/panics"
	"github.com/tarry/tarry/internal/textfile"
)

// A File is an input whose pieces, once rendered, make up the whole output.
type File struct {
	Pieces iter.Seq2[Piece, error]
	// sample returns some prose. It reports false if a live input pauses first, as when someone types.
	sample func() (string, bool)
}

// Open starts reading a file, until ctx ends. Plain text is streamed, in lines of at most
// maxLineBytes. Any other format is read whole.
func Open(ctx context.Context, in textfile.Input, maxLineBytes int) (File, error) {
	if in.DocumentFormat() == document.Text {
		r := newLineReader(ctx, in, maxLineBytes)
		return File{Pieces: r.pieces, sample: r.sample}, nil
	}
	doc, err := readDocument(ctx, in)
	if err != nil {
		return File{}, err
	}
	f := File{Pieces: Sentences(doc), sample: func() (string, bool) { return doc.Sample(), true }}
	if doc.Len() == 0 {
		// An empty piece carries the layout.
		f.Pieces = func(yield func(Piece, error) bool) {
			yield(Piece{Line: 1, Bytes: len(doc.Source()), after: doc.Source()}, nil)
		}
	}
	return f, nil
}

// readDocument reads on a goroutine of its own, because a Read cannot be cancelled.
func readDocument(ctx context.Context, in textfile.Input) (*document.Document, error) {
	var doc *document.Document
	done := make(chan error, 1)
	go func() {
		done <- panics.Catch(func() (err error) {
			doc, err = in.Document()
			return err
		})
	}()
	select {
	case err := <-done:
		return doc, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// WithSource returns the request with the file's language as its source, where that is left open
// and can be detected. It must be called before Pieces is used.
func (f File) WithSource(request client.Request, d Detector) client.Request {
	if d.candidates(request) == nil {
		return request
	}
	if sample, ok := f.sample(); ok {
		// A language that is not served is left for the server to refuse, which explains more.
		request.Source, _, _ = d.Detect(request, sample)
	}
	return request
}
