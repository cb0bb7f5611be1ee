package document

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"

	"github.com/tarry/tarry/internal/text"
)

// A heading's anchor is made from its words, so a translation would break each link to it. Since
// links come from other files and other sites too, they stay, and the heading keeps its old anchor.

var (
	// headingSuffix matches what follows a heading's words and says something about it: {#id}, { .class }, or a comment.
	headingSuffix = regexp.MustCompile(`[ \t]*(?:\\?` + attributeListPattern + `|\{/\*[^{}]*\*/\}|<!--[^<>]*-->)$`)
	explicitID    = regexp.MustCompile(`[{:* -](?:#[^\s}]|id=)`)
	// fragmentLink matches a link's target that is in the same document.
	fragmentLink = regexp.MustCompile(`(?:\]\(<?|\]:[ \t]*<?|href=["']?)#[^\s()"'<>]+`)
)

// An anchorKeeper gives each heading the anchors that it had before it was translated.
type anchorKeeper struct {
	b              *builder
	github, mkdocs slugger // Docusaurus follows GitHub.
	sawHeading     bool
	// linked has the anchors that the text links to, which are all that are kept in a request. It is nil for a file.
	linked map[string]bool
}

func newAnchorKeeper(b *builder) *anchorKeeper {
	k := &anchorKeeper{b: b, github: slugger{separator: "-"}, mkdocs: slugger{separator: "_"}}
	if b.options.File {
		return k
	}
	k.linked = make(map[string]bool)
	for link := range span(0, len(b.doc.source)).Matches(b.doc.source, fragmentLink) {
		_, fragment, _ := strings.Cut(link.Of(b.doc.source), "#")
		if id, err := url.PathUnescape(fragment); err == nil {
			k.linked[id] = true
		}
	}
	return k
}

// headingWords returns the span of a heading's words, without its suffix, and whether that suffix sets its anchor.
func headingWords(source string, n *ast.Heading) (words text.Span, hasID bool) {
	lines := n.Lines()
	words = span(lines.At(0).Start, lines.At(lines.Len()-1).Stop)
	suffix := headingSuffix.FindString(words.Of(source))
	words.End -= len(suffix)
	return words, explicitID.MatchString(suffix)
}

// keep adds the anchors of a heading, which are written if its words change.
func (k *anchorKeeper) keep(n *ast.Heading, words text.Span, isMDX bool) {
	if k.b.options.NoAnchors {
		return
	}
	source := k.b.doc.source
	isTitle := n.Level == 1 && !k.sawHeading && n.Parent().Kind() == ast.KindDocument
	k.sawHeading = true
	ids, since := k.idsOf(plainText(source, n, words.End), words.Start, isMDX)
	if len(ids) == 0 || isTitle && isMDX { // Docusaurus gives a title no anchor.
		return
	}
	in := insertion{at: words.End, watched: span(since, words.End)}
	if isMDX { // Docusaurus checks links only against this form, which must come last.
		in.at = n.Lines().At(n.Lines().Len() - 1).Stop
		in.text = ` \{#` + escapeMarkdown("{#", ids[0], "}") + "}"
	} else {
		in.text = `<span id="` + strings.Join(ids, `"></span><span id="`) + `"></span>`
	}
	if isTitle { // Site generators copy a title's line into menus, with its markup.
		in.at, in.text = paragraphAfter(source, n, in.text)
	}
	k.b.insert(in)
	k.b.doc.heapBytes += len(in.text)
}

// idsOf returns the anchors to keep for a heading at a position, and where the first heading with the same slug is.
// A change in that one would change the numbers that tell the two apart.
func (k *anchorKeeper) idsOf(heading string, at int, isMDX bool) (ids []string, since int) {
	id, since := k.github.unique(githubSlug(heading), at)
	ids = []string{id}
	// MkDocs numbers the headings that have no ASCII in them, and nobody links to those numbers.
	if slug := mkdocsSlug(heading); !isMDX && slug != "" {
		id, first := k.mkdocs.unique(slug, at)
		ids, since = slices.Compact(append(ids, id)), min(since, first)
	}
	return slices.DeleteFunc(ids, func(id string) bool { return id == "" || k.linked != nil && !k.linked[id] }), since
}

// paragraphAfter returns where to insert what, so that content is a paragraph below a heading.
func paragraphAfter(source string, n *ast.Heading, content string) (int, string) {
	lines := n.Lines()
	last := text.LineAt(source, lines.At(lines.Len()-1).Start)
	if !strings.HasSuffix(strings.TrimRight(source[:lines.At(0).Start], " \t"), "#") { // It is underlined.
		last = text.NextLine(source, last)
	}
	end := text.LineEnd(source, last).Of(source)
	if end == "" {
		end = "\n"
	}
	content = end + end + content
	if !isBlank(text.NextLine(source, last).Of(source)) {
		content += end
	}
	return last.End, content
}

// plainText returns what a reader sees of the node's children that start before end.
func plainText(source string, n ast.Node, end int) string {
	var b strings.Builder
	_ = ast.Walk(n, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // The walker returns no error.
		switch n := n.(type) {
		case *ast.Image:
			return ast.WalkSkipChildren, nil
		case *ast.AutoLink:
			if address, _, ok := strings.Cut(source[n.Pos()+1:], ">"); ok && entering {
				b.WriteString(address)
			}
		case *ast.Text:
			written := source[min(n.Segment.Start, end):min(n.Segment.Stop, end)]
			if n.Parent().Kind() != ast.KindCodeSpan {
				written = unescapeMarkdown(written)
			}
			if entering {
				b.WriteString(written)
			}
		}
		return ast.WalkContinue, nil
	})
	return b.String()
}
