package document

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/tarry/tarry/internal/text"
)

// XLIFF is a file of XLIFF 1.2 or 2. Each missing target gets a copy of its source, and the copy is translated.
var XLIFF = register(formatSpec{
	name:        "xliff",
	extensions:  []string{".xlf", ".xliff"},
	read:        readXLIFF,
	estimate:    estimateXLIFF,
	hasKeys:     true,
	reviewMarks: xliffReviewMarks,
	charset:     xmlCharset,
})

// xliffNeedsReview is the subState of a segment of XLIFF 2 that has been filled in.
const xliffNeedsReview = "tarry:needs-review"

// An xliffReader collects the edits that fill in an XLIFF file.
type xliffReader struct {
	b      *builder
	source string
	edits  []edit
	copies []xliffCopy
	icu    *icuExpander

	// These are the marks of the current file. The last is what its target's mark becomes.
	sourceLanguage, markedLanguage, language string
}

// An xliffCopy is a source that an edit writes as a target.
type xliffCopy struct {
	edit    int       // an index of the edits
	content text.Span // in the edit's text
	dialect *xmlDialect
	syntax  *messageSyntax
}

// An xliffScope is what an element inherits from those around it.
type xliffScope struct{ noTranslate, keepsLines bool }

func (s xliffScope) within(n *xmlNode) xliffScope {
	if translate := n.get("translate"); translate != "" {
		s.noTranslate = translate == "no"
	}
	if space := n.get("space"); space != "" {
		s.keepsLines = space == "preserve"
	}
	return s
}

func readXLIFF(b *builder) error {
	root, err := parseXMLTree(b.doc.source, "xliff")
	if err != nil {
		return err
	}
	r := &xliffReader{b: b, source: b.doc.source, edits: declareUTF8InXML(b), icu: newICUExpander(b)}
	if strings.HasPrefix(root.get("version"), "2") {
		r.markLanguage(root, "srcLang", "trgLang")
	} else if !strings.HasPrefix(root.get("version"), "1") {
		return fmt.Errorf("line %d: the version of XLIFF must be 1.2 or 2", lineAt(r.source, root.Start))
	}
	if err := r.visit(root, xliffScope{}); err != nil {
		return err
	}
	spans := b.rewrite(r.edits)
	for _, c := range r.copies {
		content := span(spans[c.edit].Start+c.content.Start, spans[c.edit].Start+c.content.End)
		if err := c.dialect.add(b, content, c.syntax, messageCount{}); err != nil {
			return err
		}
	}
	return nil
}

// markLanguage reads an element's languages, and sets the target's.
func (r *xliffReader) markLanguage(n *xmlNode, sourceAttribute, targetAttribute string) {
	r.sourceLanguage, r.markedLanguage = n.get(sourceAttribute), n.get(targetAttribute)
	r.language = r.b.catalogLanguage(r.markedLanguage)
	if r.language != r.markedLanguage {
		r.edits = append(r.edits, n.withAttributes(r.source, targetAttribute, r.language))
	}
}

func (r *xliffReader) visit(n *xmlNode, scope xliffScope) error {
	scope = scope.within(n)
	switch n.name() {
	case "trans-unit", "segment":
		return r.fill(n, scope)
	case "file":
		if n.child("body") != nil { // XLIFF 2 has no body, and names its languages at the root.
			r.markLanguage(n, "source-language", "target-language")
		}
	}
	for _, child := range n.children {
		if child.element.Name.Space != n.element.Name.Space { // It belongs to a module or a tool.
			continue
		}
		if err := r.visit(child, scope); err != nil {
			return err
		}
	}
	return nil
}

// fill copies the source of a unit or a segment into its target, if it needs one.
func (r *xliffReader) fill(unit *xmlNode, scope xliffScope) error {
	source, target := cmp.Or(unit.child("seg-source"), unit.child("source")), unit.child("target")
	if source == nil {
		return fmt.Errorf("line %d: <%s> has no <source>", lineAt(r.source, unit.Start), unit.name())
	}
	content, state := source.content.Of(r.source), unit.get("state")
	if target != nil {
		state = cmp.Or(target.get("state"), state)
		isCopy := target.content.Of(r.source) == content
		if !isCopy && !r.isEmpty(target) {
			return r.b.checkCatalogLanguage(r.markedLanguage, r.sourceLanguage, target.Start)
		}
		// Some tools give a new unit a copy of its source, and say so in its state.
		if isCopy && state != "new" && state != "needs-translation" && state != "initial" {
			return nil
		}
	}
	isApproved := unit.get("approved") == "yes" || state == "final" || state == "signed-off" || state == "reviewed"
	if scope.noTranslate || isApproved || r.isEmpty(source) {
		return nil
	}
	c := xliffCopy{dialect: &xliffDialect, syntax: guessSyntax(content, fixedPrintfSyntax)}
	if scope.within(source).keepsLines {
		c.dialect = &xliffDialectWithLines
	}
	if c.dialect.isICU(content) {
		c.syntax = appSyntax
		e, err := c.dialect.expand(r.b, source.content, r.icu)
		if err != nil {
			return err
		}
		content = r.source[source.content.Start:e.Start] + e.text + r.source[e.End:source.content.End]
		if unit.name() == "segment" {
			content = markRepeatedCodes(content)
		}
	}
	r.writeTarget(unit, source, target, c, content)
	return nil
}

// isEmpty reports whether an element holds only white space, and marks of segments that hold no more.
func (r *xliffReader) isEmpty(n *xmlNode) bool {
	end := n.content.Start
	for _, child := range n.children {
		if child.name() != "mrk" || strings.TrimSpace(r.source[end:child.Start]) != "" || !r.isEmpty(child) {
			return false
		}
		end = child.End
	}
	rest := strings.TrimSpace(r.source[end:n.content.End])
	return rest == "" || rest == cdataStart+cdataEnd
}

var writtenName = regexp.MustCompile(`^<[^\s/>]+`)

// writeTarget writes content in the place of the target, which may be nil, with a state that asks for review.
func (r *xliffReader) writeTarget(unit, source, target *xmlNode, c xliffCopy, content string) {
	var place text.Span
	var indentation, tag string
	if target == nil {
		place, indentation = span(source.End, source.End), source.indentation(r.source)
		// The source's tag has the right prefix, and what its content needs of xml:space and namespaces.
		tag = source.startTag().Of(r.source)
		name := writtenName.FindString(tag)
		tag = strings.TrimSuffix(name, source.name()) + "target" + tag[len(name):]
	} else {
		place, tag = target.Span, target.startTag().Of(r.source)
	}
	tag = strings.TrimRight(tag, "/> \t\r\n") + ">"
	if strings.Contains(tag, "xml:lang") && r.language != "" {
		tag = setAttributes(tag, "xml:lang", r.language)
	}
	if unit.name() == "segment" { // XLIFF 2 has no state for review, but lets a tool add its own.
		r.edits = append(r.edits, unit.withAttributes(r.source, "state", "translated", "subState", xliffNeedsReview))
	} else {
		tag = setAttributes(tag, "state", "needs-review-translation", "state-qualifier", "mt-suggestion")
	}

	before := indentation + tag
	c.edit, c.content = len(r.edits), span(len(before), len(before)+len(content))
	r.copies = append(r.copies, c)
	r.edits = append(r.edits, edit{place, before + content + "</" + writtenName.FindString(tag)[len("<"):] + ">"})
}

func estimateXLIFF(e *estimate, source string) {
	estimateXMLCatalog(e, source, map[string]int{"source": 1, "seg-source": 1})
}
