package deepl

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/server/web/internal/transport"
)

// servedTags returns the set of the served sources, and that of the targets.
func servedTags(r *transport.Request) (sources, targets map[lang.Tag]bool, err error) {
	pairs, err := r.Pairs(r.Context())
	sources, targets = make(map[lang.Tag]bool), make(map[lang.Tag]bool)
	tags := make(lang.Cache)
	for _, p := range pairs {
		source, _ := tags.Parse(p.GetSource()) // The server lists only valid tags.
		target, _ := tags.Parse(p.GetTarget())
		sources[source], targets[target] = true, true
	}
	return sources, targets, err
}

// listCodes returns the codes of some tags in order, once each.
func listCodes(tags map[lang.Tag]bool, codesOf func(lang.Tag) []string) (codes []string) {
	for tag := range tags {
		codes = append(codes, codesOf(tag)...)
	}
	slices.Sort(codes)
	return slices.Compact(codes)
}

type languageV2 struct {
	Code              string `json:"language"`
	Name              string `json:"name"`
	SupportsFormality *bool  `json:"supports_formality,omitempty"` // of a target
}

func serveLanguagesV2(w http.ResponseWriter, r *transport.Request, p *params) error {
	kind, err := p.choice("type", "source", "target")
	if err != nil {
		return err
	}
	sources, targets, err := servedTags(r)
	if err != nil {
		return err
	}
	codes, supportsFormality := listCodes(sources, sourceCodes), (*bool)(nil)
	if kind == "target" {
		codes, supportsFormality = listCodes(targets, targetCodes), new(false)
	}
	var all []languageV2
	for _, code := range codes {
		all = append(all, languageV2{strings.ToUpper(code), nameOf(code), supportsFormality})
	}
	transport.WriteJSON(w, http.StatusOK, all)
	return nil
}

func serveGlossaryPairs(w http.ResponseWriter, r *transport.Request, _ *params) error {
	const pairBytes = 256
	served, err := r.Pairs(r.Context())
	if err != nil {
		return err
	}
	if err := r.Admit(quota.Normal, len(served)*pairBytes); err != nil {
		return err
	}
	codes, pairs := make(map[string]string), make(map[pair]bool)
	for _, p := range served {
		for _, tag := range []string{p.GetSource(), p.GetTarget()} {
			if codes[tag] == "" {
				codes[tag] = baseCode(tag)
			}
		}
		pairs[pair{codes[p.GetSource()], codes[p.GetTarget()]}] = true
	}
	maps.DeleteFunc(pairs, func(p pair, _ bool) bool { return p.Source == p.Target })
	transport.WriteJSON(w, http.StatusOK, map[string][]pair{"supported_languages": append([]pair{}, slices.SortedFunc(maps.Keys(pairs), pair.compare)...)})
	return nil
}
