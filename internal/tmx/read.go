package tmx

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// maxFileBytes bounds a file that is read.
	maxFileBytes = 256 << 20
	// maxDepth is far more than TMX needs, whose only elements that nest are hi and sub.
	maxDepth = 64
	// maxUnitElements bounds the variants, codes and other elements of one unit.
	maxUnitElements = 10_000
	maxDigestBytes  = 64
)

// A Unit is one text in several languages.
type Unit struct {
	line     int
	source   string // the language of the original, or "*all*"
	digest   string
	variants []variant
}

type variant struct {
	language string
	parts    []part
}

// A part of a segment is text, or an inline code.
type part struct {
	text string            // for a code, the markup that it stands for
	code *xml.StartElement // nil for text
}

// Read calls use for each unit of a TMX file. It loads no DTD and knows only XML's five
// entities, so a file can neither grow nor name another. Its errors name a line.
func Read(r io.Reader, use func(Unit)) error { return readLimited(r, maxFileBytes, use) }

func readLimited(r io.Reader, maxBytes int64, use func(Unit)) error {
	limited := &io.LimitedReader{R: r, N: maxBytes + 1}
	decoder := xml.NewDecoder(transform.NewReader(limited, unicode.BOMOverride(encoding.Nop.NewDecoder())))
	decoder.CharsetReader = func(label string, r io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf-16") { // Its byte-order mark has had it decoded.
			return r, nil
		}
		return charset.NewReaderLabel(label, r)
	}

	err := (&reader{decoder: decoder, use: use}).readAll()
	line, _ := decoder.InputPos()
	syntax, isSyntax := errors.AsType[*xml.SyntaxError](err)
	switch {
	case limited.N == 0:
		return fmt.Errorf("it has more than %d MiB, which is the limit; split it", maxBytes>>20)
	case isSyntax:
		return fmt.Errorf("line %d: not well-formed XML: %s", line, syntax.Msg)
	case err != nil:
		return fmt.Errorf("line %d: %w", line, err)
	}
	return nil
}

var errNotTMX = errors.New("not TMX, which starts with a tmx element")

type reader struct {
	decoder *xml.Decoder
	use     func(Unit)

	hasRoot  bool
	source   string   // the header's srclang
	open     []string // the names of the open elements
	unit     Unit
	elements int               // how many the unit has had
	text     strings.Builder   // since the last inline code, or the start of a segment or property
	code     *xml.StartElement // the inline code that is open, if any
	codeAt   int               // its index in open
	property string            // the type of the latest property
}

func (r *reader) readAll() error {
	for {
		token, err := r.decoder.Token()
		switch t := token.(type) {
		case xml.StartElement:
			err = r.start(t)
		case xml.EndElement:
			r.end()
		case xml.CharData:
			r.text.Write(t)
		}
		switch {
		case errors.Is(err, io.EOF) && !r.hasRoot:
			return errNotTMX
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
}

// inSegment reports whether the innermost open element is a variant's segment, or is inside one.
func (r *reader) inSegment() bool {
	return len(r.open) > 4 && r.open[2] == "tu" && r.open[3] == "tuv" && r.open[4] == "seg"
}

func (r *reader) start(e xml.StartElement) error {
	name, inSegment := e.Name.Local, r.inSegment()
	r.open = append(r.open, name)
	r.elements++
	switch {
	case len(r.open) == 1 && name != "tmx":
		return errNotTMX
	case len(r.open) > maxDepth:
		return fmt.Errorf("it nests more than %d deep", maxDepth)
	case r.elements > maxUnitElements:
		return fmt.Errorf("a unit has more than %d elements", maxUnitElements)
	case inSegment && r.code == nil && name != "hi":
		r.addPart()
		r.code, r.codeAt = &e, len(r.open)-1
	case !inSegment:
		r.startOutsideSegment(e)
	}
	return nil
}

func (r *reader) startOutsideSegment(e xml.StartElement) {
	r.hasRoot = true
	r.text.Reset()
	switch e.Name.Local {
	case "header":
		r.source = attribute(&e, "srclang")
	case "tu":
		line, _ := r.decoder.InputPos()
		r.unit, r.elements = Unit{line: line, source: cmp.Or(attribute(&e, "srclang"), r.source)}, 0
	case "tuv": // Before TMX 1.3 the attribute was lang, and not xml:lang. This finds both.
		r.unit.variants = append(r.unit.variants, variant{language: attribute(&e, "lang")})
	case "prop":
		r.property = attribute(&e, "type")
	}
}

func (r *reader) end() {
	last := len(r.open) - 1
	switch name := r.open[last]; {
	case r.inSegment():
		if r.code != nil && last == r.codeAt || r.code == nil && name == "seg" {
			r.addPart()
		}
	case name == "prop" && r.property == digestProperty && r.text.Len() <= maxDigestBytes:
		r.unit.digest = r.text.String()
	case name == "tu":
		r.use(r.unit)
	}
	r.open = r.open[:last]
}

// addPart adds the text or the code that has been read to the latest variant.
func (r *reader) addPart() {
	if n := len(r.unit.variants); n > 0 {
		r.unit.variants[n-1].parts = append(r.unit.variants[n-1].parts, part{r.text.String(), r.code})
	}
	r.text.Reset()
	r.code = nil
}

func attribute(e *xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
