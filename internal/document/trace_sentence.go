package document

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/tarry/tarry/internal/text"
)

// A sentenceReader undoes [Document.Render].
type sentenceReader struct {
	*tracer
	joiner *joiner // writes markup with the inner sentences as they now are
}

func newSentenceReader(t *tracer) sentenceReader {
	return sentenceReader{t, newJoiner(t.doc, 0, t.translations)}
}

// A reading is a sentence that has been read back.
type reading struct {
	tagged        string // plain text with tags, in which a plural form's count is countTag
	hardBreaks    int    // those that are more than wrapping, such as <br>
	lacksEscape   bool   // whether its prose has a sign that would have been escaped
	hasBareOpener bool   // whether that may be one that opens a tag, a variable, code or a formula
}

// readChange returns the translation that gives sentence i as it is after an edit, or "" if it reads as before.
func (r sentenceReader) readChange(i int, before, after string) (string, error) {
	old, _ := r.read(i, before) // If a model's answer cannot be read back, any edit of it is a change.
	edited, err := r.read(i, after)
	switch {
	case err != nil:
		return "", err
	case edited.hardBreaks != old.hardBreaks, r.options.Lines && strings.Contains(after, "\n"):
		return "", errBreakChanged
	case edited.tagged == old.tagged:
		return "", nil
	}
	s := r.doc.sentences[i]
	if s.layout == nil {
		return edited.tagged, nil
	}
	translation := edited.tagged
	if n := slices.IndexFunc(s.layout.markup, s.layout.isSample); n >= 0 {
		translation = strings.Replace(translation, countTag, s.layout.markup[n].tag.Of(s.text), 1)
	}
	if !SameTags(s.text, translation) {
		return "", errMarkupChanged
	}
	return translation, nil
}

// read returns the plain text and the tags of sentence i as it is written.
func (r sentenceReader) read(i int, written string) (reading, error) {
	l := cmp.Or(r.doc.sentences[i].layout, new(layout))
	isPlainScalar := l.renderer != nil && slices.Contains([]Format{YAML, Markdown, MDX}, r.options.Format)
	if isPlainScalar && strings.IndexAny(written, `"'`) == 0 { // This value of YAML has needed quotes.
		if yaml.Unmarshal([]byte(written), &written) != nil {
			return reading{}, errMarkupChanged
		}
	}
	written = r.withoutQuoteMarks(written)
	if slices.ContainsFunc(l.markup, l.isEmphasis) {
		if found, err := l.read(written, r.markupOf(i, l.withEmphasisAsHTML()), r.hardBreaksOf(l)); err == nil {
			return found, nil
		}
	}
	markup := r.markupOf(i, l)
	found, err := l.read(written, markup, r.hardBreaksOf(l))
	if err != nil && l.mayOmitCount {
		return l.read(written, slices.DeleteFunc(markup, func(m writtenMarkup) bool { return m.tag == countTag }), r.hardBreaksOf(l))
	}
	if err == nil || l.arguments != numberedIfMoved {
		return found, err
	}
	number := 1
	for n := range markup {
		markup[n].written, number = numberDirectives(markup[n].written, number)
	}
	return l.read(written, markup, r.hardBreaksOf(l))
}

// writtenMarkup is a tag, and its markup as the translation has it.
type writtenMarkup struct {
	tag, written string
	rank         int // Of tags with equal markup, the lowest is taken to come first.
}

func (r sentenceReader) markupOf(i int, l *layout) []writtenMarkup {
	markup := make([]writtenMarkup, len(l.markup))
	translation := l.tagSample(r.translations[i])
	for n, m := range l.markup {
		written := m.source
		if r.doc.hasVariableMarkup(i) {
			r.joiner.out.Reset()
			r.joiner.writeMarkup(i, m)
			written = r.joiner.out.String()
		}
		markup[n] = writtenMarkup{tag: l.tagFor(m), written: r.shortened(written), rank: strings.Index(translation, l.tagFor(m))}
	}
	return markup
}

// shortened returns some markup as a [savedText] has it, and without the marks of a Markdown quote.
func (r sentenceReader) shortened(markup string) string {
	if gap := r.options.Format.spec().stringGap; gap != nil {
		markup = gap.ReplaceAllString(markup, "")
	}
	return r.withoutQuoteMarks(toLineFeeds(markup))
}

func (r sentenceReader) withoutQuoteMarks(s string) string {
	if r.options.Format != Markdown && r.options.Format != MDX {
		return s
	}
	return quotedLine.ReplaceAllString(s, "\n")
}

var (
	// wrap matches a line break that only wraps a sentence.
	wrap       = regexp.MustCompile(`[ \t]*\n[ \t]*`)
	quotedLine = regexp.MustCompile(`\n[ \t]*(?:>[ \t]*)+`)
)

