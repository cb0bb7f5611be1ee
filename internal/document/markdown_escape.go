package document

import (
	"html"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tarry/tarry/internal/text"
)

var (
	// blockStart matches up to the sign that would make a line a list, a heading, an admonition or the like.
	blockStart  = regexp.MustCompile(`^[ \t]*(?:[#>+-]|:(?:[ \t:-]|$)|===|=+[ \t]*$|!!!|\?\?\?|///|\d{1,9}[.)](?:[ \t]|$))`)
	entityAhead = regexp.MustCompile(`^` + entity + `;`)
	escapedSign = regexp.MustCompile(entity + `;|\\[[:punct:]]`)
	// comparison matches an escaped < whose word can be neither a tag nor an email address, and bareComparison one in the source.
	comparison     = regexp.MustCompile(`&lt;([\d=-][^\s@]*\s|[\d=-][^\s@]*[.,)]$)`)
	bareComparison = regexp.MustCompile(`(?:^|[^\\])<[\d=-]`)

	// In MDX, a brace starts an expression.
	embeddedHTMLEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "{", "&#123;", "\n", " ", "\r", " ")
)

func escapeEmbeddedHTML(_, prose, _ string) string { return embeddedHTMLEscaper.Replace(prose) }

// escapeHTMLInTable also escapes a bar, which ends a cell even inside a tag.
func escapeHTMLInTable(_, prose, _ string) string {
	return strings.ReplaceAll(embeddedHTMLEscaper.Replace(prose), "|", "&#124;")
}

// escapeMarkdown escapes a sign wherever it could be read as markup, and not elsewhere,
// since people read Markdown's source too.
func escapeMarkdown(previous, prose, next string) string {
	opener := -1
	if previous == "" {
		opener = len(strings.TrimRight(blockStart.FindString(prose), " \t")) - 1
	} else if strings.HasSuffix(previous, "]") && strings.HasPrefix(prose, "(") { // It would become a link's target.
		opener = 0
	}
	var b strings.Builder
	for i := range len(prose) {
		switch {
		case prose[i] == '\n', prose[i] == '\r':
			b.WriteByte(' ')
		case i == opener, isMarkup(prose[:i], prose[i], prose[i+1:], next):
			b.WriteString(escapeSign(prose[i]))
		default:
			b.WriteByte(prose[i])
		}
	}
	return b.String()
}

// escapeCommonMark leaves a < that starts no tag, as in <= and <5. MDX allows no such sign.
func escapeCommonMark(previous, prose, next string) string {
	return comparison.ReplaceAllString(escapeMarkdown(previous, prose, next), "<$1")
}

// escapeMDX also keeps a paragraph from starting as an import or an export does.
func escapeMDX(previous, prose, next string) string {
	escaped := escapeMarkdown(previous, prose, next)
	if previous == "" && startsLikeStatement(escaped) {
		return escapeSign(escaped[0]) + escaped[1:]
	}
	return escaped
}

// escapeSign uses a backslash for the signs that MkDocs lets one escape, and an entity for the others.
func escapeSign(sign byte) string {
	switch {
	case strings.IndexByte("\\`*_{}[]()>#+-.!|", sign) >= 0:
		return `\` + string(sign)
	case sign == '<', sign == '&':
		return html.EscapeString(string(sign))
	}
	return "&#" + strconv.Itoa(int(sign)) + ";"
}

func unescapeMarkdown(prose string) string {
	return escapedSign.ReplaceAllStringFunc(prose, func(written string) string {
		if written[0] == '\\' {
			return written[1:]
		}
		return html.UnescapeString(written)
	})
}

func isMarkup(before string, sign byte, after, next string) bool {
	left, _ := utf8.DecodeLastRuneInString(before)
	right, _ := utf8.DecodeRuneInString(after)
	switch sign {
	case '\\', '`', '[', ']', '|', '{':
		return true
	case '*':
		return left != ' ' || right != ' '
	case '~':
		meansAbout := (left == ' ' || left == '(') && unicode.IsDigit(right) // It can only open, and each that could close is escaped.
		return !meansAbout && (left != ' ' || right != ' ')
	case '_':
		return !text.IsAlphanumeric(left) || !text.IsAlphanumeric(right)
	case '<':
		return right != ' '
	case '&':
		return entityAhead.MatchString("&" + after[:min(len(after), 40)])
	case '!':
		return after == "" && strings.HasPrefix(next, "[")
	case '#':
		return left == ' ' && strings.TrimLeft(after, "#") == "" // It would close a heading.
	}
	return false
}
