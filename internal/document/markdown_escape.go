package document

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	// blockStart matches up to the sign that would make a line a list, a heading or the like.
	blockStart  = regexp.MustCompile(`^[ \t]*(?:[#>+=:-]|\d{1,9}[.)](?:[ \t]|$))`)
	entityAhead = regexp.MustCompile(`^` + entity + `;`)
)

// escapeMarkdown adds a backslash wherever a sign could be read as markup, and not elsewhere,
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
		if i == opener || isMarkup(prose[:i], prose[i], prose[i+1:], next) {
			b.WriteByte('\\')
		}
		b.WriteByte(prose[i])
	}
	return b.String()
}

func isMarkup(before string, sign byte, after, next string) bool {
	left, _ := utf8.DecodeLastRuneInString(before)
	right, _ := utf8.DecodeRuneInString(after)
	switch sign {
	case '\\', '`', '[', ']', '|':
		return true
	case '*', '~':
		return left != ' ' || right != ' '
	case '_':
		return !isAlphanumeric(left) || !isAlphanumeric(right)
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

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
