package document

import "unsafe"

// ParseBytes returns an upper bound on the heap that [Parse] holds at once for source, with any
// options, apart from source itself. It is many times quicker than Parse, and holds next to nothing.
func (f Format) ParseBytes(source string) int {
	var e estimate
	if add := f.spec().estimate; add != nil {
		add(&e, source)
	} else {
		e.lines(source)
	}
	// The estimate takes each byte for all that it could be. In the densest markup it cannot be them all at once.
	const mostPerByte, mostExtra = 340, 2 << 20
	return min(e.total(), mostExtra+mostPerByte*len(source))
}

// ParseBytes is [Format.ParseBytes] for options that may have [TagRules], which that leaves out.
func (o Options) ParseBytes(source string) int {
	bytes := o.Format.ParseBytes(source)
	if o.Format == HTML && len(o.Tags.Splitting)+len(o.Tags.NonSplitting) > 0 {
		bytes += XML.ParseBytes(source)
	}
	return bytes
}

// Bytes returns how much memory the document holds, apart from the source that was passed to
// [Parse]. It errs on the high side.
func (d *Document) Bytes() int {
	total := int(unsafe.Sizeof(*d)) + sliceBytes(d.sentences) + sliceBytes(d.insertions) + d.heapBytes
	return total + total/8 // The allocator rounds sizes up.
}

// bytes returns what the layout holds, apart from its text.
func (l *layout) bytes() int {
	return int(unsafe.Sizeof(*l)) + sliceBytes(l.markup) + sliceBytes(l.breaks)
}

func sliceBytes[E any](s []E) int {
	var element E
	return cap(s) * int(unsafe.Sizeof(element))
}
