package libretranslate

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"

	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/server/web/internal/transport"
)

type languageName struct {
	Code string `json:"code"`
	Name string `json:"name"`
}

func nameOf(code string) languageName {
	return languageName{code, cmp.Or(display.English.Tags().Name(language.Raw.Make(code)), code)}
}

type servedLanguage struct {
	languageName
	Targets []string `json:"targets"`
}

// tagOfCode has the BCP 47 tags for those of LibreTranslate's codes that are not tags already.
var tagOfCode = map[string]string{"pb": "pt-BR", "zt": "zh-Hant"}

func tagOf(code string) string { return cmp.Or(tagOfCode[strings.ToLower(code)], code) }

// codeOfTag has LibreTranslate's codes for the languages that Tarry spells otherwise. Requests may have either.
var codeOfTag = map[string]string{"no": "nb", "fil": "tl"}

func codeOf(tag string) string { return cmp.Or(codeOfTag[tag], tag) }

// listLanguages includes those that are only targets, since clients look a target up in this list too.
func listLanguages(r *transport.Request) ([]servedLanguage, error) {
	pairs, err := r.Pairs(r.Context())
	targets := make(map[string][]string)
	for _, p := range pairs {
		source, target := codeOf(p.GetSource()), codeOf(p.GetTarget())
		targets[source] = append(targets[source], target)
		if targets[target] == nil {
			targets[target] = []string{}
		}
	}
	var all []servedLanguage
	for _, code := range slices.Sorted(maps.Keys(targets)) {
		all = append(all, servedLanguage{nameOf(code), targets[code]})
	}
	return all, err
}

func serveLanguages(w http.ResponseWriter, r *transport.Request) error {
	all, err := listLanguages(r)
	if err == nil {
		transport.WriteJSON(w, http.StatusOK, all)
	}
	return err
}

func serveSettings(w http.ResponseWriter, r *transport.Request) error {
	pairs, err := r.Pairs(r.Context())
	if err != nil {
		return err
	}
	transport.WriteJSON(w, http.StatusOK, map[string]any{
		"charLimit":            r.Limits.GetMaxTextBytes(),
		"frontendTimeout":      500, // milliseconds from the last key press to a request
		"apiKeys":              r.KeyRequired,
		"keyRequired":          r.KeyRequired,
		"suggestions":          false,
		"filesTranslation":     true,
		"supportedFilesFormat": document.Extensions(),
		"language":             map[string]languageName{"source": {"auto", "Auto Detect"}, "target": nameOf(codeOf(pairs[0].GetTarget()))},
	})
	return nil
}
