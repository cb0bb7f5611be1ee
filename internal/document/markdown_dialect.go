package document

import (
	"fmt"
	"regexp"
)

// Docusaurus reads .md as MDX too. These match what only MDX has, at the start of a block.
var (
	surelyJSX       = regexp.MustCompile(`^(?:\{/\*|<Tabs[\s>]|<[A-Za-z][^<>]*\s(?:[\w-]+=\{[^{%]|style=\{\{))`)
	surelyStatement = regexp.MustCompile(`^(?:import\s+(?:[\w\s{},*$]{1,512}\sfrom\s+)?["'][^"'\s]+["'];?[ \t]*(?:[\r\n]|$)|` +
		`export\s+(?:const\s+\w+\s*=|(?:default\s+)?function\s*\w*\())`)
)

// A dialect is what the parsers know about the kind of Markdown that they are reading.
type dialect struct {
	source string
	// isMDX is set from the start for a file in that format, or else by the first block that only MDX has.
	isMDX bool
	// isStrict says that JSX or a statement with no end is an error, and not prose.
	isStrict bool
	// stepsLeft bounds the bytes that scanners look at, since many may each search far for an end.
	stepsLeft int
	err       error
}

func newDialect(source string, isMDX bool) *dialect {
	lines, _ := frontMatter(source)
	return &dialect{
		source:    source,
		isMDX:     isMDX || docusaurusKey.MatchString(source[:lines.End]),
		isStrict:  isMDX,
		stepsLeft: freeNestingSteps + stepsPerByte*len(source),
	}
}

// mayBeJSX reports whether to look for a tag or an expression at a position.
func (d *dialect) mayBeJSX(at int) bool {
	return d.err == nil && (d.isMDX || surelyJSX.MatchString(d.source[at:]))
}

// scanned counts what a scanner has looked at since start.
func (d *dialect) scanned(s *jsxScanner, start int) {
	d.stepsLeft -= s.at - start
	if d.stepsLeft < 0 && d.err == nil {
		d.err = tooManySteps(d.source, start, "tags and expressions")
	}
}

func (d *dialect) unclosed(start int, what string) {
	if d.isStrict && d.err == nil {
		d.err = fmt.Errorf("line %d: invalid MDX: %s that starts here has no end", lineAt(d.source, start), what)
	}
}
