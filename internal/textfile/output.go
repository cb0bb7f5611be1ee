package textfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/tarry/tarry/internal/atomicfile"
)

// An Output is where the translations of a list of inputs go, one after the other. A
// file that it writes is replaced whole or not at all.
type Output struct {
	stdout io.Writer
	paths  []string // for each input that is not finished; empty for stdout

	file    *atomicfile.File // paths[0], once it is open
	midLine bool             // the last write did not end a line
	isNext  bool             // an input has ended since that write
}

// NewOutput returns an output to stdout if path is empty. If path is a folder, or ends
// in a separator, each input gets a file of its own name there. Otherwise they all go to
// the file at path. The caller must call Discard.
func NewOutput(path string, inputs []string, stdout io.Writer) (*Output, error) {
	o := &Output{stdout: stdout, paths: make([]string, len(inputs))}
	if path == "" || path == "-" {
		return o, nil
	}
	info, err := os.Stat(path)
	folder := err == nil && info.IsDir() || os.IsPathSeparator(path[len(path)-1])

	from := make(map[string]string)
	for i, input := range inputs {
		o.paths[i] = path
		if !folder {
			continue
		}
		if input == "-" {
			return nil, errors.New("only a file has a name to take into a folder; name an output file")
		}
		o.paths[i] = filepath.Join(path, filepath.Base(input))
		if other, ok := from[o.paths[i]]; ok {
			return nil, fmt.Errorf("%s and %s would both be written to %s", other, input, o.paths[i])
		}
		from[o.paths[i]] = input
	}
	for i, input := range inputs {
		if sameFile(input, o.paths[i]) {
			return nil, fmt.Errorf("%s would be replaced by its own translation", o.paths[i])
		}
	}
	return o, o.open()
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	if a == "-" {
		infoA, errA = os.Stdin.Stat()
	}
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func (o *Output) open() (err error) {
	o.file, err = atomicfile.Create(o.paths[0])
	if err != nil {
		return fmt.Errorf("writing %s: %w", o.paths[0], err)
	}
	o.midLine = false
	return nil
}

// Stdout returns the writer that was given, or nil if the output goes to files.
func (o *Output) Stdout() io.Writer {
	if o.file != nil {
		return nil
	}
	return o.stdout
}

// IsShared reports whether several inputs are written to one place. It must be called before [Output.Next].
func (o *Output) IsShared() bool { return len(o.paths) > 1 && o.paths[0] == o.paths[1] }

// Write adds to the current input's translation. It keeps that from running into the
// last line of an earlier input.
func (o *Output) Write(p []byte) (int, error) {
	w := o.stdout
	if o.file != nil {
		w = o.file
	}
	if o.isNext && o.midLine {
		if _, err := io.WriteString(w, "\n"); err != nil {
			return 0, err
		}
	}
	o.isNext = false
	o.midLine = len(p) > 0 && p[len(p)-1] != '\n' && p[len(p)-1] != '\r'
	return w.Write(p)
}

// Next ends the current input's translation, and puts its file in place if no other
// input shares it.
func (o *Output) Next() error {
	done := o.paths[0]
	o.paths = o.paths[1:]
	o.isNext = true
	if done == "" || len(o.paths) > 0 && o.paths[0] == done {
		return nil
	}
	if err := o.file.Commit(); err != nil {
		return fmt.Errorf("writing %s: %w", done, err)
	}
	if len(o.paths) == 0 {
		return nil
	}
	return o.open()
}

// Discard drops a file that was not put in place.
func (o *Output) Discard() {
	if o.file != nil {
		o.file.Discard()
	}
}
