package deepl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/server/web/internal/translate"
	"github.com/tarry/tarry/server/web/internal/transport"
)

// maxGlossaryIDs is DeepL's limit.
const maxGlossaryIDs = 5

// request returns the options that texts and documents share.
func (a *api) request(r *transport.Request, p *params) (req client.Request, err error) {
	if err := p.checkSupported(); err != nil {
		return req, err
	}
	req.Source, req.Target = cmp.Or(p.scalars["source_lang"], "auto"), p.scalars["target_lang"]
	if err := checkLanguage("target_lang", req.Target); err != nil {
		return req, err
	}
	if err := checkLanguage("source_lang", req.Source); err != nil && !lang.IsAuto(req.Source) {
		return req, err
	}
	req.ExplicitPatience = p.scalars["patience"] != ""
	req.Patience, err = translate.ParsePatience(p.scalars["patience"])
	if err != nil {
		return req, err
	}
	req.Glossary, err = a.glossaryFor(r.Owner(), p)
	return req, err
}

// checkSupported refuses the options that Tarry cannot honour, unless DeepL defines them as preferences.
func (p *params) checkSupported() error {
	formality, formalityErr := p.choice("formality", "default", "more", "less", "prefer_more", "prefer_less")
	model, modelErr := p.choice("model_type", "latency_optimized", "quality_optimized", "prefer_quality_optimized")
	hasWatermark, watermarkErr := p.boolean("enable_watermark", false)
	switch {
	case p.unsupported != "":
		return transport.BadRequest("this server does not support %s; leave it out", p.unsupported)
	case formality == "more" || formality == "less":
		return transport.BadRequest("this server does not support formality=%s; send prefer_%[1]s, or leave it out", formality)
	case model == "quality_optimized":
		return transport.BadRequest("this server does not support model_type=%s; send prefer_%[1]s, or leave it out", model)
	case hasWatermark:
		return transport.BadRequest("this server does not support enable_watermark; leave it out")
	}
	return cmp.Or(formalityErr, modelErr, watermarkErr)
}

// glossaryFor returns the terms of the glossaries that a request names, or nil if it names none.
func (a *api) glossaryFor(owner string, p *params) (client.Glossary, error) {
	ids, single := p.lists["glossary_ids"], p.scalars["glossary_id"]
	switch {
	case single != "" && len(ids) > 0:
		return nil, transport.BadRequest("glossary_id and glossary_ids cannot be used together")
	case single != "":
		ids = []string{single}
	case len(ids) == 0:
		return nil, nil
	case len(ids) > maxGlossaryIDs:
		return nil, transport.BadRequest("glossary_ids has %d items; the limit is %d", len(ids), maxGlossaryIDs)
	}
	languages, err := p.dictionary.pair()
	if err != nil {
		return nil, transport.BadRequest("a glossary needs both languages: %v", err)
	}
	var all glossaryList
	for _, id := range ids {
		g, err := a.glossaries.get(owner, id)
		if err != nil {
			return nil, err
		}
		d := g.dictionary(languages)
		if d == nil {
			return nil, transport.BadRequest("the glossary %s has no dictionary from %s to %s", g.ID, languages.Source, languages.Target)
		}
		all = append(all, d.terms)
	}
	return all, nil
}

// A glossaryList is several glossaries as one. Of two terms with the same source, the backend uses the first.
type glossaryList []client.Glossary

func (l glossaryList) Lookup(text string) (terms []client.Term) {
	for _, g := range l {
		terms = append(terms, g.Lookup(text)...)
	}
	return terms
}

// readingOptions returns how the texts are marked up, and where their sentences end.
func (p *params) readingOptions() (document.Options, error) {
	handling, handlingErr := p.choice("tag_handling", "html", "xml")
	split, splitErr := p.choice("split_sentences", "0", "1", "nonewlines")
	detectsOutline, outlineErr := p.boolean("outline_detection", true)

	options := document.Options{Format: document.Text, Tags: document.TagRules{
		Ignored: p.lists["ignore_tags"], Splitting: p.lists["splitting_tags"], NonSplitting: p.lists["non_splitting_tags"],
		NoOutline: !detectsOutline,
	}}
	switch handling {
	case "xml":
		options.Format = document.XML
	case "html":
		options.Format = document.HTML
		split = cmp.Or(split, "nonewlines")
		for _, names := range [][]string{options.Tags.Ignored, options.Tags.Splitting, options.Tags.NonSplitting} {
			for i, name := range names {
				names[i] = strings.ToLower(name)
			}
		}
	}
	options.Lines = split == "" || split == "1"
	options.Unwrap = !options.Lines
	options.NoSplit = split == "0"
	return options, cmp.Or(handlingErr, splitErr, outlineErr, checkTags(options, handling))
}

func checkTags(options document.Options, handling string) error {
	if handling == "html" && options.Tags.NoOutline {
		return transport.BadRequest("this server supports outline_detection=0 only with tag_handling=xml; name HTML's elements in non_splitting_tags")
	}
	for _, name := range options.Tags.Splitting {
		if slices.Contains(options.Tags.NonSplitting, name) {
			return transport.BadRequest("%.40q is in both splitting_tags and non_splitting_tags", name)
		}
	}
	return nil
}
