package tmx

import (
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

// A codeTable numbers the inline codes of another tool as package document numbers markup: from 1,
// in the order of the source. It is nil for a unit that Tarry wrote, whose codes hold their tags.
type codeTable map[string]int

func newCodeTable(source variant) codeTable {
	if slices.ContainsFunc(source.parts, func(p part) bool { return p.code != nil && !isTag(p.text) }) {
		return make(codeTable)
	}
	return nil
}

func isTag(s string) bool {
	return slices.Equal(slices.Collect(document.Tags(s)), []text.Span{{End: len(s)}})
}

var lineBreak = regexp.MustCompile(`[ \t]*[` + text.LineBreaks + `]\s*`)

// sentence returns a variant on one line, with tags for its codes.
func (t codeTable) sentence(v variant) string {
	var b strings.Builder
	seen := make(map[string]int)    // how often the variant has had each code
	openers := make(map[string]int) // the number of each bpt, by its attribute i
	for _, p := range v.parts {
		if p.code == nil || t == nil {
			b.WriteString(p.text)
			continue
		}
		name, pair := p.code.Name.Local, attribute(p.code, "i")
		if name == "ept" {
			b.WriteString("</g" + strconv.Itoa(openers[pair]) + ">")
			continue
		}

		// The attribute x links a code to its partner in another variant. Without it, their markup must.
		id := name + " " + attribute(p.code, "x") + " "
		if attribute(p.code, "x") == "" {
			id += p.text
		}
		seen[id]++
		number := t.number(strconv.Itoa(seen[id]) + id)
		if name == "bpt" {
			openers[pair] = number
		}
		b.WriteString(tagOf(p, strconv.Itoa(number)))
	}
	return lineBreak.ReplaceAllString(strings.TrimSpace(b.String()), " ")
}

func (t codeTable) number(id string) int {
	if t[id] == 0 {
		t[id] = len(t) + 1
	}
	return t[id]
}

func tagOf(p part, number string) string {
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
