package document

import (
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
)

// ErrUnsupported is among the causes of an error if a file is plainly structured or binary, and in none of the formats.
var ErrUnsupported = errors.New("which Tarry does not translate")

// HeadBytes is how much of a file's start [Detect] and [Format.DeclaredEncoding] need. It leaves
// room for a licence in a comment.
const HeadBytes = 64 << 10

// ZIPSignature starts a Word file, an EPUB and any other ZIP archive.
const ZIPSignature = "PK\x03\x04"

// Detect returns the format of a file, given its path and its start, which may be empty for a
// pipe. The default is [Text]. Where that would damage the file, the error is [ErrUnsupported].
func Detect(path, head string) (Format, error) {
	name := strings.ToLower(filepath.Base(path))
	format, err := ParseFormat(strings.TrimPrefix(filepath.Ext(name), "."))
	recognize := format.spec().recognize
	isKnown := err == nil && (recognize == nil || recognize(head))

	kind := kindOfName(name)
	switch {
	case slices.Contains(settingsFiles, name):
		return "", unsupported("a file of settings")
	case isKnown:
		return format, nil
	case kind != "":
		return "", unsupported(kind)
	case strings.HasPrefix(head, "<?xml"):
		return "", unsupported(otherXML)
	case strings.HasPrefix(head, "#!/"):
		return "", unsupported(sourceCode)
	case strings.HasPrefix(head, ZIPSignature):
		return "", unsupported("a ZIP archive that is not named as a Word file or an EPUB")
	}
	return Text, RefuseBinary(head)
}

// RefuseBinary returns an error that is [ErrUnsupported] if head starts a file that is not text in any encoding.
func RefuseBinary(head string) error {
	// Some signatures are letters that could start a sentence, such as a bitmap's BM.
	isText := !strings.Contains(head, "\x00")
	switch mediaType := http.DetectContentType([]byte(head)); {
	case mediaType == "application/pdf":
		return unsupported(pdf)
	case isText, strings.HasPrefix(mediaType, "text/"):
		return nil
	case mediaType != "application/octet-stream":
		return unsupported("a binary file (" + mediaType + ")")
	case strings.Contains(head, "\x00\x00\x00"): // UTF-16 has at most two in a row.
		return unsupported("a binary file")
	}
	return nil
}

func unsupported(kind string) error {
	return fmt.Errorf("it is %s, %w; a format is %s", kind, ErrUnsupported, FormatNames())
}

const (
	otherXML   = "XML of another kind"
	sourceCode = "source code"
	pdf        = "a PDF"
)

// settingsFiles are read by programs, although their names suggest plain text or messages.
var settingsFiles = []string{
	".editorconfig", ".gitattributes", ".gitignore", ".htaccess", "_headers", "_redirects", "cmakelists.txt", "cname",
	"dockerfile", "gemfile", "go.mod", "go.sum", "makefile", "requirements.txt", "robots.txt",
	"composer.json", "jsconfig.json", "mkdocs.yml", "package-lock.json", "package.json", "pnpm-lock.yaml", "pubspec.yaml", "tsconfig.json",
}

// unsupportedKinds lists the extensions of common files that are not prose. Prose with light markup, such as
// reStructuredText, AsciiDoc, Org or LaTeX, is not here, because people do translate that as plain text.
var unsupportedKinds = []struct{ kind, extensions string }{
	{otherXML, "xml xsd xsl xslt atom rss plist resx tmx xaml"},
	{sourceCode, "astro bash bat c cc cjs cpp cs dart ex go gradle h hpp ipynb java js jsx kt kts lua m mjs php pl proto ps1 py r rb rs " +
		"scala sh sql svelte swift ts tsx vue zsh"},
	{"a style sheet", "css less sass scss"},
	{"structured data", "cfg conf csv env ini json5 jsonc jsonl lock map ndjson properties strings toml webmanifest"},
	{"subtitles of another kind", "ass ssa"},
	{pdf, "pdf"},
	{"an office file of another kind", "doc odp ods odt ppt pptx rtf xls xlsx"},
	{"an image", "avif bmp eps gif heic ico jpeg jpg png psd svg tif tiff webp"},
	{"sound or video", "avi flac m4a mkv mov mp3 mp4 ogg wav webm"},
	{"a font", "eot otf ttf woff woff2"},
	{"an archive", "7z bz2 gz jar rar tar tgz xz zip zst"},
	{"a binary file", "bin class dll exe mo o pyc so wasm"},
}

// kindOfName says what a file of that name is, or returns "" if it may be prose.
func kindOfName(name string) string {
	extension := strings.TrimPrefix(filepath.Ext(name), ".")
	for _, k := range unsupportedKinds {
		if slices.Contains(strings.Fields(k.extensions), extension) {
			return k.kind
		}
	}
	return ""
}
