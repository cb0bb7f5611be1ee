package document

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/tarry/tarry/internal/text"
)

var (
	folds = regexp.MustCompile(lineFold)

	singleQuoted = &stringStyle{special: regexp.MustCompile(`''|` + lineFold), read: readSingleQuoted, escape: escapeSingleQuoted}
	literalBlock = &stringStyle{special: folds, read: func(string) string { return hardBreak }, escape: escapeUnquoted}
	foldedBlock  = &stringStyle{special: folds, read: readFold, escape: escapeUnquoted}
	plainScalar  = &stringStyle{special: folds, read: readFold, escape: escapeUnquoted, renderer: renderPlain}
	plainInFlow  = &stringStyle{special: folds, read: readFold, escape: escapeUnquoted, renderer: renderPlainInFlow}
)

func readSingleQuoted(written string) string {
	if written == "''" {
		return "'"
	}
	return readFold(written)
}

func escapeSingleQuoted(previous, prose, next string) string {
	return strings.ReplaceAll(escapeUnquoted(previous, prose, next), "'", "''")
}

// escapeUnquoted is for the styles without escapes. A line break would end the string, and a space
// at the start of a block would change its indentation.
func escapeUnquoted(previous, prose, _ string) string {
	prose = strings.Map(func(r rune) rune {
		if isUnprintable(r) {
			return ' '
		}
		return r
	}, prose)
	if previous == "" {
		return strings.TrimLeft(prose, " ")
	}
	return prose
}

func renderPlain(l *layout, translation string) string {
	written := l.render(translation, "")
	if needsQuotes(written) {
		return quoteYAML(written)
	}
	return written
}

func renderPlainInFlow(l *layout, translation string) string {
	written := l.render(translation, "")
	if needsQuotes(written) || strings.ContainsAny(written, ",[]{}:?") {
		return quoteYAML(written)
	}
	return written
}

var (
	// yamlKeyword matches the words that are not strings in YAML 1.1, which Ruby and Python read.
	yamlKeyword = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|true|false|null)$`)
	// endsPlain matches what would end a plain scalar.
	endsPlain = regexp.MustCompile(`:(?:\s|$)|\s(?:#|$)`)

	quoteEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
)

// needsQuotes reports whether a plain scalar might be read as anything but its own text.
func needsQuotes(written string) bool {
	first, _ := utf8.DecodeRuneInString(written)
	return !unicode.IsLetter(first) || yamlKeyword.MatchString(written) || endsPlain.MatchString(written)
}

// quoteYAML puts a plain scalar in double quotes, in which its lines fold in the same way.
func quoteYAML(plain string) string { return `"` + quoteEscaper.Replace(plain) + `"` }

const yamlSpace = " \t" + text.LineBreaks

var (
	// nodeProperties matches the anchor and the tag before a scalar, with any comments after them.
	nodeProperties = regexp.MustCompile(`^(?:[&!]\S*(?:\s+(?:#[^\r\n]*)?)*)*`)

	doubleQuotedAhead = regexp.MustCompile(`^"(?s:[^"\\]|\\.)*"`)
	singleQuotedAhead = regexp.MustCompile(`^'(?:[^']|'')*'`)
)

// findScalar finds a scalar node that starts at a position. Its results are as in a [field].
func findScalar(source string, start int, node *yaml.Node, inFlow bool) (style *stringStyle, value, content text.Span) {
	start += len(nodeProperties.FindString(source[start:]))
	switch {
	case node.Style&yaml.DoubleQuotedStyle != 0:
		return quotedScalar(doubleQuoted, start, doubleQuotedAhead.FindString(source[start:]))
	case node.Style&yaml.SingleQuotedStyle != 0:
		return quotedScalar(singleQuoted, start, singleQuotedAhead.FindString(source[start:]))
	case node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		content = findUnquoted(source, text.LineAt(source, start).End, node.Value)
		style = literalBlock
		// In a folded block, a line with more indentation keeps its breaks.
		if node.Style&yaml.FoldedStyle != 0 && !strings.Contains(node.Value, "\n ") {
			style = foldedBlock
		}
		return style, span(start, content.End), content
	case inFlow:
		style = plainInFlow
	default:
		style = plainScalar
	}
	content = findUnquoted(source, start, node.Value)
	return style, content, content
}

func quotedScalar(style *stringStyle, start int, written string) (_ *stringStyle, value, content text.Span) {
	if written == "" {
		return nil, text.Span{}, text.Span{}
	}
	end := start + len(written)
	return style, span(start, end), span(start+1, end-1)
}

// findUnquoted returns the span of a value that has no escapes, and so differs from the source only in its white space.
// The span is empty if the source from start on does not have the value.
func findUnquoted(source string, start int, value string) text.Span {
	skipSpace := func(at int) int { return len(source) - len(strings.TrimLeft(source[at:], yamlSpace)) }
	found := span(skipSpace(start), start)
	for word := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune(yamlSpace, r) }) {
		at := skipSpace(found.End)
		if !strings.HasPrefix(source[at:], word) {
			return span(start, start)
		}
		found.End = at + len(word)
	}
	return span(min(found.Start, found.End), found.End)
}
