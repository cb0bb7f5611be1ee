package document

import (
	"regexp"
	"strings"

	"github.com/tarry/tarry/internal/text"
)

// proseKeys are the keys of front matter whose values people read.
const proseKeys = `(?:title|description|sidebar_label)`

var (
	isProseKey  = regexp.MustCompile(`^` + proseKeys + `$`).MatchString
	hasProseKey = regexp.MustCompile(`[\r\n]["']?` + proseKeys + `["']?[ \t]*[:=]`).MatchString
	// docusaurusKey matches a key that shows that a .md file is read as MDX.
	docusaurusKey = regexp.MustCompile(`[\r\n](?:sidebar_(?:position|label|class_name)|hide_(?:title|table_of_contents)|displayed_sidebar|custom_edit_url):`)

	tomlEntry = regexp.MustCompile(`^` + proseKeys + `[ \t]*=[ \t]*("(?:[^"\\]|\\.)+"|'[^']+')`)
	// tomlLiteral is a string in single quotes, which has no escapes.
	tomlLiteral = &stringStyle{special: folds, read: readFold, escape: func(previous, prose, next string) string {
		return strings.ReplaceAll(escapeUnquoted(previous, prose, next), "'", "’")
	}}
)

// frontMatter returns the lines of a document's front matter, after the first and before the last, and whether they are TOML.
func frontMatter(source string) (lines text.Span, isTOML bool) {
	whole := strings.TrimRight(preamble.FindString(source), htmlSpace)
	opener := text.LineAt(whole, 0)
	start := text.LineEnd(whole, opener).End
	return span(start, max(start, len(whole)-len("---"))), strings.HasSuffix(whole, "+++")
}

// readFrontMatter adds the values of proseKeys.
func readFrontMatter(b *builder) error {
	source := b.doc.source
	lines, isTOML := frontMatter(source)
	if !hasProseKey(source[:lines.End]) {
		return nil
	}
	var fields []field
	var err error
	if isTOML {
		fields = tomlFields(source, lines)
	} else {
		fields, err = yamlFields(source, lines)
	}
	if err != nil {
		return err
	}
	r := newFieldReader(b, fields)
	for _, f := range fields {
		if f.depth != 1 || f.style == nil || f.content.Start == f.content.End || !isProseKey(f.key) {
			continue
		}
		if err := r.add(&f); err != nil {
			return err
		}
	}
	return nil
}

// tomlFields returns the entries with one of proseKeys and a string of one line, up to the first table.
func tomlFields(source string, lines text.Span) (fields []field) {
	for line := range text.Lines(lines.Of(source)) {
		written, start := line.Of(lines.Of(source)), lines.Start+line.Start
		if strings.HasPrefix(written, "[") {
			break
		}
		m := tomlEntry.FindStringSubmatchIndex(written)
		if m == nil {
			continue
		}
		f := field{depth: 1, style: doubleQuoted, value: span(start+m[2], start+m[3]), content: span(start+m[2]+1, start+m[3]-1)}
		f.key, _ = cutBefore(written, " \t=")
		if written[m[2]] == '\'' {
			f.style = tomlLiteral
		}
		fields = append(fields, f)
	}
	return fields
}
