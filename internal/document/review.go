package document

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/document/po"
	"github.com/tarry/tarry/internal/text"
)

// ReviewMarks are a translator's changes to the marks of a catalog, such as a fuzzy flag that has
// been removed. Each is the mark's new text, under a hash of its old text and its message. So it
// holds until the message or its translation changes, and the message then asks for review again.
type ReviewMarks map[string]string

// Apply returns a joined translation with the changed marks.
func (m ReviewMarks) Apply(format Format, joined string) string {
	if len(m) == 0 {
		return joined
	}
	lineEnd := firstLineEnd(joined)
	var edits []edit
	for _, mark := range findReviewMarks(format, joined) {
		if changed, ok := m[mark.key(joined)]; ok {
			edits = append(edits, edit{mark.Span, strings.ReplaceAll(changed, "\n", lineEnd)})
		}
	}
	applied, _ := applyEdits(joined, edits)
	return applied
}

// A reviewMark is a part of a catalog that says how far a message has been reviewed. Its span may be empty.
type reviewMark struct {
	text.Span
	message     string    // what it is about
	translation text.Span // of that message
	isApproved  bool
	// isKeptWhole says that the mark's old text is no part of its key.
	isKeptWhole bool
}

func (m reviewMark) key(source string) string {
	const keyBytes = 16
	old := m.Of(source)
	if m.isKeptWhole {
		old = ""
	}
	sum := sha256.Sum256([]byte(toLineFeeds(old + "\x00" + m.message)))
	return hex.EncodeToString(sum[:keyBytes])
}

// findReviewMarks returns a source's marks in order. It may leave out those of one that is malformed.
func findReviewMarks(format Format, source string) []reviewMark {
	if find := format.spec().reviewMarks; find != nil {
		return find(source)
	}
	return nil
}

// poFlagLines matches an entry's flags and its previous message, which editors drop with the flag fuzzy.
var poFlagLines = regexp.MustCompile(`^(?:#[,|][^\r\n]*(?:\r\n?|\n))*`)

// poReviewMarks returns the flags of each entry. The header is a mark too, since editors stamp it
// with a date and a name. It is kept for as long as the plural forms stay the same.
func poReviewMarks(source string) (marks []reviewMark) {
	for e, err := range po.Entries(source) {
		if err != nil {
			break
		}
		start := e.FlagsAt
		if e.HasFlagLine {
			start -= len("#,")
		}
		flags := span(start, start+len(poFlagLines.FindString(source[start:])))
		translation := span(e.Translations[0].Start, e.Translations[len(e.Translations)-1].End)
		if e.IsHeader() {
			forms, _ := (&poHeader{source: source, msgstr: e.Translations[0]}).get("Plural-Forms")
			marks = append(marks, reviewMark{Span: flags}, reviewMark{Span: translation, message: "header " + forms, isKeptWhole: true})
			continue
		}
		message := poWrap.ReplaceAllString(source[flags.End:translation.End], "")
		marks = append(marks, reviewMark{Span: flags, message: message, translation: translation, isApproved: !slices.Contains(e.Flags, "fuzzy")})
	}
	return marks
}

// xliffReviewMarks returns the start tags of each unit or segment, and of its target.
func xliffReviewMarks(source string) (marks []reviewMark) {
	var visit func(n *xmlNode, path string)
	visit = func(n *xmlNode, path string) {
		path = extendPath(path, n.get("original")+n.get("id"))
		original, target := n.child("source"), n.child("target")
		if n.name() != "trans-unit" && n.name() != "segment" || original == nil || target == nil {
			for _, child := range n.children {
				visit(child, path)
			}
			return
		}
		mark := reviewMark{message: path + "\x00" + original.content.Of(source) + "\x00" + target.content.Of(source), translation: target.content}
		state := target.get("state") + n.get("state")
		isOnlyTranslated := state == "translated" && n.get("subState") == xliffNeedsReview
		mark.isApproved = n.get("approved") == "yes" || !isOnlyTranslated && !asksForWork.MatchString(state)
		for _, element := range []*xmlNode{n, target} {
			mark.Span = element.startTag()
			marks = append(marks, mark)
		}
	}
	if root, err := parseXMLTree(source, "xliff"); err == nil {
		visit(root, "")
	}
	return marks
}

// extendPath adds an element's name to those of its ancestors. A long path is replaced by its hash,
// since each unit below the element gets a copy.
func extendPath(path, name string) string {
	const maxBytes = 256
	path += "\x00" + name
	if len(path) <= maxBytes {
		return path
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(path)))
}

// asksForWork matches the states of XLIFF 1.2 and 2 in which a translation is not done.
var asksForWork = regexp.MustCompile(`^(?:new|initial|needs-.*)$`)
