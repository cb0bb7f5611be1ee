package bergamot

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
)

// The types of items, as Marian numbers them.
const (
	typeFloat32 = 0x404
	typeInt8    = 0x4101 // The values are followed by one float32, which divides them.
)

const (
	fileVersion = 1
	maxItems    = 1 << 14
	maxRank     = 4
)

var errCut = errors.New("it is cut short")

// An item is a named array in Marian's binary format. Its data may end in padding.
type item struct {
	kind  uint64
	shape []int
	data  []byte
}

// parseItems splits a model file into its items, which point into data.
func parseItems(data []byte) (map[string]item, error) {
	c := cursor{rest: data}
	version, count := c.uint64(), c.uint64()
	if c.cut {
		return nil, errCut
	}
	if version != fileVersion || count > maxItems {
		return nil, errors.New("it is not a model in Marian's binary format")
	}

	type header struct{ nameBytes, kind, rank, dataBytes uint64 }
	headers := make([]header, count)
	for i := range headers {
		headers[i] = header{c.uint64(), c.uint64(), c.uint64(), c.uint64()}
	}
	names := make([]string, count)
	for i, h := range headers {
		names[i] = strings.TrimSuffix(string(c.bytes(h.nameBytes)), "\x00")
	}
	shapes := make([][]int, count)
	for i, h := range headers {
		if h.rank > maxRank {
			return nil, fmt.Errorf("tensor %.80q has %d dimensions", names[i], h.rank)
		}
		for range h.rank {
			shapes[i] = append(shapes[i], int(int32(c.uint32())))
		}
	}
	padding := c.uint64()
	c.bytes(padding)

	items := make(map[string]item, count)
	for i, h := range headers {
		items[names[i]] = item{kind: h.kind, shape: shapes[i], data: c.bytes(h.dataBytes)}
	}
	if c.cut {
		return nil, errCut
	}
	if len(items) < len(headers) {
		return nil, errors.New("two of its tensors have the same name")
	}
	return items, nil
}

// A cursor reads little-endian fields. Past the end it sets cut and returns zeros.
type cursor struct {
	rest []byte
	cut  bool
}

func (c *cursor) bytes(n uint64) []byte {
	if n > uint64(len(c.rest)) {
		c.rest, c.cut = nil, true
		return nil
	}
	field := c.rest[:n]
	c.rest = c.rest[n:]
	return field
}

func (c *cursor) uint32() uint32 {
	field := c.bytes(4)
	if c.cut {
		return 0
	}
	return binary.LittleEndian.Uint32(field)
}

func (c *cursor) uint64() uint64 {
	field := c.bytes(8)
	if c.cut {
		return 0
	}
	return binary.LittleEndian.Uint64(field)
}
