package sentencepiece

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// maxRuleBytes bounds both sides of a normalization rule, so that a damaged file cannot make
// normalizing slow or its result huge. Unicode's longest compatibility mapping has 33 bytes.
const maxRuleBytes = 256

// A charsMap is a model's precompiled normalization rules. The zero value has none.
type charsMap struct {
	// units is a trie in the format of the darts-clone library. It maps a rule's left side to
	// an offset in replacements.
	units []dartsUnit
	// replacements has the right sides, each followed by a NUL.
	replacements string
}

// A dartsUnit is a node of the trie, or a leaf that holds its parent's value.
type dartsUnit uint32

const dartsLeafBit = 1 << 31

// label is the byte that leads to a node. A leaf's label equals no byte.
func (u dartsUnit) label() uint32 { return uint32(u) & (dartsLeafBit | 0xFF) }

// offset, when XORed with a node's index, gives its leaf's index. XORing a byte too gives that child's.
func (u dartsUnit) offset() uint32 { return uint32(u) >> 10 << (u & (1 << 9) >> 6) }

func (u dartsUnit) hasLeaf() bool { return u&(1<<8) != 0 }

func (u dartsUnit) value() int { return int(u &^ dartsLeafBit) }

// parseCharsMap reads the trie's size in bytes, the trie, and then the replacements.
func parseCharsMap(data []byte) (charsMap, error) {
	if len(data) == 0 {
		return charsMap{}, nil
	}
	if len(data) < 4 {
		return charsMap{}, errors.New("they are cut short")
	}
	size := binary.LittleEndian.Uint32(data)
	data = data[4:]
	if size == 0 || size%4 != 0 || uint64(size) > uint64(len(data)) {
		return charsMap{}, fmt.Errorf("their trie cannot take %d of their %d bytes", size, len(data))
	}
	c := charsMap{units: make([]dartsUnit, size/4), replacements: string(data[size:])}
	for i := range c.units {
		c.units[i] = dartsUnit(binary.LittleEndian.Uint32(data[4*i:]))
	}
	return c, c.check()
}

// check makes sure that every rule that match can find has a replacement.
func (c *charsMap) check() error {
	if !strings.HasSuffix(c.replacements, "\x00") || !utf8.ValidString(c.replacements) {
		return errors.New("their replacements are cut short or not UTF-8")
	}
	for replacement := range strings.SplitSeq(c.replacements, "\x00") {
		if len(replacement) > maxRuleBytes {
			return fmt.Errorf("a replacement is longer than %d bytes", maxRuleBytes)
		}
	}
	for i, unit := range c.units {
		if unit&dartsLeafBit != 0 || !unit.hasLeaf() {
			continue
		}
		leaf := uint32(i) ^ unit.offset()
		if leaf >= uint32(len(c.units)) {
			return errors.New("a rule points outside their trie")
		}
		start := c.units[leaf].value()
		if start >= len(c.replacements) || !utf8.RuneStart(c.replacements[start]) {
			return errors.New("a rule points to no replacement")
		}
	}
	return nil
}

// match finds the longest rule that s starts with. It returns the replacement and the number
// of bytes that it replaces, which is 0 if no rule applies.
func (c *charsMap) match(s string) (replacement string, size int) {
	if len(c.units) == 0 {
		return "", 0
	}
	var leaf uint32
	index := c.units[0].offset()
	for i := range min(len(s), maxRuleBytes) {
		index ^= uint32(s[i])
		if index >= uint32(len(c.units)) || c.units[index].label() != uint32(s[i]) {
			break
		}
		unit := c.units[index]
		index ^= unit.offset()
		if unit.hasLeaf() {
			leaf, size = index, i+1
		}
	}
	if size == 0 {
		return "", 0
	}
	replacement, _, _ = strings.Cut(c.replacements[c.units[leaf].value():], "\x00")
	return replacement, size
}
