package deepl

import (
	"maps"
	"net/http"
	"slices"

	"github.com/tarry/tarry/server/web/internal/transport"
)

// featuresOf has the parts of the API that Tarry serves, which DeepL calls resources. Each feature works in every language.
var featuresOf = map[string][]string{
	"translate_text":     {"glossary", "tag_handling"},
	"translate_document": {"glossary"},
	"glossary":           {},
}

func resourceNames() []string { return slices.Sorted(maps.Keys(featuresOf)) }

func serveResources(w http.ResponseWriter, _ *transport.Request, _ *params) error {
	type feature struct {
		Name        string `json:"name"`
		NeedsSource bool   `json:"needs_source_support"`
		NeedsTarget bool   `json:"needs_target_support"`
	}
	var all []map[string]any
	for _, resource := range resourceNames() {
		features := []feature{}
		for _, name := range featuresOf[resource] {
			features = append(features, feature{name, true, true})
		}
		all = append(all, map[string]any{"name": resource, "features": features})
	}
	transport.WriteJSON(w, http.StatusOK, all)
	return nil
}

type maturity struct {
	Status string `json:"status"`
}

type languageV3 struct {
	Code     string `json:"lang"`
	Name     string `json:"name"`
	IsSource bool   `json:"usable_as_source"`
	IsTarget bool   `json:"usable_as_target"`
	maturity
	Features map[string]maturity `json:"features"`
}

func serveLanguagesV3(w http.ResponseWriter, r *transport.Request, p *params) error {
	resource, err := p.choice("resource", resourceNames()...)
	if err != nil {
		return err
	}
	if resource == "" {
		return transport.BadRequest("resource is required")
	}
	sourceTags, targetTags, err := servedTags(r)
	if err != nil {
		return err
	}
	sources, targets := listCodes(sourceTags, sourceCodes), listCodes(targetTags, targetCodes)
	if resource == "glossary" {
		sources, targets = listCodes(sourceTags, glossaryCodes), listCodes(targetTags, glossaryCodes)
	}
	stable, features := maturity{"stable"}, make(map[string]maturity)
	for _, name := range featuresOf[resource] {
		features[name] = stable
	}
	codes := slices.Concat(sources, targets)
	slices.Sort(codes)
	var all []languageV3
	for _, code := range slices.Compact(codes) {
		all = append(all, languageV3{code, nameOf(code), slices.Contains(sources, code), slices.Contains(targets, code), stable, features})
	}
	transport.WriteJSON(w, http.StatusOK, all)
	return nil
}
