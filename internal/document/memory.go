package document

import "unsafe"

// ParseBytes returns an upper bound on the heap that [Parse] holds at once for source, apart from
// source itself. It takes one pass, and allocates nothing.
func (f Format) ParseBytes(source string) int {
	total := 4<<10 + 6*len(source)
	for i := range len(source) {
		switch source[i] {
		case '\n', '\r', '.', '!', '?', '\t':
			total += 128
		case '<', '&', '*', '_', '[', '`', '|', '{':
			total += 256
		}
	}
	return total
}

// Bytes returns about how much memory the document holds, apart from the source that was passed to [Parse].
func (d *Document) Bytes() int {
	return int(unsafe.Sizeof(*d)) + sliceBytes(d.sentences) + d.heapBytes
}

func (l *layout) bytes() int {
	if l == nil {
		return 0
	}
	const tagBytes = 8
	return int(unsafe.Sizeof(*l)) + len(l.text) + sliceBytes(l.markup) + tagBytes*len(l.markup) + sliceBytes(l.breaks)
}

func sliceBytes[E any](s []E) int {
	var element E
	return cap(s) * int(unsafe.Sizeof(element))
}
