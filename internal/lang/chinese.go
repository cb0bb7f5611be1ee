package lang

import (
	"unicode"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
)

var (
	simplifiedChinese, _  = Parse("zh-Hans")
	traditionalChinese, _ = Parse("zh-Hant")
)

// isTraditional reports whether more of a text's characters are only traditional than are only simplified.
// The model has one label for both scripts, but each has a national character set: Big5 and GB 2312.
func isTraditional(text string) bool {
	const firstHan = '\u3400'
	lead := 0
	for _, r := range text {
		if r < firstHan || !unicode.Is(unicode.Han, r) {
			continue
		}
		// The two encodings extend those sets, with codes outside these ranges.
		if code := encode(traditionalchinese.Big5, r); len(code) == 2 && code[0] >= 0xA4 && code[0] <= 0xF9 {
			lead++
		}
		if code := encode(simplifiedchinese.GBK, r); len(code) == 2 && code[0] >= 0xB0 && code[1] >= 0xA1 {
			lead--
		}
	}
	return lead > 0
}

// encode returns a character's bytes in an encoding, or "" if the encoding lacks it.
func encode(e encoding.Encoding, r rune) string {
	code, _ := e.NewEncoder().String(string(r))
	return code
}
