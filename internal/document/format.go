package document

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// A Format is a kind of document. The zero value is unknown, and is read as [Text].
type Format string

// The formats.
const (
	Text     Format = "text"
	Markdown Format = "markdown"
	HTML     Format = "html"
	SRT      Format = "srt"
	WebVTT   Format = "vtt"
)

// ParseFormat reads a format's name, or one of its extensions.
func ParseFormat(name string) (Format, error) {
	switch strings.ToLower(name) {
	case "text", "txt":
		return Text, nil
	case "markdown", "md", "mdown", "mkd":
		return Markdown, nil
	case "html", "htm", "xhtml":
		return HTML, nil
	case "srt":
		return SRT, nil
	case "vtt", "webvtt":
		return WebVTT, nil
	}
	return "", errors.New("expected text, markdown, html, srt or vtt")
}

// FormatOf returns the format that a file's extension names, or else [Text].
func FormatOf(path string) Format {
	if format, err := ParseFormat(strings.TrimPrefix(filepath.Ext(path), ".")); err == nil {
		return format
	}
	return Text
}

// ErrTooComplex is among the causes of an error if a document passes a limit on its markup.
var ErrTooComplex = errors.New("the markup is too complex")

// maxDepth is how deep markup may nest. Browsers stop at the same depth.
const maxDepth = 512

func tooDeep(source string, at int) error {
	return fmt.Errorf("line %d: %w: it nests more than %d deep", LineAt(source, at), ErrTooComplex, maxDepth)
}

// LineAt returns the number of the line that holds the byte at a position.
func LineAt(source string, position int) int {
	before := source[:position]
	return 1 + strings.Count(before, "\n") + strings.Count(before, "\r") - strings.Count(before, "\r\n")
}
