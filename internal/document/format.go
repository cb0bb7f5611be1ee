package document

import (
	"cmp"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// A Format is the name of a kind of document. The zero value is unknown, and is read as [Text].
type Format string

// A formatSpec is all that the package knows of one format.
type formatSpec struct {
	name       Format
	title      string   // for a menu; the default is the name in capitals
	extensions []string // with their dots; these are the ones that users are offered
	aliases    []string // rarer names and extensions, without dots
	priority   int      // lists put a higher priority first, and equal ones in order of name

	// read passes the builder's source to it, block by block.
	read func(*builder) error
	// estimate, if it is set, adds up what read would hold. The default takes the source for one block of prose.
	estimate func(e *estimate, source string)

	// hasKeys says that each message has a key beside it, so that no edit can move one unnoticed. See tracer.checkMoves.
	hasKeys bool
	// reviewMarks is set for a catalog that holds both the messages and their translations. See [ReviewMarks].
	reviewMarks func(source string) []reviewMark
	// stringGap, if it is set, matches where a long string may be cut into lines without changing.
	stringGap *regexp.Regexp

	// recognize, if it is set, says from a file's start whether it is in the format. It is for an
	// extension that other kinds of file share, such as .xml. The start may end anywhere.
	recognize func(head string) bool
	// charset, if it is set, returns the encoding that a file's start declares, or "". See xmlCharset.
	// The format must then make its translation declare UTF-8.
	charset func(head string) string
	// archive is set if the format's files are ZIP archives.
	archive *archiveSpec
}

// registry holds every format, in the order of lists. It changes only during initialization.
var registry []formatSpec

// register adds a format and returns its name. Call it only to initialize a package-level variable.
func register(spec formatSpec) Format {
	registry = append(registry, spec)
	slices.SortFunc(registry, func(a, b formatSpec) int { return cmp.Or(b.priority-a.priority, cmp.Compare(a.name, b.name)) })
	return spec.name
}

func (f Format) spec() *formatSpec {
	if f == XML {
		return &xmlSpec
	}
	for i := range registry {
		if registry[i].name == f {
			return &registry[i]
		}
	}
	return Text.spec()
}

// Title returns the format's name as a menu shows it, such as "Plain text".
func (f Format) Title() string { return cmp.Or(f.spec().title, strings.ToUpper(string(f.spec().name))) }

// Extensions returns the usual extensions of the format's files, with their dots.
func (f Format) Extensions() []string { return slices.Clone(f.spec().extensions) }

// Formats returns every format in a stable order, with [Text] first.
func Formats() (formats []Format) {
	for _, spec := range registry {
		formats = append(formats, spec.name)
	}
	return formats
}

// Extensions returns the usual extensions of every format, with their dots.
func Extensions() (extensions []string) {
	for _, spec := range registry {
		extensions = append(extensions, spec.extensions...)
	}
	return extensions
}

// FormatNames lists the formats for help and errors, as in "text, html or srt".
func FormatNames() string {
	var names []string
	for _, spec := range registry {
		names = append(names, string(spec.name))
	}
	return english.WordSeries(names, "or")
}

// ParseFormat reads a format's name, an alias, or an extension without its dot.
func ParseFormat(name string) (Format, error) {
	name = strings.ToLower(name)
	for _, spec := range registry {
		if name == string(spec.name) || slices.Contains(spec.aliases, name) || slices.Contains(spec.extensions, "."+name) {
			return spec.name, nil
		}
	}
	return "", errors.New("expected " + FormatNames())
}

// FormatOf returns the format that a file's extension names, or else [Text].
func FormatOf(path string) Format {
	if format, err := ParseFormat(strings.TrimPrefix(filepath.Ext(path), ".")); err == nil {
		return format
	}
	return Text
}
