// Package document finds the sentences of a file or a request, and puts their translations
// back so that nothing else changes.
//
// A sentence is plain text, whatever the format. Its inline markup has become numbered
// tags, which package text protects like any others:
//
//	See [the <b>new</b> guide](a.md) or `man`.   See <g1>the <g2>new</g2> guide</g1> or {3}.
//
// So a sentence can be sent, cached and remembered without its document, and is the same
// sentence after a link's target has changed.
//
// # Adding a format
//
// A format is one file in this package. The command line, jobs, uploads and the page all
// find it in the registry. The file registers a reader, which shows a builder where the prose is:
//
//	var INI = register(formatSpec{name: "ini", extensions: []string{".ini"}, read: readINI})
//
//	func readINI(b *builder) error {
//		for line := range text.Lines(b.doc.source) {
//			key, _, ok := strings.Cut(line.Of(b.doc.source), "=")
//			if ok && !strings.ContainsAny(key, ";#") { // A comment may have an = too.
//				b.literal(span(line.Start+len(key)+1, line.End)) // The value is prose.
//				b.flush()                                        // No sentence goes on past it.
//			}
//		}
//		return nil
//	}
//
// Whatever the reader leaves out stays as it is. If the format has escapes or inline markup,
// pass each to builder.add, and set builder.escape to escape the translations. A format of an app's
// strings can pass each one as a message, as gettext.go and fields.go do. format_test.go shows how to test a reader.
//
// Prose that lies in a sentence's markup, such as an attribute's value, is read with builder.inner. Text
// that only a changed sentence needs, such as a heading's old anchor, is added with builder.insert.
//
// A format whose files are ZIP archives also sets formatSpec.archive, as epub.go does. Every format
// needs a sample in package formattest, which the tests of the command line and of uploads go through.
//
// [Format.ParseBytes] counts the builder's memory for any format. A reader that holds more than
// a little of its own must set formatSpec.estimate, and have its costliest shapes in shapes_test.go.
package document
