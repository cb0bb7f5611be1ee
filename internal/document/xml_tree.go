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
		b := &treeBuilder{source: source, match: match}
		for t, err := range xmlTokens(source, span(0, len(source))) {
			var tree *xmlNode
			if err == nil {
				tree, err = b.add(t)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if tree != nil && !yield(tree, nil) {
				return
			}
		}
	}
}

type treeBuilder struct {
	source string
	match  func(xml.Name) bool
	open   []*xmlNode
	nodes  int // in the open tree
}

// add takes the next token, and returns the tree that it ends, if any.
func (b *treeBuilder) add(t xmlToken) (*xmlNode, error) {
	if start, ok := t.Token.(xml.StartElement); ok && (len(b.open) > 0 || b.match(start.Name)) {
		b.open = append(b.open, &xmlNode{Span: t.Span, element: start, content: span(t.End, t.End)})
		b.nodes += 1 + len(start.Attr)
	}
	if b.nodes > maxTreeNodes {
		return nil, fmt.Errorf("line %d: %w: <%.40s> holds more than %d elements and attributes",
			lineAt(b.source, t.Start), ErrTooComplex, b.open[0].name(), maxTreeNodes)
	}
	if _, ok := t.Token.(xml.EndElement); !ok || len(b.open) == 0 {
		return nil, nil
	}
	node := b.open[len(b.open)-1]
	b.open = b.open[:len(b.open)-1]
	node.content.End, node.End = t.Start, t.End
	if len(b.open) == 0 {
		b.nodes = 0
		return node, nil
	}
	parent := b.open[len(b.open)-1]
	parent.children = append(parent.children, node)
	return nil, nil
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
