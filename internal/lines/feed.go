package lines

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/tarry/tarry/internal/text"
)

// pause is how long a live input may be silent before its last line is taken to be whole.
const pause = 500 * time.Millisecond

// openingBytes is how much of a plain text its language is judged by.
const openingBytes = 4 << 10

// A feed is the lines of a plain text. It reads on its own goroutine, so that it can tell
// when a live input pauses.
type feed struct {
	in    Input
	ahead []readLine // taken from lines, and not yet used
	lines chan readLine
}

// A readLine is one step of [Input.Read].
type readLine struct {
	Line
	err error
}

// feed reads until the input or ctx ends.
func (in Input) feed(ctx context.Context, maxBytes int) *feed {
	f := &feed{in: in, lines: make(chan readLine, text.MaxRun)}
	go func() {
		defer close(f.lines)
		for line, err := range in.Read(maxBytes) {
			select {
			case f.lines <- readLine{line, err}:
			case <-ctx.Done():
				return
			}
		}
	}()
	return f
}

// receive returns the next line, or io.EOF in it. If impatient, it gives up when a live input pauses.
func (f *feed) receive(impatient bool) (line readLine, paused bool) {
	var timeout <-chan time.Time
	if impatient && f.in.Live {
		timeout = time.After(pause)
	}
	select {
	case <-timeout:
		return line, true
	case line, ok := <-f.lines:
		if !ok {
			line.err = io.EOF
		}
		return line, false
	}
}

// opening returns the start of the text, without using it up. It reports false if the input
// paused first, as when someone types.
func (f *feed) opening() (string, bool) {
	var b strings.Builder
	for b.Len() < openingBytes {
		line, paused := f.receive(len(f.ahead) > 0)
		if paused {
			return "", false
		}
		if f.ahead = append(f.ahead, line); line.err != nil {
			break
		}
		b.WriteString(line.Text + line.End)
	}
	return b.String(), true
}

// pieces yields the pieces of the text.
func (f *feed) pieces(yield func(Piece, error) bool) {
	for {
		run, err := f.nextRun()
		for _, p := range joinWrapped(run) {
			if !yield(p, nil) {
				return
			}
		}
		if err != nil {
			if err != io.EOF { //nolint:errorlint // a failed read may wrap an io.EOF
				yield(Piece{}, err)
			}
			return
		}
	}
}

// nextRun returns lines up to one from which no sentence goes on.
func (f *feed) nextRun() (run []Line, err error) {
	for {
		var line readLine
		var paused bool
		if len(f.ahead) > 0 {
			line, f.ahead = f.ahead[0], f.ahead[1:]
		} else if line, paused = f.receive(len(run) > 0); paused {
			return run, nil
		}
		if line.err != nil {
			return run, line.err
		}
		if run = append(run, line.Line); f.in.Lines || len(run) == text.MaxRun || text.EndsRun(line.Text) {
			return run, nil
		}
	}
}