// hardBreaksOf returns a layout's line breaks that are more than wrapping, without the spaces around them, the longest first.
func (r sentenceReader) hardBreaksOf(l *layout) (breaks []string) {
	for _, b := range l.breaks {
		written := r.shortened(b.source)
		switch {
		case strings.HasPrefix(written, "\\\n"): // In Markdown, a backslash is a break only at the end of a line.
			breaks = append(breaks, "\\\n")
		case strings.TrimSpace(written) != "":
			breaks = append(breaks, strings.TrimSpace(written))
		case strings.Contains(written, "  \n"):
			breaks = append(breaks, "  \n")
		}
	}
	slices.SortFunc(breaks, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return slices.Compact(breaks)
}

// read finds each piece of markup once in a written sentence, and takes the rest for prose.
func (l *layout) read(written string, markup []writtenMarkup, hardBreaks []string) (reading, error) {
	finder := newMarkupFinder(markup)
	var found reading
	var pieces []string // prose and tags in turn
	start := 0
	for i := 0; i < len(written); {
		if n := slices.IndexFunc(hardBreaks, func(b string) bool { return strings.HasPrefix(written[i:], b) }); n >= 0 {
			i += len(hardBreaks[n])
			continue
		}
		length := finder.take(written, i, len(pieces)+1)
		if length == 0 {
			if written[i] == '\\' { // The sign after it is escaped.
				i++
			}
			i++
			continue
		}
		pieces = append(pieces, l.readProse(written[start:i], hardBreaks, &found), "")
		i += length
		start = i
	}
	pieces = append(pieces, l.readProse(written[start:], hardBreaks, &found))
	for at, tag := range finder.tags {
		pieces[at] = tag
	}
	found.tagged = strings.Join(pieces, "")
	if len(finder.tags) != len(markup) {
		return found, errMarkupChanged
	}
	return found, nil
}

// readProse puts some prose on one line and unescapes it. It notes in found what else there is to say of it.
func (l *layout) readProse(written string, hardBreaks []string, found *reading) string {
	for _, b := range hardBreaks {
		found.hardBreaks += strings.Count(written, b)
		written = strings.ReplaceAll(written, b, "\n")
	}
	lines := wrap.Split(written, -1)
	var prose strings.Builder
	for i, line := range lines {
		read := line
		if l.unescape != nil {
			read = l.unescape(line)
		}
		if l.escape != nil && len(mayBeBare.Replace(l.escape(wordTag, read, ""))) > len(mayBeBare.Replace(line)) {
			found.lacksEscape = true
			found.hasBareOpener = found.hasBareOpener || strings.ContainsAny(read, "<{`$")
		}
		if i > 0 && (read != "" || i == len(lines)-1) {
			prose.WriteString(text.WordSeparator(prose.String(), read))
		}
		prose.WriteString(read)
	}
	if strings.ContainsAny(prose.String(), text.LineBreaks) { // An escape stood for one.
		found.hardBreaks++
	}
	return prose.String()
}

// mayBeBare undoes an escape that XML does not require.
var mayBeBare = strings.NewReplacer("&gt;", ">")

// A markupFinder recognizes a sentence's markup from left to right. Several tags may have the same
// markup, as all Markdown's links start with [. Which of them was opened shows when it is closed.
type markupFinder struct {
	unused  []writtenMarkup   // the longest first
	openers map[string]string // by a closing tag, the markup of the tag that it closes
	open    []openMarkup
	tags    map[int]string // those that have been found, by the caller's numbers for their places
}

type openMarkup struct {
	written string
	at      int
}

func newMarkupFinder(markup []writtenMarkup) *markupFinder {
	f := &markupFinder{unused: slices.Clone(markup), openers: make(map[string]string), tags: make(map[int]string)}
	slices.SortStableFunc(f.unused, func(a, b writtenMarkup) int { return cmp.Or(len(b.written)-len(a.written), a.rank-b.rank) })
	byTag := make(map[string]string)
	for _, m := range markup {
		byTag[m.tag] = m.written
	}
	for _, m := range markup {
		if name, ok := strings.CutPrefix(m.tag, "</"); ok && byTag["<"+name] != "" {
			f.openers[m.tag] = byTag["<"+name]
		}
	}
	return f
}

// take returns the length of the markup at position i, or 0. It will record its tag under at.
func (f *markupFinder) take(written string, i, at int) int {
	best := -1
	for n, m := range f.unused {
		if best >= 0 && len(m.written) < len(f.unused[best].written) {
			break
		}
		if m.written == "" || !strings.HasPrefix(written[i:], m.written) || isIdleDelimiter(written, span(i, i+len(m.written))) {
			continue
		}
		opener, isCloser := f.openers[m.tag]
		if isCloser && len(f.open) > 0 && f.open[len(f.open)-1].written == opener {
			best = n
			break
		}
		if !isCloser && best < 0 {
			best = n
		}
	}
	if best < 0 {
		return 0
	}

	m := f.unused[best]
	f.unused = slices.Delete(f.unused, best, best+1)
	f.tags[at] = m.tag
	switch {
	case f.openers[m.tag] != "":
		last := len(f.open) - 1
		f.tags[f.open[last].at] = "<" + m.tag[len("</"):]
		f.open = f.open[:last]
	case f.openers["</"+m.tag[len("<"):]] != "":
		f.open = append(f.open, openMarkup{m.written, at})
	}
	return len(m.written)
}

// isIdleDelimiter reports whether a span is a sign of Markdown's emphasis where it means nothing, as in 2 * 3 or snake_case.
func isIdleDelimiter(written string, s text.Span) bool {
	if strings.Trim(s.Of(written), "*_~") != "" {
		return false
	}
	left, _ := utf8.DecodeLastRuneInString(written[:s.Start])
	right, _ := utf8.DecodeRuneInString(written[s.End:])
	return left == ' ' && right == ' ' || written[s.Start] == '_' && text.IsAlphanumeric(left) && text.IsAlphanumeric(right)
}
