package document

import (
	"encoding/xml"
	"fmt"
	"iter"
	"strings"
)

const (
	// maxTreeNodes bounds the elements and attributes of one tree, and maxAttributes those of one tag. Both take many times their size.
	maxTreeNodes  = 100_000
	maxAttributes = 4096
)

// xmlTrees yields each outermost element that matches, with all that is in it. Only one tree need be in memory at a time.
func xmlTrees(source string, match func(xml.Name) bool) iter.Seq2[*xmlNode, error] {
	return func(yield func(*xmlNode, error) bool) {
		if err := checkAttributeCounts(source); err != nil {
			yield(nil, err)
			return
		}
		var open []*xmlNode
		nodes := 0
		for t, err := range xmlTokens(source, span(0, len(source))) {
			if err == nil && nodes > maxTreeNodes {
				err = fmt.Errorf("line %d: %w: <%.40s> holds more than %d elements and attributes",
					lineAt(source, t.Start), ErrTooComplex, open[0].name(), maxTreeNodes)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if start, ok := t.Token.(xml.StartElement); ok && (len(open) > 0 || match(start.Name)) {
				open = append(open, &xmlNode{Span: t.Span, element: start, content: span(t.End, t.End)})
				nodes += 1 + len(start.Attr)
			}
			if _, ok := t.Token.(xml.EndElement); !ok || len(open) == 0 {
				continue
			}
			node := open[len(open)-1]
			open = open[:len(open)-1]
			node.content.End, node.End = t.Start, t.End
			if len(open) > 0 {
				open[len(open)-1].children = append(open[len(open)-1].children, node)
				continue
			}
			nodes = 0
			if !yield(node, nil) {
				return
			}
		}
	}
}

// checkAttributeCounts runs before the decoder, which holds all of a tag's attributes at once.
func checkAttributeCounts(source string) error {
	at := 0
	for piece := range strings.SplitSeq(source, "<") {
		if len(piece) > maxAttributes &&
			min(strings.Count(piece, "="), (strings.Count(piece, `"`)+strings.Count(piece, "'"))/2) > maxAttributes {
			return fmt.Errorf("line %d: %w: a tag has more than %d attributes", lineAt(source, at), ErrTooComplex, maxAttributes)
		}
		at += len(piece) + len("<")
	}
	return nil
}

// find returns the element that some names lead to, each a child of the one before, or nil.
func (n *xmlNode) find(names ...string) *xmlNode {
	for _, name := range names {
		if n != nil {
			n = n.child(name)
		}
	}
	return n
}

// prefix returns that of the element's name, with its colon, or "".
func (n *xmlNode) prefix(source string) string {
	name, _ := cutBefore(source[n.Start+len("<"):], htmlSpace+"/>")
	return strings.TrimSuffix(name, n.name())
}
