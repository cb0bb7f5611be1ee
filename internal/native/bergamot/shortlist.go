package bergamot

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
)

const (
	shortlistMagic = 0xF11A48D5013417F5
	// usualVocabulary is the largest vocabulary whose bitset stays on the stack.
	usualVocabulary = 1 << 16
)

// A Shortlist says which target ids may translate each source id. It is safe for concurrent use.
type Shortlist struct {
	// frequent is a bitset of the target ids that every sentence may use.
	frequent []uint64
	// The candidates of source id i are targets[offsets[i]:offsets[i+1]].
	offsets []uint32
	targets []int32
	shared  bool
}

// Vocabularies describes the vocabularies that a shortlist must fit.
type Vocabularies struct {
	// Source and Target are their sizes.
	Source, Target int
	// Shared means that they are the same, so that a source id may be copied.
	Shared bool
}

// ParseShortlist reads a lexical shortlist in Marian's binary format. The result does not
// point into data.
func ParseShortlist(data []byte, v Vocabularies) (*Shortlist, error) {
	c := cursor{rest: data}
	magic, checksum := c.uint64(), c.uint64()
	hashed := c.rest
	frequent, _, offsets, targets := c.uint64(), c.uint64(), c.uint64(), c.uint64()
	size := uint64(len(c.rest))
	switch {
	case c.cut:
		return nil, errCut
	case magic != shortlistMagic:
		return nil, errors.New("it is not a shortlist in Marian's binary format")
	case offsets > size || targets > min(size, math.MaxUint32) || 8*offsets+4*targets > size:
		return nil, errCut
	case 8*offsets+4*targets < size:
		return nil, errors.New("it is longer than its header says")
	case hashWords(hashed) != checksum:
		return nil, errors.New("it does not match its checksum")
	case offsets != uint64(v.Source)+1:
		return nil, fmt.Errorf("it is for %d source ids, and the vocabulary has %d", int64(offsets)-1, v.Source)
	}

	s := &Shortlist{
		frequent: make([]uint64, v.Target/64+1),
		offsets:  make([]uint32, offsets),
		targets:  make([]int32, targets),
		shared:   v.Shared,
	}
	set(s.frequent, endID)
	for id := range min(frequent, uint64(v.Target)) {
		set(s.frequent, int32(id))
	}
	for i := range s.offsets {
		offset := c.uint64()
		if offset > targets {
			return nil, fmt.Errorf("the list of source id %d starts past the end", i)
		}
		s.offsets[i] = uint32(offset)
	}
	if !slices.IsSorted(s.offsets) {
		return nil, errors.New("its offsets are out of order")
	}
	for i := range s.targets {
		id := binary.LittleEndian.Uint32(c.rest[4*i:])
		if uint64(id) >= uint64(v.Target) {
			return nil, fmt.Errorf("it has the target id %d, and the vocabulary has %d", id, v.Target)
		}
		s.targets[i] = int32(id)
	}
	return s, nil
}

// hashWords is Marian's checksum: Boost's hash_combine over the whole 64-bit words of data.
func hashWords(data []byte) uint64 {
	var hash uint64
	for ; len(data) >= 8; data = data[8:] {
		hash ^= binary.LittleEndian.Uint64(data) + 0x9e3779b9 + hash<<6 + hash>>2
	}
	return hash
}

// Candidates returns, in ascending order, the ids that a translation of source may use.
// It ignores ids that are outside the source vocabulary.
func (s *Shortlist) Candidates(source []int32) []int32 {
	chosen := append(make([]uint64, 0, usualVocabulary/64+1), s.frequent...)
	for _, id := range source {
		if id < 0 || int(id) >= len(s.offsets)-1 {
			continue
		}
		if s.shared {
			set(chosen, id)
		}
		for _, target := range s.targets[s.offsets[id]:s.offsets[id+1]] {
			set(chosen, target)
		}
	}

	count := 0
	for _, word := range chosen {
		count += bits.OnesCount64(word)
	}
	ids := make([]int32, 0, count)
	for i, word := range chosen {
		for ; word != 0; word &= word - 1 {
			ids = append(ids, int32(64*i+bits.TrailingZeros64(word)))
		}
	}
	return ids
}

func set(bitset []uint64, id int32) { bitset[id>>6] |= 1 << (id & 63) }
