package sentencepiece

import (
	"fmt"
	"slices"
	"strings"
)

// A trie is a double array that maps strings to ids. Node 0 is the root. Every node's base is
// at least 256 before the end, so that looking for a child never leaves the array.
type trie []trieNode

type trieNode struct {
	// base plus a byte is the index of the child for that byte, if that node's parent is this one.
	base   int32
	parent int32
	// id belongs to the string that ends here, or is noID.
	id int32
}

const (
	// noParent marks a node that is not in use.
	noParent = -1
	// searchWindow is how far before the array's end the builder looks for free nodes.
	// It keeps the time to build linear, at the cost of a few unused nodes.
	searchWindow = 512
)

// child returns the node that follows a node on a byte.
func (t trie) child(node int32, b byte) (int32, bool) {
	child := t[node].base + int32(b)
	return child, t[child].parent == node
}

// longestPrefix returns the length of the longest string in the trie that s starts with, or 0.
func (t trie) longestPrefix(s string) int {
	longest := 0
	node := int32(0)
	for i := range len(s) {
		child, ok := t.child(node, s[i])
		if !ok {
			break
		}
		node = child
		if t[node].id != noID {
			longest = i + 1
		}
	}
	return longest
}

// An entry is a string, which is not empty, and its id.
type entry struct {
	key string
	id  int32
}

// newTrie sorts the entries and returns their trie.
func newTrie(entries []entry) (trie, error) {
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.key, b.key) })
	for i := 1; i < len(entries); i++ {
		a, b := entries[i-1], entries[i]
		if a.key == b.key {
			return nil, fmt.Errorf("pieces %d and %d are the same", min(a.id, b.id), max(a.id, b.id))
		}
	}
	const usualNodesPerEntry = 3
	b := trieBuilder{nodes: make(trie, 0, usualNodesPerEntry*len(entries)), firstFree: 1}
	b.makeRoom(0)
	b.add(0, entries, 0)
	return b.nodes, nil
}

type trieBuilder struct {
	nodes trie
	// firstFree is where the search for free nodes starts. It is past the root, and only moves forward.
	firstFree int
}

// add puts the sorted entries below a node, which stands for the first depth bytes of them all.
func (b *trieBuilder) add(node int, entries []entry, depth int) {
	if len(entries) > 0 && len(entries[0].key) == depth {
		b.nodes[node].id = entries[0].id
		entries = entries[1:]
	}
	if len(entries) == 0 {
		return
	}

	labels := make([]byte, 0, 32)
	for _, e := range entries {
		if len(labels) == 0 || labels[len(labels)-1] != e.key[depth] {
			labels = append(labels, e.key[depth])
		}
	}
	base := b.findBase(labels)
	b.nodes[node].base = int32(base)
	for _, label := range labels {
		b.nodes[base+int(label)].parent = int32(node)
	}

	for _, label := range labels {
		n := 0
		for n < len(entries) && entries[n].key[depth] == label {
			n++
		}
		b.add(base+int(label), entries[:n], depth+1)
		entries = entries[n:]
	}
}

// findBase returns a base from which each of the sorted labels leads to a free node.
func (b *trieBuilder) findBase(labels []byte) int {
	b.firstFree = max(b.firstFree, len(b.nodes)-searchWindow)
	for b.firstFree < len(b.nodes) && b.nodes[b.firstFree].parent != noParent {
		b.firstFree++
	}
	for base := max(b.firstFree-int(labels[0]), 0); ; base++ {
		b.makeRoom(base)
		isTaken := func(label byte) bool { return b.nodes[base+int(label)].parent != noParent }
		if !slices.ContainsFunc(labels, isTaken) {
			return base
		}
	}
}

// makeRoom adds free nodes until there is one for each byte after base.
func (b *trieBuilder) makeRoom(base int) {
	for len(b.nodes) < base+256 {
		b.nodes = append(b.nodes, trieNode{parent: noParent, id: noID})
	}
}
