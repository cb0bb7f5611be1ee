package document

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/tarry/tarry/internal/text"
)

// An xmlToken is a token of XML and its place in the source. The end of an element such as <a/> has an empty span.
type xmlToken struct {
	text.Span
	xml.Token
}

// xmlTokens yields the tokens of a span of well-formed XML, or an error that names the line.
// It knows only XML's five entities, so a document can neither grow nor name another file.
func xmlTokens(source string, s text.Span) iter.Seq2[xmlToken, error] {
	return xmlTokensWith(source, s, nil)
}

// xmlTokensWith also knows some more entities.
func xmlTokensWith(source string, s text.Span, entities map[string]string) iter.Seq2[xmlToken, error] {
	return func(yield func(xmlToken, error) bool) {
		decoder := xml.NewDecoder(strings.NewReader(s.Of(source)))
		decoder.Entity = entities
		// The source is UTF-8 by now, whatever it declares.
		decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
		for start, depth := s.Start, 0; ; {
			token, err := decoder.Token()
			end := s.Start + int(decoder.InputOffset())
			switch token.(type) {
			case xml.StartElement:
				depth++
			case xml.EndElement:
				depth--
			}
			if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
				err = errors.New(syntax.Msg)
			}
			switch {
			case errors.Is(err, io.EOF):
				return
			case err != nil:
				err = fmt.Errorf("line %d: not well-formed XML: %w", lineAt(source, end), err)
			case depth > maxDepth:
				err = tooDeep(source, start)
			}
			if !yield(xmlToken{span(start, end), token}, err) || err != nil {
				return
			}
			start = end
		}
	}
}
