// Package lang matches the language that a client names, or that its text is in, against
// those that are served.
package lang

import (
	"fmt"

	"golang.org/x/text/language"
)

// maxCodeBytes is well above any real tag, and bounds what an error repeats.
const maxCodeBytes = 64

// A Tag is a language, with its script and perhaps a region.
type Tag struct {
	base   language.Base
	script language.Script // the likely one, if the code named none
	region language.Region // zero, if the code named none
	// isTwi keeps Twi apart from the rest of Akan, as a region would. NLLB has a token for each.
	isTwi bool
}

// Parse reads a BCP 47 tag leniently: "DE", "de_DE" and "deu" are all German.
func Parse(code string) (Tag, error) {
	if len(code) > maxCodeBytes {
		return Tag{}, fmt.Errorf("a language tag has at most %d bytes", maxCodeBytes)
	}
	spelled := respell(code)
	tag, err := language.All.Parse(spelled)
	base, confidence := tag.Base()
	if err != nil || confidence != language.Exact {
		return Tag{}, fmt.Errorf("%q is not a language tag, such as \"de\" or \"pt-BR\"", code)
	}
	_, _, region := tag.Raw()
	written, _, _ := language.Raw.Make(spelled).Raw()
	return Tag{base: base, script: scriptOf(tag), region: region, isTwi: written == twi}, nil
}

// A Cache parses each code once.
type Cache map[string]Tag

// Parse is like the package's [Parse], and remembers each valid code.
func (c Cache) Parse(code string) (Tag, error) {
	if tag, ok := c[code]; ok {
		return tag, nil
	}
	tag, err := Parse(code)
	if err == nil {
		c[code] = tag
	}
	return tag, err
}

// English is the language that pivots go through.
var English, _ = Parse("en")

// Broad returns the tag without its region. Two tags fit each other if their broad forms are equal.
func (t Tag) Broad() Tag { return Tag{base: t.base, script: t.script} }

// String spells the tag as briefly as is clear: "de" for "deu_Latn", but "zh-Hans" for "zh".
func (t Tag) String() string {
	s := t.base.String()
	if t.isTwi {
		s = twi.String()
	}
	if t.script != scriptOf(language.Make(t.base.String())) || s == "zh" {
		s += "-" + t.script.String()
	}
	if t.region != (language.Region{}) {
		s += "-" + t.region.String()
	}
	return s
}

// Fit says how well a served tag can replace a wanted one. Higher is better.
type Fit int

// The degrees of fit. Another language or another script never fits.
const (
	NoFit       Fit = iota
	OtherRegion     // pt-BR for pt-PT, or for pt
	AnyRegion       // pt for pt-BR
	Exact
)

// Fit says how well t serves someone who wants another tag.
func (t Tag) Fit(wanted Tag) Fit {
	switch {
	case t.base != wanted.base || t.script != wanted.script:
		return NoFit
	case t.isTwi && !wanted.isTwi:
		return OtherRegion
	case t.region == wanted.region && t.isTwi == wanted.isTwi:
		return Exact
	case t.region == language.Region{}:
		return AnyRegion
	default:
		return OtherRegion
	}
}
