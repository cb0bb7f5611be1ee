package document

import (
	"iter"
	"regexp"
	"strings"

	"github.com/tarry/tarry/internal/text"
)

// preamble matches a byte-order mark, and front matter in YAML or TOML. In it, ¶ stands for a line end.
var preamble = regexp.MustCompile(strings.ReplaceAll(
	`(?s)\A\x{FEFF}?(?:(?:---[ \t]*¶(?:[^\r\n].*?¶)??(?:---|\.\.\.)|\+\+\+[ \t]*¶(?:.*?¶)??\+\+\+)[ \t]*(?:¶|\z))?`, "¶", `(?:\r\n?|\n)`))

// Site generators remove highlighted code and expressions before they read the Markdown.
var (
	highlights = [...]struct{ start, end *regexp.Regexp }{
		{regexp.MustCompile(`^\{%-? *highlight\b`), regexp.MustCompile(`\{%-? *endhighlight *-?%\}`)},
		{regexp.MustCompile(`^\{\{< *highlight\b`), regexp.MustCompile(`\{\{< */highlight *>\}\}`)},
	}
	expression = regexp.MustCompile("\\{\\{[^{}`\r\n]*\\}\\}")
)

// footnoteAfterLink matches the end of [text][^note], which goldmark would take for a link with an unknown label.
var footnoteAfterLink = regexp.MustCompile(`\]\[\^[\w-]+\]`)

// markdownLines yields the lines that the parser sees, each with whether it is hidden. A hidden line,
// which may span several of the source, is the preamble or highlighted code. It reads as a blank one.
func markdownLines(source string) iter.Seq2[text.Span, bool] {
	return func(yield func(text.Span, bool) bool) {
		start := len(preamble.FindString(source))
		if start > 0 && !yield(span(0, start), true) {
			return
		}
		var endless [len(highlights)]bool
		for start < len(source) {
			hidden := highlightLength(source[start:], &endless)
			line, next := span(start, start+hidden), start+hidden
			if hidden == 0 {
				line = text.LineAt(source, start)
				next = text.LineEnd(source, line).End
			}
			if !yield(line, hidden > 0) {
				return
			}
			start = next
		}
	}
}

// highlightLength returns the length of the highlighted code that s starts with, or 0. endless
// records the kinds whose end tag is nowhere in s, so that it is searched for only once.
func highlightLength(s string, endless *[len(highlights)]bool) int {
	for i, h := range highlights {
		if s[0] != '{' || endless[i] || !h.start.MatchString(s) {
			continue
		}
		if end := h.end.FindStringIndex(s); end != nil {
			return end[1]
		}
		endless[i] = true
	}
	return 0
}

// maskForParser hides what goldmark would misread, and leaves every byte at its position.
func maskForParser(source string) []byte {
	data := []byte(source)
	fill := func(start, end int, with byte) {
		for i := start; i < end; i++ {
			data[i] = with
		}
	}
	for line, hidden := range markdownLines(source) {
		if hidden {
			fill(line.Start, line.End, ' ')
			data[line.End-1] = '\n'
			continue
		}
		for m := range line.Matches(source, expression) {
			fill(m.Start+len("{{"), m.End-len("}}"), 'x')
		}
		for m := range line.Matches(source, footnoteAfterLink) {
			fill(m.Start+len("]"), m.End, 'x')
		}
		if text.LineEnd(source, line).Of(source) == "\r" {
			data[line.End] = '\n'
		}
	}
	return data
}
