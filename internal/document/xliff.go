package document

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"html"
	"regexp"
	"strings"

	"github.com/tarry/tarry/internal/text"
)

// XLIFF is a file of XLIFF 1.2 or 2. Each missing target gets a copy of its source, and the copy is translated.
var XLIFF = register(formatSpec{
	name:       "xliff",
	extensions: []string{".xlf", ".xliff"},
	read:       readXLIFF,
	estimate:   estimateXLIFF,
	charset:    xmlCharset,
})

// An xliffReader collects the edits that fill in an XLIFF file.
type xliffReader struct {
	b      *builder
	source string
	edits  []edit
	copies []xliffCopy

	// These are the marks of the current file. The last is what its target's mark becomes.
	sourceLanguage, markedLanguage, language string
}

// An xliffCopy is a source that an edit writes as a target.
type xliffCopy struct {
	edit       int       // an index of the edits
	content    text.Span // in the edit's text
	keepsLines bool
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
	r := &xliffReader{b: b, source: b.doc.source, edits: declareUTF8InXML(b)}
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
		dialect := &xliffDialect
		if c.keepsLines {
			dialect = &xliffDialectWithLines
		}
		err := b.startMessage(content, guessVariables(content.Of(b.doc.source), &fixedPrintfVariables)).addXML(dialect)
		if err != nil {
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
	if !scope.noTranslate && !isApproved && !r.isEmpty(source) {
		r.writeTarget(unit, source, target, scope.within(source))
	}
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

// writeTarget writes a copy of the source in the place of the target, which may be nil, with a state that asks for review.
func (r *xliffReader) writeTarget(unit, source, target *xmlNode, scope xliffScope) {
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
		r.edits = append(r.edits, unit.withAttributes(r.source, "state", "translated", "subState", "tarry:needs-review"))
	} else {
		tag = setAttributes(tag, "state", "needs-review-translation", "state-qualifier", "mt-suggestion")
	}

	before, content := indentation+tag, source.content.Of(r.source)
	r.copies = append(r.copies, xliffCopy{edit: len(r.edits), content: span(len(before), len(before)+len(content)), keepsLines: scope.keepsLines})
	r.edits = append(r.edits, edit{place, before + content + "</" + writtenName.FindString(tag)[len("<"):] + ">"})
}

var xliffDialect, xliffDialectWithLines = newXLIFFDialect(softBreak), newXLIFFDialect(hardBreak)

// newXLIFFDialect returns the dialect in which a line end reads as lineBreak.
func newXLIFFDialect(lineBreak string) xmlDialect {
	return xmlDialect{
		roleOf: xliffRole,
		endsFixed: func(start, end xml.StartElement) bool {
			return attributeOf(end, "startRef") == attributeOf(start, "id")
		},
		setEscapes: func(m *catalogMessage, inCDATA bool) {
			if inCDATA {
				m.setEscapes(escapeCDATA, unescapeCDATA)
			} else {
				m.setEscapes(escapeXMLProse, html.UnescapeString)
			}
		},
		addProse: func(b *builder, s text.Span, inCDATA bool) { addXLIFFProse(b, s, inCDATA, lineBreak) },
	}
}

var xliffSpecial = regexp.MustCompile(`[ \t]*(?:(?:\r\n?|\n|&#(?:1[03]|x0*[aAdD]);)[ \t]*)+|` + entity + `;`)

var lineEndEntity = regexp.MustCompile(`&#(?:1[03]|x0*[aAdD]);`)

func addXLIFFProse(b *builder, s text.Span, inCDATA bool, lineBreak string) {
	end := s.Start
	for found := range s.Matches(b.doc.source, xliffSpecial) {
		b.literal(span(end, found.Start))
		switch written := found.Of(b.doc.source); {
		case lineEndEntity.MatchString(written), countLineEnds(written) > 1:
			b.flush()
		case written[0] != '&':
			b.addBreak(found, lineBreak)
		case inCDATA:
			b.literal(found)
		default:
			b.addEntity(found)
		}
		end = found.End
	}
	b.literal(span(end, s.End))
}

// xliffRole covers the inline elements of both versions.
func xliffRole(element xml.StartElement) inlineRole {
	get := func(name string) string { return attributeOf(element, name) }
	switch element.Name.Local {
	case "g", "pc", "mrk":
		switch {
		case get("translate") == "no", get("mtype") == "protected":
			return actsAsWord
		case get("mtype") == "seg":
			return endsProse
		}
		return wrapsProse
	case "bpt", "bx", "sc":
		return opensPair
	case "ept", "ex", "ec":
		return closesPair
	case "sm":
		if get("translate") == "no" {
			return startsFixed
		}
		return decorates
	case "it", "em", "cp":
		return decorates
	}
	// Angular writes each tag of HTML as a placeholder with a name such as START_BOLD_TEXT.
	switch name := cmp.Or(get("equiv"), get("id")); {
	case strings.HasPrefix(name, "START_"):
		return opensPair
	case strings.HasPrefix(name, "CLOSE_"):
		return closesPair
	case get("ctype") == "lb", get("subType") == "xlf:lb", strings.HasPrefix(name, "LINE_BREAK"):
		return breaksLine
	}
	return actsAsWord
}

func estimateXLIFF(e *estimate, source string) {
	estimateXMLCatalog(e, source, map[string]int{"source": 1, "seg-source": 1})
}
