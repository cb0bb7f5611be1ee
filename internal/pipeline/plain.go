package pipeline

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/text"
	"github.com/tarry/tarry/internal/textfile"
)

const (
	// maxPause is how long a live input may be silent before its last line is taken to end a sentence.
	maxPause = 500 * time.Millisecond
	// sampleBytes is how much of a plain text its language is detected from.
	sampleBytes = 4 << 10
)

var (
	errPaused = errors.New("the input has paused")
	errEnded  = errors.New("the input has ended") // It is not io.EOF, which a failed read may wrap.
)

// A lineReader reads on a goroutine of its own, because a Read can be neither timed nor cancelled.
type lineReader struct {
	ctx    context.Context
	in     textfile.Input
	lines  chan lineOrError
	peeked []lineOrError // taken from lines for a sample, and not used yet
}

type lineOrError struct {
	textfile.Line
	err error
}

func newLineReader(ctx context.Context, in textfile.Input, maxBytes int) *lineReader {
	r := &lineReader{ctx: ctx, in: in, lines: make(chan lineOrError, text.MaxRun)}
	go func() {
		for line, err := range in.Read(maxBytes) {
			select {
			case r.lines <- lineOrError{line, err}:
			case <-ctx.Done():
				return
			}
		}
		close(r.lines)
	}()
	return r
}

// next returns the next line, or errEnded. With mayPause, it returns errPaused if a live input pauses.
func (r *lineReader) next(mayPause bool) lineOrError {
	if len(r.peeked) > 0 {
		line := r.peeked[0]
		r.peeked = r.peeked[1:]
		return line
	}
	var paused <-chan time.Time
	if mayPause && r.in.Live {
		paused = time.After(maxPause)
	}
	select {
	case line, ok := <-r.lines:
		if !ok {
			line.err = errEnded
		}
		return line
	case <-paused:
		return lineOrError{err: errPaused}
	case <-r.ctx.Done():
		return lineOrError{err: r.ctx.Err()}
	}
}

// sample returns prose from the first lines, without using them up.
func (r *lineReader) sample() (string, bool) {
	var b strings.Builder
	var peeked []lineOrError
	defer func() { r.peeked = peeked }() // They are stored last, or next would return them to this loop.
	for b.Len() < sampleBytes {
		line := r.next(len(peeked) > 0)
		if errors.Is(line.err, errPaused) {
			return "", false
		}
		peeked = append(peeked, line)
		if line.err != nil {
			break
		}
		b.WriteString(line.Text + line.End)
	}
	doc, _ := document.Parse(b.String(), document.Options{}) // Plain text always parses.
	return doc.Sample(), true
}

func (r *lineReader) pieces(yield func(Piece, error) bool) {
	for {
		lines, err := r.nextRun()
		for _, p := range joinWrapped(lines) {
			if !yield(p, nil) {
				return
			}
		}
		if errors.Is(err, errEnded) {
			return
		}
		if err != nil && !errors.Is(err, errPaused) {
			yield(Piece{}, err)
			return
		}
	}
}

// nextRun returns the lines up to one from which no sentence goes on. See [text.EndsRun].
func (r *lineReader) nextRun() (lines []textfile.Line, err error) {
	for {
		line := r.next(len(lines) > 0)
		if line.err != nil {
			return lines, line.err
		}
		lines = append(lines, line.Line)
		if r.in.Lines || len(lines) == text.MaxRun || text.EndsRun(line.Text) {
			return lines, nil
		}
	}
}

// joinWrapped makes a piece of each line, or of several if a sentence wraps from one to the next.
func joinWrapped(lines []textfile.Line) (pieces []Piece) {
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = line.Text
	}
	wraps := text.Wraps(texts)
	for i, line := range lines {
		if i == 0 || !wraps[i-1] {
			pieces = append(pieces, Piece{Line: line.Number})
		}
		p := &pieces[len(pieces)-1]
		p.Text += p.End + line.Text
		p.Original = p.Text
		p.End = line.End
		p.Bytes = len(p.Text) + len(p.End)
	}
	return pieces
}
