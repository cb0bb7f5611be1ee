package textfile

import (
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func inputOf(name, content string) Input {
	return Input{Name: name, Open: func() (io.ReadCloser, error) {
		return io.NopCloser(iotest.OneByteReader(strings.NewReader(content))), nil
	}}
}

func read(input string, maxBytes int) (lines []string, err error) {
	for line, err := range inputOf("f", input).Read(maxBytes) {
		if err != nil {
			return lines, err
		}
		lines = append(lines, line.Text, line.End)
	}
	return lines, nil
}

func TestReadTakesFilesAsEditorsSaveThem(t *testing.T) {
	for input, want := range map[string][]string{
		"":                               nil,
		"a\n\nb":                         {"a", "\n", "", "\n", "b", ""},
		"\ufeffé\r\nb\r\n":               {"é", "\r\n", "b", "\r\n"},
		"a\rb\r":                         {"a", "\r", "b", "\r"},
		"\xff\xfe\xe9\x00\r\x00\n\x00":   {"é", "\r\n"},
		"\xfe\xff\x00\xe9\x00\n\x00\x62": {"é", "\n", "b", ""},
		"12345\r\n":                      {"12345", "\r\n"},
	} {
		if got, err := read(input, 5); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %q, %v; want %q", input, got, err, want)
		}
	}
}

func TestReadStopsAtTheFaultyLine(t *testing.T) {
	for input, want := range map[string]string{
		"a\ncaf\xe9\n":                  "f, line 2: not UTF-8",
		"a\nb\x00c\x00":                 "f, line 2: it has a NUL",
		"a\n123456\n":                   "f, line 2: longer than the limit of 5",
		"a\n" + strings.Repeat("b", 99): "f, line 2: longer than the limit of 5",
	} {
		if got, err := read(input, 5); len(got) != 2 || err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %q, %v; want %q", input, got, err, want)
		}
	}
}

func TestAnArchiveInAPipeIsToldToNameItsFormat(t *testing.T) {
	// The second has a line feed before its first NUL, as most EPUBs do.
	for _, start := range []string{"PK\x03\x04\x14\x00\x06\x00\xff", "PK\x03\x04\n\x00\x00"} {
		in := inputOf("standard input", start)
		in.Live = true
		if _, err := in.Decode(); err == nil || !strings.Contains(err.Error(), "line 1: it is a ZIP archive; if it is a Word file") {
			t.Errorf("%q: got %v", start, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("a\r\n\r\r\nb\n\xff")
	f.Fuzz(func(t *testing.T, input string) {
		input = "no BOM" + input
		lines, err := read(input, 64)
		if got := strings.Join(lines, ""); !strings.HasPrefix(input, got) || err == nil && got != input {
			t.Errorf("read %q, %v", got, err)
		}
	})
}
