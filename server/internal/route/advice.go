package route

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/server/internal/failure"
)

// A message names at most so many pairs, or else so many languages, and so many models.
const maxPairs, maxLanguages, maxModels = 40, 64, 10

// unknownModel returns the failure for a model that is not served. An empty fleet may yet get a worker that has it.
func (t *table) unknownModel(model string) *tarryv1.Error {
	if len(t.models) == 0 {
		return t.whenEmpty()
	}
	return failure.Invalid("no model is called %.100q; served: %s", model, listKeys(t.models, maxModels))
}

// notServed returns the failure for a direction that no model translates, with advice.
func (t *table) notServed(direction string, source, target lang.Tag, model string) *tarryv1.Error {
	if len(t.models) == 0 {
		return t.whenEmpty()
	}
	if model != "" {
		return failure.Unsupported("the model %.100s does not translate %s; %s", model, direction, t.describePairs(model))
	}
	advice := ""
	if models := t.suggestModels(source.Broad().String(), target.Broad().String()); len(models) > 0 {
		advice = fmt.Sprintf(" (a server with --model %s would)", strings.Join(models, " or --model "))
	}
	return failure.Unsupported("nothing translates %s%s; %s", direction, advice, t.describePairs(""))
}

// describePairs lists the pairs for a message: those of the model, if one is named. Of many pairs, it lists the languages.
func (t *table) describePairs(model string) string {
	var pairs []string
	languages := make(map[string]bool)
	for _, p := range t.pairs() {
		if model == "" || slices.Contains(p.GetModels(), model) {
			pairs = append(pairs, p.GetSource()+" to "+p.GetTarget())
			languages[p.GetSource()], languages[p.GetTarget()] = true, true
		}
	}
	if len(pairs) <= maxPairs {
		return "served: " + strings.Join(pairs, ", ")
	}
	return fmt.Sprintf("served: %d pairs, which ListLanguages has, of %s", len(pairs), listKeys(languages, maxLanguages))
}

// listKeys returns the first keys in alphabetical order, for a message.
func listKeys(set map[string]bool, most int) string {
	keys := slices.Sorted(maps.Keys(set))
	if len(keys) > most {
		keys = append(keys[:most], "and more")
	}
	return strings.Join(keys, ", ")
}

// The languages of some public models.
const (
	// Firefox has had models to and from English for these. Its registry is the authority, and gains more.
	withEnglishFirefox = "ar az bg bn bs ca cs da de el en es et fa fi fr gu he hi hr hu id is it ja kn ko lt lv ml ms nb nl no pl pt " +
		"ro ru sk sl sq sr sv ta te th tr uk vi zh-Hans zh-Hant"
	fromEnglishT5      = "de fr ro"
	withEnglishOPUS    = "ar bg ca cs da de es et fi fr hi hu id it nl ru sk sv uk vi"
	amongThemselvesM2M = "af am ar ast az ba be bg bn br bs ca ceb cs cy da de el en es et fa ff fi fil fr fy ga gd gl gu ha he hi " +
		"hr ht hu hy id ig ilo is it ja jv ka kk km kn ko lb lg ln lo lt lv mg mk ml mn mr ms my ne nl no nso oc or pa pl ps pt " +
		"ro ru sd si sk sl so sq sr ss su sv sw ta th tn tr uk ur uz vi wo xh yi yo zh-Hans zu"
	alsoNLLB = "as ay bm bo ckb dz ee eo eu fj fo gn ki ky li mai mi mt nn ny om qu rn rw sa sc sg sm sn st te tg ti tk ts tt ug yue zh-Hant"
)

// has reports whether a list has all of the codes.
func has(list string, codes ...string) bool {
	return !slices.ContainsFunc(codes, func(code string) bool { return !slices.Contains(strings.Fields(list), code) })
}

// suggestModels returns public models that are known to translate a pair. Firefox's come first,
// because they need no Python.
func (t *table) suggestModels(source, target string) (models []string) {
	if firefox := t.suggestFirefox(source, target); firefox != "" {
		models = append(models, firefox)
	}
	if other := suggestOther(source, target); other != "" {
		models = append(models, other)
	}
	return models
}

// suggestFirefox returns the name under which Firefox's models translate a pair, if they do. To a server
// that has some of them it names the pair, since that server may have --model firefox already, offline or
// with a mirror that lacks the pair. A start with the pair's name either serves it or says why it cannot.
func (t *table) suggestFirefox(source, target string) string {
	const name = "firefox"
	hasSome := slices.ContainsFunc(slices.Collect(maps.Keys(t.models)), func(model string) bool { return strings.HasPrefix(model, name+":") })
	switch {
	case !has(withEnglishFirefox, source, target):
		return ""
	case !hasSome:
		return name
	case source == target: // The source was left open, so there is no pair to name.
		return ""
	}
	return name + ":" + source + "-" + target
}

// suggestOther returns the smallest of the other public models that translate a pair, if there is one.
func suggestOther(source, target string) string {
	switch {
	case source == target:
		return "facebook/m2m100_418M" // The source was left open, so any other will do.
	case source == "en" && has(fromEnglishT5, target):
		return "google-t5/t5-small"
	case source == "en" && target == "es":
		return "apertium:eng-spa or --model Helsinki-NLP/opus-mt-en-es"
	case source == "es" && target == "en":
		return "apertium:spa-eng or --model Helsinki-NLP/opus-mt-es-en"
	case source == "en" && has(withEnglishOPUS, target), target == "en" && has(withEnglishOPUS, source):
		return "Helsinki-NLP/opus-mt-" + source + "-" + target
	case has(amongThemselvesM2M, source, target):
		return "facebook/m2m100_418M"
	case has(amongThemselvesM2M+" "+alsoNLLB, source, target):
		return "facebook/nllb-200-distilled-600M"
	}
	return ""
}
