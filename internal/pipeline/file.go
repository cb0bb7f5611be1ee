package pipeline

import (
	"context"
	"iter"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/panics"
	"github.com/tarry/tarry/internal/textfile"
)

// A File is an input, cut into pieces.
type File struct {
	Pieces iter.Seq2[Piece, error]
	// Join returns the whole output, given a translation of each piece. It is nil for plain text,
	// whose output is each translation and its piece's End.
	Join func(translations []string) ([]byte, error)
	// Bytes is the memory that the file holds, apart from its pieces.
	Bytes int

	// sample returns some prose. It reports false if a live input pauses first, as when someone types.
	sample func() (string, bool)
}

// Open starts reading a file, until ctx ends. Plain text is streamed, in lines of at most
// maxLineBytes. Any other format is read whole.
func Open(ctx context.Context, in textfile.Input, maxLineBytes int) (File, error) {
	var file File
	done := make(chan error, 1)
	go func() { // A Read cannot be cancelled.
		done <- panics.Catch(func() (err error) {
			file, err = open(ctx, in, maxLineBytes)
			return err
		})
	}()
	select {
	case err := <-done:
		return file, err
	case <-ctx.Done():
		return File{}, ctx.Err()
	}
}

func open(ctx context.Context, in textfile.Input, maxLineBytes int) (File, error) {
	in, err := in.Detect()
	if err != nil {
		return File{}, err
	}
	if in.Format == document.Text {
		r := newLineReader(ctx, in, maxLineBytes)
		return File{Pieces: r.pieces, sample: r.sample}, nil
	}
	content, err := in.Decode()
	if err != nil {
		return File{}, err
	}
	doc, err := in.Parse(content)
	if err != nil {
		return File{}, err
	}
	return File{
		Pieces: Sentences(doc),
		Join:   func(translations []string) ([]byte, error) { return content.Encode(doc.Join(translations)) },
		Bytes:  content.Bytes(),
		sample: func() (string, bool) { return doc.Sample(), true },
	}, nil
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
