package tmx

import (
	"bufio"
	"encoding/xml"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/tarry/tarry/internal/document"
)

// Write writes a TMX file in UTF-8, with a unit for each pair. It stops at the first error of pairs.
// version is that of this program.
func Write(w io.Writer, version string, pairs iter.Seq2[Pair, error]) error {
	b := bufio.NewWriter(w)
	isFirst := true
	for pair, err := range pairs {
		if err != nil {
			return err
		}
		if isFirst { // Some tools need the header to name a language, although each unit names its own.
			writeHeader(b, version, pair.Source)
			isFirst = false
		}
		writeUnit(b, pair)
	}
	if isFirst {
		writeHeader(b, version, "*all*")
	}
	fmt.Fprint(b, "  </body>\n</tmx>\n")
	return b.Flush() // It returns the first error of any write.
}

func writeHeader(b *bufio.Writer, version, source string) {
	fmt.Fprintf(b, `%s<tmx version="1.4">
  <header creationtool="Tarry" creationtoolversion="%s" segtype="sentence" o-tmf="Tarry" adminlang="en" srclang="%s" datatype="unknown"/>
  <body>
`, xml.Header, escape(version), escape(source))
}

func writeUnit(b *bufio.Writer, p Pair) {
	const (
		property = "      <prop type=\"%s\">%s</prop>\n"
		variant  = "      <tuv xml:lang=\"%s\"><seg>%s</seg></tuv>\n"
	)
	fmt.Fprintf(b, "    <tu srclang=\"%s\">\n", escape(p.Source))
	fmt.Fprintf(b, property, originProperty, escape(p.Origin))
	fmt.Fprintf(b, property, digestProperty, escape(p.Digest))
	numbers := make(map[string]int)
	fmt.Fprintf(b, variant, escape(p.Source), segmentOf(p.Sentence, numbers))
	fmt.Fprintf(b, variant, escape(p.Target), segmentOf(p.Translation, numbers))
	fmt.Fprint(b, "    </tu>\n")
}

// segmentOf returns a sentence as XML. numbers has the number of each tag that the unit has shown so far.
func segmentOf(sentence string, numbers map[string]int) string {
	isPaired := pairedTags(sentence)
	var b strings.Builder
	end := 0
	for tag := range document.Tags(sentence) {
		b.WriteString(escape(sentence[end:tag.Start]))
		end = tag.End

		code := tag.Of(sentence)
		opener := strings.Replace(code, "</", "<", 1)
		if numbers[opener] == 0 {
			numbers[opener] = len(numbers) + 1
		}
		format := `<ph x="%d">%s</ph>`
		switch isOpener := strings.HasPrefix(code, "<g"); {
		case isOpener && isPaired[tag.Start]:
			format = `<bpt i="%[1]d" x="%[1]d">%s</bpt>`
		case isOpener:
			format = `<it pos="begin" x="%d">%s</it>`
		case isPaired[tag.Start]:
			format = `<ept i="%d">%s</ept>`
		case code != opener:
			format = `<it pos="end" x="%d">%s</it>`
		}
		fmt.Fprintf(&b, format, numbers[opener], escape(code))
	}
	return b.String() + escape(sentence[end:])
}

// pairedTags returns the positions of the tags whose partner is in the same sentence.
func pairedTags(sentence string) map[int]bool {
	isPaired, open := make(map[int]bool), make(map[string]int)
	for tag := range document.Tags(sentence) {
		name, isCloser := strings.CutPrefix(tag.Of(sentence), "</")
		start, isOpen := open["<"+name]
		switch {
		case !isCloser:
			open[name] = tag.Start
		case isOpen:
			isPaired[start], isPaired[tag.Start] = true, true
			delete(open, "<"+name)
		}
	}
	return isPaired
}

func escape(s string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(s)) // A Builder does not fail.
	return b.String()
}
