package document

import (
	"encoding/xml"
	"errors"
	"html"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/language"

	"github.com/tarry/tarry/internal/text"
)

// Word is a document of Microsoft Word, in Office Open XML.
var Word = register(formatSpec{
	name:       "docx",
	title:      "Word",
	extensions: []string{".docx"},
	read:       readWord,
	estimate:   estimateWord,
	archive: &archiveSpec{
		mediaType:  "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
		lineName:   "paragraph",
		findParts:  findWordParts,
		extract:    extractWord,
		merge:      mergeWord,
		writeRest:  writeWordRest,
		undoResave: withWrittenKeys,
	},
})

// Word has no inline tags. Each run of text carries its whole format, and is cut wherever someone
// once typed. So a part's source is not its XML, but an extract with a line for each paragraph:
//
//	See <g 1f3a>the <g 77b0>new</g 77b0> guide</g 1f3a>.<x c2d9/>
//	<lang en-US/>
//
// The key in a tag stands for a format or some XML of that paragraph. docx_paragraph.go makes a
// line, and docx_write.go makes runs of one that has changed. The last line has the part's language.
const (
	groupTag     = "g"  // around words that share a format, or are in something such as a link
	objectTag    = "w"  // what acts as a word, such as a formula or a page number
	markTag      = "x"  // what does not, such as a picture or a note's number
	breakTag     = "br" // a line break
	separatorTag = "hr" // what no sentence runs across, such as a tab

	languageStart, languageEnd = "<lang ", "/>"
)

// findWordParts follows the relationships from the package to the main document, and from that to the other parts.
func findWordParts(a *archive) ([]string, error) {
	main, err := relatedParts(a, "", "officeDocument")
	if err != nil {
		return nil, err
	}
	if len(main) == 0 {
		return nil, errors.New("_rels/.rels names no main document")
	}
	others, err := relatedParts(a, main[0], "header", "footer", "footnotes", "endnotes", "styles")
	return append(main[:1], others...), err
}

// relatedParts returns the members that a part refers to by some types of relationship.
func relatedParts(a *archive, part string, types ...string) ([]string, error) {
	folder, file := path.Split(part)
	list := folder + "_rels/" + file + ".rels"
	if part != "" && a.members[list] == nil {
		return nil, nil
	}
	return a.references(list, "Relationship", part, func(e *xmlNode) string {
		if !slices.Contains(types, path.Base(e.get("Type"))) || e.get("TargetMode") == "External" {
			return ""
		}
		return e.get("Target")
	})
}

// isWord reports whether a name is in WordprocessingML, either transitional or strict.
func isWord(name xml.Name) bool {
	return name.Space == "http://schemas.openxmlformats.org/wordprocessingml/2006/main" ||
		name.Space == "http://purl.oclc.org/ooxml/wordprocessingml/main"
}

func isParagraph(name xml.Name) bool { return name.Local == "p" && isWord(name) }
func isLanguage(name xml.Name) bool  { return name.Local == "lang" && isWord(name) }

// extractWord returns the source of a part.
func extractWord(part string) (string, error) {
	var out strings.Builder
	err := eachParagraph(part, roomFor(len(part)), func(line string) string {
		out.WriteString(line)
		out.WriteByte('\n')
		return line
	}, func(text.Span, string) {})
	if err != nil {
		return "", err
	}
	if first := firstLanguage(part); first != "" {
		out.WriteString(languageStart + first + languageEnd + "\n")
	}
	return out.String(), nil
}

// mergeWord returns a part with the paragraphs and the language of its translated source.
func mergeWord(part, translated string) (string, error) {
	var out strings.Builder
	written := 0
	err := eachParagraph(part, roomFor(len(part)+len(translated)), func(string) (line string) {
		line, translated, _ = strings.Cut(translated, "\n")
		return line
	}, func(old text.Span, paragraph string) {
		out.WriteString(part[written:old.Start])
		out.WriteString(paragraph)
		written = old.End
	})
	if err != nil {
		return "", err
	}
	out.WriteString(part[written:])
	target := strings.TrimSuffix(strings.TrimPrefix(translated, languageStart), languageEnd+"\n")
	if target == firstLanguage(part) {
		return out.String(), nil
	}
	return withLanguage(out.String(), target)
}

