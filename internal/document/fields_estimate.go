package document

import "strings"

// These are the most bytes that one value takes: as a field, and in YAML also as its parser's tokens and nodes.
const (
	jsonValueBytes = 220
	yamlValueBytes = 1000
)

// growthBytes returns how much memory the plural forms and branches that are added to a source may take.
func growthBytes(source string) int { return 1<<20 + 32*len(source) }

func estimateJSON(e *estimate, source string) {
	e.messageFile(source)
	e.kept += countSigns(source, ",[{") * jsonValueBytes
}

func estimateYAML(e *estimate, source string) {
	e.messageFile(source)
	e.kept += countSigns(source, yamlFlowSigns+"-\r\n") * yamlValueBytes
}

func (e *estimate) messageFile(source string) {
	e.messages(source)
	e.kept += 3*copyBytes(source) + growthBytes(source) // The parser and the rewrite copy the source.
}

// messages adds text in which each quote, escape, tag or branch may start a sentence.
func (e *estimate) messages(s string) {
	e.lines(s)
	e.kept += countSigns(s, `"'\|<{`) * sentenceBytes
	e.block += countSigns(s, `'\|<{}#`) * 4 * pieceBytes // A message and the builder both have pieces.
}

func countSigns(s, signs string) (n int) {
	for i := range len(signs) {
		n += strings.Count(s, signs[i:i+1])
	}
	return n
}
