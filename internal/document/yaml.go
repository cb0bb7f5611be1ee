package document

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/internal/text"
)

// YAML holds an app's messages as string values, as Rails's locale files do.
var YAML = register(formatSpec{
	name:       "yaml",
	extensions: []string{".yml", ".yaml"},
	read:       fieldFormat{parse: yamlFileFields, mark: markYAML, valueBytes: yamlValueBytes}.read,
	estimate:   estimateYAML,
	hasKeys:    true,
})

// markYAML renames each document's top key, if it is the only one and names the source language.
func markYAML(b *builder, fields []field) (edits []edit) {
	children := make([]int, len(fields))
	for _, f := range fields {
		if f.depth == 1 {
			children[f.parent]++
		}
	}
	for _, f := range fields {
		if f.depth == 1 && children[f.parent] == 1 && !f.isItem() && f.style == nil && isSourceLanguage(f.key, b.options.Source) {
			edits = append(edits, edit{f.keySpan, localeKey(f.keySpan.Of(b.doc.source), b.options.Target)})
		}
	}
	return edits
}

var shortLanguageTag = regexp.MustCompile(`^[a-z]{2}(?:[-_][A-Z][A-Za-z]+)*$`)

// isSourceLanguage reports whether a key names the source, in any region. If the source is not
// known, any tag with two letters will do. Too many words, such as "app", are tags with three.
func isSourceLanguage(key, source string) bool {
	if !lang.IsUnknown(source) {
		return isSameLanguage(key, source)
	}
	_, err := lang.Parse(key)
	return err == nil && shortLanguageTag.MatchString(key)
}

// localeKey writes target with the quotes of the old key.
func localeKey(old, target string) string {
	switch {
	case old[0] == '\'':
		return "'" + target + "'"
	case old[0] == '"', needsQuotes(target): // Norwegian's no would be false.
		return quoteYAML(target)
	default:
		return target
	}
}

// The parser holds all the tokens of a collection in brackets at once, so there is a limit on how dense they may be.
const (
	yamlFlowSigns    = ",:[{?&!"
	bytesPerYAMLSign = 4
	freeYAMLSigns    = 1024
)

// yamlFields returns the fields of each YAML document in a span of source, which starts a line.
func yamlFields(source string, within text.Span) ([]field, error) {
	if countSigns(within.Of(source), yamlFlowSigns) > freeYAMLSigns+len(within.Of(source))/bytesPerYAMLSign {
		return nil, fmt.Errorf("line %d: %w: more than one byte in %d is one of the signs %s",
			lineAt(source, within.Start), ErrTooComplex, bytesPerYAMLSign, yamlFlowSigns)
	}
	r := yamlReader{source: source[:within.End], at: within.Start, line: 1, column: 1}
	if strings.HasPrefix(within.Of(source), "\uFEFF") {
		r.at += len("\uFEFF")
	}
	loader, err := yaml.NewLoader(strings.NewReader(within.Of(source)))
	for err == nil {
		var document yaml.Node
		err = loader.Load(&document)
		if err == nil && len(document.Content) > 0 {
			err = r.readNode(document.Content[0], field{parent: -1})
		}
	}
	if errors.Is(err, io.EOF) {
		return r.fields, nil
	}
	if syntax, ok := errors.AsType[*yaml.LoadError](err); ok {
		line := lineAt(source, within.Start) + max(syntax.Mark.Line-1, 0)
		if syntax.Stage == yaml.ReaderStage {
			line = lineAt(source, min(within.Start+syntax.Mark.Index, within.End))
		}
		return nil, fmt.Errorf("line %d: invalid YAML: %s", line, syntax.Message)
	}
	return nil, err
}

func yamlFileFields(source string) ([]field, error) { return yamlFields(source, span(0, len(source))) }

// A yamlReader turns nodes into fields. A node has only the line and the column where it starts,
// so the reader walks the source beside the nodes to find their bytes.
type yamlReader struct {
	source           string
	at, line, column int
	fields           []field
}

// seek returns the position of a node, which must not be before the last one sought.
func (r *yamlReader) seek(node *yaml.Node) int {
	for r.at < len(r.source) && (r.line < node.Line || r.line == node.Line && r.column < node.Column) {
		c, size := utf8.DecodeRuneInString(r.source[r.at:])
		r.column++
		if strings.ContainsRune(text.LineBreaks, c) && !strings.HasPrefix(r.source[r.at:], "\r\n") {
			r.line, r.column = r.line+1, 1
		}
		r.at += size
	}
	return r.at
}

// readNode adds f, whose value is node, and the fields inside it. An alias is translated where its anchor is.
func (r *yamlReader) readNode(node *yaml.Node, f field) error {
	if f.depth > maxDepth {
		return tooDeep(r.source, r.seek(node))
	}
	if isYAMLString(node) {
		f.style, f.value, f.content = findScalar(r.source, r.seek(node), node, f.inFlow)
	}
	r.fields = append(r.fields, f)
	child := field{key: f.key, parent: int32(len(r.fields) - 1), depth: f.depth + 1, inFlow: f.inFlow || node.Style&yaml.FlowStyle != 0}
	for i, inner := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 {
			child.key, child.keySpan = r.readKey(inner)
		} else if err := r.readNode(inner, child); err != nil {
			return err
		}
	}
	return nil
}

// readKey returns a key and its span. A key with an anchor, a tag or a structure has neither.
func (r *yamlReader) readKey(node *yaml.Node) (string, text.Span) {
	if node.Kind != yaml.ScalarNode || node.Value == "" {
		return "", text.Span{}
	}
	start := r.seek(node)
	_, written, _ := findScalar(r.source, start, node, false)
	if written.Start != start || !strings.HasPrefix(strings.TrimLeft(r.source[written.End:], " \t"), ":") {
		return "", text.Span{}
	}
	return node.Value, written
}

func isYAMLString(node *yaml.Node) bool {
	if node.Style == 0 && (yamlKeyword.MatchString(node.Value) || strings.HasPrefix(node.Value, ":")) { // :year is a symbol in Ruby.
		return false
	}
	return node.Kind == yaml.ScalarNode && node.Value != "" && node.ShortTag() == "!!str"
}