// firstLanguage returns the first language that a part names for its spelling, or "".
func firstLanguage(part string) string {
	if !strings.Contains(part, "lang ") { // It saves a pass over most headers and notes.
		return ""
	}
	for e, err := range xmlTrees(part, isLanguage) {
		if err != nil {
			break
		}
		if tag, err := language.Parse(e.get("val")); err == nil {
			return tag.String()
		}
	}
	return ""
}

// withLanguage gives all of a part's text one language, so that Word checks its spelling in that.
func withLanguage(part, target string) (string, error) {
	var out strings.Builder
	written := 0
	for e, err := range xmlTrees(part, isLanguage) {
		if err != nil {
			return "", err
		}
		if e.get("val") != "" {
			change := e.withAttributes(part, e.prefix(part)+"val", target)
			out.WriteString(part[written:change.Start])
			out.WriteString(change.text)
			written = change.End
		}
	}
	out.WriteString(part[written:])
	return out.String(), nil
}

// wordLanguage returns a language with a region, as Word's own are named, or "" if it is not known.
func wordLanguage(code string) string {
	tag, err := language.Parse(targetTag(code))
	if err != nil {
		return ""
	}
	base, script, _ := tag.Raw()
	region, confidence := tag.Region()
	if confidence == language.No {
		return tag.String()
	}
	if base.String() == "zh" { // Word tells its scripts apart by their regions.
		script = language.Script{}
	}
	tag, _ = language.Compose(base, script, region) // The parts are those of a valid tag.
	return tag.String()
}

func readWord(b *builder) error {
	b.escape, b.unescape = escapeExtract, html.UnescapeString
	target := wordLanguage(b.options.Target)
	findEdits := func(content text.Span) ([]edit, error) {
		start := strings.LastIndex(content.Of(b.doc.source), languageStart)
		if start < 0 || target == "" {
			return nil, nil
		}
		return []edit{{span(content.Start+start, content.End), languageStart + target + languageEnd + "\n"}}, nil
	}
	return b.readParts(findEdits, func(content text.Span) error {
		for start := content.Start; start < content.End && b.err == nil; {
			line, _, _ := strings.Cut(b.doc.source[start:content.End], "\n")
			readExtractLine(b, span(start, start+len(line)))
			start += len(line) + len("\n")
		}
		return nil
	})
}

func readExtractLine(b *builder, line text.Span) {
	ids := make(map[string]int)
	for t := range extractTokens(b.doc.source, line) {
		if ids[t.key] == 0 {
			ids[t.key] = len(ids) + 1
		}
		switch t.tag {
		case "":
			b.prose(t.Span, extractSpecial)
		case groupTag:
			b.add(t.Span, openTag(ids[t.key]))
		case "/" + groupTag:
			b.add(t.Span, closeTag(ids[t.key]))
		case objectTag:
			b.add(t.Span, wordTag)
		case markTag:
			b.add(t.Span, decorationTag)
		case breakTag:
			b.addBreak(t.Span, hardBreak)
		default:
			b.flush()
		}
	}
	b.flush()
}

func estimateWord(e *estimate, source string) {
	e.parts(source)
	for line := range text.Lines(source) {
		for t := range extractTokens(source, line) {
			switch t.tag {
			case "":
				e.prose(t.Of(source))
			case groupTag, "/" + groupTag, objectTag, markTag:
				e.tag()
			default:
				e.tag()
				e.lineEnd()
			}
			e.block += mapEntryBytes
		}
		e.endBlock()
	}
}
