package document

import (
	"regexp"
	"strings"

	htmlcharset "golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
)

// DeclaredEncoding returns the encoding that a file declares in its first [HeadBytes]. It returns
// nil for UTF-8, and for no declaration or an unknown one.
func (f Format) DeclaredEncoding(head string) encoding.Encoding {
	declared := f.spec().charset
	if declared == nil {
		return nil
	}
	return encodingNamed(declared(head))
}

func encodingNamed(label string) encoding.Encoding {
	e, err := htmlindex.Get(label)
	if err != nil {
		return nil
	}
	// A declaration that could be read as ASCII is not in UTF-16, whatever it says.
	if name, _ := htmlindex.Name(e); strings.HasPrefix(name, "utf-") {
		return nil
	}
	return e
}

var xmlDeclaration = regexp.MustCompile(`^<\?xml\s[^<>]*encoding\s*=\s*["']([\w.:-]+)`)

// xmlCharset returns the encoding that an XML declaration names, or "".
func xmlCharset(head string) string {
	if m := xmlDeclaration.FindStringSubmatch(head); m != nil {
		return m[1]
	}
	return ""
}

// htmlCharset returns the encoding that a page declares, or else UTF-8.
func htmlCharset(head string) string {
	if name := xmlCharset(head); name != "" {
		return name
	}
	// For a page that declares nothing, the library says windows-1252 unless it sees UTF-8 beyond ASCII.
	_, name, _ := htmlcharset.DetermineEncoding([]byte("é"+strings.ToValidUTF8(head, "")), "")
	return name
}
