package tmx

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/internal/text"
)

// Languages choose the variants of a unit. One goroutine at a time uses them.
type Languages struct {
	source  string
	targets []string
	tags    lang.Cache
}

// NewLanguages takes BCP 47 tags. If source is empty or "auto", each unit's own source counts.
func NewLanguages(source string, targets []string) *Languages {
	if lang.IsAuto(source) {
		source = ""
	}
	return &Languages{source: source, targets: targets, tags: make(lang.Cache)}
}

// Pairs returns a unit's translations into the targets, which they spell as given.
func (l *Languages) Pairs(u Unit) (pairs []Pair) {
	from := l.findSource(u)
	if from < 0 {
		return nil
	}
	for _, target := range l.targets {
		to := best(u.variants, func(v variant) lang.Fit { return l.targetFit(v.language, target) })
		if to < 0 || to == from {
			continue
		}
		codes := newCodeTable(u.variants[from])
		pairs = append(pairs, Pair{
			Source: l.tag(u.variants[from].language).String(), Target: target,
			Sentence: codes.sentence(u.variants[from]), Translation: codes.sentence(u.variants[to]),
			Digest: u.digest, Line: u.line,
		})
	}
	return pairs
}

// tag returns the zero tag, which fits no language, for a code that is not valid.
func (l *Languages) tag(code string) lang.Tag {
	tag, _ := l.tags.Parse(code)
	return tag
}

func (l *Languages) fit(found, wanted string) lang.Fit {
	if l.tag(found) == (lang.Tag{}) {
		return lang.NoFit
	}
	return l.tag(found).Fit(l.tag(wanted))
}

// findSource returns the index of the variant that is the unit's sentence, or -1.
func (l *Languages) findSource(u Unit) int {
	source := l.source
	if source == "" {
		source = u.source
	}
	if l.tag(source) != (lang.Tag{}) {
		return best(u.variants, func(v variant) lang.Fit { return l.fit(v.language, source) })
	}
	return slices.IndexFunc(u.variants, func(v variant) bool {
		isTarget := func(target string) bool { return l.fit(v.language, target) != lang.NoFit }
		return l.tag(v.language) != lang.Tag{} && !slices.ContainsFunc(l.targets, isTarget)
	})
}

// targetFit lets de-DE serve de, and de serve de-DE, unless another target fits it better. It
// never lets pt-PT serve pt-BR.
func (l *Languages) targetFit(found, target string) lang.Fit {
	fit := l.fit(found, target)
	isOtherRegion := fit == lang.OtherRegion && l.tag(target) != l.tag(target).Broad()
	if isOtherRegion || slices.ContainsFunc(l.targets, func(other string) bool { return l.fit(found, other) > fit }) {
		return lang.NoFit
	}
	return fit
}

// best returns the index of the first variant that fits best, or -1 if none fits.
func best(variants []variant, fit func(variant) lang.Fit) int {
	index, bestFit := -1, lang.NoFit
	for i, v := range variants {
		if f := fit(v); f > bestFit {
			index, bestFit = i, f
		}
	}
	return index
}

// A codeTable gives the inline codes of one unit their tags. A code that Tarry wrote holds its
// tag. Another tool's are numbered as package document numbers markup: from 1, in the order of the source.
type codeTable struct {
	isOwn bool              // whether all the source's codes hold tags
	tags  map[string]string // by what identifies a code in both variants
}

func newCodeTable(source variant) codeTable {
	isForeign := func(p part) bool { return p.code != nil && !isTag(p.text) }
	return codeTable{isOwn: !slices.ContainsFunc(source.parts, isForeign), tags: make(map[string]string)}
}

func isTag(s string) bool {
	return slices.Equal(slices.Collect(document.Tags(s)), []text.Span{{End: len(s)}})
}

var lineBreak = regexp.MustCompile(`[ \t]*[` + text.LineBreaks + `]\s*`)

// sentence returns a variant on one line, with tags for its codes.
func (t codeTable) sentence(v variant) string {
	var b strings.Builder
	seen := make(map[string]int)       // how often the variant has had each code
	closers := make(map[string]string) // the tag that ends each bpt, by its attribute i
	for _, p := range v.parts {
		switch {
		case p.code == nil:
			b.WriteString(p.text)
		case p.code.Name.Local == "ept":
			b.WriteString(cmp.Or(closers[attribute(p.code, "i")], "</g0>")) // No sentence has that tag, so the unit is refused.
		default:
			// The attribute x links a code to its partner in another variant. Without it, their markup must.
			id := p.code.Name.Local + " " + cmp.Or(attribute(p.code, "x"), " "+p.text)
			seen[id]++
			tag := t.tagFor(p, strconv.Itoa(seen[id])+id)
			if p.code.Name.Local == "bpt" {
				closers[attribute(p.code, "i")] = strings.Replace(tag, "<", "</", 1)
			}
			b.WriteString(tag)
		}
	}
	return lineBreak.ReplaceAllString(strings.TrimSpace(b.String()), " ")
}

func (t codeTable) tagFor(p part, id string) string {
	switch {
	case t.isOwn && isTag(p.text):
		t.tags[id] = p.text
	case t.tags[id] == "":
		t.tags[id] = numberedTag(p, strconv.Itoa(len(t.tags)+1))
	}
	return t.tags[id]
}

func numberedTag(p part, number string) string {
	switch position := attribute(p.code, "pos"); {
	case p.code.Name.Local == "bpt", position == "begin":
		return "<g" + number + ">"
	case position == "end":
		return "</g" + number + ">"
	case attribute(p.code, "type") == "image":
		return "<x" + number + "/>"
	}
	return "{" + number + "}"
}
