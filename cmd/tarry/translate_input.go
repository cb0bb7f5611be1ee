package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/textfile"
)

// inputs returns what the command translates, and for each a path, which is "-" if it is no file.
// The total size is -1 if it is not known, and 0 if progress is not worth showing.
func (o *translateOptions) inputs(args []string, stdin io.Reader) (inputs []textfile.Input, paths []string, totalBytes int64, err error) {
	switch {
	case len(o.texts) > 0 && len(args) > 0:
		return nil, nil, 0, errors.New("give --text or files, not both; a text of several words needs quotes around it")
	case len(o.texts) > 0:
		return textInputs(o.texts, o.read), slices.Repeat([]string{"-"}, len(o.texts)), 0, nil
	case len(args) == 0:
		args = []string{"-"}
	}
	inputs, totalBytes, err = inputsOf(args, stdin, o.read)
	// A sentence that is taken for a path may also be too long for one, or have characters that none may.
	if failed, ok := errors.AsType[*fs.PathError](err); ok && !errors.Is(err, fs.ErrPermission) {
		err = fmt.Errorf("%.100q: %w. Arguments are files; to translate a text itself, give it with --text", failed.Path, failed.Err)
	}
	if args[0] == "-" && isTerminal(stdin) {
		totalBytes = 0 // Someone who types wants no progress bar.
	}
	return inputs, args, totalBytes, err
}

// textInputs returns an input for each value of --text. Each ends a line, as it would after echo.
func textInputs(texts []string, options textfile.Options) (inputs []textfile.Input) {
	options.Encoding = nil // That is the encoding of files.
	for _, text := range texts {
		line := strings.TrimSuffix(text, "\n") + "\n"
		inputs = append(inputs, textfile.Input{
			Name:           "--text",
			Open:           func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(line)), nil },
			EncodingAdvice: "set the terminal to UTF-8",
			Options:        options,
		})
	}
	return inputs
}

// inputsOf checks that the files exist, before any work is done on the first. The total
// size is -1 if it is not known.
func inputsOf(files []string, stdin io.Reader, options textfile.Options) (inputs []textfile.Input, totalBytes int64, err error) {
	for _, name := range files {
		input := textfile.Input{Name: name, Open: func() (io.ReadCloser, error) { return os.Open(name) }}
		info, err := os.Stat(name)
		if name == "-" {
			input = textfile.Input{Name: "standard input", Open: func() (io.ReadCloser, error) { return io.NopCloser(stdin), nil }}
			info, err = os.Stdin.Stat()
		}
		switch {
		case err != nil:
			return nil, 0, err
		case info.IsDir():
			return nil, 0, fmt.Errorf("%s is a folder; name the files in it", input.Name)
		case info.Mode().IsRegular() && totalBytes >= 0:
			totalBytes += info.Size()
		default:
			totalBytes = -1
		}
		input.Live = !info.Mode().IsRegular()
		input.Options = options
		input.EncodingAdvice = "name the file's encoding with --encoding, such as windows-1252 or utf-16le"
		inputs = append(inputs, input)
	}
	return inputs, totalBytes, nil
}
